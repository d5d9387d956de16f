"""Move, reword, skip, cancel or snooze a reminder."""

from dataclasses import replace

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.memory.exchanges import FRESH_S
from core.memory.recent_turns import turns_before
from core.model import limits
from core.model.arguments import Alarm, Arguments, Period
from core.model.clock import HOUR_S
from core.model.errors import InputError, NotUnderstoodError
from core.model.moves import Move
from core.model.records import Role
from core.model.replies import Reply, say
from core.model.text import shorten
from core.model.when import When
from core.store.reminders import Reminder
from core.store.sending import send
from core.tools.anchors import DAY_MINUTES, MOST_MINUTES
from core.tools.definition import Effect, Group, tool
from core.tools.finding import Candidate, best
from core.tools.reminder_keeping import all_of_asker, is_overheard, keep, tell_recipient, waiting
from core.tools.reminder_standing import Standing, recipient_name, standing
from core.tools.reminder_undo import undo_button
from core.tools.request import Request

_ALL = "all"
_WHICH = "Some of its words, whom it is for, or its number. Empty for the one just set or sent."
_NO_SUCH = "I found no such reminder waiting. `reminders` lists yours."
_SAY_WHICH = "Say which, as in `{}`. `reminders` lists yours."


class ChangeReminder(Arguments):
    which: str = Field("", description=_WHICH)
    move: Move | None = None
    what: str = Field("", max_length=limits.VALUE_CHARACTERS, description="New words for it.")
    skip: Period | None = Field(None, description="Days that a repeat is to leave out.")
    minutes_before: int | None = Field(
        None, ge=-MOST_MINUTES, le=MOST_MINUTES, description="For one that hangs on an event."
    )
    # "Make that 4pm" is about a reminder only if nothing else was said since.
    only_if_last: SkipJsonSchema[bool] = False


class CancelReminder(Arguments):
    which: str = Field("", description=f"{_WHICH} Or `all`.")
    only_if_last: SkipJsonSchema[bool] = False


class Snooze(Arguments):
    when: Alarm | None = Field(None, description="In an hour, unless given.")
    which: SkipJsonSchema[str] = ""


@tool(Group.REMINDERS, "move reminder [NUMBER] to WHEN", effect=Effect.WRITES)
async def change_reminder(request: Request, arguments: ChangeReminder) -> list[Reply]:
    """Give one a new time. Just after setting it, “make that 4pm” will do.

    It can also reword one, or have a repeat skip some days.
    """
    found = await _chosen(request, arguments)
    if len(found) != 1:
        raise InputError(_SAY_WHICH.format("move reminder 2 to 4pm") if found else _NO_SUCH)
    [old] = found
    if not _is_askers(request, old.reminder):
        raise InputError("Only whoever set that reminder can change it. You can cancel it.")
    if (
        not (arguments.move or arguments.what or arguments.skip)
        and arguments.minutes_before is None
    ):
        raise NotUnderstoodError("Say what to change, as in `move reminder 2 to Friday at 4`.")
    changed = _retimed(request, old, arguments)
    if arguments.what:
        is_elsewhere = changed.channel != request.channel.id
        changed = replace(changed, text=arguments.what, is_discreet=is_elsewhere)
    kept = await keep(request, changed)
    tell_recipient(request, kept)
    undo = undo_button(request, before=[old.stored])
    return [say(_promise(request, kept), buttons=(undo,))]


def _retimed(request: Request, old: Standing, wanted: ChangeReminder) -> Reminder:
    reminder, move, zone = old.reminder, wanted.move, request.zone
    anchor, minutes = reminder.anchor, wanted.minutes_before
    if minutes is not None and anchor is None:
        raise InputError("That reminder hangs on no event. Give it a time.")
    if anchor and move and move.later_minutes and not anchor.clock:
        minutes, move = anchor.ahead_minutes - move.later_minutes, None
    if anchor and minutes is not None:
        clock = None if minutes % DAY_MINUTES else anchor.clock
        reminder = replace(reminder, anchor=replace(anchor, ahead_minutes=minutes, clock=clock))
    if move:
        when = replace(move.applied_to(reminder.when, zone).timed(), end=None)
        is_fixed = bool(move.to.zone) if move.to else when.zone != zone
        # With a time of its own, it no longer follows its event.
        reminder = replace(reminder, when=when, is_fixed=is_fixed, anchor=None)
    if wanted.skip:
        if not (reminder.when.rule and wanted.skip.last):
            raise InputError("Only a repeat can skip days, and it must be told the last of them.")
        first, last = wanted.skip.days(zone)
        first = max(first, When.at(request.now, zone).day)
        reminder = replace(reminder, when=reminder.when.without(first, last))
    return reminder


def _promise(request: Request, kept: Standing) -> str:
    reminder = kept.reminder
    if not _may_be_told(request, reminder):
        kept = replace(kept, occasion=None)
        return f"I will send it {kept.timing(request.now, request.zone, with_zone=True)}."
    whom = recipient_name(request.workspace.directory, reminder)
    timing = kept.timing(request.now, request.zone, with_zone=True)
    return f"I will remind {whom} {timing}: {reminder.text.rstrip('.')}."


