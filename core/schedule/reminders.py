"""`remind me`: a person's own notes to themselves, once or again and again."""

import re
import time
from dataclasses import dataclass, replace

from core.model import limits
from core.model.clock import DAY_S, HOUR_S, moment_at, wall_time
from core.model.errors import InputError, NotUnderstoodError, TimeError
from core.model.records import Channel, ChannelKind, Document, derived_id, platform_of
from core.model.replies import Button, Reply, bold, line, say
from core.model.text import shorten
from core.model.when import When
from core.model.when_wording import describe, describe_with_zone
from core.reasoners.english.times import (
    Appointment,
    NotATimeError,
    read_appointment,
    take_appointment,
)
from core.schedule.subscriptions import turn_of
from core.store.outbox import Destination
from core.store.sending import send
from core.tools.old_commands import Command
from core.tools.request import Request
from core.workspace import Workspace

_SNOOZABLE_S = 30 * DAY_S
_ZONES_APART_S = 26 * HOUR_S
_MOST_BUTTONS = 10
# On these, a bot can't write to someone who has never written to it.
_NO_FIRST_WORD = frozenset({"telegram"})
_EXAMPLE = "as in `remind me Friday at 3 to send the invoice`"
_SNOOZES = (("hour", "In an hour", "1 hour"), ("day", "Tomorrow", "tomorrow"))
_ASKS = re.compile(r"(?i)(?:again,? )?(?:who|what|when|where|which|why|how|whether|if)\b")


@dataclass(frozen=True, kw_only=True)
class Reminder(Document):
    """It has no `due_at` once it has been sent for the last time, and stays a while to snooze."""

    KIND = "reminder"

    text: str
    when: When
    # Otherwise its time of day follows its person to another zone.
    is_fixed: bool = False
    thread: str | None = None
    message_id: str | None = None
    sent_at: float | None = None

    def moved_to(self, zone: str) -> "Reminder":
        if self.is_fixed or self.due_at is None or zone == self.when.zone:
            return self
        due_at = moment_at(wall_time(self.due_at, self.when.zone), zone)
        return replace(self, due_at=due_at, when=self.when.in_zone(zone))


async def send_due(workspace: Workspace, now: float) -> None:
    for stored in await workspace.documents.find(Reminder, due_by=now + _ZONES_APART_S):
        zone = workspace.zone_of(stored.person)
        reminder = stored.moved_to(zone)
        due_at = reminder.due_at or now
        if due_at > now:
            continue
        sent = replace(reminder, sent_at=now, due_at=None, expires_at=time.time() + _SNOOZABLE_S)
        if again := reminder.when.next_after(now):
            sent = replace(reminder, sent_at=now, due_at=again.starts_at)
        meant = describe(When.at(due_at, zone), now)
        late = [f"This is late: it was for {meant}."] * (now - due_at > HOUR_S / 4)
        buttons = tuple(
            Button(option, label, f"/snooze {reminder.id} {until}")
            for option, label, until in _SNOOZES
        )
        reply = say(line(bold("Reminder:"), f" {reminder.text}"), *late, buttons=buttons)
        async with turn_of(workspace, stored) as changes:
            changes.put(sent)
            send(changes, f"reminder:{reminder.id}:{due_at}", _place(workspace, reminder), reply)


async def tied_to(workspace: Workspace, chat: Channel) -> list[Reminder]:
    """Those set in a direct chat, or set in a group by someone who can be reached only there."""
    found = await workspace.documents.find(Reminder, channel=chat.id)
    return [r for r in found if chat.kind is ChannelKind.DIRECT or not _place(workspace, r).direct]


def _place(workspace: Workspace, reminder: Reminder) -> Destination:
    person = reminder.person
    if platform_of(person) in _NO_FIRST_WORD and not workspace.directory.direct_chat(person):
        return Destination(reminder.channel, reminder.thread, reminder.message_id, person)
    return Destination("", person=person, direct=True)


async def _remind(request: Request, argument: str) -> list[Reply]:
    if _ASKS.match(argument):
        raise NotUnderstoodError(f"Ask me that directly, or set a reminder {_EXAMPLE}.")
    found = take_appointment(argument, request.now, request.zone)
    if found is None or not found.subject:
        # "Remind me of the budget" is a question.
        is_task = found or not argument or re.search(r"(?i)\bto\b", argument)
        raise (InputError if is_task else NotUnderstoodError)(f"Say when and what, {_EXAMPLE}.")
    return [await _set(request, found)]


