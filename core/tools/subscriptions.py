"""Ask for digests and alerts, or to be left out of check-ins."""

import time
from dataclasses import replace
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.model.arguments import Alarm, Arguments
from core.model.clock import DAY_S, show_zone
from core.model.errors import InputError, NotUnderstoodError
from core.model.precision import USUAL_TIME
from core.model.records import ChannelKind, Role
from core.model.replies import Button, Reply, say
from core.model.when_wording import describe_with_zone
from core.store.subscriptions import Alerts, Digest, Muted, Topic, each_morning, muted_people
from core.tools.definition import Effect, Group, tool
from core.tools.digest_text import Reader, compose
from core.tools.request import Request

_DIGEST_USAGE = (
    "Say `digest daily`, `digest weekdays at 8:30`, `digest weekly on Friday` or `digest off`."
)
_TOPICS: dict[Topic, str] = {
    "deadlines": "the working day before a deadline",
    "birthdays": "the working day before a birthday",
    "slips": "when something slips past the deadline of what depends on it",
}


class SetDigest(Arguments):
    when: Alarm | None = Field(None, description="A repeat. Leave it out to keep the present one.")
    with_day: bool | None = Field(None, description="Start with the asker's plans for the day.")
    # Only a time of day was named.
    keeps_days: SkipJsonSchema[bool] = False


class Switch(Arguments):
    state: Literal["on", "off"]


class SetAlerts(Switch):
    topics: tuple[Topic, ...] = Field((), description="Empty for all.")


@tool(Group.REMINDERS, "digest [daily|weekly|off]", featured=True)
async def digest(request: Request, _: Arguments) -> list[Reply]:
    """A summary now, or here on a schedule, as in `digest weekly on Friday at 4`."""
    known = await request.workspace.documents.get(Digest, request.channel.id)
    with_day = bool(known and known.with_day)
    reader = Reader(
        request.audience, request.channel.id, _subscriber(request), request.zone, with_day
    )
    reply = await compose(request.workspace, reader, request.now - 7 * DAY_S, request.now)
    setting = _setting(request, known) if known else f"No digest is set up here. {_DIGEST_USAGE}"
    return [say(*(reply.lines if reply else ["I have nothing to report."]), setting)]


@tool(Group.REMINDERS, effect=Effect.WRITES)
async def set_digest(request: Request, arguments: SetDigest) -> list[Reply]:
    """Send a digest here on a schedule: what changed, is due, is blocked or awaits a decision."""
    workspace, channel, alarm = request.workspace, request.channel.id, arguments.when
    known = await workspace.documents.get(Digest, channel)
    if known and (alarm is None or arguments.keeps_days):
        when, is_fixed = known.schedule(workspace), known.is_fixed
        when = when.at_time(alarm.when(request.zone).start.time()) if alarm else when
    elif alarm:
        when, is_fixed = replace(alarm.when(request.zone).timed(), end=None), bool(alarm.zone)
    else:
        raise NotUnderstoodError(_DIGEST_USAGE)
    if when.rule is None or when.rule.frequency.is_within_a_day:
        problem = "That is too often for a digest." if when.rule else "A digest repeats."
        raise InputError(f"{problem} {_DIGEST_USAGE}")
    if when.next_after(request.now) is None:
        raise InputError("That has passed, so no digest would come.")
    _check_may_set(request, "a digest")
    if arguments.with_day and not _subscriber(request):
        raise InputError("A digest can have your day only in our direct chat. Ask me there.")
    with_day = known and known.with_day if arguments.with_day is None else arguments.with_day
    new = Digest(
        id=channel,
        channel=channel,
        person=_subscriber(request),
        set_by=request.person.id,
        last_at=request.now,
        when=when,
        is_fixed=is_fixed,
        learned_by=time.time(),
        with_day=bool(with_day),
    )
    request.changes.put(new)
    words = f"{_setting(request, new)} `digest` shows one now, and `digest off` stops it."
    return [say(words, buttons=(_back_to(request, known),))]


@tool(Group.REMINDERS, effect=Effect.WRITES)
async def stop_digest(request: Request, _: Arguments) -> list[Reply]:
    """Send no more digests here."""
    _check_may_set(request, "a digest")
    if known := await request.workspace.documents.get(Digest, request.channel.id):
        request.changes.remove(known)
    return [say("I will send no digest here.", buttons=(_back_to(request, known),) * bool(known))]


