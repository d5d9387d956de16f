"""Passage vectors, in Redis vector sets.

Channels that are public when first indexed share one set, the pool, so that a search costs the
same however many there are. Every other channel has its own. Who may read a channel is never
stored: a reader who may not read the whole pool scans exactly the part that they may.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from core.model.embedder import Vectors
from core.store.connection import store_errors
from core.store.words import Keys

Totals = NDArray[np.void]
# What one channel has in the index. `slot` is its number in the pool, or 0 if it has its own set.
TOTAL = np.dtype([("channel", "<u8"), ("slot", "<u4"), ("passages", "<i8"), ("terms", "<i8")])
# Up to here a full scan takes about a millisecond, and it has none of HNSW's chance in it.
_EXACT_UP_TO = 15_000
# HNSW's EF. The server does nothing else while it inserts, so that gets half of the default.
_INSERT_EFFORT, _SEARCH_EFFORT = 100, 200


class VectorIndex:
    def __init__(self, redis: Redis, prefix: str) -> None:
        self._redis = redis
        self._prefix = f"{prefix}:vectors:"

    async def nearest(
        self, vector: Vectors, totals: Totals, channels: Keys, count: int
    ) -> tuple[Keys, NDArray[np.float64]]:
        """The closest passages in these channels and their cosines: `count` from each set."""
        query = ("FP32", vector.astype("<f4").tobytes(), "WITHSCORES", "COUNT", count)
        with store_errors():
            async with self._redis.pipeline(transaction=False) as pipeline:
                for key, options in self._searches(totals, channels):
                    _stage(pipeline, "VSIM", key, *query, *options)
                replies = [item for reply in await pipeline.execute() for item in reply]
        passages = np.array([int(name) for name in replies[::2]], dtype=np.uint64)
        # Redis maps cosines onto 0 to 1.
        return passages, np.array([2 * float(score) - 1 for score in replies[1::2]])

    async def stored(
        self, totals: Totals, passages: Sequence[tuple[int, int]]
    ) -> list[Vectors | None]:
        """The unit vector of each passage, given with its channel. None if it isn't there."""
        slots = dict(zip(totals["channel"].tolist(), totals["slot"].tolist(), strict=True))
        with store_errors():
            async with self._redis.pipeline(transaction=False) as pipeline:
                for channel, passage in passages:
                    key = self._key(channel, slots.get(channel, 0))
                    _stage(pipeline, "VEMB", key, passage, "RAW")
                replies = await pipeline.execute()
        # A set keeps its vectors as bytes, each with a scale of its own.
        rows = (reply and np.frombuffer(reply[1], np.int8).astype(np.float32) for reply in replies)
        return [None if row is None else row / np.linalg.norm(row) for row in rows]

    def stage_addition(
        self, transaction: Pipeline, channel: int, slot: int, passage: int, vector: Vectors
    ) -> None:
        values = vector.astype("<f4").tobytes()
        label = ("SETATTR", f'{{"slot":{slot}}}') if slot else ()
        key = self._key(channel, slot)
        _stage(transaction, "VADD", key, "FP32", values, passage, "EF", _INSERT_EFFORT, *label)

    def stage_removal(self, transaction: Pipeline, channel: int, slot: int, passage: int) -> None:
        _stage(transaction, "VREM", self._key(channel, slot), passage)

    def _searches(self, totals: Totals, channels: Keys) -> Iterator[tuple[str, tuple[object, ...]]]:
        readable, pooled = np.isin(totals["channel"], channels), totals["slot"] > 0
        for own in totals[readable & ~pooled]:
            yield self._key(int(own["channel"]), 0), _method(int(own["passages"]))
        shared, hidden = totals[readable & pooled], totals[~readable & pooled]
        if len(shared) and len(hidden):
            # The shorter list, since it is gone through for every vector.
            test = f".slot in {shared['slot'].tolist()}"
            if len(hidden) < len(shared):
                test = f"not (.slot in {hidden['slot'].tolist()})"
            # Without TRUTH a filter starves when it lets little through.
            yield self._key(0, 1), ("TRUTH", "FILTER", test)
        elif len(shared):
            yield self._key(0, 1), _method(int(shared["passages"].sum()))

    def _key(self, channel: int, slot: int) -> str:
        return self._prefix + ("pool" if slot else f"{channel:x}")


def _method(size: int) -> tuple[object, ...]:
    # For so little work, starting a thread costs the server more than the search.
    return ("TRUTH", "NOTHREAD") if size <= _EXACT_UP_TO else ("EF", _SEARCH_EFFORT, "NOTHREAD")


def _stage(pipeline: Pipeline, *arguments: object) -> None:
    pipeline.execute_command(*arguments)
