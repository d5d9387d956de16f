"""What a platform sent and a bug kept an adapter from taking in. It waits for `cairn retry`."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from core.model.records import Document, platform_of
from core.store.changes import Changes
from core.store.workspace import WorkspaceStore


@dataclass(frozen=True, kw_only=True)
class Unhandled(Document):
    """For a message, its id is the message's. `due_at` is set when it should be tried again."""

    KIND = "unhandled"

    at: float
    # The platform's own JSON, with its secrets masked.
    payload: str
    # It quotes nothing of the payload.
    failure: str
    # Whose words it holds: for a forward, not the `person` who sent it.
    author: str = ""


async def due(workspace: WorkspaceStore, platform: str) -> list[Unhandled]:
    """In the order that they came."""
    found = await workspace.documents.find(Unhandled, due_by=time.time())
    return sorted((one for one in found if platform_of(one.id) == platform), key=lambda u: u.at)


async def make_due(workspace: WorkspaceStore) -> int:
    """Have the adapters try each one again, and count them."""
    changes = Changes()
    for unhandled in await workspace.documents.find(Unhandled):
        changes.put(replace(unhandled, due_at=0.0))
    await workspace.commit(changes)
    return len(changes.documents)


async def discard(workspace: WorkspaceStore, unwanted: Callable[[Unhandled], bool]) -> None:
    changes = Changes()
    for unhandled in filter(unwanted, await workspace.documents.find(Unhandled)):
        changes.remove(unhandled)
    await workspace.commit(changes)
