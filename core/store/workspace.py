"""A handle on one workspace's stores, and the way to write to them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from core.consistency.view import View
from core.model.audience import Audience, Directory
from core.model.cues import Language
from core.model.embedder import Embedder
from core.model.errors import StoreError
from core.runtime.settings import Settings
from core.store.changes import Changes, commit
from core.store.connection import Connections, Graph, workspace_key
from core.store.coordination import LEASE_S, Coordination
from core.store.documents import DocumentStore
from core.store.filing import Filing, filing_for
from core.store.ledger import Ledger
from core.store.messages import Lane, MessageStore, Progress
from core.store.outbox import OutboxStore
from core.store.queues import Job, Queues


@dataclass(slots=True)
class Stores:
    """What all of an installation's workspaces share."""

    settings: Settings
    connections: Connections
    # The start of every Redis key.
    namespace: str
    queues: Queues
    embedder: Embedder


class WorkspaceStore:
    # Given by the layer that knows one.
    language: Language

    def __init__(self, stores: Stores, name: str, draft: Graph | None = None) -> None:
        """A `draft` is a graph that is to take the workspace's place. It has leases of its own."""
        self._stores = stores
        self.name = name
        self.graph = draft or Graph(stores.connections, name)
        self.ledger = Ledger(self.graph, name)
        self.messages = MessageStore(self.graph)
        self.documents = DocumentStore(self.graph)
        self.outbox = OutboxStore(self.graph)
        self.key_prefix = draft.key if draft else workspace_key(name, stores.namespace)
        self.coordination = Coordination(stores.connections.redis, self.key_prefix)
        # Writers in this process queue here, in order, rather than poll for the lease.
        self._writer = asyncio.Lock()

    @property
    def settings(self) -> Settings:
        return self._stores.settings

    @property
    def connections(self) -> Connections:
        return self._stores.connections

    @property
    def queues(self) -> Queues:
        return self._stores.queues

    @property
    def embedder(self) -> Embedder:
        return self._stores.embedder

    async def sync(self) -> None:
        """Catch up with other processes. Call it once at the start of each piece of work."""
        await self.ledger.sync()

    @property
    def directory(self) -> Directory:
        return self.ledger.directory

    def view(self, audience: Audience) -> View:
        return self.ledger.view(audience)

    def view_from(self, channel_id: str) -> View:
        """What a reply in this channel may draw on."""
        return self.view(self.directory.of_channel(channel_id))

    def zone_of(self, person_id: str | None) -> str:
        person = self.directory.people.get(person_id or "")
        return (person and person.timezone) or self.settings.timezone

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Changes]:
        """Read, decide and write under the workspace's lease. Keep it short, and don't nest it.

        The changes are committed when the block ends, unless it raises.
        """
        async with self._writer, self.coordination.lease("write", wait_s=5 * LEASE_S) as granted:
            if not granted:
                raise StoreError("The workspace is busy. Try again in a moment.")
            await self.sync()
            version, changes = self.ledger.version, Changes()
            yield changes
            filing = filing_for(self.ledger.index, changes.claims, changes.decisions)
            await commit(self.graph, changes, filing, version)
        await self._follow_up(changes)

    async def commit(self, changes: Changes) -> None:
        """Write changes that depend on no claim or decision, such as a reply, with no lease."""
        await commit(self.graph, changes, Filing())
        await self._follow_up(changes)

    async def wake_workers(self, progress: list[Progress]) -> None:
        """Queue the jobs that stored messages need. The sweeper makes up for any that are lost."""
        queues = self.queues
        with suppress(StoreError):
            for lane in {Lane(p.index_lane) for p in progress if p.index_lane}:
                await queues.nudge(lane, Job.INDEX, self.name, lane)
            for todo in {p.todo for p in progress if p.todo and ":" in p.todo and not p.attempts}:
                name, channel = todo.split(":", 1)
                await queues.nudge(Lane(name), Job.CONSOLIDATE, self.name, name, channel)

    async def _follow_up(self, changes: Changes) -> None:
        # The commit stands whatever happens here, so a failure must not read as a refusal.
        with suppress(StoreError):
            if changes.logged:
                await self.sync()
            if changes.outgoing or changes.stale_cards:
                await self.coordination.wake("outbox")
            if changes.deleted_messages:
                await self.queues.nudge(Lane.LIVE, Job.INDEX, self.name, Lane.LIVE)
        await self.wake_workers(list(changes.progress.values()))
