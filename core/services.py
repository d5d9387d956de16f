"""The one wiring function, shared by bots, workers, commands and tests."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from core.embedding import Embedder, SentenceEmbedder, let_idle_threads_sleep
from core.errors import InputError, SetupError
from core.reasoners.choice import open_reasoner
from core.reasoners.interface import Reasoner
from core.settings import Settings
from core.store.connection import Connections, connect
from core.store.queues import Queues
from core.text import storable
from core.workspace import Workspace

_LONGEST_WORKSPACE_NAME = 200


@dataclass(slots=True)
class Services:
    settings: Settings
    connections: Connections
    queues: Queues
    embedder: Embedder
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
    settings: Settings, *, embedder: Embedder | None = None, reasoner: Reasoner | None = None
) -> AsyncIterator[Services]:
    """`settings` must name a store: `infra` fills in the embedded server's address."""
    graph_url = settings.graph_url or settings.redis_url
    redis_url = settings.redis_url or settings.graph_url
    if graph_url is None or redis_url is None:
        raise SetupError("No store is set. Set CAIRN_GRAPH_URL and CAIRN_REDIS_URL.")
    let_idle_threads_sleep()
    embedder = embedder or SentenceEmbedder(settings.embedding_model)
    async with connect(graph_url.get_secret_value(), redis_url.get_secret_value()) as connections:
        queues = Queues(connections.redis)
        if reasoner is not None:
            yield Services(settings, connections, queues, embedder, reasoner, reasoner)
            return
        async with open_reasoner(settings, embedder, connections) as (chosen, fallback):
            yield Services(settings, connections, queues, embedder, chosen, fallback)
