"""Calls and tokens spent on remote models. One bill covers every workspace, so one count does."""

from collections import defaultdict
from dataclasses import asdict, astuple, dataclass
from datetime import UTC, datetime

from redis.asyncio import Redis

from core.model.clock import DAY_S
from core.store.connection import command, store_errors

_DAY_KEPT_S = int(2 * DAY_S)


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    # Those of `calls` that gave nothing usable.
    failures: int = 0
    input_tokens: int = 0
    # Input read from the model's prompt cache. It is not part of `input_tokens`.
    cached_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.cached_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


class UsageStore:
    """Counts by task: extract, batch, turn, change and review. Days are UTC days."""

    def __init__(self, redis: Redis, namespace: str) -> None:
        self._namespace = namespace
        self._redis = redis

    async def add(self, task: str, usage: Usage) -> None:
        day = self._key(_today())
        with store_errors():
            async with self._redis.pipeline() as pipeline:
                for name, count in asdict(usage).items():
                    pipeline.hincrby(day, f"{task}:{name}", count)
                    pipeline.hincrby(self._key("total"), f"{task}:{name}", count)
                pipeline.expire(day, _DAY_KEPT_S)
                await pipeline.execute()

    async def today(self) -> dict[str, Usage]:
        return await self._read(self._key(_today()))

    async def total(self) -> dict[str, Usage]:
        return await self._read(self._key("total"))

    def _key(self, period: str) -> str:
        return f"{self._namespace}-usage:{period}"

    async def _read(self, key: str) -> dict[str, Usage]:
        with store_errors():
            fields = await command(self._redis, "HGETALL", key)
        tasks: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for field, count in sorted(fields.items()):
            task, _, name = field.decode().partition(":")
            tasks[task][name] = int(count)
        return {task: Usage(**counts) for task, counts in tasks.items()}


def _today() -> str:
    return str(datetime.now(UTC).date())
