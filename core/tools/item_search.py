"""Find the items that a request's words mean."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from core.consistency.items import same_code
from core.memory.exchanges import FRESH_S, last_exchange
from core.model.items import Item, ItemField
from core.model.text import name_key, name_words
from core.search.terms import terms_of
from core.tools.finding import Candidate, best, closest
from core.tools.places import channels_named
from core.tools.request import Request

T = TypeVar("T")

_MOST_MESSAGES = 500
_MOST_WORDS = 20
_CODE = re.compile(r"\b[^\W\d_]{2,10}-\d+\b")


def candidate(item: Item) -> Candidate[Item]:
    parties = [party.name for party in (*item.people, item.asked_by) if party]
    # What names nobody is known by who spoke of it.
    parties += [item.raised.author_name] * (not item.people)
    earlier = [claim.object.text for claim in item.earlier(ItemField.TITLE)]
    name = " ".join((item.code, item.title, item.about, *item.passed_over, *earlier))
    return Candidate(item, name.strip(), " ".join((*parties, item.place, item.list_name)))


def run_together(name: str) -> str:
    """A key by which "on call", "on-call" and "oncall" are one."""
    return "".join(name_words(name))


def spellings(request: Request, words: str) -> list[str]:
    """The words, and every other name of what they name."""
    named = request.view.entities.named(words)
    return list(dict.fromkeys([words, *(n for e in named for n in (e.name, *e.aliases))]))


async def among(
    request: Request, words: str, candidates: Sequence[Candidate[T]], *, sure: bool = False
) -> list[T]:
    """Whoever the words name must be in what is found: Roz's dentist is not Leo's."""
    entities = request.view.entities
    people = [
        word
        for word in name_words(words)[:_MOST_WORDS]
        if any(entity.type == "person" for entity in entities.named(word))
    ]
    found: set[int] = set()
    places = [Candidate(place, each.name, each.context) for place, each in enumerate(candidates)]
    for spelling in spellings(request, words):
        found.update(await best(spelling, places, people, sure=sure))
    return [candidates[place].thing for place in sorted(found)]


async def with_messages(
    request: Request,
    candidates: Sequence[Candidate[T]],
    message_ids: Sequence[str],
    *,
    with_threads: bool = False,
) -> list[Candidate[T]]:
    """With the words that raised the last few hundred, which hold what a title leaves out.

    A thread's first message may be the only one to name its subject.
    """
    messages = await request.memory.messages(set(message_ids[-_MOST_MESSAGES:]))
    roots = {message.thread for message in messages if message.thread and with_threads}
    openings = {root.id: root.text for root in await request.memory.messages(roots)}
    texts = {m.id: f"{m.text} {openings.get(m.thread or '', '')}" for m in messages}
    return [
        replace(each, context=f"{each.context} {texts.get(id_, '')}")
        for each, id_ in zip(candidates, message_ids, strict=True)
    ]


async def loosely(
    request: Request, words: str, candidates: Sequence[Candidate[T]], message_ids: Sequence[str]
) -> list[T]:
    """For showing: by their own words, then by their messages', then by meaning."""
    if found := await among(request, words, candidates):
        return found
    told = await with_messages(request, candidates, message_ids, with_threads=True)
    embedder = request.workspace.embedder
    return await among(request, words, told) or await closest(embedder, words, candidates[::-1])


def raised_in(request: Request, words: str, items: Sequence[Item]) -> list[Item]:
    """A project's name is often its channel's."""
    names = spellings(request, words)
    channels = {channel.id for name in names for channel in channels_named(request, name)}
    return [item for item in items if item.raised.channel in channels]


def only_points(words: str) -> bool:
    """As "it" and "that" do, which have no word to search by."""
    return not terms_of(words)


async def find_items(
    request: Request, words: str, items: Sequence[Item], *, by_own_words: bool = False
) -> list[Item]:
    if only_points(words):
        return await spoken_of(request, items)
    items = _without_other_codes(words, items)
    if by_own_words:
        return _exactly(words, items) or await among(request, words, list(map(candidate, items)))
    raised = [item.raised.message_id for item in items]
    return _exactly(words, items) or await loosely(
        request, words, list(map(candidate, items)), raised
    )


async def surely_meant(request: Request, words: str, items: Sequence[Item]) -> list[Item]:
    """For a change: those that the words fit, open ones before a closed one, and no two alike."""
    items = _without_other_codes(words, items)
    found = _exactly(words, items)
    found = found or await among(request, words, list(map(candidate, items)), sure=True)
    found = [item for item in found if item.is_open] or found[-1:]
    return list({(name_key(i.title), i.when, i.people, i.list_name): i for i in found}.values())


async def spoken_of(request: Request, items: Sequence[Item]) -> list[Item]:
    """What "that" may be: those that the asker last changed here or was shown, within the hour."""
    exchange = await last_exchange(request.workspace, request.channel.id, request.person.id)
    times: dict[str, float] = {}
    for item in items:
        for claim in item.claims:
            if (claim.author, claim.channel) == (request.person.id, request.channel.id):
                times[item.id] = claim.at
        if exchange and not set(exchange.cites).isdisjoint(item.message_ids):
            times[item.id] = max(times.get(item.id, 0.0), exchange.at)
    latest = max([request.now - FRESH_S, *times.values()])
    return [item for item in items if times.get(item.id) == latest]


async def last_spoken_of(request: Request, items: Sequence[Item]) -> Item | None:
    found = await spoken_of(request, items)
    return found[0] if len(found) == 1 else None


def _without_other_codes(words: str, items: Sequence[Item]) -> Sequence[Item]:
    """OPS-432 is not PAY-432."""
    codes = _CODE.findall(words)
    return [i for i in items if not (codes and i.code) or any(same_code(i.code, c) for c in codes)]


def _exactly(words: str, items: Sequence[Item]) -> list[Item]:
    """A button names its item by id."""
    is_code = len(words.split()) <= 2
    return [item for item in items if item.id == words] or [
        item for item in items if is_code and same_code(item.code, words)
    ]