async def _set(request: Request, wanted: Appointment, snoozed: Reminder | None = None) -> Reply:
    shown = describe_with_zone(wanted.when, request.now, request.zone)
    first = wanted.when.next_after(request.now)
    if first is None:
        raise InputError(f"That time has passed: {shown}.")
    if len(await _waiting(request)) >= limits.REMINDERS_PER_PERSON:
        raise InputError(
            f"You have {limits.REMINDERS_PER_PERSON} already. `reminders` can cancel some."
        )
    reminder = Reminder(
        id=derived_id("reminder", request.message.id),
        person=request.person.id,
        channel=request.channel.id,
        due_at=first.starts_at,
        text=wanted.subject,
        when=wanted.when,
        is_fixed=wanted.is_fixed,
        thread=request.message.thread,
        message_id=request.message.id,
    )
    if snoozed:
        # Where it comes in a group, that must be the group that has heard its words.
        reminder = replace(
            reminder, channel=snoozed.channel, thread=snoozed.thread, message_id=snoozed.message_id
        )
    request.changes.put(reminder)
    hint = "" if request.person.timezone else " If that isn't your zone, say `timezone CITY`."
    cancel = Button("cancel", "Cancel", f"/cancel reminder {reminder.id}")
    words = f"I will remind you {shown}"
    if snoozed and _is_overheard(request):
        # It may have been set in private.
        return say(f"{words}.", buttons=(cancel,))
    return say(f"{words}: {reminder.text}.{hint}", buttons=(cancel,))


async def _snooze(request: Request, argument: str) -> list[Reply]:
    own = await request.workspace.documents.find(Reminder, person=request.person.id)
    sent = [reminder for reminder in own if reminder.sent_at]
    named, _, rest = argument.partition(" ")
    if chosen := [reminder for reminder in sent if reminder.id == named]:
        sent, argument = chosen, rest
    try:
        wanted = read_appointment(argument, request.now, request.zone, default="1 hour")
    except TimeError as error:
        refusal = NotUnderstoodError if isinstance(error, NotATimeError) else InputError
        raise refusal(f"{error} Say `snooze 20 minutes` or `snooze Monday`.") from None
    if not sent:
        raise InputError("I have sent you no reminder lately, so there is none to snooze.")
    last = max(sent, key=lambda reminder: reminder.sent_at or 0)
    return [await _set(request, replace(wanted, subject=last.text), last)]


async def _list(request: Request, _: str) -> list[Reply]:
    numbered = list(enumerate(await _waiting(request), 1))
    listed = [
        f"{n}. {describe(r.when, request.now, request.zone)}: {shorten(r.text, 200)}"
        for n, r in numbered
    ]
    buttons = tuple(
        Button(str(number), f"Cancel {number}", f"/cancel reminder {reminder.id}")
        for number, reminder in numbered[:_MOST_BUTTONS]
    )
    heading = line(bold("Your reminders")) if listed else f"You have none. Set one {_EXAMPLE}."
    return [say(heading, *listed, buttons=buttons, private=_is_overheard(request))]


async def _cancel(request: Request, argument: str) -> list[Reply]:
    waiting, wanted = await _waiting(request), argument.casefold()
    words = re.sub(r"^(?:to|about|for) ", "", wanted)
    found = [r for n, r in enumerate(waiting, 1) if wanted in (r.id, str(n), "all")]
    if not found and not wanted.isdecimal():
        found = [reminder for reminder in waiting if words in reminder.text.casefold()]
    if not found:
        raise InputError("I found no such reminder waiting. `reminders` lists yours.")
    if len(found) > 1 and wanted != "all":
        raise InputError("Say which, as in `cancel reminder 2`. `reminders` lists yours.")
    for reminder in found:
        request.changes.remove(reminder)
    what = "" if _is_overheard(request) else f": {'; '.join(r.text for r in found)}"
    return [say(f"Cancelled{shorten(what, 300)}.")]


async def _waiting(request: Request) -> list[Reminder]:
    workspace = request.workspace
    waiting = [
        reminder.moved_to(workspace.zone_of(account.id))
        for account in workspace.directory.accounts(request.person.id)
        for reminder in await workspace.documents.find(Reminder, person=account.id)
        if reminder.due_at is not None
    ]
    return sorted(waiting, key=lambda reminder: (reminder.due_at, reminder.id))


def _is_overheard(request: Request) -> bool:
    return request.channel.kind is not ChannelKind.DIRECT


COMMANDS = (
    Command(
        "remind me WHEN to WHAT",
        "A reminder in our direct chat, once or as in `on the 1st of every month at 9`.",
        _remind,
        (r"set a reminder (?P<argument>.+)",),
        writes=True,
    ),
    Command(
        "reminders",
        "Your reminders, with buttons to cancel them.",
        _list,
        (r"(?:(?:what are|show me|show|list) )?my reminders", r"(?:list|show|any) reminders"),
    ),
    Command(
        "cancel reminder [NUMBER|all]",
        "Cancel one, by its number or some of its words.",
        _cancel,
        (
            r"(?:cancel|delete|remove) (?:the|my|that) reminder(?: (?P<argument>.+))?",
            r"(?:cancel|delete|remove) (?P<argument>all) (?:my )?reminders",
        ),
        writes=True,
        exact_only=True,
    ),
    Command(
        "snooze [WHEN]",
        "Get your last reminder again in an hour, or as in `snooze Monday`.",
        _snooze,
        writes=True,
    ),
)
