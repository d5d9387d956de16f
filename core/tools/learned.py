"""`learned`: what the bot took from the talk, with a button to correct each thing."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from core.consistency.facts import Fact, State
from core.consistency.item_wording import whole
from core.consistency.items import reference_to
from core.consistency.view import View
from core.consistency.wording import source
from core.memory.stretches import message_ids
from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.items import Item
from core.model.records import Claim, DecisionKind, Role, derived_id
from core.model.replies import Button, Line, Reply, bold, line, say
from core.model.text import shorten
from core.tools.arguments import find_entity
from core.tools.definition import Effect, Group, tool
from core.tools.paging import page
from core.tools.request import Request
from core.tools.retractions import wrong_button
from core.tools.scopes import Scope, Scoped
from core.tools.showing import shown
from core.tools.sources import dated
from core.tools.undo import undoable
from core.tools.verdicts import decide, scope_note

_MOST_LISTED = 8
# Beyond the page that is shown, no more than this are worked out to be counted.
_MOST_COUNTED = 100
_LONGEST_ITEM = 200


class Learned(Scoped):
    name: str = Field("", description="Only what is about this thing or person.")


class OneItem(Arguments):
    item: str


@tool(Group.CORRECTING, "learned [NAME|#CHANNEL] [WHEN]")
async def learned(request: Request, arguments: Learned) -> list[Reply]:
    """What I have learned, the latest first, with a button to correct each thing."""
    scope = Scope.of(request, arguments)
    rows: dict[str, Fact | Item] = {}
    is_whole, about = True, f" about {shorten(arguments.name, 80)}" * bool(arguments.name)
    for row in await _rows(request, scope, arguments.name):
        rows.setdefault(_key(row), row)
        if len(rows) > arguments.skip + _MOST_LISTED + _MOST_COUNTED:
            is_whole = False
            break

    def show(row: Fact | Item) -> Line:
        if isinstance(row, Fact):
            return dated(request, row, prefix="")
        return line(f"{_worded(request, row)} — ", source(_said(row), request.zone))

    listed = page(
        request,
        learned,
        arguments,
        list(rows.values()),
        show,
        key=_key,
        numbered=True,
        most=_MOST_LISTED,
        is_whole=is_whole,
    )
    if not rows:
        words = f"I have learned nothing{about}{scope.words(request) or ' yet'}."
        return shown(request, say(words), (), ())
    numbered = zip(listed.numbers, listed.rows, strict=True)
    wrong = [_button(*each) for each in numbered if request.person.role is not Role.READ_ONLY]
    heading = line(bold(f"What I have learned{about}{scope.words(request)}"))
    reply = say(heading, *listed.lines, buttons=(*wrong, *listed.buttons))
    values = (
        r.title if isinstance(r, Item) else request.view.entities.name(r.slot.holder)
        for r in listed.rows
    )
    return shown(request, reply, map(_said, listed.rows), values)


async def _rows(request: Request, scope: Scope, name: str) -> Iterator[Fact | Item]:
    view, stretch = request.view, replace(scope.stretch, stating=True)
    if name:
        rows = (
            row
            for row in sorted(_about(request, name), key=lambda r: _said(r).order, reverse=True)
            if stretch.start <= _said(row).at < stretch.end
            if not stretch.channels or _said(row).channel in stretch.channels
        )
    else:
        ids = await message_ids(request.memory, stretch)
        rows = (row for id_ in ids for row in _from(view, id_))
    over = (State.REJECTED, State.DISMISSED, State.PAST)
    return (row for row in rows if isinstance(row, Item) or row.state(request.now) not in over)


def _from(view: View, message_id: str) -> list[Fact | Item]:
    return [*view.facts_from(message_id), *view.items.from_message(message_id)]


def _about(request: Request, name: str) -> list[Fact | Item]:
    view = request.view
    items = view.items.with_words(name)
    try:
        entity = find_entity(request, name).id
    except NotUnderstoodError:
        if not items:
            raise
        return [*items]
    return [*view.facts_about(entity), *view.items.of_person(entity), *items]


def _said(row: Fact | Item) -> Claim:
    return row.claims[-1] if isinstance(row, Item) else row.sources[-1]


def _key(row: Fact | Item) -> str:
    return row.id if isinstance(row, Item) else derived_id(*row.slot, row.key, row.sources[0].id)


def _worded(request: Request, item: Item) -> str:
    return shorten(whole(item, request.now, request.zone), _LONGEST_ITEM)


def _button(number: int, row: Fact | Item) -> Button:
    option, label = f"wrong-{number}", f"{number} is wrong"
    if isinstance(row, Item):
        return wrong_item.button(option, label, item=row.id)
    return wrong_button(option, label, row)


@tool(Group.CORRECTING, effect=Effect.WRITES, role=Role.MEMBER, offered=False)
async def wrong_item(request: Request, arguments: OneItem) -> list[Reply]:
    """Take back the last thing that was learned of an item."""
    item = request.view.items.get(arguments.item)
    if item is None:
        raise InputError("I no longer hold that.")
    last = item.claims[-1].message_id
    decide(request, DecisionKind.FORGET, facts=(reference_to(item, [last]),))
    before = request.view.items.get(item.id, lambda claim: claim.message_id != last)
    return [
        undoable(
            request,
            f"Forgotten: {_worded(request, item)}.",
            *([f"From earlier messages I have {_worded(request, before)}."] if before else []),
            *scope_note(request, item.claims[-1:]),
            "If you know what is right, tell me.",
        )
    ]
