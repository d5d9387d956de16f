"""`remind` and `reminders`: for oneself, a colleague or a channel; at a time or by an event."""

from dataclasses import dataclass, replace
from datetime import time
from time import time as wall_time

from pydantic import Field

from core.memory.exchanges import FRESH_S, exchange_id
from core.memory.recent_turns import turns_before
from core.model import limits
from core.model.arguments import Alarm, Arguments, Period
from core.model.errors import InputError, NotUnderstoodError
from core.model.records import ChannelKind, Document, Role, platform_of
from core.model.replies import Line, Reply, bold, line, say
from core.model.text import shorten
from core.model.when import When
from core.store.reminders import Anchor, Reminder
from core.tools.anchors import MOST_MINUTES, find_occasion
from core.tools.definition import Effect, Group, tool
from core.tools.paging import Paged, page
from core.tools.places import HERE, channel_label, find_channel, find_colleague
from core.tools.reminder_changes import cancel_reminder
from core.tools.reminder_keeping import EXAMPLE, is_overheard, keep, tell_recipient, waiting
from core.tools.reminder_standing import Standing, recipient_name
from core.tools.reminder_undo import undo_button
from core.tools.request import Request

_MOST_LISTED = 10
_USUAL_LEAD_MINUTES = 30


class Remind(Arguments):
    what: str = Field(
        "", max_length=limits.VALUE_CHARACTERS, description="What to say, in the asker's words."
    )
    when: Alarm | None = Field(None, description="Leave it out if it hangs on an event.")
    to: str = Field("", description="A colleague's name, #channel or `here`. Empty for the asker.")
    event: str = Field("", description="Words for an event or deadline that it is to move with.")
    event_day: Period | None = Field(None, description="Only if the asker gave the event's day.")
    minutes_before: int | None = Field(
        None, ge=-MOST_MINUTES, le=MOST_MINUTES, description="The event. Negative for after it."
    )
    clock: str = Field(
        "",
        pattern=r"^(([01]\d|2[0-3]):[0-5]\d)?$",
        description="For whole days before an event, a time of day such as 19:00.",
    )
    about_this: bool = Field(False, description="It is about this thread or the message before.")

    @property
    def is_anchored(self) -> bool:
        return self.minutes_before is not None or bool(self.event and not self.when)


class Timing(Arguments):
    when: Alarm


@dataclass(frozen=True, kw_only=True)
class UntimedReminder(Document):
    KIND = "untimed-reminder"

    reminder: Reminder


@tool(Group.REMINDERS, "remind WHO WHEN to WHAT", effect=Effect.WRITES, featured=True)
async def remind(request: Request, arguments: Remind) -> list[Reply]:
    """Remind `me`, a colleague or a #channel: once, by a rule, or an hour before an event."""
    has_subject = arguments.what or arguments.about_this or arguments.is_anchored
    if not has_subject:
        raise InputError(f"Say when and what, {EXAMPLE}.")
    if arguments.when and arguments.is_anchored:
        raise NotUnderstoodError("Give a time or an event for a reminder, and not both.")
    when = arguments.when.when(request.zone) if arguments.when else When.at(request.now, "UTC")
    reminder = Reminder(
        id=request.new_id("reminder"),
        person=request.person.id,
        channel=request.channel.id,
        text=arguments.what,
        when=replace(when.timed(), end=None),
        is_fixed=bool(arguments.when and arguments.when.zone),
        thread=request.message.thread,
        message_id=request.message.id,
    )
    reminder = _addressed(request, reminder, arguments.to)
    if arguments.is_anchored:
        reminder = await _anchored(request, reminder, arguments)
    if arguments.about_this:
        reminder = await _about_this(request, reminder)
    if arguments.when or arguments.is_anchored:
        return [await _set(request, reminder)]
    request.changes.put(
        UntimedReminder(
            id=exchange_id(request.channel.id, request.person.id),
            person=request.person.id,
            channel=request.channel.id,
            expires_at=wall_time() + FRESH_S,
            reminder=reminder,
        )
    )
    whom = recipient_name(request.workspace.directory, reminder)
    return [say(f"When shall I remind {whom}? Nothing is set until you tell me.")]


@tool(Group.REMINDERS, effect=Effect.WRITES, offered=False)
async def time_reminder(request: Request, arguments: Timing) -> list[Reply]:
    """Set the reminder whose time the bot has just asked for."""
    key = exchange_id(request.channel.id, request.person.id)
    asked = await request.workspace.documents.get(UntimedReminder, key)
    turns = await turns_before(request.workspace, request.message) if asked else ()
    if not (asked and turns and turns[-1].message_id == asked.reminder.message_id):
        raise NotUnderstoodError(f"Say when and what, {EXAMPLE}.")
    request.changes.remove(asked)
    when = replace(arguments.when.when(request.zone).timed(), end=None)
    reminder = replace(asked.reminder, when=when, is_fixed=bool(arguments.when.zone))
    return [await _set(request, reminder)]