def _back_to(request: Request, known: Digest | None) -> Button:
    if known is None:
        return stop_digest.button("undo", "Undo")
    when = known.schedule(request.workspace)
    alarm = Alarm.of(when, with_zone=known.is_fixed or when.zone != request.zone)
    return set_digest.button("undo", "Undo", when=alarm, with_day=known.with_day)


def _setting(request: Request, known: Digest) -> str:
    schedule = describe_with_zone(known.schedule(request.workspace), request.now, request.zone)
    day = " It starts with your day." * known.with_day
    return f"When there is something to say, I send a digest here {schedule}.{day}"


@tool(Group.REMINDERS, "alerts [on|off] [TOPIC]")
async def alerts(request: Request, _: Arguments) -> list[Reply]:
    """Be warned here of `deadlines`, `birthdays` and knock-on `slips`."""
    known = await request.workspace.documents.get(Alerts, request.channel.id)
    usage = "Say `alerts on` or `alerts off`, or name some: `alerts on deadlines birthdays slips`."
    return [_alerts_reply(request, known) if known else say(f"Alerts are off here. {usage}")]


@tool(Group.REMINDERS, effect=Effect.WRITES)
async def set_alerts(request: Request, arguments: SetAlerts) -> list[Reply]:
    """Turn on or off the warnings here of deadlines, birthdays and knock-on slips."""
    _check_may_set(request, "alerts")
    channel, is_on = request.channel.id, arguments.state == "on"
    known = await request.workspace.documents.get(Alerts, channel)
    before, named = set(known.topics if known else ()), set(arguments.topics or _TOPICS)
    topics = before | named if is_on else before - named
    new = Alerts(
        id=channel,
        channel=channel,
        person=_subscriber(request),
        when=each_morning(request.now),
        set_by=request.person.id,
        last_at=request.now,
        topics=tuple(sorted(topics)),
        told=known.told if known else (),
    )
    (request.changes.put if topics else request.changes.remove)(new)
    switched = sorted(topics ^ before)
    back = set_alerts.button("undo", "Undo", state="off" if is_on else "on", topics=switched)
    reply = _alerts_reply(request, new) if topics else say("Alerts are off here.")
    return [replace(reply, buttons=(back,) * bool(switched))]


def _alerts_reply(request: Request, known: Alerts) -> Reply:
    whose = "your own work" if known.person else "the things that this channel speaks of"
    zone = show_zone(request.workspace.zone_of(known.set_by))
    return say(
        f"For {whose}, I will tell you here:",
        *(f"• {meaning}" for topic, meaning in _TOPICS.items() if topic in known.topics),
        f"Reminders come at {USUAL_TIME:%H:%M} ({zone}). `alerts off` stops them.",
    )


@tool(Group.REMINDERS, "check-ins [on|off]")
async def check_ins(request: Request, _: Arguments) -> list[Reply]:
    """Whether I may ask you if old facts still hold, and for missing ones."""
    return [_check_ins_reply(is_on=request.person.id not in await muted_people(request.workspace))]


@tool(Group.REMINDERS, effect=Effect.WRITES)
async def set_check_ins(request: Request, arguments: Switch) -> list[Reply]:
    """Allow or stop the bot's own questions to the asker about old and missing facts."""
    person, is_on = request.person.id, arguments.state == "on"
    if is_on:
        for account in (person, *request.person.linked):
            request.changes.remove(Muted(id=account))
    else:
        request.changes.put(Muted(id=person, person=person))
    back = set_check_ins.button("undo", "Undo", state="off" if is_on else "on")
    return [replace(_check_ins_reply(is_on=is_on), buttons=(back,))]


def _check_ins_reply(*, is_on: bool) -> Reply:
    if not is_on:
        return say("I will ask you only about conflicts. `check-ins on` brings the rest back.")
    return say(
        "On a working day I may ask you one thing: whether an old fact still holds, or for "
        "one that seems to be missing. `check-ins off` stops that."
    )


def _subscriber(request: Request) -> str:
    return request.person.id if request.channel.kind is ChannelKind.DIRECT else ""


def _check_may_set(request: Request, what: str) -> None:
    if request.person.role is Role.READ_ONLY and not _subscriber(request):
        raise InputError(f"Your role is read-only. You can have {what} in our direct chat.")
