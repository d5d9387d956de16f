"""Lists of work. They hold tasks, and the projects that facts give an owner, date or status."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal

from pydantic import Field

from core.cards.waiting import waiting_for
from core.model.arguments import Arguments, Period
from core.model.clock import midnight, near_day, short_day
from core.model.items import Item, ItemField, ItemKind, ItemState
from core.model.replies import Line, Reply, bold, line
from core.model.text import shorten
from core.tools import diary, item_lines, lines
from core.tools.checklists import checklists, lists_named, show_lists
from core.tools.definition import Group, Tool, tool
from core.tools.item_replies import answer
from core.tools.item_search import find_items, raised_in
from core.tools.paging import Paged, page
from core.tools.request import Request
from core.tools.showing import projects_of
from core.tools.someone import ME, Someone, asker, someone
from core.tools.task_changes import task_buttons
from core.tools.work import Row, dated_rows, has_task, is_unowned, project_rows, task_rows

State = Literal["open", "overdue", "blocked", "unowned", "owed_to_me", "done"]

_DAYS_AHEAD = 14
_MOST_ASIDE = 8
_HEADINGS: dict[State, tuple[str, str]] = {
    "open": ("Open tasks", "no open tasks"),
    "overdue": ("Overdue", "nothing overdue"),
    "blocked": ("Blocked", "nothing that is blocked"),
    "unowned": ("Nobody has taken these", "no task without an owner"),
    "owed_to_me": ("Others owe you", "nothing that others owe you"),
    "done": ("Done", "no finished tasks"),
}


class TasksArguments(Paged):
    person: str = Field("", description="Whose. `me` is the asker.")
    state: State | None = Field(None, description="Leave it out to ask how one task stands.")
    about: str = Field("", description="A task's code or words, or a project.")
    period: Period | None = Field(None, description="When they are due, or were done.")
    detail: Literal["who", "due", "done"] | None = Field(None, description="Of that one task.")


@tool(Group.TASKS, "tasks [NAME]")
async def tasks(request: Request, arguments: TasksArguments) -> list[Reply]:
    """Open tasks: everyone's, a person's or a project's. Also `unowned` and `owed to me`.

    It covers all that the asker may read. With `about`, it says who has that task and how it
    stands, even if it is finished.
    """
    items, about = request.view.items, arguments.about
    may_be_closed = about or arguments.state == "done"
    found = items.of_kind(ItemKind.TASK) if may_be_closed else items.open(ItemKind.TASK)
    if about and not arguments.person and _is_a_person(request, about, found):
        arguments, about = arguments.model_copy(update={"person": about, "about": ""}), ""
    if not about:
        return _listed(request, found, arguments)
    # A neighbour in the same message or channel can't say whether this one is done.
    fits = await find_items(request, about, found, by_own_words=bool(arguments.detail))
    fits += [] if arguments.detail else raised_in(request, about, found)
    found = list({task.id: task for task in fits}.values())
    fitting = _chosen(request, found, arguments)
    if not fitting and (named_lists := await lists_named(request, about)):
        return show_lists(request, named_lists, tasks, arguments)
    if not found:
        return answer(request, [f"I know of no task like “{shorten(about, 80)}”."])
    if len(fitting) == 1 or len(found) == 1 or not (fitting or any(t.is_open for t in found)):
        # "Is it done?" is answered by how it stands, whichever way that is.
        return _one(request, (fitting or found)[-1], arguments.detail)
    if not fitting:
        arguments = arguments.model_copy(update={"state": None, "period": None, "person": ""})
    [listing] = _listed(request, found, arguments)
    if arguments.detail == "who" and fitting:
        # Who has them is the answer, and not what they are called.
        people = list(dict.fromkeys(name for task in fitting for name in item_lines.names(task)))
        listing = replace(listing, data={**listing.data, "values": people, "known": bool(people)})
    return [listing]


def _is_a_person(request: Request, name: str, found: Sequence[Item]) -> bool:
    named = someone(request, name)
    return bool(named.accounts) or any(map(named.takes_part, found))


def _one(request: Request, task: Item, detail: str | None) -> list[Reply]:
    words = item_lines.task_standing(task, request.now, request.zone)
    said = item_lines.last_word(task)
    values = {
        None: item_lines.names(task) or [item_lines.title(task)],
        "who": item_lines.names(task),
        "due": [item_lines.iso(task.when)] if task.when else [],
        "done": ["yes" if task.state is ItemState.DONE else "no"],
    }[detail]
    shown = [item_lines.sourced(words, said, request.zone)]
    if task.asked_by:
        asked = f"It is for {task.asked_by.name}."
        shown.append(item_lines.sourced(asked, task.source(ItemField.ASKED_BY), request.zone))
    return answer(request, shown, [said, task.raised], values, task_buttons(request, [task]))


def _chosen(request: Request, found: list[Item], arguments: TasksArguments) -> list[Item]:
    directory, state, period = request.workspace.directory, arguments.state, arguments.period
    start, end = period.bounds(request.zone) if period else (-math.inf, math.inf)
    if arguments.person:
        person = someone(request, arguments.person)
        if not (person.is_asker and state == "owed_to_me"):
            found = [task for task in found if has_task(directory, person, task)]
    if state == "done":
        done = [(t.source(ItemField.STATE), t) for t in found if t.state is ItemState.DONE]
        done.sort(key=lambda pair: pair[0].order, reverse=True)
        return [task for said, task in done if start <= said.at < end]
    tests: dict[State | None, Callable[[Item], bool]] = {
        "overdue": partial(item_lines.is_overdue, now=request.now),
        "blocked": lambda task: task.state is ItemState.BLOCKED,
        "unowned": partial(is_unowned, directory),
        "owed_to_me": partial(_is_owed, asker(request)),
    }
    found = [task for task in found if task.is_open]
    if state in tests:
        return list(filter(tests[state], found))
    # What has no date, or is late, is still for a person to do in a period that has begun.
    is_now = start <= request.now < end and bool(arguments.person)
    return [task for task in found if not period or _is_due(task, start, end, or_before=is_now)]


def _is_owed(me: Someone, task: Item) -> bool:
    asked = me.is_(task.asked_by) if task.asked_by else me.raised(task)
    return asked and bool(task.people) and not me.takes_part(task)


def _is_due(task: Item, start: float, end: float, *, or_before: bool = False) -> bool:
    if task.when is None:
        return or_before
    return next(task.when.occurrences(-math.inf if or_before else start, end), None) is not None


def _listed(request: Request, found: list[Item], arguments: TasksArguments) -> list[Reply]:
    projects, state = projects_of(request), arguments.state or "open"
    person = someone(request, arguments.person) if arguments.person else None
    if person and person.is_asker and state == "owed_to_me":
        person = None
    rows = task_rows(projects, _chosen(request, found, arguments), with_people=person is None)
    after: list[Line] = []
    if not arguments.about:
        things, after = project_rows(projects, state, person)
        end = arguments.period.bounds(request.zone)[1] if arguments.period else math.inf
        rows += [thing for thing in things if thing.due_at < end or not arguments.period]
    # What is late comes the latest first, since long-forgotten deadlines matter least.
    rows.sort(key=lambda row: row.due_at, reverse=state == "overdue")
    heading, nothing = (words + _whose(request, person, arguments) for words in _HEADINGS[state])
    if person and person.is_asker and state == "open" and not (arguments.about or arguments.period):
        heading = "Yours"
        nothing = "nothing unfinished that you own, manage or are assigned to"
        after += _also_waiting(request)
    return _paged(request, tasks, arguments, rows, heading, f"I know of {nothing}.", after)


def _whose(request: Request, person: Someone | None, arguments: TasksArguments) -> str:
    words = f" for {'you' if person.is_asker else person.name}" if person else ""
    if person and arguments.state == "owed_to_me":
        words = f" ({person.name})"
    words += f" about {shorten(arguments.about, 80)}" if arguments.about else ""
    if arguments.period and arguments.state in (None, "open", "done"):
        start, end = arguments.period.bounds(request.zone)
        words += f" {diary.period_words(start, end, request.now, request.zone)}"
    return words


def _paged(
    request: Request,
    again: Tool[Any],
    arguments: Paged,
    rows: Sequence[Row],
    heading: str,
    nothing: str,
    after: Sequence[Line],
) -> list[Reply]:
    shown = page(request, again, arguments, rows, lambda r: r.line(), key=lambda r: r.key)
    count = f" ({len(rows):,})" * (len(shown.rows) < len(rows))
    top = line(bold(heading + count)) if rows else line(nothing)
    buttons = task_buttons(request, [row.task for row in shown.rows if row.task])
    return answer(
        request,
        [top, *shown.lines, *(() if arguments.skip else after)],
        (row.said for row in shown.rows),
        (row.name for row in rows),
        [*buttons, *shown.buttons],
        # What "it" would mean next.
        [row.key for row in rows if len(rows) == 1 and not row.task],
    )


def _also_waiting(request: Request) -> list[Line]:
    found = []
    own = [
        f"{each.heading} ({len(each.open):,})"
        for each in checklists(request, only_open=True)
        if any(entry.raised.channel == request.channel.id for entry in each.open)
    ]
    if own:
        found.append(line(f"On lists here: {', '.join(own[-_MOST_ASIDE:])}. Say `lists`."))
    if count := len(waiting_for(request.workspace, request.audience, request.person)):
        questions = "1 question waits" if count == 1 else f"{count} questions wait"
        found.append(line(f"{questions} for you: say `pending`."))
    return found


@tool(Group.TASKS, "mine", featured=True)
async def mine(request: Request, _: Arguments) -> list[Reply]:
    """Your tasks, and what you own, manage or are assigned to, the soonest due first."""
    return await tasks.run(request, TasksArguments(person=ME))


@tool(Group.TASKS, "overdue")
async def overdue(request: Request, _: Arguments) -> list[Reply]:
    """Everyone's tasks and deadlines that have passed with the work unfinished."""
    return await tasks.run(request, TasksArguments(state="overdue"))