async def _set(request: Request, reminder: Reminder) -> Reply:
    kept = await keep(request, reminder, is_new=True)
    tell_recipient(request, kept)
    cancel = undo_button(request, "Cancel", added=[reminder.id])
    return say(_confirmation(request, kept), buttons=(cancel,))


def _confirmation(request: Request, kept: Standing) -> str:
    reminder = kept.reminder
    whom = recipient_name(request.workspace.directory, reminder)
    timing = kept.timing(request.now, request.zone, with_zone=True)
    words = f"I will remind {whom} {timing}: {reminder.text.rstrip('.')}."
    if reminder.anchor:
        words += " If that moves, so does the reminder."
    if reminder.to_person:
        words += f" I have told {whom} that you asked."
    if not request.person.timezone:
        words += " If that isn't your zone, say `timezone CITY`."
    return words


def _addressed(request: Request, reminder: Reminder, to: str) -> Reminder:
    directory, here = request.workspace.directory, request.channel
    if to.casefold() in ("", "me") or (to.casefold() == HERE and here.kind is ChannelKind.DIRECT):
        return reminder
    if to.startswith("#") or to.casefold() == HERE:
        channel = find_channel(request, to)
        reminder, name, id_ = replace(reminder, to_channel=channel.id), channel.name, channel.id
        if channel.archived:
            raise InputError(f"{channel_label(channel)} is archived, so I can't write there.")
    else:
        person = find_colleague(request, to)
        if person.id in (request.person.id, *request.person.linked):
            return reminder
        reminder, name, id_ = replace(reminder, to_person=person.id), person.name, person.id
        if not reminder.destination(directory).direct and person.id not in here.members:
            raise InputError(f"I can't write to {name} until they have written to me.")
    if request.person.role is Role.READ_ONLY:
        raise InputError("Your role is read-only, so you can set reminders for yourself alone.")
    if platform_of(id_) != platform_of(here.id):
        raise InputError(f"I can't reach {name} from this app.")
    return reminder


async def _anchored(request: Request, reminder: Reminder, wanted: Remind) -> Reminder:
    view = request.workspace.view(reminder.audience(request.workspace.directory))
    occasion = await find_occasion(request, view, wanted.event, wanted.event_day)
    if occasion is None:
        named = f"“{shorten(wanted.event, 80)}”" if wanted.event else "that"
        known = "I know" if reminder.is_own else "They and I know"
        raise InputError(
            f"{known} of no time for {named} that is still to come, so I have set no reminder. "
            "Tell me when it is, or give the reminder a time."
        )
    minutes = _USUAL_LEAD_MINUTES if wanted.minutes_before is None else wanted.minutes_before
    anchor = Anchor(
        id=occasion.id,
        relation=occasion.relation,
        ahead_minutes=minutes,
        clock=time.fromisoformat(wanted.clock) if wanted.clock else None,
        done_until=request.now,
    )
    return replace(reminder, anchor=anchor, text=reminder.text or wanted.event or occasion.title)


async def _about_this(request: Request, reminder: Reminder) -> Reminder:
    message, memory = request.message, request.memory
    found = await memory.messages(filter(None, [message.reply_to, message.thread]))
    found = found or await memory.between(message.channel, message.at - FRESH_S, message.at, 1)
    if not found and not reminder.text:
        raise InputError("I can't tell what “this” is. Ask in its thread, or say what it is about.")
    if not found:
        return reminder
    if not reminder.audience(request.workspace.directory).reads(found[0].channel):
        raise InputError("They can't read this chat. Say in your own words what to remind them of.")
    text = reminder.text or ("this thread" if found[0].id == message.thread else "this message")
    return replace(reminder, about_message=found[0].id, text=text)


@tool(Group.REMINDERS, "reminders")
async def reminders(request: Request, arguments: Paged) -> list[Reply]:
    """The reminders that you set or will get, with buttons to cancel them."""
    directory = request.workspace.directory
    own = {request.person.id, *request.person.linked}

    def show(each: Standing) -> Line:
        reminder, whose = each.reminder, ""
        if reminder.person not in own:
            whose = f" (from {directory.name_of(reminder.person)})"
        elif not reminder.is_own:
            whose = f" (for {recipient_name(directory, reminder)})"
        timing = each.timing(request.now, request.zone)
        return line(f"{timing}: {shorten(reminder.text, 200)}{whose}")

    found = await waiting(request)
    shown = page(request, reminders, arguments, found, show, numbered=True, most=_MOST_LISTED)
    buttons = tuple(
        cancel_reminder.button(str(number), f"Cancel {number}", which=each.reminder.id)
        for number, each in zip(shown.numbers, shown.rows, strict=True)
    )
    heading = line(bold("Your reminders")) if found else f"You have none. Set one {EXAMPLE}."
    return [
        say(heading, *shown.lines, buttons=buttons + shown.buttons, private=is_overheard(request))
    ]
