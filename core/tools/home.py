"""One person's overview, as Slack's Home tab shows it."""

from dataclasses import replace
from functools import partial

from core.cards.drawing import render
from core.cards.waiting import waiting_for
from core.model.arguments import Period
from core.model.audience import Audience
from core.model.clock import DAY_S, local_time
from core.model.items import ItemKind, ItemState
from core.model.records import Channel, ChannelKind, DecisionKind, Message, Person
from core.model.replies import Reply, bold, line, say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import with_menu
from core.store.stretches import Stretch
from core.tools import lines
from core.tools.choices import choice_line
from core.tools.events import AgendaArguments, agenda
from core.tools.fact_events import events_in
from core.tools.request import Request
from core.tools.showing import projects_of
from core.tools.someone import ME, asker
from core.tools.task_changes import task_buttons
from core.tools.work import has_task, plate, plate_line, task_rows
from core.workspace import Workspace

_MOST = 10
_MOST_CHOICES = 5
_RECENT_S = 7 * DAY_S
_FOOT = "Under Messages, ask or tell me anything, or say `help`."


async def home(workspace: Workspace, person_id: str, now: float) -> list[Reply]:
    """Its buttons act, and are answered, in the person's direct chat."""
    await workspace.sync()
    request = _looking(workspace, person_id, now)
    replies = [
        *await _day(request),
        *_tasks(request),
        *_decisions(request),
        await _changes(request),
        say(_FOOT),
    ]
    # What the tools staged is dropped, since looking changes nothing.
    menus, to = Changes(), Destination("", person=person_id, direct=True)
    replies = [
        # It is drawn afresh whenever it is opened.
        with_menu(menus, f"home:{person_id}:{now}:{number}", to, reply, lifetime_s=DAY_S)
        for number, reply in enumerate(replies)
    ]
    await workspace.commit(menus)
    return replies


def _looking(workspace: Workspace, person_id: str, now: float) -> Request:
    directory = workspace.directory
    person = directory.people.get(person_id) or Person(person_id, "")
    chat = directory.direct_chat(person_id) or Channel("", "", ChannelKind.DIRECT, (person_id,))
    message = Message("", chat.id, person_id, person.name, now, "")
    return Request(workspace, message, person, chat, directory.of_person(person_id), Changes())


async def _day(request: Request) -> list[Reply]:
    today = local_time(request.now, request.zone).date().isoformat()
    arguments = AgendaArguments(period=Period(first=today, last=today), person=ME)
    [reply] = await agenda.run(request, arguments)
    below_its_heading = reply.lines[1:] if reply.data["known"] else reply.lines
    return [replace(reply, lines=(line(bold("Your day")), *below_its_heading))]


def _tasks(request: Request) -> list[Reply]:
    projects, me, directory = projects_of(request), asker(request), request.workspace.directory
    own = [task for task in request.view.items.open(ItemKind.TASK) if has_task(directory, me, task)]
    rows = sorted(task_rows(projects, own, with_people=False), key=lambda row: row.due_at)
    replies = [
        say(row.line(), buttons=tuple(task_buttons(request, [row.task])))
        for row in rows[:_MOST]
        if row.task
    ] or [say("You have no open tasks.")]
    replies[0] = replace(replies[0], lines=(line(bold("Your tasks")), *replies[0].lines))
    if len(rows) > _MOST:
        replies.append(say(f"…and {len(rows) - _MOST:,} more. Say `mine` under Messages."))
    owned = plate(projects, me.entity) if me.entity else []
    dated = [fact for fact in owned if projects.date_of(fact.slot.holder)]
    deadlines = lines.section("Your deadlines", dated, partial(plate_line, projects), _MOST)
    return [*replies, say(*deadlines)] if deadlines else replies


def _decisions(request: Request) -> list[Reply]:
    """The questions that wait for them, and then what they have lately decided."""
    workspace, me, directory = request.workspace, asker(request), request.workspace.directory
    # A question that is answered in words can't be answered from a page.
    waiting = [
        decision
        for decision in waiting_for(workspace, request.audience, request.person)
        if decision.kind is not DecisionKind.MISSING
    ]
    replies = [say(line(bold("Your decisions")), *["Nothing is waiting for you."] * (not waiting))]
    for decision in waiting[:_MOST]:
        readable = request.audience.channels & directory.of_channel(decision.channel).channels
        replies.append(
            render(workspace.view(Audience(readable)), directory, decision, request.zone)
        )
    made = [
        choice
        for choice in request.view.items.of_kind(ItemKind.CHOICE)
        if choice.state is ItemState.DECIDED and choice.changed_at > request.now - 4 * _RECENT_S
        if me.takes_part(choice) or (not choice.people and me.raised(choice))
    ]
    made.sort(key=lambda choice: -choice.changed_at)
    show = partial(choice_line, zone=request.zone)
    lately = lines.section("You decided lately", made, show, _MOST_CHOICES)
    return [*replies, say(*lately)] if lately else replies


async def _changes(request: Request) -> Reply:
    events = await events_in(request.memory, Stretch(request.now - _RECENT_S, request.now + 1))
    show = partial(lines.event_line, projects_of(request), request.workspace.directory)
    changes = lines.section("Recent changes", events[::-1], show, _MOST)
    return say(*changes or (line(bold("Recent changes")), "Nothing has changed in the last week."))
