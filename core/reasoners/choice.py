"""Pick the reasoner that the settings ask for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.embedding import Embedder
from core.reasoners.interface import Reasoner
from core.settings import Settings
from core.store.connection import Connections


@asynccontextmanager
async def open_reasoner(
    settings: Settings, embedder: Embedder, connections: Connections
) -> AsyncIterator[tuple[Reasoner, Reasoner]]:
    """The chosen reasoner, and the local one that answers when it can't."""
    from core.reasoners.local.reasoner import LocalReasoner

    local = LocalReasoner(embedder)
    yield local, local
