"""The ARQ queues. Jobs are queued by name, as JSON, and carry ids alone."""

import json
from enum import StrEnum
from typing import Any

from arq import ArqRedis
from redis.asyncio import Redis

from core.store.connection import store_errors
from core.store.messages import Lane


class Job(StrEnum):
    INDEX = "index"  # workspace, lane
    CONSOLIDATE = "consolidate"  # workspace, lane, channel
    RESPOND = "respond"  # workspace, message id
    ERASE = "erase"  # workspace
    TICK = "tick"  # workspace


def queue_name(lane: Lane) -> str:
    return f"cairn-queue:{lane}"


def serialize(payload: dict[str, Any]) -> bytes:
    # A failed job's result is an exception, whose text may quote a message.
    return json.dumps(payload, default=lambda value: type(value).__name__).encode()


def deserialize(data: bytes) -> dict[str, Any]:
    payload: dict[str, Any] = json.loads(data)
    return payload


class Queues:
    def __init__(self, redis: Redis) -> None:
        self.pool = ArqRedis(
            redis.connection_pool, job_serializer=serialize, job_deserializer=deserialize
        )

    async def enqueue(self, lane: Lane, job: Job, *ids: str, delay_s: float = 0) -> None:
        """Jobs get fresh ids: progress lives in the graph, so a repeat finds nothing to do."""
        with store_errors():
            await self.pool.enqueue_job(
                job.value, *ids, _queue_name=queue_name(lane), _defer_by=delay_s or None
            )

    async def length(self, lane: Lane) -> int:
        with store_errors():
            return int(await self.pool.zcard(queue_name(lane)))
