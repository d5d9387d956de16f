"""The one wiring function, shared by bots, workers, commands and tests."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from core.model.embedder import Embedder
from core.model.errors import InputError
from core.model.text import storable
from core.reasoners.choice import open_reasoner
from core.reasoners.interface import Reasoner
from core.runtime.retrying import until_it_works
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from core.search.pretrained import let_idle_threads_sleep
from core.store.connection import connect
from core.store.namespace import claim_namespace
from core.store.queues import Queues
from core.store.usage import UsageStore
from core.store.workspace import Stores
from core.workspace import Workspace

_LONGEST_WORKSPACE_NAME = 200


@dataclass(slots=True)
class Services(Stores):
    usage: UsageStore
    reasoner: Reasoner
    # Answers when `reasoner` can't. It loads nothing until it is needed.
    fallback: Reasoner
    _workspaces: dict[str, Workspace] = field(default_factory=dict)

    async def workspace(self, name: str | None = None) -> Workspace:
        """A workspace, created if it is new. With no name, the installation's default one."""
        workspace = self.handle(self.settings.workspace if name is None else name)
        await workspace.sync()
        return workspace

    def handle(self, name: str) -> Workspace:
        """A workspace's stores, with nothing read or created yet."""
        if not 0 < len(name) <= _LONGEST_WORKSPACE_NAME or storable(name) != name:
            raise InputError(f"A workspace needs a name of 1 to {_LONGEST_WORKSPACE_NAME} letters.")
        if name not in self._workspaces:
            self._workspaces[name] = Workspace(self, name)
        return self._workspaces[name]


@asynccontextmanager
async def open_services(
    settings: Settings,
    *,
    embedder: Embedder | None = None,
    reasoner: Reasoner | None = None,
    patient: bool = False,
) -> AsyncIterator[Services]:
    """`settings` must name a store: `infra` fills in the embedded server's address.

    With `patient`, a store that is down is waited for.
    """
    let_idle_threads_sleep()
    embedder = embedder or SentenceEmbedder(settings.embedding_model)
    async with connect(*settings.store_urls) as connections:
        claim = partial(claim_namespace, connections)
        namespace = await (until_it_works(claim) if patient else claim())
        usage = UsageStore(connections.redis, namespace)
        queues = Queues(connections.redis, namespace)
        wired = partial(Services, settings, connections, namespace, queues, embedder, usage)
        if reasoner is not None:
            yield wired(reasoner, reasoner)
            return
        async with open_reasoner(settings, embedder, usage) as (chosen, fallback):
            yield wired(chosen, fallback)
