"""Send the reminders that are due."""

import time
from dataclasses import replace
from functools import partial

from core.memory.memory import Memory
from core.model.clock import DAY_S, HOUR_S
from core.model.replies import Button, Line, Reply, bold, line, say
from core.model.when import When
from core.model.when_wording import describe
from core.schedule.turns import take_turns, turn_of
from core.store.reminders import Reminder
from core.store.sending import send
from core.tools.reminder_keeping import stop_button
from core.tools.reminder_standing import Standing, standing
from core.tools.sources import quoted
from core.workspace import Workspace

_KEPT_S = 30 * DAY_S
_ZONES_APART_S = 26 * HOUR_S
_LATE_S = HOUR_S / 4
_SNOOZES = (("hour", "In an hour", "1 hour"), ("day", "Tomorrow", "tomorrow"))


async def send_due(workspace: Workspace, now: float) -> None:
    found = await workspace.documents.find(Reminder, due_by=now + _ZONES_APART_S)
    await take_turns(found, partial(_turn, workspace, now))


async def _turn(workspace: Workspace, now: float, stored: Reminder) -> None:
    found = standing(workspace, stored, now)
    if found.due_at is None:
        # Its event is over or called off. For a while it may yet be moved, or be on again.
        if now > max(stored.when.starts_at, stored.sent_at or 0) + _KEPT_S:
            async with turn_of(workspace, stored) as changes:
                changes.remove(stored)
    elif found.due_at <= now:
        reply = await _worded(workspace, found, now)
        to = stored.destination(workspace.directory)
        # An erasure spares a failed send only if it is in nobody's words but its own reader's.
        is_plain = stored.is_own and not (stored.anchor or stored.about_message)
        kind = "reminder" if is_plain else "notice"
        async with turn_of(workspace, stored) as changes:
            changes.put(_after_sending(found, now))
            send(changes, f"{kind}:{stored.id}:{found.due_at}", to, reply)


def _after_sending(found: Standing, now: float) -> Reminder:
    """Times that were missed come as one."""
    sent = replace(found.reminder, sent_at=now)
    if sent.anchor and found.ring:
        anchor = replace(sent.anchor, done_until=max(found.ring.over_at, now))
        return replace(sent, anchor=anchor, due_at=0.0)
    if again := sent.when.next_after(now):
        return replace(sent, due_at=again.starts_at)
    return replace(sent, due_at=None, expires_at=time.time() + _KEPT_S)


async def _worded(workspace: Workspace, found: Standing, now: float) -> Reply:
    reminder, directory = found.reminder, workspace.directory
    zone = workspace.zone_of(reminder.to_person or reminder.person)
    asker = "" if reminder.is_own else f" from {directory.name_of(reminder.person)}"
    lines: list[Line | str] = [line(bold(f"Reminder{asker}:"), f" {reminder.text}")]
    if found.occasion and found.ring:
        lines.append(f"For {found.occasion.title}, {describe(found.ring.occurrence, now, zone)}.")
    if reminder.about_message:
        about = await Memory(workspace, reminder.audience(directory)).messages(
            [reminder.about_message]
        )
        lines.append(quoted(about[0], zone) if about else "I no longer have that message.")
    if found.due_at and now - found.due_at > _LATE_S:
        lines.append(f"This is late: it was for {describe(When.at(found.due_at, zone), now)}.")
    buttons = [
        Button(option, label, f"/snooze {reminder.id} {until}")
        for option, label, until in (() if reminder.to_channel else _SNOOZES)
    ]
    when = found.occasion.when if found.occasion else reminder.when
    if when.rule and when.next_after(now):
        buttons.append(stop_button(reminder, "Stop these"))
    return say(*lines, buttons=tuple(buttons))
