"""`remind me`: a person's own notes to themselves, once or again and again."""

import re
import time
from dataclasses import dataclass, replace
from datetime import time as time_of_day

from core.model import limits
from core.model.clock import DAY_S, HOUR_S, local_time, near_day
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Document, derived_id, platform_of
from core.model.replies import Button, Reply, bold, line, say
from core.model.text import shorten
from core.reasoners.english import times
from core.schedule.subscriptions import turn_of
from core.store.outbox import Destination
from core.store.sending import send
from core.tools.definition import Command, NotUnderstoodError
from core.tools.request import Request
from core.workspace import Workspace

_SNOOZABLE_S = 30 * DAY_S
_ZONES_APART_S = 26 * HOUR_S
_LONGEST_TIME_WORDS = 9
_MOST_BUTTONS = 10
# On these, a bot can't write to someone who has never written to it.
_NO_FIRST_WORD = frozenset({"telegram"})
_EXAMPLE = "as in `remind me Friday at 3 to send the invoice`"
_SNOOZES = (("hour", "In an hour", "1 hour"), ("day", "Tomorrow", "tomorrow"))
_ASKS = re.compile(r"(?i)(?:again,? )?(?:who|what|when|where|which|why|how|whether|if)\b")
_OTHER_REPEAT = re.compile(
    r"(?i)\b(?:every|each) "
    r"(?:other|\d+|two|three|few|hour|week|weekend|fortnight|month|quarter|year)\b"
)
_REPEATS = (
    "I can repeat a reminder only on days of the week, as in `remind me every Monday to rest`."
)


@dataclass(frozen=True, kw_only=True)
class Reminder(Document):
    """It has no `due_at` once it has been sent for the last time, and stays a while to snooze."""

    KIND = "reminder"

    text: str
    thread: str | None = None
    message_id: str | None = None
    repeats: tuple[int, ...] = ()
    # A time of day, as "09:00", follows its person out of the zone that `due_at` was reckoned in.
    clock: str = ""
    zone: str = ""
    sent_at: float | None = None

    def moved_to(self, zone: str) -> "Reminder":
        if not self.clock or self.due_at is None or zone == self.zone:
            return self
        day = local_time(self.due_at, self.zone).date()
        due_at = times.moment(day, time_of_day.fromisoformat(self.clock), zone)
        return replace(self, due_at=due_at, zone=zone)


async def send_due(workspace: Workspace, now: float) -> None:
    for stored in await workspace.documents.find(Reminder, due_by=now + _ZONES_APART_S):
        zone = workspace.zone_of(stored.person)
        reminder = stored.moved_to(zone)
        due_at = reminder.due_at or now
        if due_at > now:
            continue
        sent = replace(reminder, sent_at=now, due_at=None, expires_at=time.time() + _SNOOZABLE_S)
        if reminder.repeats:
            clock = time_of_day.fromisoformat(reminder.clock)
            again = times.next_time(now, reminder.repeats, clock, zone)
            sent = replace(reminder, sent_at=now, due_at=again)
        late = [f"This is late: it was for {_show(due_at, now, zone)}."] * (
            now - due_at > HOUR_S / 4
        )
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
    found = _split(argument.split(), request.now, request.zone)
    if found is None:
        # "Remind me of the budget" is a question.
        is_task = not argument or re.search(r"(?i)\bto\b", argument)
        hint = _REPEATS if _OTHER_REPEAT.search(argument) else f"Say when and what, {_EXAMPLE}."
        raise (InputError if is_task else NotUnderstoodError)(hint)
    return [await _set(request, *found)]


