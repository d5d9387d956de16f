"""Add a task, and finish, move, block or hand one over."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from pydantic import Field

from core.consistency.item_wording import whole
from core.model.arguments import Arguments, Time
from core.model.clock import local_time, short_day
from core.model.errors import InputError, NotUnderstoodError
from core.model.items import Item, ItemField, ItemFields, ItemKind, ItemState
from core.model.moves import Move
from core.model.precision import Precision
from core.model.records import ChannelKind, Role
from core.model.replies import Button, Reply, say
from core.model.text import name_key, shorten
from core.tools.definition import Effect, Group, tool
from core.tools.event_changes import ChangeEventArguments, change_event
from core.tools.item_lines import task_standing, title
from core.tools.item_replies import echo, may_change, which
from core.tools.item_search import find_items, spoken_of, surely_meant
from core.tools.item_writes import stage_items
from core.tools.request import Request
from core.tools.someone import NOBODY, asker, names_of
from core.tools.work import has_task

_PEOPLE = "Names. `me` is the asker."
_MOST_DONE_BUTTONS = 4
_ENTRY_STATES = {
    ItemState.OPEN: "back on its list",
    ItemState.TICKED: "ticked off",
    ItemState.REMOVED: "off its list",
}
_MOST_PEOPLE = 8
_SNOOZES = {"A day": 1, "Three days": 3, "A week": 7}


class AddTaskArguments(Arguments):
    title: str = Field(min_length=1, description="What is to be done, in a few words.")
    people: tuple[str, ...] = Field((), description=f"Who will do it. {_PEOPLE}")
    due: Time | None = None
    code: str = Field("", description="A ticket's code.")
    project: str = ""


@tool(Group.TASKS, "add task TASK", effect=Effect.WRITES, role=Role.MEMBER)
async def add_task(request: Request, arguments: AddTaskArguments) -> list[Reply]:
    """Note something to be done, as in `add task send the deck by Friday`.

    In a direct chat it is the asker's, unless it names others.
    """
    me = request.person.name
    people = names_of(request, arguments.people)
    if not arguments.people and request.channel.kind is ChannelKind.DIRECT:
        people = (me,)
    fields = ItemFields(
        title=arguments.title,
        code=arguments.code,
        people=people,
        asked_by="" if me in people else me,
        when=arguments.due.when(request.zone) if arguments.due else None,
        about=arguments.project,
    )
    twins = [
        task
        for task in request.view.items.with_words(arguments.title, ItemKind.TASK)
        if task.is_open and task.raised.channel == request.channel.id
        if name_key(task.title) == name_key(arguments.title)
        if tuple(party.name for party in task.people) == people
        if fields.when in (None, task.when)
    ]
    if twins:
        return [say(f"I have that already: {task_standing(twins[0], request.now, request.zone)}")]
    added = await stage_items(request, [(ItemKind.TASK, fields)])
    return echo(request, added, f"Added {whole(added[0], request.now, request.zone)}.")


class UpdateTaskArguments(Arguments):
    task: str = Field("", description="Its code, or a few of its words.")
    state: Literal["open", "started", "blocked", "done", "dropped"] | None = None
    people: tuple[str, ...] = Field(
        (), description=f"All who have it from now on, or `{NOBODY}`. {_PEOPLE}"
    )
    due: Time | None = None
    blocker: str = Field("", description="What it waits for.")


@tool(Group.TASKS, "done TASK", effect=Effect.WRITES, role=Role.MEMBER)
async def update_task(request: Request, arguments: UpdateTaskArguments) -> list[Reply]:
    """Finish a task. Also `drop task TASK`, `reopen TASK` and `hand over TASK to NAME`.

    Give only what changes: its state, who has it, when it is due or what blocks it.
    """
    people = names_of(request, arguments.people)
    fields = ItemFields(
        state=ItemState(arguments.state) if arguments.state else None,
        people=people,
        when=arguments.due.when(request.zone) if arguments.due else None,
        blocker=arguments.blocker,
        cleared=(ItemField.PEOPLE,) if arguments.people and not people else (),
    )
    if fields == ItemFields():
        raise NotUnderstoodError("Say what changes: its state, who has it, or when it is due.")
    if as_event := await _as_an_event(request, arguments):
        return await change_event.run(request, as_event)
    found, is_sure = await _meant(request, arguments.task)
    if len(found) > 1 or not is_sure:
        given = arguments.model_dump()
        return [
            which(request, arguments.task, found, update_task, lambda t: given | {"task": t.id})
        ]
    [task] = found
    if task.kind is ItemKind.ENTRY:
        if fields.state not in (ItemState.DONE, ItemState.DROPPED, ItemState.OPEN):
            raise NotUnderstoodError(
                f"“{title(task)}” is on a list, where it has no owner or date."
            )
        changed = await stage_items(request, [(task, ItemFields(state=fields.state))])
        return echo(request, changed, f"“{title(task)}” is {_ENTRY_STATES[changed[0].state]}.")
    if fields == ItemFields(state=task.state):
        return [say(f"Nothing to change: {task_standing(task, request.now, request.zone)}")]
    changed = await stage_items(request, [(task, fields)])
    return echo(request, changed, task_standing(changed[0], request.now, request.zone))


async def _as_an_event(request: Request, asked: UpdateTaskArguments) -> ChangeEventArguments | None:
    """ "Push the dentist to Friday" is worded like a change to a task."""
    items, due = request.view.items, asked.due
    if asked.people or asked.blocker or asked.state not in (None, "dropped"):
        return None
    if not await surely_meant(request, asked.task, items.of_kind(ItemKind.EVENT)):
        return None
    if any(
        t.is_open for t in await surely_meant(request, asked.task, items.of_kind(ItemKind.TASK))
    ):
        return None
    when = due.when(request.zone) if due else None
    is_a_day = when and not when.rule and when.precision is Precision.DAY and not when.end
    move = Move(day=when.day) if when and is_a_day else Move(to=due) if due else None
    return ChangeEventArguments(
        event=asked.task, move=move, state="cancelled" if asked.state else None
    )


async def _meant(request: Request, words: str) -> tuple[list[Item], bool]:
    """What may be meant, and whether that is more than a guess."""
    items, me = request.view.items, asker(request)
    tasks = items.of_kind(ItemKind.TASK)
    unfinished = [task for task in tasks if task.is_open]
    own = [task for task in unfinished if has_task(request.workspace.directory, me, task)]
    if not words:
        if spoken := await spoken_of(request, tasks):
            return spoken, True
        if not own:
            raise NotUnderstoodError("Say which task you mean.")
        return own, False
    found = await surely_meant(request, words, tasks)
    if not any(task.is_open for task in found):
        entries = await surely_meant(request, words, items.of_kind(ItemKind.ENTRY))
        found = [entry for entry in entries if entry.is_open] or found or entries
    if found:
        # Of several that fit, people mean their own.
        return [task for task in found if task in own] or found, True
    if guessed := await find_items(request, words, unfinished):
        return guessed, False
    raise NotUnderstoodError(f"I know of no task like “{shorten(words, 80)}”.")


class TaskMenuArguments(Arguments):
    action: Literal["finish", "snooze", "hand over"]
    tasks: tuple[str, ...]


@tool(Group.TASKS, role=Role.MEMBER, offered=False)
async def task_menu(request: Request, arguments: TaskMenuArguments) -> list[Reply]:
    """Ask which task, and then until when or to whom."""
    action = arguments.action
    tasks = [task for task in map(request.view.items.get, arguments.tasks) if task and task.is_open]
    if not tasks:
        raise InputError("That is no longer open.")
    if action == "finish":
        return [say("Which is done?", buttons=tuple(_done_buttons(tasks, "")))]
    if len(tasks) > 1:
        buttons = [
            task_menu.button(str(number), title(task), action=action, tasks=[task.id])
            for number, task in enumerate(tasks, 1)
        ]
        return [say(f"{action.capitalize()} which one?", buttons=tuple(buttons))]
    [task] = tasks
    if action == "snooze":
        return [say(f"Put off “{title(task)}” by how long?", buttons=_snoozes(request, task))]
    question = f"Who takes “{title(task)}”? For anyone else, say `hand over TASK to NAME`."
    return [say(question, buttons=_takers(request, task))]


def _snoozes(request: Request, task: Item) -> tuple[Button, ...]:
    """From its date, or from today if that has passed. A repeat has no one date to put off."""
    if task.when and task.when.rule:
        raise InputError("That task repeats, so it can't be put off. Give it a new time instead.")
    today = local_time(request.now, request.zone).date()
    since = max(today, task.when.last_day) if task.when else today
    buttons = []
    for label, days in _SNOOZES.items():
        day = since + timedelta(days)
        due = Time.of(task.when.on_day(day), with_zone=True) if task.when else {"start": str(day)}
        label = f"{label}: {short_day(day, today)}"
        buttons.append(update_task.button(str(days), label, task=task.id, due=due))
    return tuple(buttons)


def _takers(request: Request, task: Item) -> tuple[Button, ...]:
    """Those who have raised or had tasks where this one was raised, the busiest first."""
    nearby = [
        each
        for each in request.view.items.of_kind(ItemKind.TASK)
        if each.raised.channel == task.raised.channel
    ]
    seen = Counter(
        name for t in nearby for name in (t.raised.author_name, *(p.name for p in t.people))
    )
    has_it = {party.name for party in task.people}
    names = dict.fromkeys([request.person.name, *(name for name, _ in seen.most_common())])
    takers = [name for name in names if name not in has_it][:_MOST_PEOPLE] + [NOBODY] * bool(has_it)
    return tuple(
        update_task.button(str(number), name.replace(NOBODY, "Nobody"), task=task.id, people=[name])
        for number, name in enumerate(takers, 1)
    )


def _done_buttons(tasks: Sequence[Item], prefix: str) -> list[Button]:
    return [
        update_task.button(f"done-{n}", prefix + shorten(title(t), 32), task=t.id, state="done")
        for n, t in enumerate(tasks, 1)
    ]


def task_buttons(request: Request, tasks: Sequence[Item]) -> list[Button]:
    """Where there are several tasks, a button that ends in dots asks which."""
    tasks = [task for task in tasks if task.is_open]
    if not (tasks and may_change(request)):
        return []
    ids, dots = [task.id for task in tasks], "…" * (len(tasks) > 1)
    if len(tasks) == 1:
        done = [update_task.button("done-1", "Done", task=ids[0], state="done")]
    elif len(tasks) <= _MOST_DONE_BUTTONS:
        done = _done_buttons(tasks, "Done: ")
    else:
        done = [task_menu.button("done", "Done…", action="finish", tasks=ids)]
    return [
        *done,
        task_menu.button("snooze", f"Snooze{dots}", action="snooze", tasks=ids),
        task_menu.button("hand", f"Hand over{dots}", action="hand over", tasks=ids),
    ]
