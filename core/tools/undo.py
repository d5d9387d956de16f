"""`decisions` and `undo`."""

from core.cards.verdicts import describe, may_answer, withdraw
from core.consistency.wording import bulleted, sentence
from core.model.errors import InputError
from core.model.records import Decision, DecisionKind, Role
from core.model.replies import Button, Reply, say
from core.model.text import shorten
from core.tools.arguments import find_entity
from core.tools.definition import Command
from core.tools.referents import last_own_statement
from core.tools.request import Request
from core.tools.verdicts import take_back

_MOST_LISTED = 8
_KINDS = {
    "merge": (DecisionKind.IDENTITY, "same"),
    "split": (DecisionKind.IDENTITY, "different"),
    "rename": (DecisionKind.RENAME, "yes"),
}


async def _decisions(request: Request, name: str) -> list[Reply]:
    found = _answered(request, name)[:_MOST_LISTED]
    if not found:
        return [say(f"Nobody has decided anything {'about that ' if name else ''}yet.")]
    name_of = request.workspace.directory.name_of
    numbered = list(enumerate(found, 1))
    return [
        say(
            "The latest decisions:",
            *(f"{n}. {describe(request.view, d)} — {name_of(d.answered_by)}" for n, d in numbered),
            buttons=tuple(
                Button(str(number), f"Undo {number}", f"/undo {decision.id}")
                for number, decision in numbered
                if may_answer(request.workspace, decision, request.person)
            ),
        )
    ]


async def _undo(request: Request, argument: str) -> list[Reply]:
    if by_id := request.view.records.decisions("id", argument):
        found = [decision for decision in by_id if decision.answer is not None]
    elif argument and argument.casefold() not in _KINDS:
        found = _answered(request, argument)
    else:
        accounts = {a.id for a in request.workspace.directory.accounts(request.person.id)}
        found = [d for d in _answered(request, "") if d.answered_by in accounts]
        if argument:
            found = [d for d in found if (d.kind, d.answer) == _KINDS[argument.casefold()]]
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
    return [say(f"Undone: {describe(request.view, last)}", *reopened)]


def _one_command(one: Decision, other: Decision) -> bool:
    alike = (one.kind, one.channel, one.answered_at) == (
        other.kind,
        other.channel,
        other.answered_at,
    )
    return alike and not one.askees and not other.askees


async def _take_back_statement(request: Request, last: Decision | None) -> Reply | None:
    """Right after telling the bot something, `undo` means that."""
    told = await last_own_statement(request)
    if told is None or not told.addressed or (last and (last.answered_at or 0) >= told.at):
        return None
    view = request.view
    facts = view.facts_from(told.id)
    if not facts:
        stored = await request.workspace.messages.stored([told.id])
        unread = any(each.waits_to_be_read for each in stored.values())
        return say("I am still reading that. Say `undo` again in a moment.") if unread else None
    facts = take_back(request, facts, told)
    return say(*bulleted("Taken back", [shorten(sentence(view, fact), 200) for fact in facts]))


def _answered(request: Request, name: str) -> list[Decision]:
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


COMMANDS = (
    Command(
        "undo [NAME]",
        "Reverse your last decision, or the last one about a name.",
        _undo,
        (
            r"(?:(?:oops|sorry),? )?undo(?: that| this| it)?",
            r"undo (?:the|my|that) (?:last )?(?:one|change|decision|answer|choice|correction)",
            r"undo (?:the|my|that) (?:last )?(?P<argument>merge|split|rename)",
        ),
        Role.MEMBER,
        writes=True,
        featured=True,
    ),
    Command("decisions [NAME]", "The latest decisions, with buttons to undo them.", _decisions),
)
