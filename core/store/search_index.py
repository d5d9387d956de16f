"""A workspace's search index in Redis: words, vectors and order, changed in one transaction."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline
from redis.exceptions import WatchError

from core.model.embedder import Vectors
from core.model.errors import StoreError
from core.store.connection import command, dump, load, store_errors
from core.store.timeline import Timeline
from core.store.vectors import TOTAL, Totals, VectorIndex
from core.store.words import Keys, WordIndex

T = TypeVar("T")
# A passage's key is its message's key plus its position, which has the low bits to itself.
MOST_CHUNKS = 1024
INDEX_FORMAT = 1


def key_of(*parts: str) -> int:
    """Derived rather than counted, so that it shows nothing of what else is indexed."""
    return int.from_bytes(hashlib.blake2b("\x1f".join(parts).encode(), digest_size=8).digest())


def message_key(message_id: str) -> int:
    return key_of(message_id) // MOST_CHUNKS * MOST_CHUNKS


def message_keys(passages: Keys) -> Keys:
    return passages - passages % np.uint64(MOST_CHUNKS)


@lru_cache(maxsize=64)
def channel_keys(channels: frozenset[str]) -> Keys:
    return np.array(sorted(map(key_of, channels)), dtype=np.uint64)


@dataclass(frozen=True, slots=True)
class Passage:
    """A message, or one chunk of a long one, as the index takes it."""

    key: int
    # What the embedding model reads. It is not stored.
    text: str
    length: int
    # One packed `POSTING` for each term, and one packed `PLACE` for each conversation.
    postings: dict[str, bytes]
    places: bytes


@dataclass(frozen=True, slots=True)
class Addition:
    message_id: str
    channel: str
    public: bool
    passages: Sequence[Passage]
    vectors: Vectors


@dataclass(frozen=True, slots=True)
class Header:
    """What the index was built with."""

    model: str
    dimensions: int
    format: int = INDEX_FORMAT


# Stands in for the header while the index is being dropped, in case that is cut short.
DROPPING = Header("", 0)


@dataclass(frozen=True, slots=True)
class _Named:
    """All that a search reads of an entry."""

    message_id: str


@dataclass(frozen=True, slots=True)
class _Entry(_Named):
    """All that is needed to take a message out again, when its text is long gone."""

    channel: int
    lengths: tuple[int, ...]
    terms: tuple[str, ...]

    @property
    def passages(self) -> range:
        first = message_key(self.message_id)
        return range(first, first + len(self.lengths))


class SearchIndex:
    def __init__(self, redis: Redis, prefix: str) -> None:
        self._redis = redis
        self._prefix = f"{prefix}:search"
        self._header = f"{self._prefix}:header"
        self._entries = f"{self._prefix}:entries"
        self._totals = f"{self._prefix}:totals"
        self.words = WordIndex(redis, self._prefix)
        self.vectors = VectorIndex(redis, self._prefix)
        self.timeline = Timeline(redis, self._prefix)

    async def summary(self) -> tuple[Header | None, Totals]:
        with store_errors():
            async with self._redis.pipeline(transaction=False) as pipeline:
                pipeline.get(self._header)
                pipeline.hvals(self._totals)
                header, totals = await pipeline.execute()
        return load(Header, header) if header else None, np.frombuffer(b"".join(totals), TOTAL)

    async def size(self) -> int:
        """How many messages it holds."""
        with store_errors():
            return int(await command(self._redis, "HLEN", self._entries))

    async def message_ids(self, keys: Iterable[int]) -> dict[int, str]:
        return {key: named.message_id for key, named in (await self._read(_Named, keys)).items()}

    async def begin(self, header: Header) -> None:
        with store_errors():
            await self._redis.set(self._header, dump(header))

    async def update(self, additions: Sequence[Addition], removals: Iterable[str] = ()) -> None:
        """Add or replace some messages and remove others: all of it or none. Safe to repeat.

        The server does nothing else meanwhile, so give it a few dozen messages at a time.
        """
        ids = [*removals, *(addition.message_id for addition in additions)]
        with store_errors():
            async with self._redis.pipeline() as transaction:
                await transaction.watch(self._entries, self._header)
                old = await self._read(_Entry, map(message_key, ids))
                totals = {int(row["channel"]): row for row in (await self.summary())[1].copy()}
                changed = {entry.channel for entry in old.values()}
                changed |= {key_of(addition.channel) for addition in additions}
                transaction.multi()  # type: ignore[no-untyped-call]
                await self._stage_removal(transaction, old, totals)
                self._stage_addition(transaction, additions, totals)
                for channel in changed & totals.keys():
                    if totals[channel]["passages"] > 0:
                        transaction.hset(self._totals, mapping={channel: totals[channel].tobytes()})
                    else:
                        transaction.hdel(self._totals, str(channel))
                try:
                    await transaction.execute()
                except WatchError:
                    raise StoreError(
                        "Another writer changed the search index. Try again."
                    ) from None

    async def drop(self) -> None:
        await self.begin(DROPPING)
        with store_errors():
            cursor = None
            while cursor != 0:
                cursor, keys = await self._redis.scan(cursor or 0, f"{self._prefix}:*", count=2000)
                if keys := [key for key in keys if key != self._header.encode()]:
                    await self._redis.unlink(*keys)
            await self._redis.delete(self._header)

    async def _read(self, kind: type[T], keys: Iterable[int]) -> dict[int, T]:
        keys = list(keys)
        with store_errors():
            found = await command(self._redis, "HMGET", self._entries, *keys) if keys else []
        return {key: load(kind, data) for key, data in zip(keys, found, strict=True) if data}

    async def _stage_removal(
        self, transaction: Pipeline, old: Mapping[int, _Entry], totals: Mapping[int, np.void]
    ) -> None:
        if not old:
            return
        passages = np.array([key for entry in old.values() for key in entry.passages], np.uint64)
        terms = {term for entry in old.values() for term in entry.terms}
        self.words.stage_rewrite(transaction, await self.words.without(terms, passages))
        self.timeline.stage_removal(transaction, await self.timeline.places(passages))
        transaction.hdel(self._entries, *map(str, old))
        for entry in old.values():
            # Only a drop that was cut short leaves an entry without its channel's totals.
            if (total := totals.get(entry.channel)) is None:
                continue
            total["passages"] -= len(entry.lengths)
            total["terms"] -= sum(entry.lengths)
            for key in entry.passages:
                self.vectors.stage_removal(transaction, entry.channel, int(total["slot"]), key)

    def _stage_addition(
        self, transaction: Pipeline, additions: Sequence[Addition], totals: dict[int, np.void]
    ) -> None:
        passages = [passage for addition in additions for passage in addition.passages]
        self.words.stage_addition(transaction, (i for p in passages for i in p.postings.items()))
        self.timeline.stage_addition(transaction, {p.key: p.places for p in passages})
        for addition in additions:
            channel = key_of(addition.channel)
            if channel not in totals:
                highest = max((int(total["slot"]) for total in totals.values()), default=0)
                slot = highest + 1 if addition.public else 0
                totals[channel] = np.array([(channel, slot, 0, 0)], TOTAL)[0]
            total = totals[channel]
            entry = _Entry(
                addition.message_id,
                channel,
                tuple(passage.length for passage in addition.passages),
                tuple({term: None for passage in addition.passages for term in passage.postings}),
            )
            total["passages"] += len(entry.lengths)
            total["terms"] += sum(entry.lengths)
            transaction.hset(self._entries, str(entry.passages[0]), dump(entry))
            for key, vector in zip(entry.passages, addition.vectors, strict=True):
                self.vectors.stage_addition(transaction, channel, int(total["slot"]), key, vector)
