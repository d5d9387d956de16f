"""A bare value that corrects an item: "no, Tom does", "actually it's Thursday"."""

from collections.abc import Iterable
from contextlib import suppress

from core.consistency.item_wording import said_of_items
from core.consistency.wording import bulleted
from core.model.amount import Amount
from core.model.errors import TimeError
from core.model.items import Item, ItemFields, ItemKind
from core.model.precision import Precision
from core.model.replies import Reply
from core.model.text import name_key
from core.model.when import When
from core.reasoners.english.amounts import amount_in
from core.reasoners.english.corrections import named_person
from core.reasoners.english.times import read_time
from core.tools.item_writes import stage_items, view_with_writes
from core.tools.request import Request
from core.tools.undo import undoable


async def correct_item(
    request: Request, item: Item, value: str, answered: Iterable[str]
) -> Reply | None:
    """`answered` are the values that were given for it. None if the value fits no one field."""
    if (fields := _fields(request, item, value, set(map(name_key, answered)))) is None:
        return None
    await stage_items(request, [(item, fields)])
    claims = request.changes.claims[request.message.id]
    said = said_of_items(view_with_writes(request), claims, request.zone)
    return undoable(request, *bulleted("Corrected", said))


def _fields(request: Request, item: Item, value: str, answered: set[str]) -> ItemFields | None:
    name = named_person(value, request.person.name)
    known = request.view.entities.named(name)
    is_person = name == request.person.name or any(entity.type == "person" for entity in known)
    if item.amount and (amount := amount_in(value)):
        return ItemFields(amount=Amount(amount.number, amount.unit or item.amount.unit))
    if not is_person and item.kind is not ItemKind.ENTRY and (when := _time(request, item, value)):
        return ItemFields(when=when)
    if item.place and name_key(item.place) in answered:
        return ItemFields(place=value)
    if item.kind is ItemKind.CHOICE and name_key(item.title) in answered and not is_person:
        return ItemFields(title=value)
    if is_person or any(name_key(party.name) in answered for party in item.people):
        return ItemFields(people=(name,)) if len(item.people) < 2 else None
    return None


def _time(request: Request, item: Item, value: str) -> When | None:
    """Another day keeps the hour, and another hour the day."""
    with suppress(TimeError):
        phrase, old = read_time(value, request.now, request.zone), item.when
        new = phrase.when
        if old and not phrase.names_day:
            return old.at_time(new.start.time())
        is_one_day = new.precision is Precision.DAY and not (new.end or new.rule)
        return (
            old.on_day(new.day) if old and old.precision is Precision.TIME and is_one_day else new
        )
    return None
