"""Work that no message asks for: finding what a crash left, and what the clock brings."""

import asyncio
import time

from core.attachments import uploads
from core.cards.questions import escalate
from core.conversation import revisions
from core.learning.consolidation import EXTRACTION, is_held_back
from core.learning.gathering import hurry
from core.privacy import erasure, retention
from core.schedule import ticks as tracking
from core.search.indexing import replace_lost_index
from core.store import unhandled
from core.store.changes import Changes
from core.store.messages import Lane, Progress
from core.store.queues import Job
from core.workspace import Workspace

_SETTLE_SWEEP_S = 2.0


async def sweep(workspace: Workspace) -> None:
    """Queue a job for all waiting work that nobody is doing."""
    await replace_lost_index(workspace)
    backlog = await workspace.messages.backlog()
    queues, coordination = workspace.queues, workspace.coordination
    # A long queue holds these jobs already, and would only grow by as much at every sweep.
    crowded = {lane for lane in Lane if await queues.length(lane) > 2 * len(backlog.unread) + 200}
    for lane in backlog.unindexed.keys() - crowded:
        if not await coordination.is_leased(f"index:{lane}"):
            await queues.enqueue(lane, Job.INDEX, workspace.name, lane)
    for lane, channel in backlog.unread:
        busy = lane in crowded or await coordination.is_leased(f"{lane}:{channel}")
        if not busy and not await is_held_back(workspace, lane, channel):
            await queues.enqueue(lane, Job.CONSOLIDATE, workspace.name, lane, channel)
    for stored in await workspace.messages.unanswered() if backlog.unanswered else ():
        if not await coordination.is_leased(f"reply:{stored.message.id}"):
            await queues.enqueue(Lane.LIVE, Job.RESPOND, workspace.name, stored.message.id)
    if await workspace.documents.find(erasure.Erasure) and not await coordination.is_leased(
        erasure.LEASE
    ):
        await queues.enqueue(Lane.LIVE, Job.ERASE, workspace.name)
    await uploads.requeue(workspace)
    await revisions.apply(workspace, await workspace.documents.find(revisions.Revision))


async def tick(workspace: Workspace, now: float) -> None:
    """Run the scheduled work that is due by `now`. Missed ticks are made up for by the next."""
    async with workspace.coordination.lease("tick") as granted:
        if granted:
            await workspace.sync()
            await retention.expire(workspace, now)
            await escalate(workspace, now)
            await tracking.tick(workspace, now)
            await workspace.documents.sweep()
            await retention.scrub(workspace)


async def settle(
    workspace: Workspace, lanes: tuple[Lane, ...] = (Lane.LIVE, Lane.LONG)
) -> str | None:
    """Wait for running workers to finish these lanes. Gives the reason if extraction is paused."""
    swept_at, pause_s = time.monotonic(), 0.005
    while True:
        backlog = await workspace.messages.backlog()
        if not backlog.unanswered and not any(backlog.waiting(lane) for lane in lanes):
            return None
        await hurry(workspace, backlog)
        indexed = not any(backlog.unindexed.get(lane) for lane in lanes)
        if indexed and (reason := await workspace.coordination.paused(EXTRACTION)) is not None:
            return reason
        if time.monotonic() - swept_at > _SETTLE_SWEEP_S:
            await sweep(workspace)
            swept_at = time.monotonic()
        await asyncio.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.5)


async def retry_failed(workspace: Workspace) -> int:
    """Give parked messages, failed sends and unhandled updates another go, and count them."""
    changes = Changes()
    for message, _ in await workspace.messages.parked():
        lane = Lane.IMPORT if message.imported else Lane.LIVE
        changes.progress[message.id] = Progress.unread(message, lane)
    await workspace.coordination.resume(EXTRACTION)
    await workspace.commit(changes)
    resent = await workspace.outbox.retry_failed()
    return len(changes.progress) + resent + await unhandled.make_due(workspace)


async def reextract(workspace: Workspace) -> int:
    """Queue every message to be read again. Old claims stand until new ones replace them."""
    queued = 0
    async for page in workspace.messages.scan(workspace.directory.everything()):
        changes = Changes()
        for stored in page:
            if stored.learnable and not (stored.waits_to_be_read or stored.message.verbatim):
                message = stored.message
                changes.progress[message.id] = Progress.to_reread(message.channel, Lane.IMPORT)
        queued += len(changes.progress)
        await workspace.commit(changes)
    return queued
