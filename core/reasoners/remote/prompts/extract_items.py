"""The items in a request to read messages, and in its reply. `extract.md` explains them."""

from dataclasses import fields, replace
from decimal import Decimal
from typing import Annotated, Literal

from core.model.amount import Amount
from core.model.errors import TimeError
from core.model.items import EventSort, ItemField, ItemFields, ItemKind, ItemReading, ItemState
from core.model.records import Message
from core.model.text import name_key, shorten
from core.model.when import When
from core.reasoners.interface import OpenItem
from core.reasoners.remote.prompts.framing import ANY_CASE, Shape, moment, quoted

_SHOWN_CHARACTERS = 200
_SHOWN_VALUES = 12
_SORTS = (EventSort.ABSENCE, EventSort.ROTA)


class _When(Shape):
    start: str
    end: str
    repeat: str
    zone: str


_NO_TIME = _When(start="", end="", repeat="", zone="")


# Claude takes 24 optional properties in a schema. With those of a fact, these use them all.
class ItemShape(Shape):
    message: int
    item: int
    kind: Annotated[
        Literal["task", "event", "absence", "rota", "choice", "entry", "measure"], ANY_CASE
    ]
    title: str
    code: str = ""
    state: Annotated[ItemState, ANY_CASE] = ItemState.OPEN
    people: tuple[str, ...] = ()
    asked_by: str = ""
    when: _When = _NO_TIME
    skip: _When = _NO_TIME
    about: str = ""
    place: str = ""
    agenda: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()
    reason: str = ""
    list_name: str = ""
    amount: str = ""
    clear: tuple[Annotated[Literal["people", "when", "place"], ANY_CASE], ...] = ()
    context: tuple[int, ...] = ()
    confidence: float = 0.9


def item_line(item: OpenItem, numbers: dict[str, int], zone: str) -> str:
    """`numbers` are those of the messages that are shown."""
    said = item.fields
    parts = [f"{item.number}. {said.sort if said.sort in _SORTS else item.kind}"]
    for field in fields(said):
        if (value := getattr(said, field.name)) and field.name != ItemField.SORT:
            name = "reason" if field.name == ItemField.BLOCKER else field.name
            parts.append(f"{name}={_shown(value)}")
    parts.append(f"(raised by {quoted(item.author_name)}, {moment(item.raised_at, zone)[:-6]}")
    seen = [str(numbers[id_]) for id_ in item.message_ids if id_ in numbers]
    return " ".join(parts) + (f"; see message {', '.join(seen)})" if seen else ")")


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_shown, value[-_SHOWN_VALUES:]))}]"
    if isinstance(value, When):
        return f"({value.start:%a} {str(value).partition(' ')[2]})"
    text = f"{value.digits} {value.unit}" if isinstance(value, Amount) else str(value)
    return quoted(shorten(text, _SHOWN_CHARACTERS))


def item_reading(
    shape: ItemShape, message: Message, zone: str, known: OpenItem | None, context: tuple[str, ...]
) -> ItemReading:
    sort = EventSort(shape.kind) if shape.kind in _SORTS else None
    state = shape.state if "state" in shape.model_fields_set else None
    is_blocked = (state or (known and known.fields.state)) is ItemState.BLOCKED
    said = ItemFields(
        title=shape.title,
        code=shape.code,
        state=state,
        people=shape.people,
        asked_by=shape.asked_by,
        when=_when(shape.when, zone),
        skip=_when(shape.skip, zone),
        about=shape.about,
        blocker=shape.reason if is_blocked else "",
        sort=None if known else sort,
        place=shape.place,
        agenda=shape.agenda,
        passed_over=shape.passed_over,
        reason="" if is_blocked else shape.reason,
        list_name=shape.list_name,
        amount=_amount(shape.amount),
        cleared=tuple(map(ItemField, shape.clear)),
    )
    # A title that is merely repeated is not this message's word.
    if known and name_key(said.title) == name_key(known.fields.title):
        said = replace(said, title="")
    kind = ItemKind.EVENT if sort else ItemKind(shape.kind)
    return ItemReading(message.id, kind, said, shape.item, shape.confidence, context)


def _when(shape: _When, zone: str) -> When | None:
    """An unsound time is left out whole, and the item is kept."""
    if not shape.start:
        return None
    try:
        return When.from_iso(shape.start, shape.end, shape.zone or zone, shape.repeat)
    except TimeError:
        return None


def _amount(text: str) -> Amount | None:
    number, _, unit = text.strip().partition(" ")
    try:
        return Amount(Decimal(number), unit.strip())
    except (ArithmeticError, ValueError):
        return None
