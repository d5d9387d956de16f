"""Jobs take ids, call one core function, and are safe to run twice."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from importlib import import_module
from typing import Any

import structlog

from core import upkeep
from core.attachments import reading
from core.conversation import turn
from core.learning import consolidation
from core.model.records import platform_of
from core.privacy import erasure
from core.search.indexing import index_batch
from core.services import Services
from core.store.messages import Lane
from core.store.queues import Job
from core.workspace import Workspace

Context = dict[str, Any]
_INDEXING_WAIT_S = 0.5


async def _workspace(context: Context, name: str) -> Workspace | None:
    """None for a workspace that was erased after the job was queued."""
    structlog.contextvars.bind_contextvars(job=context["job_id"], workspace=name)
    services: Services = context["services"]
    return await services.workspace(name) if await services.connections.holds(name) else None


async def index(context: Context, name: str, lane: str) -> None:
    await context["services"].queues.note_begun(Job.INDEX, name, lane)
    if workspace := await _workspace(context, name):
        async with workspace.coordination.lease(f"index:{lane}") as granted:
            if granted:
                await index_batch(workspace, Lane(lane))
        # Checked after the lease is free: a job that found it taken has left its work to us.
        if granted and await workspace.messages.index_tasks(Lane(lane), 1):
            await workspace.queues.enqueue(Lane(lane), Job.INDEX, name, lane)


async def consolidate(context: Context, name: str, lane: str, channel: str) -> None:
    await context["services"].queues.note_begun(Job.CONSOLIDATE, name, lane, channel)
    if workspace := await _workspace(context, name):
        # An import becomes searchable first, and is read for facts after.
        indexing = lane == Lane.IMPORT and await workspace.messages.index_tasks(Lane.IMPORT, 1)
        delay_s: float | None = _INDEXING_WAIT_S
        if not indexing:
            delay_s = await consolidation.consolidate(workspace, Lane(lane), channel)
        if delay_s is not None:
            queues = workspace.queues
            await queues.enqueue(Lane(lane), Job.CONSOLIDATE, name, lane, channel, delay_s=delay_s)


async def respond(context: Context, name: str, message_id: str) -> None:
    if workspace := await _workspace(context, name):
        await turn.respond(workspace, message_id)


async def read_uploads(context: Context, name: str, channel: str) -> None:
    if workspace := await _workspace(context, name):
        # The worker downloads for itself, so that no file is stored. Each SDK is slow to import.
        files = await asyncio.to_thread(import_module, f"bots.{platform_of(channel)}.files")
        await reading.read_uploads(workspace, channel, files.fetch)


async def erase(context: Context, name: str) -> None:
    if workspace := await _workspace(context, name):
        await erasure.carry_out(workspace)


async def tick(context: Context, name: str) -> None:
    if workspace := await _workspace(context, name):
        await upkeep.tick(workspace, time.time())


FUNCTIONS: dict[Job, Callable[..., Coroutine[Any, Any, None]]] = {
    Job.INDEX: index,
    Job.CONSOLIDATE: consolidate,
    Job.RESPOND: respond,
    Job.READ_UPLOADS: read_uploads,
    Job.ERASE: erase,
    Job.TICK: tick,
}
