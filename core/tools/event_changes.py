"""Add an event; move, confirm or cancel one; and collect a meeting's agenda."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from core.consistency.item_wording import whole
from core.model.arguments import Arguments, Period, Time
from core.model.errors import InputError, NotUnderstoodError
from core.model.items import EventSort, Item, ItemFields, ItemKind, ItemState
from core.model.moves import Move
from core.model.precision import Precision
from core.model.records import Role
from core.model.replies import Line, Reply, say
from core.model.text import listed, name_key, shorten
from core.model.when import When
from core.model.when_wording import describe
from core.tools import diary, lines
from core.tools.definition import Effect, Group, tool
from core.tools.diary import Plan, Sort
from core.tools.item_lines import task_standing, title
from core.tools.item_replies import echo, which
from core.tools.item_search import find_items, spoken_of, surely_meant
from core.tools.item_writes import stage_items
from core.tools.request import Request
from core.tools.someone import asker, names_of

_EVENT = "A few of its words. Leave it out for the one last spoken of."
_MOST_CLASHES = 3


class AddEventArguments(Arguments):
    title: str = Field(min_length=1, description="Without its time. For a rota, the duty.")
    when: Time
    people: tuple[str, ...] = Field((), description="Who attends, is away or has the turn.")
    place: str = ""
    sort: Literal["plain", "absence", "rota"] = "plain"
    pencilled: bool = False


@tool(Group.CALENDAR, "add event TITLE WHEN", effect=Effect.WRITES, role=Role.MEMBER)
async def add_event(request: Request, arguments: AddEventArguments) -> list[Reply]:
    """Put something in the calendar, as in `add event dentist Thursday at 4pm`."""
    when, sort = arguments.when.when(request.zone), EventSort(arguments.sort)
    people = names_of(request, arguments.people)
    people = people or (request.person.name,) * (sort is not EventSort.PLAIN)
    for event in request.view.items.with_words(arguments.title, ItemKind.EVENT):
        is_same = (name_key(event.title), event.when) == (name_key(arguments.title), when)
        if is_same and event.is_open and set(people) <= {party.name for party in event.people}:
            return [say(f"I have that already: {whole(event, request.now, request.zone)}.")]
    fields = ItemFields(
        title=arguments.title,
        when=when,
        people=people,
        place=arguments.place,
        sort=None if sort is EventSort.PLAIN else sort,
        state=ItemState.PENCILLED if arguments.pencilled else None,
    )
    added = await stage_items(request, [(ItemKind.EVENT, fields)])
    words = f"In the calendar: {whole(added[0], request.now, request.zone)}."
    return echo(request, added, words, *_clashes(request, added[0]))


def _clashes(request: Request, event: Item) -> list[Line]:
    when, me = event.when, asker(request)
    if when is None or when.precision is not Precision.TIME or event.sort is not EventSort.PLAIN:
        return []
    found = [
        plan
        for plan in map(Plan.of, request.view.items.of_kind(ItemKind.EVENT, when.starts_at))
        if plan.id != event.id and plan.is_on and plan.sort is not Sort.DUTY
        if plan.when and (plan.when.precision is Precision.TIME or plan.sort is Sort.AWAY)
        if diary.concerns(request.workspace.directory, me, plan) and diary.clashes(plan.when, when)
    ]
    show = partial(diary.plan_line, now=request.now, zone=request.zone)
    return lines.section("It clashes with", found, show, _MOST_CLASHES)


class ChangeEventArguments(Arguments):
    event: str = Field("", description=_EVENT)
    on: Period | None = Field(None, description="Its present day, or the one date of a repeat.")
    move: Move | None = None
    state: Literal["planned", "pencilled", "cancelled"] | None = Field(
        None, description="`planned` confirms it."
    )
    place: str = ""


@tool(Group.CALENDAR, "move EVENT to WHEN", effect=Effect.WRITES, role=Role.MEMBER)
async def change_event(request: Request, arguments: ChangeEventArguments) -> list[Reply]:
    """Move an event. Also `cancel EVENT` and `confirm EVENT`. Its reminders follow."""
    if not (arguments.move or arguments.state or arguments.place):
        raise NotUnderstoodError("Say what changes: its time or its place, or that it is off.")
    events = request.view.items.of_kind(ItemKind.EVENT)
    if not (arguments.place or arguments.state in ("planned", "pencilled")):
        # "Move the report to Monday" is worded like a change to an event.
        tasks = request.view.items.open(ItemKind.TASK)
        events = events if await surely_meant(request, arguments.event, events) else events + tasks
    if arguments.on:
        start, end = diary.span(request, arguments.on)
        events = [e for e in events if e.when and next(e.when.occurrences(start, end), None)]
    found, is_sure = await _meant(request, arguments.event, events, is_dated=bool(arguments.on))
    # "Cancel the gym" may be what a task says to do, and no wish to drop it.
    if arguments.state and found[0].kind is ItemKind.TASK and found[0].id != arguments.event:
        is_sure = False
    if len(found) > 1 or not is_sure:
        given = arguments.model_dump()
        return [
            which(request, arguments.event, found, change_event, lambda e: given | {"event": e.id})
        ]
    [event] = found
    if event.kind is ItemKind.TASK:
        due = _moved(request, event.when, arguments.move) if arguments.move else None
        fields = ItemFields(when=due, state=ItemState.DROPPED if arguments.state else None)
        tasks = await stage_items(request, [(event, fields)])
        return echo(request, tasks, task_standing(tasks[0], request.now, request.zone))
    if arguments.on and event.when and event.when.rule:
        return await _change_one_time(request, event, event.when, arguments.on, arguments)
    fields = ItemFields(
        when=_moved(request, event.when, arguments.move) if arguments.move else None,
        # To move what was called off is to have it after all.
        state=ItemState(arguments.state or ItemState.PLANNED)
        if arguments.state or not event.is_open
        else None,
        place=arguments.place,
    )
    [changed] = await stage_items(request, [(event, fields)])
    now, zone = request.now, request.zone
    if changed.is_called_off:
        return echo(request, [changed], f"Cancelled: {whole(event, now, zone)}.")
    was = f" It was {describe(event.when, now, zone)}." if fields.when and event.when else ""
    verb = "Moved" if fields.when else "Confirmed" if arguments.state == "planned" else "Changed"
    words = f"{verb}: {whole(changed, now, zone)}.{was}"
    return echo(request, [changed], words, *(_clashes(request, changed) if fields.when else ()))


async def _change_one_time(
    request: Request, event: Item, repeat: When, on: Period, arguments: ChangeEventArguments
) -> list[Reply]:
    """The repeat skips those days, and a date that was changed becomes an event of its own."""
    now, zone = request.now, request.zone
    start, end = diary.span(request, on)
    times = repeat.occurrences(start, end)
    once = next(times)
    if arguments.state == "cancelled":
        first, last = on.days(zone)
        if not on.last:
            raise InputError("Say until when it is off, or cancel it altogether.")
        skip = When.days(max(first, once.day), max(last, once.day), repeat.zone)
        changed = await stage_items(request, [(event, ItemFields(skip=skip))])
        return echo(request, changed, f"“{title(event)}” is off {describe(skip, now, zone)} only.")
    if next(times, None):
        raise InputError(f"“{title(event)}” comes round more than once then. Name one day.")
    fields = ItemFields(
        title=event.title,
        when=_moved(request, once, arguments.move) if arguments.move else once,
        people=tuple(party.name for party in event.people),
        place=arguments.place or event.place,
        about=event.about,
        sort=event.sort,
        state=ItemState(arguments.state) if arguments.state else None,
    )
    skipped = ItemFields(skip=When.days(once.day, once.day, repeat.zone))
    changed = await stage_items(request, [(event, skipped), (ItemKind.EVENT, fields)])
    words = f"Just this once: {whole(changed[1], now, zone)}. It was {describe(once, now, zone)}."
    return echo(request, changed, words, *_clashes(request, changed[1]))


def _moved(request: Request, when: When | None, move: Move) -> When:
    if when is None and not (move.to or move.day):
        raise InputError("That has no date yet. Say which day.")
    return move.applied_to(when or _today(request), request.zone)


def _today(request: Request) -> When:
    day = When.at(request.now, request.zone).day
    return When.days(day, day, request.zone)


async def _meant(
    request: Request, words: str, events: Sequence[Item], *, is_dated: bool = False
) -> tuple[list[Item], bool]:
    """What may be meant, and whether that is more than a guess. What is over comes last."""
    coming = [
        e
        for e in events
        if e.kind is ItemKind.TASK or not e.when or Plan.of(e).next_from(request.now)
    ]
    if not words:
        that_day = [e for e in events if is_dated and e.is_open and e.kind is ItemKind.EVENT]
        if found := that_day or await spoken_of(request, events):
            return found, True
        raise NotUnderstoodError("Say which event you mean.")
    if found := await surely_meant(request, words, coming):
        return found, True
    if found := await surely_meant(request, words, events):
        return found[-1:], is_dated or found[-1].id == words
    if found := await find_items(request, words, [event for event in coming if event.is_open]):
        return found, False
    raise NotUnderstoodError(f"I have nothing in the calendar like “{shorten(words, 80)}”.")


class AddToAgendaArguments(Arguments):
    points: tuple[str, ...] = Field(min_length=1, max_length=50, description="What to discuss.")
    event: str = Field("", description=_EVENT)


@tool(Group.CALENDAR, "add POINT to MEETING agenda", effect=Effect.WRITES, role=Role.MEMBER)
async def add_to_agenda(request: Request, arguments: AddToAgendaArguments) -> list[Reply]:
    """Note something to discuss at a meeting, which is started if it is new."""
    points, name = tuple(filter(str.strip, arguments.points)), arguments.event
    if not points:
        raise NotUnderstoodError("Say what to put on the agenda.")
    events = [
        event
        for event in request.view.items.of_kind(ItemKind.EVENT)
        if event.is_open and (not event.when or Plan.of(event).next_from(request.now))
    ]
    found = await (surely_meant(request, name, events) if name else spoken_of(request, events))
    if len({name_key(event.title) for event in found}) > 1:
        return [
            which(request, name, found, add_to_agenda, lambda e: {"points": points, "event": e.id})
        ]
    if found:
        soonest = min(found, key=lambda event: Plan.of(event).starts_at)
        [event] = await stage_items(request, [(soonest, ItemFields(agenda=points))])
    elif name:
        fields = ItemFields(title=name, agenda=points)
        [event] = await stage_items(request, [(ItemKind.EVENT, fields)])
    else:
        raise NotUnderstoodError("Say which meeting that is for.")
    when = describe(event.when, request.now, request.zone) if event.when else "no date yet"
    words = f"Added {listed(f'“{p}”' for p in points)} to the agenda of {title(event)} ({when})."
    return echo(request, [event], words)
