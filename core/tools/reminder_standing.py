"""A reminder as it stands at a moment, and in words."""

from dataclasses import dataclass, replace

from core.model.audience import Directory
from core.model.when import When
from core.model.when_wording import describe, describe_with_zone
from core.store.reminders import Reminder
from core.store.workspace import WorkspaceStore
from core.tools.anchors import Occasion, Ring, lead_words, occasion_of, rings
from core.tools.places import channel_label


@dataclass(frozen=True, slots=True)
class Standing:
    """Its `reminder` has the true next time as `due_at`, or none. Don't store that one."""

    stored: Reminder
    reminder: Reminder
    occasion: Occasion | None = None
    ring: Ring | None = None

    @property
    def due_at(self) -> float | None:
        return self.reminder.due_at

    def timing(self, now: float, zone: str, *, with_zone: bool = False) -> str:
        """The rule and its next time."""
        reminder, tell = self.reminder, describe_with_zone if with_zone else describe
        words = tell(reminder.when, now, zone)
        if not (reminder.anchor and self.occasion):
            return words
        lead = f"{lead_words(reminder.anchor)} {self.occasion.title}"
        return f"{lead}, each time; next {words}" if self.occasion.when.rule else f"{words}, {lead}"


def standing(workspace: WorkspaceStore, stored: Reminder, now: float) -> Standing:
    """In its person's present zone, and at its event's present time."""
    zone = workspace.zone_of(stored.person)
    if stored.anchor is None or stored.due_at is None:
        return Standing(stored, stored.moved_to(zone))
    view = workspace.view(stored.audience(workspace.directory))
    occasion = occasion_of(view, stored.anchor, now, zone)
    ring = next(rings(stored.anchor, occasion.when, zone), None) if occasion else None
    if ring is None:
        return Standing(stored, replace(stored, due_at=None), occasion)
    moved = replace(stored, due_at=ring.at, when=When.at(ring.at, zone))
    return Standing(stored, moved, occasion, ring)


def recipient_name(directory: Directory, reminder: Reminder) -> str:
    if channel := directory.channels.get(reminder.to_channel):
        return channel_label(channel)
    return "you" if reminder.is_own else directory.name_of(reminder.to_person)
