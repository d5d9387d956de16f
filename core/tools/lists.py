"""Show, add to and clear a list."""

from typing import Any

from pydantic import Field

from core.model.arguments import Arguments
from core.model.errors import NotUnderstoodError
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.records import Role
from core.model.replies import Line, Reply, line, say
from core.model.text import listed, name_words, shorten
from core.search.terms import terms_of
from core.tools.checklists import (
    LIST_NAME,
    Checklist,
    ListArguments,
    bare_name,
    checklists,
    entry_names,
    list_in_hand,
    lists_like,
    lists_named,
    show_lists,
)
from core.tools.definition import Effect, Group, Tool, tool
from core.tools.events import AgendaArguments, agenda
from core.tools.item_lines import capitalised
from core.tools.item_replies import answer, echo
from core.tools.item_search import among, candidate, run_together
from core.tools.item_writes import stage_items
from core.tools.paging import Paged, page
from core.tools.request import Request
from core.tools.someone import ME, someone
from core.tools.tasks import TasksArguments, tasks

_MOST_OFFERED = 6


@tool(Group.LISTS, "show NAME list")
async def show_list(request: Request, arguments: ListArguments) -> list[Reply]:
    """What is still on a list, with buttons to tick it off."""
    name = bare_name(arguments.list_name)
    if not name:
        if (in_hand := await list_in_hand(request)) is None:
            return await lists.run(request, Paged())
        arguments = arguments.model_copy(update={"list_name": in_hand.name})
        return show_lists(request, [in_hand], show_list, arguments)
    found = await lists_named(request, name)
    if arguments.or_tasks:
        own = await tasks.run(request, TasksArguments(person=ME))
        if not any(each.open for each in found):
            return own
        return show_lists(request, found, show_list, arguments) + own * bool(own[0].data["known"])
    if not found and (other := await _what_else_is_listed(request, name)):
        return other
    if found := found or await lists_like(request, name):
        return show_lists(request, [e for e in found if e.open] or found, show_list, arguments)
    others = listed(each.heading for each in checklists(request)[-8:] if each.open)
    hint = f" I have the {others}." if others else ""
    return answer(request, [f"I have no list like “{shorten(name, 80)}”.{hint}"])


async def _what_else_is_listed(request: Request, name: str) -> list[Reply]:
    """A person's list is their tasks, a project's too, and a meeting's is its agenda."""
    items, person = request.view.items, someone(request, name)
    work = items.of_kind(ItemKind.TASK)
    if person.is_asker or any(map(person.takes_part, work)):
        return await tasks.run(request, TasksArguments(person=name))
    meetings = [candidate(e) for e in items.of_kind(ItemKind.EVENT) if e.agenda and e.is_open]
    if await among(request, name, meetings):
        return await agenda.run(request, AgendaArguments(about=name, detail="agenda"))
    if await among(request, name, [candidate(task) for task in work if task.is_open], sure=True):
        return await tasks.run(request, TasksArguments(about=name))
    return []


@tool(Group.LISTS, "lists")
async def lists(request: Request, arguments: Paged) -> list[Reply]:
    """Every list that has something on it."""
    found = [each for each in reversed(checklists(request)) if each.open]
    if not found:
        return answer(request, ["No list has anything on it. Try `add milk to the shopping list`."])
    if len(found) == 1:
        return show_lists(request, found, lists, arguments)
    shown = page(request, lists, arguments, found, _list_line, heading=lambda _: "Lists")
    said = [each.open[0].raised for each in shown.rows]
    return answer(request, shown.lines, said, (each.heading for each in found), shown.buttons)


def _list_line(each: Checklist) -> Line:
    return line(f"• {capitalised(each.heading)}: {entry_names(each.open)}")


class AddToListArguments(Arguments):
    entries: tuple[str, ...] = Field(min_length=1, description="One entry each.")
    list_name: str = Field("", description=LIST_NAME)


@tool(Group.LISTS, "add ENTRIES to NAME list", effect=Effect.WRITES, role=Role.MEMBER)
async def add_to_list(request: Request, arguments: AddToListArguments) -> list[Reply]:
    """Put things on a list, which is started if it is new."""
    found = await _lists_to_add_to(request, bare_name(arguments.list_name))
    if len(found) > 1:
        return [_which_list(found, add_to_list, entries=arguments.entries)]
    [target] = found
    there = {name_words(entry.title): entry for entry in target.open}
    wanted = {name_words(entry): entry for entry in arguments.entries if entry.strip()}
    if not wanted:
        raise NotUnderstoodError("Say what to put on the list.")
    repeats = [there[key] for key in wanted if key in there]
    notes = [f"On the {target.heading} already: {entry_names(repeats)}."] * bool(repeats)
    writes = [
        (ItemKind.ENTRY, ItemFields(title=entry, list_name=target.name))
        for key, entry in wanted.items()
        if key not in there
    ]
    if not writes:
        return [say(*notes)]
    added = await stage_items(request, writes)
    which = "the" if target.entries else "a new"
    return echo(request, added, f"Added {entry_names(added)} to {which} {target.heading}.", *notes)


async def _lists_to_add_to(request: Request, name: str) -> list[Checklist]:
    """ "Party" is the "birthday party" list, but "party food" is another."""
    if not name:
        in_hand, used = await list_in_hand(request), [e for e in checklists(request) if e.open]
        return [in_hand] if in_hand else used or [Checklist("")]
    named = await lists_named(request, name, sure=True)
    named = [
        each
        for each in named
        if run_together(each.name) == run_together(name)
        or len(terms_of(each.name)) >= len(terms_of(name))
    ]
    return named or [Checklist(name)]


def _which_list(found: list[Checklist], again: Tool[Any], **arguments: object) -> Reply:
    offered = [each for each in reversed(found) if each.name][:_MOST_OFFERED]
    buttons = tuple(
        again.button(str(number), capitalised(each.heading), list_name=each.name, **arguments)
        for number, each in enumerate(offered, 1)
    )
    names = listed((each.name for each in offered), "or")
    return say(f"Which list: {names}? I haven't changed any yet.", buttons=buttons)


class ClearArguments(Arguments):
    list_name: str = Field("", description=LIST_NAME)


@tool(Group.LISTS, "clear NAME list", effect=Effect.WRITES, role=Role.MEMBER)
async def clear_list(request: Request, arguments: ClearArguments) -> list[Reply]:
    """Take everything off a list."""
    if name := bare_name(arguments.list_name):
        found = await lists_named(request, name, sure=True)
    else:
        in_hand = await list_in_hand(request)
        found = [in_hand] if in_hand else [each for each in checklists(request) if each.open]
    if not found:
        raise NotUnderstoodError(f"I know of no {shorten(name, 80)} list.".replace("  ", " "))
    if len(found) > 1:
        return [_which_list(found, clear_list)]
    [target] = found
    if not target.open:
        return [say(f"The {target.heading} is empty already.")]
    removal = ItemFields(state=ItemState.REMOVED)
    removed = await stage_items(request, [(entry, removal) for entry in target.open])
    return echo(request, removed, f"Cleared the {target.heading} of {entry_names(removed)}.")
