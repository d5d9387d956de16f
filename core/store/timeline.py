"""Passages in the order said, so that a search can read around a match.

One sorted set holds fixed-size big-endian places, which Redis orders by their bytes: by
conversation, then by time. A passage has a place in each conversation that it belongs to.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from core.store.connection import command, store_errors
from core.store.words import Keys

Places = NDArray[np.void]
PLACE = np.dtype(
    [
        ("conversation", ">u8"),
        # Microseconds, counted from so long ago that none is negative.
        ("moment", ">u8"),
        # These three order messages with the same time as `Message.order` does.
        ("id_length", ">u2"),
        ("id_end", "S10"),
        ("chunk", ">u2"),
        ("passage", ">u8"),
        ("length", ">u2"),
        ("asks", "?"),
        ("dated", "?"),
        # A thread's messages belong together however long the pauses between them.
        ("threaded", "?"),
    ]
)
_EPOCH = 2**62

_AROUND = """#!lua flags=no-writes
local size, reach, windows = tonumber(ARGV[1]), tonumber(ARGV[2]), {}
local blank = string.rep('\\0', size)
for passage in ARGV[3]:gmatch('%d+') do
    local places = redis.call('HGET', KEYS[1], passage) or ''
    for start = 1, #places, size do
        local place = places:sub(start, start + size - 1)
        -- Most messages get no reply, so most further places are alone and not worth reading.
        local first = '[' .. place:sub(1, 8)
        local wanted = start == 1 or redis.call('ZLEXCOUNT', KEYS[2], first, first .. '\\255') > 1
        local rank = wanted and redis.call('ZRANK', KEYS[2], place)
        if rank then
            local found = redis.call('ZRANGE', KEYS[2], math.max(rank - reach, 0), rank + reach)
            local window = blank:rep(math.max(reach - rank, 0)) .. table.concat(found)
            windows[#windows + 1] = window .. blank:rep(2 * reach + 1 - #window / size)
        end
    end
end
return table.concat(windows)
"""


def moment_of(at: float) -> int:
    return _EPOCH + round(at * 1e6)


def times_of(places: Places) -> NDArray[np.float64]:
    return (places["moment"].astype(np.int64) - _EPOCH) / 1e6


class Timeline:
    def __init__(self, redis: Redis, prefix: str) -> None:
        self._redis = redis
        self._places = f"{prefix}:places"
        self._order = f"{prefix}:timeline"

    async def around(self, passages: Keys, reach: int) -> Places:
        """A row for each place of each passage: `reach` places, itself, and `reach` more.

        Places beyond the ends of its conversation are blank.
        """
        # As one argument, since the client is slow to pack many.
        listed = " ".join(map(str, passages.tolist()))
        arguments = (self._places, self._order, PLACE.itemsize, reach, listed)
        with store_errors():
            packed = await command(self._redis, "EVAL", _AROUND, 2, *arguments)
        windows = np.frombuffer(bytearray(packed), PLACE).reshape(-1, 2 * reach + 1)
        windows[windows["conversation"] != windows["conversation"][:, [reach]]] = np.zeros(1, PLACE)
        return windows

    async def places(self, passages: Keys) -> dict[int, bytes]:
        keys = passages.tolist()
        with store_errors():
            found = await command(self._redis, "HMGET", self._places, *keys) if keys else []
        return {key: packed for key, packed in zip(keys, found, strict=True) if packed}

    def stage_addition(self, transaction: Pipeline, places: Mapping[int, bytes]) -> None:
        if places:
            transaction.hset(self._places, mapping=dict(places))
            transaction.zadd(self._order, dict.fromkeys(_members(places), 0))

    def stage_removal(self, transaction: Pipeline, places: Mapping[int, bytes]) -> None:
        if places:
            transaction.hdel(self._places, *map(str, places))
            transaction.zrem(self._order, *_members(places))


def _members(places: Mapping[int, bytes]) -> list[bytes]:
    size = PLACE.itemsize
    return [each[at : at + size] for each in places.values() for at in range(0, len(each), size)]
