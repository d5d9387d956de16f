"""The items that bear on a question, each shown to the reasoner as one fact of how it stands."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from core.consistency.item_wording import label, whole
from core.consistency.view import View
from core.consistency.wording import source
from core.model.items import Item, ItemField, ItemKind
from core.model.records import Message, Term, TermKind
from core.model.replies import Line, line
from core.model.text import name_words, shorten
from core.reasoners.interface import KnownFact, Question
from core.search.terms import terms_of

_MOST_ITEMS = 8
_LEADING_MESSAGES = 6
_MOST_WORDS = 12
_LONGEST = 300


def items_for(view: View, question: Question, messages: Sequence[Message]) -> list[Item]:
    """Those with the most of its words, and those that the best messages speak of."""
    said = [word for word in question.text.split() if terms_of(word)][:_MOST_WORDS]
    words = dict.fromkeys(word for each in said for word in name_words(each))
    shared = Counter(id_ for ids in view.items.latest_with(words, question.now) for id_ in ids)
    view.items.expect(id_ for id_, _ in shared.most_common(_MOST_ITEMS))
    worded = (view.items.get(id_) for id_, _ in shared.most_common(_MOST_ITEMS))
    spoken = (i for m in messages[:_LEADING_MESSAGES] for i in view.items.from_message(m.id)[:3])
    found = (item for pair in zip_longest(worded, spoken) for item in pair if item)
    return list({item.id: item for item in found}.values())[:_MOST_ITEMS]


def as_fact(item: Item, question: Question) -> KnownFact:
    last, words = item.claims[-1], _standing(item, question.now, question.timezone)
    if item.when and not item.when.rule:
        # An answer may name the day that these words call "tomorrow".
        words += f" ({item.when.day})"
    return KnownFact(
        label(item),
        item.kind.value,
        Term(words, TermKind.TEXT),
        author_name=last.author_name,
        said_at=last.at,
        message_ids=item.message_ids,
    )


def source_line(item: Item, now: float, zone: str) -> Line:
    return line(f"• {_standing(item, now, zone)} — ", source(item.claims[-1], zone))


def _standing(item: Item, now: float, zone: str) -> str:
    parts = [whole(item, now, zone)]
    if item.kind is ItemKind.ENTRY or (item.kind is ItemKind.MEASURE and item.is_called_off):
        parts.append(item.state.value)
    if item.asked_by:
        parts.append(f"for {item.asked_by.name}")
    parts += (f"agenda: {c.object.text}" for c in item.agenda)
    if item.is_called_off and item.kind is not ItemKind.CHOICE and ItemField.REASON in item.sources:
        parts.append(f"because: {item.reason}")
    return shorten(", ".join(parts), _LONGEST)
