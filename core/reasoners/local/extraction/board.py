"""The items that a batch may be about, kept up to date as it is read, and found by their words."""

import re
from collections.abc import Collection, Iterable
from dataclasses import fields, replace
from functools import lru_cache

from rapidfuzz.distance import OSA

from core.consistency.items import same_code
from core.model.items import ItemFields, ItemKind, ItemReading, ItemState, state_for
from core.model.records import Message
from core.model.text import name_key, name_words
from core.reasoners.interface import OpenItem
from core.reasoners.local.extraction.wording import stems

_VAGUE = (
    "a an the my our your his her their its it that this these those them one some all of for to "
    "with w on in at and n from about up out off over new next second another appointment appt "
    "deadline date plan idea thing stuff job task ticket do get"
)
_VAGUE_STEMS = frozenset(stems(_VAGUE))
_TAIL = re.compile(r"^(.*?) (?:for|of) .*|^(\S+ .+?) to .*")
_S = ItemState
_CLOSED = frozenset({_S.DONE, _S.DROPPED, _S.CANCELLED, _S.REVERSED, _S.TICKED, _S.REMOVED})
# At this likeness, two titles are of one thing.
ALIKE = 1.3
_LEAST_TYPO_LETTERS = 6
# Matching costs a pass over these, so a paste of thousands of items must not keep them all.
_MOST_ITEMS = 200


class Board:
    def __init__(self, items: Iterable[OpenItem]) -> None:
        self._items = {item.number: item for item in items}
        self._last_number = max(self._items, default=0)
        self._readings: list[ItemReading] = []

    def add(self, message: Message, kind: ItemKind, said: ItemFields, *context: str) -> OpenItem:
        self._last_number += 1
        if len(self._items) >= _MOST_ITEMS:
            del self._items[next(iter(self._items))]
        blank = OpenItem(self._last_number, kind, ItemFields(), message.author_name, message.at)
        return self.update(message, blank, said, *context)

    def update(self, message: Message, item: OpenItem, said: ItemFields, *context: str) -> OpenItem:
        said = replace(said, state=said.state and state_for(item.kind, said.state))
        given = {f.name: value for f in fields(said) if (value := getattr(said, f.name))}
        self._readings.append(ItemReading(message.id, item.kind, said, item.number, 0.9, context))
        item = self._items.pop(item.number, item)
        self._items[item.number] = item = replace(
            item, fields=replace(item.fields, **given), message_ids=(*item.message_ids, message.id)
        )
        return item

    def take_readings(self) -> list[ItemReading]:
        readings, self._readings = self._readings, []
        return readings

    def get(self, number: int) -> OpenItem | None:
        return self._items.get(number)

    def open(self, *kinds: ItemKind, closed_too: bool = False) -> list[OpenItem]:
        """The latest first."""
        items = (item for item in reversed(self._items.values()) if item.kind in kinds)
        return [item for item in items if closed_too or item.fields.state not in _CLOSED]

    def with_code(self, code: str) -> OpenItem | None:
        tasks = self.open(ItemKind.TASK, closed_too=True)
        found = [task for task in tasks if same_code(task.fields.code, code)]
        return found[0] if len({name_key(task.fields.code) for task in found}) == 1 else None


@lru_cache(maxsize=10_000)
def words_of(text: str) -> frozenset[str]:
    return frozenset(stems(" ".join(name_words(text)))) - _VAGUE_STEMS


def share(words: Collection[str], among: Collection[str]) -> float:
    """How many of the words are among the others, but for a slip of the finger."""

    def is_among(word: str) -> bool:
        is_long = len(word) >= _LEAST_TYPO_LETTERS and word.isalpha()
        return word in among or (is_long and any(OSA.distance(word, w) == 1 for w in among))

    return sum(map(is_among, words)) / len(words) if words else 0.0


def likeness(said: str, title: str, around: str = "") -> float:
    """From 0 to 2: how well words name something with this title. `around` describes it further."""
    words, own = words_of(said), words_of(title)
    known = own | words_of(around)
    # "Checkout" doesn't name "the test plan for checkout".
    head = words_of(_TAIL.sub(r"\1\2", title)) | words_of(around)
    named, covered = share(words, known), share(own, words)
    other_digits = any(word.isdecimal() and word not in known for word in words)
    if not share(words, head) or (other_digits and any(map(str.isdecimal, own))):
        return 0.0
    return named + covered if named > 0.5 or (covered > 0.6 and len(own) > 1) else 0.0


def is_same_person(name: str, other: str) -> bool:
    one, another = set(name_words(name)), set(name_words(other))
    return one <= another or another <= one
