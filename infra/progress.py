"""Show the slow things on standard error: loading models, and working off a backlog."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Protocol, TypeVar, runtime_checkable

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from core import upkeep
from core.runtime.heap import give_back_freed_memory
from core.runtime.tasks import stop
from core.search.embedding import embed, vectors_to_index
from core.search.indexing import catch_up
from core.services import Services
from core.store.messages import Lane
from core.workspace import Workspace

T = TypeVar("T")
_BARS = ("Indexing", "Reading")
_REFRESH_S = 0.5


@runtime_checkable
class _HasModels(Protocol):
    def load(self) -> None: ...


async def load_embedder(services: Services) -> None:
    """Load it now, so that a failed download stops the command and not each job in turn."""
    await embed(services.embedder, ["ready"])


async def load_models(services: Services) -> None:
    """Everything that the first message would otherwise wait for."""
    await load_embedder(services)
    await asyncio.to_thread(vectors_to_index, services.embedder, ["ready"])
    if isinstance(services.reasoner, _HasModels):
        await asyncio.to_thread(services.reasoner.load)
    give_back_freed_memory()


async def follow_backlog(workspace: Workspace) -> str | None:
    """Wait for running workers to finish both lanes. Gives the reason if reading is paused."""
    return await _with_bars(workspace, upkeep.settle(workspace, tuple(Lane)), _BARS)


async def index_here(workspace: Workspace) -> None:
    """Bring the search index up to date in this process."""
    await _with_bars(workspace, catch_up(workspace), _BARS[:1])


async def _with_bars(
    workspace: Workspace, work: Coroutine[Any, Any, T], names: tuple[str, ...]
) -> T:
    totals = {name: left for name, left in (await _left(workspace)).items() if name in names}
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    working = asyncio.create_task(work)
    try:
        if totals[_BARS[0]]:
            await load_embedder(workspace.services)
        with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
            bars = {name: progress.add_task(name, total=n) for name, n in totals.items() if n}
            while not working.done():
                await asyncio.wait([working], timeout=_REFRESH_S)
                left = await _left(workspace)
                for name, bar in bars.items():
                    progress.update(bar, completed=max(0, totals[name] - left[name]))
        return working.result()
    finally:
        await stop([working])


async def _left(workspace: Workspace) -> dict[str, int]:
    backlog = await workspace.messages.backlog()
    return dict(
        zip(_BARS, (sum(backlog.unindexed.values()), sum(backlog.unread.values())), strict=True)
    )
