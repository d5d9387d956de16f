"""A reminder as it is kept, and where it is to go."""

from dataclasses import dataclass, replace
from datetime import time

from core.model.audience import Audience, Directory
from core.model.clock import moment_at, wall_time
from core.model.records import Document, platform_of
from core.model.when import When
from core.store.outbox import Destination

# On these, a bot can't write to someone who has never written to it.
_NO_FIRST_WORD = frozenset({"telegram"})


@dataclass(frozen=True, slots=True, kw_only=True)
class Anchor:
    """The event that a reminder hangs on. Its time is read afresh, and never copied."""

    # An item's id, or with a `relation` the entity that has a date in that slot.
    id: str
    relation: str = ""
    # Negative for afterwards.
    ahead_minutes: int
    # A time of day, on the day that `ahead_minutes` gives.
    clock: time | None = None
    # Occurrences up to this moment are over, or have been reminded of.
    done_until: float


@dataclass(frozen=True, kw_only=True)
class Reminder(Document):
    """`person` asked for it, in `channel`.

    It has no `due_at` once it has been sent for the last time, and stays a while to snooze. With an
    `anchor`, `due_at` is 0, since the event may move to any time, and `when` is as last worked out.
    """

    KIND = "reminder"

    text: str
    when: When
    # Otherwise its time of day follows its person to another zone.
    is_fixed: bool = False
    anchor: Anchor | None = None
    # With neither, it is for its own person.
    to_person: str = ""
    to_channel: str = ""
    # The message that it is about, which is quoted only if it is still there to be read.
    about_message: str | None = None
    thread: str | None = None
    message_id: str | None = None
    # When it was set or last changed.
    set_at: float = 0.0
    sent_at: float | None = None
    # It was reworded or snoozed, so even its own channel may not have heard it as it now is.
    is_discreet: bool = False

    @property
    def is_own(self) -> bool:
        return not (self.to_person or self.to_channel)

    def moved_to(self, zone: str) -> "Reminder":
        if self.is_fixed or self.anchor or self.due_at is None or zone == self.when.zone:
            return self
        due_at = moment_at(wall_time(self.due_at, self.when.zone), zone)
        return replace(self, due_at=due_at, when=self.when.in_zone(zone))

    def destination(self, directory: Directory) -> Destination:
        if self.to_channel:
            thread = self.thread if self.to_channel == self.channel else None
            return Destination(self.to_channel, thread)
        person = self.to_person or self.person
        if platform_of(person) in _NO_FIRST_WORD and not directory.direct_chat(person):
            return Destination(self.channel, self.thread, self.message_id, person)
        return Destination("", person=person, direct=True)

    def audience(self, directory: Directory) -> Audience:
        """What may be read both where it was set and where it goes."""
        to = self.destination(directory)
        readers = directory.of_person(to.place) if to.direct else directory.of_channel(to.channel)
        own = {self.channel} if self.is_own else set()
        return Audience(directory.of_channel(self.channel).channels & (readers.channels | own))