@tool(Group.TASKS, "blocked")
async def blocked(request: Request, _: Arguments) -> list[Reply]:
    """What is blocked and why, and what waits on something else."""
    return await tasks.run(request, TasksArguments(state="blocked"))


class DueArguments(Paged):
    period: Period | None = None


@tool(Group.TASKS, "due [WHEN]", featured=True)
async def due(request: Request, arguments: DueArguments) -> list[Reply]:
    """Deadlines in the next two weeks, or as in `due this week` and `due by Friday`."""
    projects, now, zone = projects_of(request), request.now, request.zone
    today = projects.today
    first, last, words = today, today + timedelta(_DAYS_AHEAD), "in the next two weeks"
    if arguments.period:
        first, last = arguments.period.days(zone)
        words = _days_in_words(first, last, today)
        first = today if first == date.min else first
    start = midnight(first, zone)
    end = math.inf if last == date.max else midnight(last + timedelta(1), zone)
    every = task_rows(projects, request.view.items.open(ItemKind.TASK))
    every += dated_rows(projects, (dated for dated in projects.dates() if dated.is_deadline))
    every.sort(key=lambda row: row.due_at)
    rows = [
        r for r in every if (_is_due(r.task, start, end) if r.task else start <= r.due_at < end)
    ]
    later = [row for row in every if end <= row.due_at < math.inf and not rows]
    after = lines.section("Next", later[:1], lambda row: row.line())
    plans = (plan for plan in diary.all_plans(projects, start) if plan.sort is diary.Sort.EVENT)
    events = diary.during(plans, start, end)
    show = partial(diary.plan_line, now=now, zone=zone)
    after += lines.section("On the calendar", events, show, _MOST_ASIDE)
    before = min(start, midnight(today, zone))
    late = sum(
        item_lines.is_overdue(r.task, before) if r.task else r.due_at < before for r in every
    )
    after += [line(f"{late:,} overdue from before: say `overdue`.")] * bool(late)
    nothing = f"I know of nothing that is due {words}."
    if not rows:
        said, titles = (plan.said for plan in events), (plan.title for plan in events)
        return answer(request, [nothing, *after], said, titles)
    return _paged(request, due, arguments, rows, f"Due {words}", nothing, after)


def _days_in_words(first: date, last: date, today: date) -> str:
    if first == date.min:
        return f"by {near_day(last, today)}"
    if last == date.max:
        return f"from {near_day(first, today)} on"
    if first == last:
        return near_day(first, today)
    return f"{short_day(first, today)} to {short_day(last, today)}"