@tool(Group.REMINDERS, "cancel reminder [NUMBER|all]", effect=Effect.WRITES)
async def cancel_reminder(request: Request, arguments: CancelReminder) -> list[Reply]:
    """Cancel one, by its number or some of its words, or decline one that another set for you."""
    found = [each.stored for each in await _chosen(request, arguments) if each.due_at]
    found = found or await _of_this_channel(request, arguments.which)
    if not found or (len(found) > 1 and arguments.which.casefold() != _ALL):
        raise InputError(_SAY_WHICH.format("cancel reminder 2") if found else _NO_SUCH)
    for reminder in found:
        request.changes.remove(reminder)
        if not _is_askers(request, reminder):
            _tell_setter(request, reminder)
    words = "; ".join(r.text for r in found) * all(_may_be_told(request, r) for r in found)
    undo = undo_button(request, before=found, cancelled=True)
    return [say(f"Cancelled{shorten(f': {words}', 300) if words else ''}.", buttons=(undo,))]


async def _of_this_channel(request: Request, id_: str) -> list[Reminder]:
    """Whoever may set a reminder for a channel may stop one there."""
    reminder = await request.workspace.documents.get(Reminder, id_)
    may_stop = request.person.role is not Role.READ_ONLY
    return [reminder] if reminder and may_stop and reminder.to_channel == request.channel.id else []


def _tell_setter(request: Request, reminder: Reminder) -> None:
    words = f"{request.person.name} declined your reminder: {shorten(reminder.text, 200)}."
    to = replace(reminder, to_person="", to_channel="").destination(request.workspace.directory)
    send(request.changes, f"declined:{request.new_id(reminder.id)}", to, say(words))


@tool(Group.REMINDERS, "snooze [WHEN]", effect=Effect.WRITES)
async def snooze(request: Request, arguments: Snooze) -> list[Reply]:
    """Get your last reminder again in an hour, or as in `snooze Monday`."""
    own = (request.person.id, *request.person.linked)
    sent = [
        reminder
        for reminder in await all_of_asker(request)
        if reminder.sent_at and not reminder.to_channel
        if (reminder.to_person or reminder.person) in own and arguments.which in ("", reminder.id)
    ]
    if not sent:
        raise InputError("I have sent you no reminder lately, so there is none to snooze.")
    last, alarm = max(sent, key=lambda reminder: reminder.sent_at or 0), arguments.when
    when = alarm.when(request.zone) if alarm else When.at(request.now + HOUR_S, request.zone)
    # It keeps its channel: where it comes in a group, that is the group that has heard its words.
    again = replace(
        last,
        id=request.new_id("reminder"),
        person=request.person.id,
        to_person="",
        when=replace(when.timed(), end=None),
        is_fixed=not alarm or bool(alarm.zone),
        anchor=None,
        sent_at=None,
        is_discreet=True,
    )
    kept = await keep(request, again, is_new=True)
    cancel = undo_button(request, "Cancel", added=[again.id])
    return [say(_promise(request, kept), buttons=(cancel,))]


async def _chosen(request: Request, asked: ChangeReminder | CancelReminder) -> list[Standing]:
    """Those that fit equally well."""
    if asked.only_if_last:
        latest = await _latest(request)
        if not (latest and await _is_last(request, latest[0])):
            raise NotUnderstoodError("I can't tell what “that” is.")
        return latest
    which = asked.which
    coming, wanted = await waiting(request), which.casefold()
    if not wanted:
        return await _latest(request) or coming
    exact = [e for n, e in enumerate(coming, 1) if wanted in (e.reminder.id, str(n), _ALL)]
    if exact or wanted.isdecimal():
        return exact
    return await best(which, [_candidate(request, each) for each in coming], sure=True)


def _candidate(request: Request, each: Standing) -> Candidate[Standing]:
    directory, reminder = request.workspace.directory, each.reminder
    other = reminder.to_person if _is_askers(request, reminder) else reminder.person
    whose = directory.name_of(other) if other else recipient_name(directory, reminder)
    timing = f"{each.timing(request.now, request.zone)} {reminder.when.start:%A}"
    return Candidate(each, reminder.text, f"{whose} {timing}")


async def _latest(request: Request) -> list[Standing]:
    """The one that was set here or sent within the hour."""
    found = [
        r for r in await all_of_asker(request) if request.now - _touched_at(request, r) < FRESH_S
    ]
    last = max(found, key=lambda reminder: _touched_at(request, reminder), default=None)
    return [standing(request.workspace, last, request.now)] if last else []


def _touched_at(request: Request, reminder: Reminder) -> float:
    is_here = reminder.channel == request.channel.id or not is_overheard(request)
    return max(reminder.set_at, reminder.sent_at or 0) if is_here else 0


async def _is_last(request: Request, found: Standing) -> bool:
    """A look at the list, an undo and a refusal don't change the subject."""
    at = _touched_at(request, found.stored)
    return all(
        all(name in ("reminders", "undo") for name, _ in turn.calls)
        and turn.replied
        and not turn.cites
        for turn in await turns_before(request.workspace, request.message)
        if turn.at > at
    )


def _is_askers(request: Request, reminder: Reminder) -> bool:
    return reminder.person in (request.person.id, *request.person.linked)


def _may_be_told(request: Request, reminder: Reminder) -> bool:
    """Not in a channel, if it was set elsewhere."""
    was_heard = reminder.channel == request.channel.id and not reminder.is_discreet
    return was_heard or not is_overheard(request)
