"""Tasks, events, choices, list entries and measures: things that a message raises.

An item's identity comes from that message, so two dentist visits are two items. Each field is
stored as a claim, and an `Item` is what one audience's claims add up to.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from core.model.amount import Amount
from core.model.records import Claim
from core.model.when import When


class ItemKind(StrEnum):
    TASK = "task"
    EVENT = "event"
    CHOICE = "choice"
    ENTRY = "entry"
    MEASURE = "measure"


class ItemState(StrEnum):
    OPEN = "open"
    STARTED = "started"
    BLOCKED = "blocked"
    DONE = "done"
    DROPPED = "dropped"
    PLANNED = "planned"
    PENCILLED = "pencilled"
    CANCELLED = "cancelled"
    PROPOSED = "proposed"
    DECIDED = "decided"
    REVERSED = "reversed"
    TICKED = "ticked"
    REMOVED = "removed"
    COUNTED = "counted"


_S = ItemState
# An item is in the first state of its kind until another is said.
STATES = {
    ItemKind.TASK: (_S.OPEN, _S.STARTED, _S.BLOCKED, _S.DONE, _S.DROPPED),
    ItemKind.EVENT: (_S.PLANNED, _S.PENCILLED, _S.CANCELLED),
    ItemKind.CHOICE: (_S.DECIDED, _S.PROPOSED, _S.REVERSED),
    ItemKind.ENTRY: (_S.OPEN, _S.TICKED, _S.REMOVED),
    ItemKind.MEASURE: (_S.COUNTED, _S.REMOVED),
}
_CALLED_OFF = (_S.DROPPED, _S.CANCELLED, _S.REVERSED, _S.REMOVED)
_FINISHED = (_S.DONE, _S.TICKED)
CLOSED = frozenset({*_CALLED_OFF, *_FINISHED})


def state_for(kind: ItemKind, state: ItemState) -> ItemState | None:
    """The kind's own word for a state: a list entry that is done is ticked."""
    alike = next((group for group in (_CALLED_OFF, _FINISHED) if state in group), (state,))
    return next((own for own in STATES[kind] if own in alike), None)


class EventSort(StrEnum):
    PLAIN = "plain"
    # Its people are away.
    ABSENCE = "absence"
    # Its people have the duty that its title names.
    ROTA = "rota"


class ItemField(StrEnum):
    """The relations of an item's claims. Each is named after a field of `ItemFields`."""

    TITLE = "title"
    CODE = "code"
    STATE = "state"
    PEOPLE = "people"
    ASKED_BY = "asked_by"
    WHEN = "when"
    SKIP = "skip"
    ABOUT = "about"
    BLOCKER = "blocker"
    SORT = "sort"
    PLACE = "place"
    AGENDA = "agenda"
    PASSED_OVER = "passed_over"
    REASON = "reason"
    LIST_NAME = "list_name"
    AMOUNT = "amount"


# The relation of a claim that holds an item's id from an edit until the new text is read.
FORMERLY = "formerly"
NAME_FIELDS = (ItemField.PEOPLE, ItemField.ASKED_BY)
# Their values are Cairn's own notation, and hold nobody's words.
CODED_FIELDS = (ItemField.STATE, ItemField.SORT, ItemField.WHEN, ItemField.SKIP, ItemField.AMOUNT)
# The fields by whose words an item is found.
WORDED_FIELDS = frozenset(
    {ItemField.TITLE, ItemField.CODE, ItemField.ABOUT, ItemField.LIST_NAME, ItemField.PASSED_OVER}
)


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemFields:
    """What is said of an item. A field that is left empty stays as it was."""

    # What is to be done, what is on, the option taken, the entry, or what an amount was for.
    title: str = ""
    # A ticket's code or number.
    code: str = ""
    state: ItemState | None = None
    # All who do it, attend, are away, decided, or spent it. They replace those named before.
    people: tuple[str, ...] = ()
    # Who asked for a task, or was promised it. For a measure, whom it was for.
    asked_by: str = ""
    # A task's due time, an event's time, or a measure's day.
    when: When | None = None
    # Days on which a repeating event doesn't take place.
    skip: When | None = None
    # The project or subject, a choice's question, or a measure's category.
    about: str = ""
    blocker: str = ""
    sort: EventSort | None = None
    place: str = ""
    # Points to add to those that a meeting has.
    agenda: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    # Why a choice was made or reversed, or anything else called off.
    reason: str = ""
    list_name: str = ""
    amount: Amount | None = None
    # Fields that no longer have a value, as when a task is left to nobody.
    cleared: tuple[ItemField, ...] = ()


@dataclass(frozen=True, slots=True)
class ItemReading:
    """What a reasoner read about one item in one message."""

    message_id: str
    kind: ItemKind
    fields: ItemFields
    # The number of one of the request's items makes this an update to it. Any other number raises
    # a new item, which later readings of the batch update by repeating it. 0 is always new.
    number: int = 0
    confidence: float = 0.9
    # The other messages that it took words from, not counting those behind the numbered item.
    context_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Party:
    """Someone whom an item names, under their present name."""

    name: str
    entity: str
    accounts: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """The fields mean what they do in `ItemFields`."""

    id: str
    kind: ItemKind
    title: str
    state: ItemState
    code: str = ""
    people: tuple[Party, ...] = ()
    asked_by: Party | None = None
    when: When | None = None
    about: str = ""
    blocker: str = ""
    sort: EventSort = EventSort.PLAIN
    place: str = ""
    # A point's words are its claim's `object.text`.
    agenda: tuple[Claim, ...] = ()
    passed_over: tuple[str, ...] = ()
    reason: str = ""
    list_name: str = ""
    amount: Amount | None = None
    # The claim that raised it, and the claim behind each field's present value.
    raised: Claim
    sources: Mapping[ItemField, Claim]
    # All that was said of it, in order.
    claims: tuple[Claim, ...]

    @property
    def is_open(self) -> bool:
        """Neither finished nor called off."""
        return self.state not in CLOSED

    @property
    def is_called_off(self) -> bool:
        return self.state in _CALLED_OFF

    @property
    def changed_at(self) -> float:
        return self.claims[-1].at

    @property
    def message_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(claim.message_id for claim in self.claims))

    @property
    def moved_from(self) -> When | None:
        earlier = self.earlier(ItemField.WHEN)
        return When.parse(earlier[-1].object.text) if earlier else None

    def source(self, field: ItemField) -> Claim:
        return self.sources.get(field, self.raised)

    def earlier(self, field: ItemField) -> list[Claim]:
        """The claims that gave a field another value before its present one, oldest first."""
        now = self.source(field)
        return [
            claim
            for claim in self.claims
            if claim.relation == field
            and claim.message_id != now.message_id
            and not claim.negated
            and claim.object.text != now.object.text
        ]
