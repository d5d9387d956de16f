"""Lists of entries: find one, show it, and tick or remove what is on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.consistency.wording import source
from core.model.arguments import Arguments
from core.model.errors import NotUnderstoodError
from core.model.items import Item, ItemFields, ItemKind, ItemState
from core.model.records import Role
from core.model.replies import Line, Reply, Span, line, say
from core.model.text import listed, shorten
from core.tools.definition import Effect, Group, Tool, tool
from core.tools.finding import Candidate, closest
from core.tools.item_lines import capitalised, title
from core.tools.item_replies import answer, echo, may_change, which
from core.tools.item_search import (
    among,
    find_items,
    run_together,
    spoken_of,
    surely_meant,
    with_messages,
)
from core.tools.item_writes import stage_items
from core.tools.paging import Paged, page
from core.tools.request import Request

LIST_NAME = "A word or two, such as `shopping`. Leave it out for the list last spoken of."
_MOST_ENTRIES = 20
_MOST_SOURCES = 3
_MOST_ECHOED = 12


@dataclass(frozen=True, slots=True)
class Checklist:
    name: str
    # In the order added, whatever their state.
    entries: tuple[Item, ...] = ()

    @property
    def open(self) -> list[Item]:
        return [entry for entry in self.entries if entry.is_open]

    @property
    def heading(self) -> str:
        return f"{self.name} list".strip()

    @property
    def changed_at(self) -> float:
        return max(entry.changed_at for entry in self.entries)


def bare_name(name: str) -> str:
    """Without the word that headings add."""
    words = name.split()
    return " ".join(words[:-1] if words[-1:] in (["list"], ["List"]) else words)


def checklists(request: Request, *, only_open: bool = False) -> list[Checklist]:
    """The one changed last comes last."""
    grouped: dict[str, list[Item]] = {}
    items = request.view.items
    for entry in (items.open if only_open else items.of_kind)(ItemKind.ENTRY):
        grouped.setdefault(run_together(bare_name(entry.list_name)), []).append(entry)
    found = (Checklist(bare_name(own[0].list_name), tuple(own)) for own in grouped.values())
    return sorted(found, key=lambda each: each.changed_at)


async def lists_named(request: Request, words: str, *, sure: bool = False) -> list[Checklist]:
    found, words = checklists(request), bare_name(words)
    exact = [each for each in found if run_together(each.name) == run_together(words)]
    names = [Candidate(each, each.name) for each in found]
    return exact or await among(request, words, names, sure=sure)


async def lists_like(request: Request, words: str) -> list[Checklist]:
    """By name; or else by what is on them and how they began, or by what the name means."""
    if named := await lists_named(request, words):
        return named
    found, words = checklists(request), bare_name(words)
    told = [Candidate(each, each.name, " ".join(map(title, each.open))) for each in found]
    told = await with_messages(request, told, [e.entries[0].raised.message_id for e in found])
    return (
        await among(request, words, told)
        or await closest(request.workspace.embedder, words, [e for e in told[::-1] if e.name])
        or [each for each in found if not each.name]
    )


async def list_in_hand(request: Request) -> Checklist | None:
    """The one that the asker has just changed or seen."""
    found = checklists(request)
    ids = {e.id for e in await spoken_of(request, [e for each in found for e in each.entries])}
    touched = [each for each in found if any(entry.id in ids for entry in each.entries)]
    return touched[0] if len(touched) == 1 else None


class ListArguments(Paged):
    list_name: str = Field("", description=LIST_NAME)
    # For a name that may just as well mean the asker's tasks.
    or_tasks: SkipJsonSchema[bool] = False


def show_lists(
    request: Request, found: Sequence[Checklist], again: Tool[Any], arguments: Paged
) -> list[Reply]:
    """`again` and its arguments give the next page."""
    rows = [(capitalised(each.heading), entry) for each in found for entry in each.open]
    shown = page(
        request,
        again,
        arguments,
        rows,
        lambda row: _entry_line(row[1]),
        heading=lambda row: row[0],
        key=lambda row: row[1].id,
        most=_MOST_ENTRIES,
    )
    entries = [entry for _, entry in shown.rows]
    buttons = [
        tick_off.button(f"tick-{number}", f"✓ {shorten(title(entry), 24)}", entries=[entry.id])
        for number, entry in enumerate(entries * may_change(request), 1)
    ]
    empty = [each for each in found if not each.open]
    lines = [*shown.lines, *(line(f"Nothing is left on the {each.heading}.") for each in empty)]
    lines += [_sources(request, entries)] if entries else []
    # A list that is known to be finished is an answer too.
    values = [entry.title for _, entry in rows] or ["nothing"]
    said = [entry.raised for entry in entries] or [e.entries[-1].claims[-1] for e in empty]
    return answer(request, lines, said, values, [*buttons, *shown.buttons])


def _entry_line(entry: Item) -> Line:
    return line(f"• {title(entry)}")


def _sources(request: Request, entries: Sequence[Item]) -> Line:
    spans = {(s := source(entry.raised, request.zone)).text: s for entry in entries}
    parts = [part for span in list(spans.values())[-_MOST_SOURCES:] for part in (Span("; "), span)]
    return line("Added by ", *parts[1:], ", and earlier" * (len(spans) > _MOST_SOURCES))


def entry_names(entries: Sequence[Item]) -> str:
    rest = [f"{len(entries) - _MOST_ECHOED:,} more"] * (len(entries) > _MOST_ECHOED)
    return listed([*map(title, entries[:_MOST_ECHOED]), *rest])


class EntriesArguments(Arguments):
    entries: tuple[str, ...] = Field(min_length=1, max_length=100, description="One entry each.")
    list_name: str = Field("", description="Leave it out to look on every list.")


@tool(Group.LISTS, "tick off ENTRIES", effect=Effect.WRITES, role=Role.MEMBER)
async def tick_off(request: Request, arguments: EntriesArguments) -> list[Reply]:
    """Mark entries of a list as bought or done."""
    return await _close(request, arguments, ItemState.TICKED)


@tool(Group.LISTS, "remove ENTRIES from NAME list", effect=Effect.WRITES, role=Role.MEMBER)
async def remove_from_list(request: Request, arguments: EntriesArguments) -> list[Reply]:
    """Take entries that are no longer wanted off a list."""
    return await _close(request, arguments, ItemState.REMOVED)


async def _close(request: Request, arguments: EntriesArguments, state: ItemState) -> list[Reply]:
    items, name = request.view.items, arguments.list_name
    again, done = (
        (tick_off, "Ticked off") if state is ItemState.TICKED else (remove_from_list, "Removed")
    )
    named = await lists_named(request, name) if name else []
    in_hand = await list_in_hand(request)
    # A list that was named is the only one meant. What people call a list may also be their tasks.
    places = [[entry for each in named for entry in each.entries]] if named else []
    places = places or [in_hand.open if in_hand else [], items.of_kind(ItemKind.ENTRY)]
    places.append(items.open(ItemKind.TASK))
    entries: dict[str, Item] = {}
    questions, missing = [], []
    for words in arguments.entries:
        found = await _first_found(request, words, places)
        if len(found) == 1:
            entries[found[0].id] = found[0]
        elif found := found or await find_items(
            request, words, [e for e in places[-2] if e.is_open]
        ):
            questions.append(which(request, words, found, again, lambda e: {"entries": [e.id]}))
        else:
            missing.append(f"“{shorten(words, 60)}”")
    where = f"the {named[0].heading}" if len(named) == 1 else "any list"
    notes = [f"I can't find {listed(missing[:_MOST_ECHOED], 'or')} on {where}."] * bool(missing)
    if not (entries or questions):
        raise NotUnderstoodError(notes[0])
    if gone := [entry for entry in entries.values() if not entry.is_open]:
        notes.append(f"Off the list already: {entry_names(gone)}.")
    writes = [(entry, ItemFields(state=state)) for entry in entries.values() if entry.is_open]
    if not writes:
        return [say(*notes)] * bool(notes) + questions
    closed = await stage_items(request, writes)
    words = " ".join([f"{done} {entry_names(closed)}.", *_left(request, closed)])
    return echo(request, closed, words, *notes) + questions


async def _first_found(request: Request, words: str, places: list[list[Item]]) -> list[Item]:
    """Open ones in any of the places, before a closed one."""
    closed: list[Item] = []
    for place in places:
        found = await surely_meant(request, words, place)
        if found and found[0].is_open:
            return found
        closed = closed or found
    return closed


def _left(request: Request, closed: Sequence[Item]) -> list[str]:
    ids = {entry.id for entry in closed}
    counts = {
        each.heading: sum(entry.id not in ids for entry in each.open)
        for each in checklists(request)
        if any(entry.id in ids for entry in each.entries)
    }
    return [f"{count or 'Nothing'} left on the {heading}." for heading, count in counts.items()]
