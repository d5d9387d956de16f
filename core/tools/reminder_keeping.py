"""What the reminder tools share: a person's reminders, and checking one before it is kept."""

from dataclasses import replace

from core.model import limits
from core.model.clock import DAY_S
from core.model.errors import InputError
from core.model.records import ChannelKind
from core.model.recurrence import Frequency
from core.model.replies import Button, say
from core.model.when import When
from core.model.when_wording import describe_with_zone
from core.store.documents import document_key
from core.store.reminders import Anchor, Reminder
from core.store.sending import send
from core.tools.anchors import rings
from core.tools.reminder_standing import Standing, standing
from core.tools.request import Request

EXAMPLE = "as in `remind me Friday at 3 to send the invoice`"


def is_overheard(request: Request) -> bool:
    return request.channel.kind is not ChannelKind.DIRECT


async def all_of_asker(request: Request) -> list[Reminder]:
    """Those that they set or that are for them, sent or not, as this turn has left them."""
    own = {request.person.id, *request.person.linked}
    stored = await request.workspace.documents.find(Reminder)
    latest = {document_key(Reminder.KIND, r.id): r for r in stored} | request.changes.documents
    return [r for r in latest.values() if isinstance(r, Reminder) and own & {r.person, r.to_person}]


async def waiting(request: Request) -> list[Standing]:
    """The soonest first."""
    found = (standing(request.workspace, r, request.now) for r in await all_of_asker(request))
    coming = (each for each in found if each.due_at is not None)
    return sorted(coming, key=lambda each: (each.due_at, each.reminder.id))


async def keep(request: Request, reminder: Reminder, *, is_new: bool = False) -> Standing:
    """Set it for its next time, or refuse if it has none."""
    workspace, now = request.workspace, request.now
    own = [e for e in await waiting(request) if e.reminder.person == reminder.person]
    if is_new and len(own) >= limits.REMINDERS_PER_PERSON:
        raise InputError(
            f"You have {limits.REMINDERS_PER_PERSON} already. `reminders` can cancel some."
        )
    rule = reminder.when.rule
    if rule and rule.frequency is Frequency.MINUTELY and not reminder.is_own:
        raise InputError("I remind others once an hour at most.")
    reminder = replace(reminder, set_at=now, expires_at=None, due_at=0.0)
    if reminder.anchor:
        reminder = _from_next_ring(request, reminder, reminder.anchor)
    elif first := reminder.when.next_after(now):
        reminder = replace(reminder, due_at=first.starts_at)
    else:
        shown = describe_with_zone(reminder.when, now, request.zone)
        raise InputError(f"That time has passed: {shown}.")
    request.changes.put(reminder)
    return standing(workspace, reminder, now)


def _from_next_ring(request: Request, reminder: Reminder, anchor: Anchor) -> Reminder:
    """Occurrences that are nearer than the lead are passed over."""
    now, zone = request.now, request.workspace.zone_of(reminder.person)
    found = standing(request.workspace, reminder, now)
    surely_passed = now + 60 * anchor.ahead_minutes - 2 * DAY_S
    if found.ring and found.ring.at <= now:
        anchor = replace(anchor, done_until=max(anchor.done_until, surely_passed))
    for ring in rings(anchor, found.occasion.when, zone) if found.occasion else ():
        if ring.at > now:
            return replace(reminder, anchor=anchor, when=When.at(ring.at, zone))
        anchor = replace(anchor, done_until=ring.over_at)
    shown = f": {found.timing(now, request.zone)}" if found.ring else ""
    raise InputError(f"That time has passed{shown}.")


def tell_recipient(request: Request, kept: Standing) -> None:
    """Another person hears who asked, in time to decline."""
    reminder, workspace = kept.reminder, request.workspace
    if reminder.to_person:
        timing = kept.timing(request.now, workspace.zone_of(reminder.to_person), with_zone=True)
        words = f"{request.person.name} asked me to remind you {timing}: {reminder.text}."
        notice = say(words, buttons=(stop_button(reminder, "Decline"),))
        to = reminder.destination(workspace.directory)
        send(request.changes, f"asked:{request.new_id(reminder.id)}", to, notice)


def stop_button(reminder: Reminder, label: str) -> Button:
    return Button("stop", label, f"/cancel reminder {reminder.id}")
