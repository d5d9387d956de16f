"""The inverted index: one Redis string of packed postings for each term.

Every posting names its channel, so a reader drops those outside its audience before it counts
anything. No statistic is stored that mixes channels.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from core.store.connection import store_errors

Keys = NDArray[np.uint64]
Postings = NDArray[np.void]
POSTING = np.dtype(
    [
        ("passage", "<u8"),
        ("channel", "<u8"),
        # The passage's length in terms, and how often it uses this one.
        ("length", "<u2"),
        ("count", "<u2"),
    ]
)


class WordIndex:
    def __init__(self, redis: Redis, prefix: str) -> None:
        self._redis = redis
        self._prefix = f"{prefix}:term:"

    async def postings(self, terms: Sequence[str], channels: Keys) -> dict[str, Postings]:
        """Where each term occurs in these channels, which must be in ascending order."""
        stored = await self._read(terms)
        return {term: _in_channels(found, channels) for term, found in stored.items()}

    async def without(self, terms: Collection[str], passages: Keys) -> dict[str, bytes]:
        """What these terms' postings will be once the passages are gone."""
        stored = await self._read(list(terms))
        return {
            term: found[~np.isin(found["passage"], passages)].tobytes()
            for term, found in stored.items()
        }

    def stage_rewrite(self, transaction: Pipeline, postings: Mapping[str, bytes]) -> None:
        for term, packed in postings.items():
            if packed:
                transaction.set(self._prefix + term, packed)
            else:
                transaction.delete(self._prefix + term)

    def stage_addition(self, transaction: Pipeline, postings: Iterable[tuple[str, bytes]]) -> None:
        by_term = defaultdict(list)
        for term, packed in postings:
            by_term[term].append(packed)
        for term, additions in by_term.items():
            transaction.append(self._prefix + term, b"".join(additions))

    async def _read(self, terms: Sequence[str]) -> dict[str, Postings]:
        if not terms:
            return {}
        with store_errors():
            values = await self._redis.mget([self._prefix + term for term in terms])
        return {
            term: np.frombuffer(value or b"", POSTING)
            for term, value in zip(terms, values, strict=True)
        }


def _in_channels(postings: Postings, channels: Keys) -> Postings:
    if not len(postings) or not len(channels):
        return postings[:0]
    # Several times quicker than `np.isin`, which sorts the postings.
    theirs = np.ascontiguousarray(postings["channel"])
    readable = channels.take(np.searchsorted(channels, theirs), mode="clip") == theirs
    return postings if readable.all() else postings.compress(readable)
