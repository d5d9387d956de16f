"""The items that a batch of messages may be about, numbered for the reasoner."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from core.consistency.view import View
from core.model.clock import DAY_S
from core.model.items import EventSort, Item, ItemFields, ItemKind
from core.model.records import Claim, Message
from core.model.text import name_words
from core.reasoners.interface import OpenItem
from core.search.terms import terms_of

MOST_ITEMS = 60
_MOST_BY_WORDS = 25
_MOST_OF_ONE_SOURCE = 20
# How far back a source is searched for open items.
_MOST_TRIED = 200
_LATELY_S = 14 * DAY_S
_READ_CHARACTERS = 4000


def open_items(
    view: View, messages: Sequence[Message], context: Sequence[Message], authors: Iterable[str]
) -> tuple[OpenItem, ...]:
    """As they stood before these messages, so that reading them again shows the same.

    `authors` are the entities of those who wrote them.
    """
    batch, now = {message.id for message in messages}, messages[0].at

    def is_earlier(claim: Claim) -> bool:
        return claim.order[:3] <= messages[-1].order and (
            claim.given or claim.message_id not in batch
        )

    def items(ids: Iterable[str]) -> Iterator[Item]:
        tried = list(islice(dict.fromkeys(ids), _MOST_TRIED))
        view.items.expect(tried)
        return (item for id_ in tried if (item := view.items.get(id_, is_earlier)))

    def latest(claims: Iterable[Claim]) -> Iterator[Item]:
        said = sorted((c for c in claims if c.item and is_earlier(c)), key=lambda c: c.order)
        return items(claim.item for claim in reversed(said))

    def live(found: Iterable[Item]) -> Iterator[Item]:
        return islice((item for item in found if _is_live(item, now)), _MOST_OF_ONE_SOURCE)

    def lately(kind: str, names: Iterable[str]) -> list[Iterator[Item]]:
        found = records.newest(kind, names, _MOST_TRIED, now, messages[-1].at)
        return [live(latest(claims)) for claims in found.values()]

    records = view.records
    text = " ".join(message.text[:_READ_CHARACTERS] for message in messages)
    numbers = dict.fromkeys(re.findall(r"\d+(?:-\d+)*", text))
    worded = items(_sharing_words(view, text, messages[-1].at))
    records.index.expect("item_code", numbers)
    sources = [
        islice(latest(c for n in numbers for c in records.claims("item_code", n)), _MOST_BY_WORDS),
        islice(
            latest(c for m in (*context, *messages) for c in records.claims("message", m.id)),
            _MOST_OF_ONE_SOURCE,
        ),
        islice(
            (i for i in worded if _is_live(i, now) or now - i.changed_at < _LATELY_S),
            _MOST_BY_WORDS,
        ),
        *(live(latest(view.entities.mentions(author))) for author in authors),
        *lately("item_author", dict.fromkeys(message.author for message in messages)),
        *lately("item_channel", [messages[0].channel]),
    ]
    chosen = sorted(_in_turn(sources), key=lambda item: item.raised.order)
    return tuple(_shown(number, item) for number, item in enumerate(chosen, 1))


def _sharing_words(view: View, text: str, said_by: float) -> list[str]:
    """Those with the rarest words first."""
    scores: Counter[str] = Counter()
    words = (word for word in dict.fromkeys(name_words(text)) if len(word) > 2 and terms_of(word))
    for ids in view.items.latest_with(words, said_by, said_by):
        scores.update(dict.fromkeys(ids, 10_000 // max(1, len(ids))))
    return [id_ for id_, _ in scores.most_common()]


def _in_turn(sources: list[Iterator[Item]]) -> list[Item]:
    """One from each source, round and round, so that a busy one crowds out no other."""
    chosen: dict[str, Item] = {}
    while sources and len(chosen) < MOST_ITEMS:
        source = sources.pop(0)
        if item := next((item for item in source if item.id not in chosen), None):
            chosen[item.id] = item
            sources.append(source)
    return list(chosen.values())


def _is_live(item: Item, now: float) -> bool:
    """Whether it is likely to be spoken of without being named."""
    if item.kind is ItemKind.MEASURE:
        return now - item.changed_at < DAY_S
    if item.kind is ItemKind.EVENT and item.when:
        return item.is_open and next(item.when.occurrences(now - DAY_S), None) is not None
    return item.is_open


def _shown(number: int, item: Item) -> OpenItem:
    fields = ItemFields(
        title=item.title,
        code=item.code,
        state=item.state,
        people=tuple(party.name for party in item.people),
        asked_by=item.asked_by.name if item.asked_by else "",
        when=item.when,
        about=item.about,
        blocker=item.blocker,
        sort=None if item.sort is EventSort.PLAIN else item.sort,
        place=item.place,
        agenda=tuple(point.object.text for point in item.agenda),
        passed_over=item.passed_over,
        reason=item.reason,
        list_name=item.list_name,
        amount=item.amount,
    )
    raised = item.raised
    return OpenItem(
        number, item.kind, fields, raised.author_name, raised.at, item.message_ids, item.id
    )
