"""Let overheard messages wait a moment, so that a lively exchange is read in one call."""

from core.store.messages import Backlog, Lane, Stored
from core.store.queues import Job
from core.workspace import Workspace

_HURRY = "hurry"
_HURRY_S = 3.0
# How long a wait that has ended is remembered, for a worker that comes late.
_REMEMBERED_S = 600.0


async def wait_for_more(
    workspace: Workspace, name: str, batch: list[Stored], *, has_room: bool
) -> float:
    """How long to leave a batch. Its wait runs from its first message, and is never prolonged."""
    if not (wait_s := workspace.reasoner.gathering_s):
        return 0.0
    coordination, waiting, begun = workspace.coordination, f"gathering:{name}", f"gathered:{name}"
    is_awaited = any(stored.message.addressed or stored.attempts for stored in batch)
    if has_room and not is_awaited and await coordination.paused(_HURRY) is None:
        if await coordination.paused(begun) is None:
            await coordination.pause(waiting, wait_s)
            await coordination.pause(begun, _REMEMBERED_S)
        if left_s := await coordination.pause_left_s(waiting):
            return left_s + 0.05
    await coordination.resume(begun)
    return 0.0


async def hurry(workspace: Workspace, backlog: Backlog) -> None:
    """Someone is waiting for all that is unread, so no more will come."""
    if workspace.reasoner.gathering_s and await workspace.coordination.paused(_HURRY) is None:
        await workspace.coordination.pause(_HURRY, _HURRY_S)
        for lane, channel in backlog.unread:
            if lane is Lane.LIVE:
                await workspace.queues.enqueue(lane, Job.CONSOLIDATE, workspace.name, lane, channel)
