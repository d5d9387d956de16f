"""What a chat has asked to be told regularly, or not to be asked."""

import math
from dataclasses import dataclass
from typing import Literal

from core.model.clock import DAY_S, local_time
from core.model.records import Channel, ChannelKind, Document
from core.model.when import When
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.reminders import Reminder
from core.store.workspace import WorkspaceStore

Topic = Literal["deadlines", "birthdays", "slips"]


@dataclass(frozen=True, kw_only=True)
class Subscription(Document):
    """Its id is its channel's. It has a `person` when that is their direct chat."""

    when: When
    # Whose time zone it follows, unless its own `is_fixed`.
    set_by: str
    is_fixed: bool = False
    # When it was set, or last had its turn.
    last_at: float

    def schedule(self, workspace: WorkspaceStore) -> When:
        return self.when if self.is_fixed else self.when.in_zone(workspace.zone_of(self.set_by))

    def next_at(self, workspace: WorkspaceStore) -> float:
        """Infinite once it has had its last turn."""
        coming = self.schedule(workspace).next_after(self.last_at)
        return coming.starts_at if coming else math.inf

    @property
    def destination(self) -> Destination:
        return Destination(self.channel, person=self.person or None)


@dataclass(frozen=True, kw_only=True)
class Digest(Subscription):
    KIND = "digest"

    # The wall-clock time up to which what Cairn learned has been told.
    learned_by: float
    # A person's digest starts with their own day.
    with_day: bool = False


@dataclass(frozen=True, kw_only=True)
class Alerts(Subscription):
    KIND = "alerts"

    topics: tuple[Topic, ...]
    # Its first turn comes at once, and the rest each morning.
    begun: bool = False
    # Marks of the warnings that were sent and still apply.
    told: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Muted(Document):
    KIND = "check-ins-off"


def each_morning(now: float, rule: str = "FREQ=DAILY") -> When:
    """In UTC, from early enough that `in_zone` has a time today wherever it is taken."""
    return When.from_iso(str(local_time(now - 2 * DAY_S, "UTC").date()), rule=rule).timed()


async def muted_people(workspace: WorkspaceStore) -> set[str]:
    muted = await workspace.documents.find(Muted)
    return {a.id for each in muted for a in workspace.directory.accounts(each.person)}


async def stage_silence(workspace: WorkspaceStore, changes: Changes, chat: Channel) -> None:
    """Cancel a chat's digest, alerts and reminders, for when nobody there can turn them off."""
    documents, is_direct = workspace.documents, chat.kind is ChannelKind.DIRECT
    reminders = (
        reminder
        for reminder in await documents.find(Reminder)
        if (is_direct and (reminder.channel == chat.id or reminder.to_person in chat.members))
        or reminder.destination(workspace.directory).place == chat.id
    )
    for document in (
        *await documents.find(Digest, channel=chat.id),
        *await documents.find(Alerts, channel=chat.id),
        *reminders,
    ):
        changes.remove(document)
