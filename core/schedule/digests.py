"""A regular summary for a channel or a person: what changed, is due, is blocked or awaits."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial
from time import time as wall_time
from typing import TypeVar

from core.cards.drawing import build_card
from core.cards.waiting import open_decisions, waiting_for
from core.model.audience import Audience
from core.model.clock import DAY_S, short_day
from core.model.errors import InputError, NotUnderstoodError, TimeError
from core.model.records import Decision, Role
from core.model.replies import Line, Reply, bold, line, say
from core.model.when_wording import describe_with_zone
from core.reasoners.english.times import Appointment, NotATimeError, read_repeat
from core.schedule.check_ins import CHECK_INS
from core.schedule.subscriptions import Subscription, spoken_of_in, subscriber, turn_of
from core.store.sending import send
from core.tools import lines
from core.tools.changes import Event, events_between
from core.tools.old_commands import Command
from core.tools.projects import Projects
from core.tools.request import Request, entity_of
from core.tools.showing import projects_of
from core.workspace import Workspace

T = TypeVar("T")

_MOST_IN_A_SECTION = 8
_DAYS_AHEAD = 7
_READ_LATE_S = 3 * DAY_S
_USAGE = "Say `digest daily`, `digest weekdays at 8:30`, `digest weekly on Friday` or `digest off`."
# As in "send a weekly digest here".
_FILLER = frozenset({"a", "the", "here", "digest", "summary"})


@dataclass(frozen=True, kw_only=True)
class Digest(Subscription):
    KIND = "digest"

    # The wall-clock time up to which what Cairn learned has been told.
    learned_by: float


async def send_due(workspace: Workspace, now: float) -> None:
    """After downtime one digest covers all of it. With nothing to say, none is sent."""
    for digest in await workspace.documents.find(Digest):
        due_at = digest.next_at(workspace)
        if due_at <= now and digest.channel in workspace.directory.channels:
            projects = await digest.projects(workspace, now)
            events = _news(projects, digest)
            reply = _compose(workspace, projects, digest.channel, digest.person, events)
            learned_by = max([digest.learned_by, *(event.claim.learned_at for event in events)])
            async with turn_of(workspace, digest) as changes:
                done = replace(digest, last_at=now, learned_by=learned_by)
                (changes.put if done.next_at(workspace) < math.inf else changes.remove)(done)
                if reply:
                    send(changes, f"digest:{digest.id}:{due_at}", digest.destination, reply)


def _news(projects: Projects, digest: Digest) -> list[Event]:
    """Also what was said before the last digest and read only after it, as after downtime."""
    return [
        event
        for event in events_between(projects.view, digest.last_at - _READ_LATE_S, projects.now)
        if event.at > digest.last_at
        or (event.claim.learned_at > digest.learned_by and not event.claim.imported)
    ]


def _compose(
    workspace: Workspace, projects: Projects, channel: str, person_id: str, events: list[Event]
) -> Reply | None:
    directory, view, today = workspace.directory, projects.view, projects.today
    audience, person = Audience(view.records.channels), directory.people.get(person_id)
    own = entity_of(view, directory.accounts(person_id))
    owned = {fact.slot.holder for fact in projects.owned_by(own.id)} if own else set()
    is_far = cache(lambda t: t not in owned and not spoken_of_in(projects, channel, t))

    def nearest_first(items: Iterable[T], thing: Callable[[T], str]) -> list[T]:
        return sorted(items, key=lambda item: is_far(thing(item)))

    coming = [d for d in projects.dates() if today <= d.day <= today + timedelta(_DAYS_AHEAD)]
    waiting = (
        waiting_for(workspace, audience, person) if person else open_decisions(workspace, audience)
    )
    # A check-in is asked once, and not nagged about.
    waiting = [decision for decision in waiting if decision.kind not in CHECK_INS]
    section = partial(lines.section, most=_MOST_IN_A_SECTION)
    dated_line = partial(lines.dated_line, projects)
    body = [
        *section(
            "Changed",
            nearest_first(reversed(events), lambda event: event.fact.slot.holder),
            partial(lines.event_line, projects, directory),
        ),
        *section("Overdue", nearest_first(projects.overdue(), lambda d: d.thing), dated_line),
        *section("In the next 7 days", nearest_first(coming, lambda d: d.thing), dated_line),
        *section(
            "Blocked",
            nearest_first(projects.blocked(), lambda fact: fact.slot.holder),
            partial(lines.blocked_line, projects),
        ),
        *section("Awaiting a decision", waiting, partial(_question_line, workspace, audience)),
        *[line("Say `pending` to decide.")] * bool(waiting),
    ]
    return say(line(bold(f"Digest for {short_day(today, today)}")), *body) if body else None


def _question_line(workspace: Workspace, audience: Audience, decision: Decision) -> Line:
    readable = audience.channels & workspace.directory.of_channel(decision.channel).channels
    card = build_card(workspace.view(Audience(readable)), decision)
    return line("• ", card.question if card else "A question that has just been settled.")


async def _digest(request: Request, argument: str) -> list[Reply]:
    workspace, channel = request.workspace, request.channel.id
    known = await workspace.documents.get(Digest, channel)
    if argument.casefold() in ("", "now"):
        events = events_between(request.view, request.now - 7 * DAY_S, request.now)
        reply = _compose(workspace, projects_of(request), channel, subscriber(request), events)
        setting = _setting(request, known) if known else f"No digest is set up here. {_USAGE}"
        return [say(*(reply.lines if reply else ["I have nothing to report."]), setting)]
    stops = argument.casefold() in ("off", "stop")
    schedule = None if stops else _read_schedule(request, argument, known)
    if request.person.role is Role.READ_ONLY and not subscriber(request):
        raise InputError("Your role is read-only. You can have a digest in our direct chat.")
    if schedule is None:
        if known:
            request.changes.remove(known)
        return [say("I will send no digest here.")]
    digest = Digest(
        id=channel,
        channel=channel,
        person=subscriber(request),
        set_by=request.person.id,
        last_at=request.now,
        when=schedule.when,
        is_fixed=schedule.is_fixed,
        learned_by=wall_time(),
    )
    request.changes.put(digest)
    return [say(f"{_setting(request, digest)} `digest` shows one now, and `digest off` stops it.")]


def _read_schedule(request: Request, text: str, known: Digest | None) -> Appointment:
    current = known.schedule(request.workspace) if known else None
    try:
        found = read_repeat(text, request.now, request.zone, current, _FILLER)
    except NotATimeError:
        raise NotUnderstoodError(_USAGE) from None
    except TimeError as error:
        raise InputError(f"{error} {_USAGE}") from None
    if found.when.rule and found.when.rule.frequency.is_within_a_day:
        raise InputError(f"That is too often for a digest. {_USAGE}")
    if found.when.next_after(request.now) is None:
        raise InputError("That has passed, so no digest would come.")
    return found


def _setting(request: Request, digest: Digest) -> str:
    schedule = describe_with_zone(digest.schedule(request.workspace), request.now, request.zone)
    return f"When there is something to say, I send a digest here {schedule}."


async def _stop(request: Request, _: str) -> list[Reply]:
    return await _digest(request, "off")


COMMANDS = (
    Command(
        "digest [daily|weekly|off]",
        "A summary now, or here on a schedule, as in `digest weekly on Friday at 4`.",
        _digest,
        (
            r"(?:(?:send|give|post|i want|i'd like) (?:me |us )?(?:an? |the )?)?"
            r"(?P<argument>(?:daily|weekly) (?:digest|summary)(?: .+)?)",
            r"(?:send|give|post|show) (?:me |us )?(?:a |the )?digest(?: (?P<argument>.+))?",
        ),
        writes=True,
        featured=True,
    ),
    Command(
        "stop-digest",
        "",
        _stop,
        (r"(?:stop|cancel|turn off|no more) (?:the |my )?(?:daily |weekly )?digests?",),
        writes=True,
        hidden=True,
    ),
)
