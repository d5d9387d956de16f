"""Delete messages that are too old, and get deleted words out of the store's files."""

import time
from dataclasses import dataclass

from core.model.clock import DAY_S, HOUR_S
from core.model.records import Document
from core.privacy.erasure import delete_in_pages
from core.store import unhandled
from core.store.changes import Changes
from core.store.history import removals_mark
from core.store.maintenance import compact
from core.workspace import Workspace

SCRUBBING = "scrubbing"


@dataclass(frozen=True, kw_only=True)
class _Scrubbed(Document):
    """How far deletions and edits had come when the store's files were last rewritten."""

    KIND = "scrubbed"

    mark: int


async def expire(workspace: Workspace, now: float) -> None:
    days = workspace.settings.retention_days
    while days and (old := await workspace.messages.older_than(now - days * DAY_S)):
        await delete_in_pages(workspace, old)
    if days:
        await unhandled.discard(workspace, lambda kept: kept.at < now - days * DAY_S)


async def scrub(workspace: Workspace) -> None:
    """The store's log keeps deleted words until it is rewritten. Do that at most once an hour."""
    if await workspace.coordination.paused(SCRUBBING) is not None:
        return
    await workspace.coordination.pause(SCRUBBING, HOUR_S)
    mark, last = await removals_mark(workspace.graph), await workspace.documents.get(_Scrubbed, "")
    if mark != (last.mark if last else 0):
        await compact(workspace.connections)
        changes = Changes()
        # It describes these files alone, so it is no lasting document, and stays out of exports.
        changes.put(_Scrubbed(id="", mark=mark, expires_at=time.time() + 365 * DAY_S))
        await workspace.commit(changes)
