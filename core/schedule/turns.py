"""Give each scheduled document its turn: once, and whatever becomes of the others."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

import structlog

from core.model.errors import StoreError
from core.model.records import Document, Person
from core.store.changes import Changes
from core.workspace import Workspace

log = structlog.get_logger()

D = TypeVar("D", bound=Document | Person)

# A turn that runs over is tried again at the next tick, with what it has folded still cached.
LONGEST_TURN_S = 40.0


async def take_turns(
    documents: Iterable[D], turn: Callable[[D], Awaitable[None]], at_once: int = 4
) -> None:
    """One that fails or is slow holds up no other, and stays due."""
    waiting = iter(documents)

    async def take() -> None:
        for document in waiting:
            try:
                async with asyncio.timeout(LONGEST_TURN_S):
                    await turn(document)
            except StoreError:
                raise
            except Exception as error:
                log.error(
                    "scheduled work failed",
                    kind=type(document).__name__,
                    id=document.id,
                    exc_info=error,
                )
            await asyncio.sleep(0)

    await all_of(take() for _ in range(at_once))


async def all_of(work: Iterable[Awaitable[None]]) -> None:
    """Side by side. A failure is raised only once all have ended."""
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if outcome:
            raise outcome


@asynccontextmanager
async def turn_of(workspace: Workspace, document: Document) -> AsyncIterator[Changes]:
    """Changes that are dropped if someone has changed or cancelled the document meanwhile."""
    async with workspace.writing() as changes:
        unchanged = await workspace.documents.get(type(document), document.id) == document
        yield changes if unchanged else Changes()
