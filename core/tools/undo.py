"""`undo`."""

from typing import Literal

from pydantic import Field

from core.cards.verdicts import describe, may_answer, withdraw
from core.consistency.item_wording import whole
from core.consistency.wording import bulleted, sentence
from core.memory.recent_turns import turns_before
from core.model.arguments import Arguments
from core.model.errors import InputError
from core.model.items import ItemKind
from core.model.records import Decision, DecisionKind, Message, Role, platform_of
from core.model.replies import Reply, say
from core.model.text import shorten
from core.store.sending import Menu, menu_id
from core.tools import registry
from core.tools.arguments import find_entity
from core.tools.definition import Effect, Group, tool
from core.tools.referents import last_own_statement
from core.tools.registry import Command
from core.tools.request import Request
from core.tools.verdicts import items_in_words, take_back

_KINDS = {
    "merge": (DecisionKind.IDENTITY, "same"),
    "split": (DecisionKind.IDENTITY, "different"),
    "rename": (DecisionKind.RENAME, "yes"),
}


class Undo(Arguments):
    name: str = Field("", description="Undo the last decision about this name.")
    kind: Literal["merge", "split", "rename"] | None = None


@tool(Group.CORRECTING, "undo [NAME]", effect=Effect.WRITES, role=Role.MEMBER, featured=True)
async def undo(request: Request, arguments: Undo) -> list[Reply]:
    """Reverse your last decision, or the last one about a name."""
    if by_id := request.view.records.decisions("id", arguments.name):
        found = [decision for decision in by_id if decision.answer is not None]
    elif arguments.name.startswith(f"{platform_of(request.channel.id)}:"):
        told = await _own_message(request, arguments.name)
        reply = await _take_back(request, told) if told else None
        return [reply or say("There is nothing left of that to undo.")]
    elif arguments.name:
        found = answered(request, arguments.name)
    else:
        accounts = {a.id for a in request.workspace.directory.accounts(request.person.id)}
        found = [d for d in answered(request, "") if d.answered_by in accounts]
        if arguments.kind:
            found = [d for d in found if (d.kind, d.answer) == _KINDS[arguments.kind]]
        elif button := await _last_undo_button(request, found[0] if found else None):
            given = button.tool.parse(next(button.readings(request.now, request.zone)))
            return await button.tool.run(request, given)
        elif reply := await _take_back_statement(request, found[0] if found else None):
            return [reply]
    if not found:
        return [say("There is nothing to undo. `decisions` lists what others decided.")]
    last = found[0]
    if not may_answer(request.workspace, last, request.person):
        decider = request.workspace.directory.name_of(last.answered_by)
        raise InputError(f"Only {decider}, the others who were asked, or an admin can undo that.")
    # One command may have recorded several.
    for decision in request.view.records.decisions("answerer", last.answered_by or ""):
        if decision.id == last.id or _one_command(decision, last):
            withdraw(request.workspace, request.changes, decision, request.person)
    reopened = ["The question is open again: see `pending`."] if last.askees else []
    return [say(f"Undone: {describe(request.view, last)}", *reopened, *_as_before(request, last))]


def _as_before(request: Request, undone: Decision) -> list[str]:
    """Or "Undone: the dentist is now on Thursday" would leave its day in doubt."""
    if undone.kind is not DecisionKind.ITEM:
        return []
    items, said = request.view.items, undone.message_id or ""
    changed = (item.id for item in items.from_message(said) if item.kind is not ItemKind.ENTRY)
    before = (items.get(id_, lambda c: not (c.given and c.message_id == said)) for id_ in changed)
    return bulleted(
        "As before", [whole(item, request.now, request.zone) for item in before if item]
    )


def undoable(request: Request, *lines: str) -> Reply:
    """An echo of the decisions that this call has made, with a button to undo them."""
    last = next(reversed(request.changes.decisions))
    return say(*lines, buttons=(undo.button("undo", "Undo", name=last),))


def _one_command(one: Decision, other: Decision) -> bool:
    alike = (one.kind, one.channel, one.answered_at) == (
        other.kind,
        other.channel,
        other.answered_at,
    )
    return alike and not one.askees and not other.askees


async def _last_undo_button(request: Request, last: Decision | None) -> Command | None:
    """What was just changed with no decision, such as a reminder, is undone by its button."""
    tools = registry.all_tools()
    for turn in reversed(await turns_before(request.workspace, request.message)):
        if turn.calls and all(tools[name].effect is Effect.READS for name, _ in turn.calls):
            continue
        if any(name == undo.name for name, _ in turn.calls):
            break
        menu = await request.workspace.documents.get(Menu, menu_id(f"reply:{turn.message_id}:0"))
        is_last = last is None or (last.answered_at or 0) < turn.at
        found = registry.parse(menu.commands.get("undo", "")) if menu and is_last else []
        return found[0] if found and found[0].tool is not undo else None
    return None


async def _take_back_statement(request: Request, last: Decision | None) -> Reply | None:
    """Right after telling the bot something, `undo` means that."""
    told = await last_own_statement(request)
    if told is None or not told.addressed or (last and (last.answered_at or 0) >= told.at):
        return None
    return await _take_back(request, told)


async def _own_message(request: Request, message_id: str) -> Message | None:
    """The button under an echo names the message that was read."""
    found = await request.workspace.messages.get(request.audience, [message_id])
    return next((message for message in found if message.sender == request.person.id), None)


async def _take_back(request: Request, told: Message) -> Reply | None:
    view = request.view
    facts, items = view.facts_from(told.id), view.items.from_message(told.id)
    if not (facts or items):
        stored = await request.workspace.messages.stored([told.id])
        unread = any(each.waits_to_be_read for each in stored.values())
        return say("I am still reading that. Say `undo` again in a moment.") if unread else None
    said = [sentence(view, fact) for fact in take_back(request, facts, told, items)]
    said += items_in_words(request, items, told)
    return say(*bulleted("Taken back", [shorten(words, 200) for words in said]))


def answered(request: Request, name: str) -> list[Decision]:
    """The decisions that this audience can read, perhaps about one entity, the latest first."""
    view = request.view
    found = [d for kind in DecisionKind for d in view.records.answered("kind", kind, kind)]
    if name:
        guids = view.entities.guids(find_entity(request, name).id)
        found = [
            decision
            for decision in found
            if guids & {*decision.entities}
            or any(guids & {ref.holder, ref.value} for ref in decision.facts)
        ]
    return sorted(found, key=lambda d: (d.answered_at or 0.0, d.id), reverse=True)
