"""What digests and alerts share: a place that asked to be told, and telling it once."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from core.model.clock import DAY_S, local_time
from core.model.records import ChannelKind, Document
from core.model.when import When
from core.store.changes import Changes
from core.store.outbox import Destination
from core.tools.folding import fold_ahead
from core.tools.projects import WORK, Projects
from core.tools.request import Request
from core.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Subscription(Document):
    """Its id is its channel's. It has a `person` when that is their direct chat."""

    when: When
    # Whose time zone it follows, unless its own `is_fixed`.
    set_by: str
    is_fixed: bool = False
    # When it was set, or last had its turn.
    last_at: float

    def schedule(self, workspace: Workspace) -> When:
        return self.when if self.is_fixed else self.when.in_zone(workspace.zone_of(self.set_by))

    def next_at(self, workspace: Workspace) -> float:
        """Infinite once it has had its last turn."""
        coming = self.schedule(workspace).next_after(self.last_at)
        return coming.starts_at if coming else math.inf

    @property
    def destination(self) -> Destination:
        return Destination(self.channel, person=self.person or None)

    async def projects(self, workspace: Workspace, now: float) -> Projects:
        await fold_ahead(workspace, workspace.directory.of_channel(self.channel), WORK)
        return Projects(workspace.view_from(self.channel), now, workspace.zone_of(self.set_by))


def each_morning(now: float, rule: str = "FREQ=DAILY") -> When:
    """In UTC, from early enough that `in_zone` has a time today wherever it is taken."""
    return When.from_iso(str(local_time(now - 2 * DAY_S, "UTC").date()), rule=rule).timed()


def subscriber(request: Request) -> str:
    return request.person.id if request.channel.kind is ChannelKind.DIRECT else ""


def spoken_of_in(projects: Projects, channel: str, thing: str) -> bool:
    return any(claim.channel == channel for claim in projects.view.entities.claims(thing))


@asynccontextmanager
async def turn_of(workspace: Workspace, document: Document) -> AsyncIterator[Changes]:
    """Changes that are dropped if someone has changed or cancelled the document meanwhile."""
    async with workspace.writing() as changes:
        unchanged = await workspace.documents.get(type(document), document.id) == document
        yield changes if unchanged else Changes()