def _split(words: list[str], now: float, zone: str) -> tuple[times.When, str] | None:
    """The time comes first or last, or as a day first and a time of day last."""

    def read(part: list[str]) -> times.When | None:
        return times.read_when(" ".join(part), now, zone)

    sizes = range(min(len(words), _LONGEST_TIME_WORDS), 0, -1)
    first = next((size for size in sizes if read(words[:size])), 0)
    last = 0
    for size in (size for size in sizes if first + size < len(words)):
        clocks, rest = times.take_clock(" ".join(words[-size:]).casefold())
        if (not first or (clocks and not rest.strip())) and read(words[:first] + words[-size:]):
            last = size
            break
    end = len(words) - last
    when = read(words[:first] + words[end:])
    task = re.sub(r"(?i)^(?:to|that|about|of)\b ?", "", " ".join(words[first:end])).strip(" ,:")
    # "To pay the rent every month on the 1st" must not pass for a single reminder on the 1st.
    if when and not first and _OTHER_REPEAT.search(" ".join(words[:end][-3:])):
        return None
    return (when, task) if when and task else None


async def _set(
    request: Request, when: times.When, text: str, snoozed: Reminder | None = None
) -> Reply:
    shown = _show(when.at, request.now, request.zone, when.repeats)
    if when.at <= request.now:
        raise InputError(f"That time has passed: {shown} ({request.zone}).")
    if len(await _waiting(request)) >= limits.REMINDERS_PER_PERSON:
        raise InputError(
            f"You have {limits.REMINDERS_PER_PERSON} already. `reminders` can cancel some."
        )
    reminder = Reminder(
        id=derived_id("reminder", request.message.id),
        person=request.person.id,
        channel=request.channel.id,
        due_at=when.at,
        text=text,
        thread=request.message.thread,
        message_id=request.message.id,
        repeats=when.repeats,
        clock=f"{when.clock:%H:%M}" if when.clock else "",
        zone=request.zone,
    )
    if snoozed:
        # Where it comes in a group, that must be the group that has heard its words.
        reminder = replace(
            reminder, channel=snoozed.channel, thread=snoozed.thread, message_id=snoozed.message_id
        )
    request.changes.put(reminder)
    hint = "" if request.person.timezone else " If that isn't your zone, say `timezone CITY`."
    cancel = Button("cancel", "Cancel", f"/cancel reminder {reminder.id}")
    words = f"I will remind you {shown} ({request.zone})"
    if snoozed and _is_overheard(request):
        # It may have been set in private.
        return say(f"{words}.", buttons=(cancel,))
    return say(f"{words}: {text}.{hint}", buttons=(cancel,))


async def _snooze(request: Request, argument: str) -> list[Reply]:
    own = await request.workspace.documents.find(Reminder, person=request.person.id)
    sent = [reminder for reminder in own if reminder.sent_at]
    named, _, rest = argument.partition(" ")
    if chosen := [reminder for reminder in sent if reminder.id == named]:
        sent, argument = chosen, rest
    argument = re.sub(r"(?i)^(?:(?:it|that|this)\b ?)?(?:(?:until|till|to) )?", "", argument)
    argument = re.sub(r"(?i)^(?:for )?(\S+ (?:day|week)s?)$", r"in \1", argument)
    when = times.read_when(argument or "1 hour", request.now, request.zone)
    if when is None:
        raise NotUnderstoodError("Say for how long, as in `snooze 20 minutes` or `snooze Monday`.")
    if not sent:
        raise InputError("I have sent you no reminder lately, so there is none to snooze.")
    last = max(sent, key=lambda reminder: reminder.sent_at or 0)
    return [await _set(request, when, last.text, last)]


async def _list(request: Request, _: str) -> list[Reply]:
    numbered = list(enumerate(await _waiting(request), 1))
    listed = [
        f"{n}. {_show(r.due_at or 0, request.now, request.zone, r.repeats)}: {shorten(r.text, 200)}"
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


def _show(at: float, now: float, zone: str, repeats: tuple[int, ...] = ()) -> str:
    then = local_time(at, zone)
    day = near_day(then.date(), local_time(now, zone).date())
    return f"{times.show_days(repeats) if repeats else day} at {then:%H:%M}"


COMMANDS = (
    Command(
        "remind me WHEN to WHAT",
        "A reminder in our direct chat, once or as in `every Monday at 9`.",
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
