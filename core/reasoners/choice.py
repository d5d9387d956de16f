"""Pick the reasoner that the settings ask for. An SDK is imported only once it is chosen."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Literal

from core.model.embedder import Embedder
from core.reasoners.interface import Reasoner
from core.reasoners.remote.deferring import DeferringReasoner
from core.reasoners.remote.reasoner import RemoteReasoner
from core.reasoners.remote.server import BatchServer, ModelServer
from core.reasoners.remote.settings import RemoteSettings
from core.runtime.settings import Settings
from core.store.usage import UsageStore


def chosen_reasoner(settings: Settings) -> Literal["local", "claude", "openai"]:
    if settings.reasoner != "auto":
        return settings.reasoner
    return "claude" if RemoteSettings.load().anthropic_api_key else "local"


def model_server(kind: Literal["claude", "openai"], remote: RemoteSettings) -> ModelServer:
    if kind == "claude":
        from core.reasoners.remote.claude import Claude

        return Claude(remote)
    from core.reasoners.remote.openai_compatible import OpenAICompatible

    return OpenAICompatible(remote)


def remote_reasoner(server: ModelServer, remote: RemoteSettings, usage: UsageStore) -> Reasoner:
    if remote.import_batches and isinstance(server, BatchServer):
        return DeferringReasoner(server, remote, usage)
    return RemoteReasoner(server, remote, usage)


@asynccontextmanager
async def open_reasoner(
    settings: Settings, embedder: Embedder, usage: UsageStore
) -> AsyncIterator[tuple[Reasoner, Reasoner]]:
    """The chosen reasoner, and the local one that answers when it can't."""
    from core.reasoners.local.reasoner import LocalReasoner

    local = LocalReasoner(embedder)
    kind = chosen_reasoner(settings)
    if kind == "local":
        yield local, local
        return
    remote = RemoteSettings.load()
    async with aclosing(model_server(kind, remote)) as server:
        yield remote_reasoner(server, remote, usage), local
