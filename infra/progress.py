"""Show the slow things on standard error: loading models, and working off a backlog."""

import asyncio

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from core import upkeep
from core.embedding import embed
from core.services import Services
from core.store.messages import Lane
from core.workspace import Workspace

_REFRESH_S = 0.5


async def load_embedder(services: Services) -> None:
    """Load it now, so that a failed download stops the command and not each job in turn."""
    await embed(services.embedder, ["ready"])


async def follow_backlog(workspace: Workspace) -> str | None:
    """Wait for running workers to finish both lanes. Gives the reason if reading is paused."""
    if any((await _left(workspace)).values()):
        await load_embedder(workspace.services)
    totals = await _left(workspace)
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    settling = asyncio.create_task(upkeep.settle(workspace, tuple(Lane)))
    try:
        with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
            bars = {name: progress.add_task(name, total=n) for name, n in totals.items() if n}
            while not settling.done():
                await asyncio.wait([settling], timeout=_REFRESH_S)
                left = await _left(workspace)
                for name, bar in bars.items():
                    progress.update(bar, completed=max(0, totals[name] - left[name]))
        return settling.result()
    finally:
        settling.cancel()


async def _left(workspace: Workspace) -> dict[str, int]:
    backlog = await workspace.messages.backlog()
    return {"Indexing": sum(backlog.unindexed.values()), "Reading": sum(backlog.unread.values())}
