"""Leases, pauses and wake-up calls in Redis. Losing any of them loses no data."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis.asyncio import Redis
from redis.asyncio.client import PubSub
from redis.asyncio.lock import Lock
from redis.exceptions import RedisError

from core.store.connection import store_errors

# Renewed while held, so this is only how long a killed process keeps others waiting.
LEASE_S = 6.0


class Coordination:
    def __init__(self, redis: Redis, prefix: str) -> None:
        self._redis = redis
        self._prefix = prefix

    @asynccontextmanager
    async def lease(self, name: str, *, wait_s: float = 0) -> AsyncIterator[bool]:
        """Yields whether it was granted."""
        key = f"{self._prefix}:lease:{name}"
        lock = Lock(self._redis, key, timeout=LEASE_S, sleep=0.01, thread_local=False)
        with store_errors():
            granted = await lock.acquire(blocking=wait_s > 0, blocking_timeout=wait_s)
        if not granted:
            yield False
            return
        renewal = asyncio.create_task(_renew(lock))
        try:
            yield True
        finally:
            renewal.cancel()
            with suppress(RedisError, OSError):
                await lock.release()

    async def is_leased(self, name: str) -> bool:
        with store_errors():
            return bool(await self._redis.exists(f"{self._prefix}:lease:{name}"))

    async def pause(self, name: str, seconds: float, reason: str = "") -> None:
        with store_errors():
            milliseconds = max(1, int(seconds * 1000))
            await self._redis.set(f"{self._prefix}:pause:{name}", reason, px=milliseconds)

    async def paused(self, name: str) -> str | None:
        """The reason, while the pause lasts."""
        with store_errors():
            reason = await self._redis.get(f"{self._prefix}:pause:{name}")
        return None if reason is None else reason.decode()

    async def pause_left_s(self, name: str) -> float:
        with store_errors():
            return max(0, int(await self._redis.pttl(f"{self._prefix}:pause:{name}"))) / 1000

    async def resume(self, name: str) -> None:
        with store_errors():
            await self._redis.delete(f"{self._prefix}:pause:{name}")

    async def count(self, name: str, lifetime_s: float) -> int:
        """Add one to a counter that lasts a while, and give the total."""
        key = f"{self._prefix}:count:{name}"
        with store_errors():
            async with self._redis.pipeline() as pipeline:
                pipeline.incr(key)
                pipeline.expire(key, int(lifetime_s), nx=True)
                return int((await pipeline.execute())[0])

    async def wake(self, name: str) -> None:
        with store_errors():
            await self._redis.publish(f"{self._prefix}:wake:{name}", "")

    @asynccontextmanager
    async def wakeups(self, name: str) -> AsyncIterator["Wakeups"]:
        async with self._redis.pubsub() as pubsub:
            with store_errors():
                await pubsub.subscribe(f"{self._prefix}:wake:{name}")
            yield Wakeups(pubsub)

    async def clear(self) -> None:
        """Remove every Redis key of the workspace but its leases: indexes and counters too."""
        with store_errors():
            async for key in self._redis.scan_iter(f"{self._prefix}:*", count=1000):
                if not key.startswith(f"{self._prefix}:lease:".encode()):
                    await self._redis.delete(key)


class Wakeups:
    def __init__(self, pubsub: PubSub) -> None:
        self._pubsub = pubsub

    async def wait(self, timeout_s: float) -> None:
        with store_errors():
            while await self._pubsub.get_message(timeout=timeout_s):
                timeout_s = 0


async def _renew(lock: Lock) -> None:
    # A lease that is lost anyway does no harm: commits also check the graph's version.
    with suppress(RedisError, OSError):
        while True:
            await asyncio.sleep(LEASE_S / 4)
            await lock.reacquire()
