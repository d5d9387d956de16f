"""The ARQ queues. Jobs are queued by name, as JSON, and carry ids alone."""

import json
from enum import StrEnum
from typing import Any

from arq import ArqRedis
from arq.constants import in_progress_key_prefix
from redis.asyncio import Redis

from core.model.records import derived_id
from core.store.connection import store_errors
from core.store.messages import Lane

_MOST_STARTED = 500
# How long a job that was lost can keep its like from being queued.
_WAITING_MS = 2000


class Job(StrEnum):
    INDEX = "index"  # workspace, lane
    CONSOLIDATE = "consolidate"  # workspace, lane, channel
    RESPOND = "respond"  # workspace, message id
    READ_UPLOADS = "read_uploads"  # workspace, channel
    ERASE = "erase"  # workspace
    TICK = "tick"  # workspace


def serialize(payload: dict[str, Any]) -> bytes:
    # A failed job's result is an exception, whose text may quote a message.
    return json.dumps(payload, default=lambda value: type(value).__name__).encode()


def deserialize(data: bytes) -> dict[str, Any]:
    payload: dict[str, Any] = json.loads(data)
    return payload


class Queues:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self._prefix = f"{namespace}-queue"
        self.pool = ArqRedis(
            redis.connection_pool, job_serializer=serialize, job_deserializer=deserialize
        )

    def name_of(self, lane: Lane) -> str:
        return f"{self._prefix}:{lane}"

    async def enqueue(self, lane: Lane, job: Job, *ids: str, delay_s: float = 0) -> None:
        """Jobs get fresh ids: progress lives in the graph, so a repeat finds nothing to do."""
        with store_errors():
            await self.pool.enqueue_job(
                job.value, *ids, _queue_name=self.name_of(lane), _defer_by=delay_s or None
            )

    async def nudge(self, lane: Lane, job: Job, *ids: str) -> None:
        """Queue a job unless its like is yet to begin, which will find the new work too."""
        with store_errors():
            first = await self.pool.set(self._waiting_key(job, ids), "", nx=True, px=_WAITING_MS)
        if first:
            await self.enqueue(lane, job, *ids)

    async def note_begun(self, job: Job, *ids: str) -> None:
        """A job that may have been nudged calls this before it looks for work."""
        with store_errors():
            await self.pool.delete(self._waiting_key(job, ids))

    async def drop_started(self, lane: Lane) -> None:
        """Take the jobs that have begun out of the queue, where ARQ leaves them until they end.

        A killed worker's would stay for an hour, and a hundred of them hide every later job.
        """
        with store_errors():
            ids = await self.pool.zrange(self.name_of(lane), 0, _MOST_STARTED)
            keys = [in_progress_key_prefix + id_.decode() for id_ in ids]
            marks = await self.pool.mget(keys) if keys else []
            if started := [id_ for id_, mark in zip(ids, marks, strict=True) if mark]:
                await self.pool.zrem(self.name_of(lane), *started)

    async def length(self, lane: Lane) -> int:
        with store_errors():
            return int(await self.pool.zcard(self.name_of(lane)))

    def _waiting_key(self, job: Job, ids: tuple[str, ...]) -> str:
        return f"{self._prefix}:waiting:{derived_id(job, *ids)}"
