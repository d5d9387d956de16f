"""What digests and alerts share: a place that asked to be told, and telling it once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from core.model.records import ChannelKind, Document
from core.store.changes import Changes
from core.store.outbox import Destination
from core.tools.folding import fold_ahead
from core.tools.projects import WORK, Projects
from core.tools.request import Request
from core.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Subscription(Document):
    """Its id is its channel's. It has a `person` when that is their direct chat."""

    # Whose time zone it follows.
    set_by: str
    # When it was set, or last had its turn.
    last_at: float

    @property
    def destination(self) -> Destination:
        return Destination(self.channel, person=self.person or None)

    async def projects(self, workspace: Workspace, now: float) -> Projects:
        await fold_ahead(workspace, workspace.directory.of_channel(self.channel), WORK)
        return Projects(workspace.view_from(self.channel), now, workspace.zone_of(self.set_by))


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
