"""A regular summary for a channel or a person: what changed, is due, is blocked or awaits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import time, timedelta
from functools import cache, partial
from time import time as wall_time
from typing import TypeVar

from core.cards.drawing import build_card
from core.cards.waiting import open_decisions, waiting_for
from core.model.audience import Audience
from core.model.clock import DAY_S, local_time, near_day, short_day
from core.model.errors import InputError
from core.model.records import Decision, Role
from core.model.replies import Line, Reply, bold, line, say
from core.reasoners.english import times
from core.schedule.check_ins import CHECK_INS
from core.schedule.subscriptions import Subscription, spoken_of_in, subscriber, turn_of
from core.store.sending import send
from core.tools import lines
from core.tools.changes import Event, events_between
from core.tools.definition import Command, NotUnderstoodError
from core.tools.projects import Projects
from core.tools.request import Request, entity_of
from core.tools.showing import projects_of
from core.workspace import Workspace

T = TypeVar("T")

_MOST_IN_A_SECTION = 8
_DAYS_AHEAD = 7
_READ_LATE_S = 3 * DAY_S
_USAGE = "Say `digest daily`, `digest weekdays at 8:30`, `digest weekly on Friday` or `digest off`."
_RHYTHMS = {"daily": times.EVERY_DAY, "day": times.EVERY_DAY, "weekly": (0,), "week": (0,)}
_RHYTHMS |= {"weekdays": times.WEEKDAYS, "weekday": times.WEEKDAYS}
_FILLER = {"every", "each", "on", "and", "a", "the", "here", "digest", "summary"}


@dataclass(frozen=True, kw_only=True)
class Digest(Subscription):
    KIND = "digest"

    days: tuple[int, ...]
    # As "09:00".
    clock: str
    # The wall-clock time up to which what Cairn learned has been told.
    learned_by: float

    def next_at(self, zone: str) -> float:
        return times.next_time(self.last_at, self.days, time.fromisoformat(self.clock), zone)


async def send_due(workspace: Workspace, now: float) -> None:
    """After downtime one digest covers all of it. With nothing to say, none is sent."""
    for digest in await workspace.documents.find(Digest):
        due_at = digest.next_at(workspace.zone_of(digest.set_by))
        if due_at <= now and digest.channel in workspace.directory.channels:
            projects = await digest.projects(workspace, now)
            events = _news(projects, digest)
            reply = _compose(workspace, projects, digest.channel, digest.person, events)
            learned_by = max([digest.learned_by, *(event.claim.learned_at for event in events)])
            async with turn_of(workspace, digest) as changes:
                changes.put(replace(digest, last_at=now, learned_by=learned_by))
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
    days, clock = ((), times.MORNING) if stops else _read_schedule(argument, known)
    if request.person.role is Role.READ_ONLY and not subscriber(request):
        raise InputError("Your role is read-only. You can have a digest in our direct chat.")
    if stops:
        if known:
            request.changes.remove(known)
        return [say("I will send no digest here.")]
    digest = Digest(
        id=channel,
        channel=channel,
        person=subscriber(request),
        set_by=request.person.id,
        last_at=request.now,
        days=days,
        clock=f"{clock:%H:%M}",
        learned_by=wall_time(),
    )
    request.changes.put(digest)
    return [say(f"{_setting(request, digest)} `digest` shows one now, and `digest off` stops it.")]


def _read_schedule(text: str, known: Digest | None) -> tuple[tuple[int, ...], time]:
    clocks, rest = times.take_clock(text.casefold().replace(",", " "))
    days, rest = times.take_days(rest)
    words = set(rest.split()) - _FILLER
    if len(words) > 1 or not words <= _RHYTHMS.keys():
        raise NotUnderstoodError(_USAGE)
    days = days or (_RHYTHMS[words.pop()] if words else known.days if known else times.EVERY_DAY)
    return days, clocks[0] if clocks else times.MORNING


def _setting(request: Request, digest: Digest) -> str:
    zone = request.workspace.zone_of(digest.set_by)
    day = local_time(digest.next_at(zone), zone).date()
    first = near_day(day, local_time(request.now, zone).date())
    return (
        f"I send a digest here {times.show_days(digest.days)} at {digest.clock} ({zone}), "
        f"when there is something to say. The next is {first}."
    )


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
