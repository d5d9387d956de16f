"""Wait out an outage of the store or of a chat platform."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from core.model.errors import RateLimitedError, TransientError

log = structlog.get_logger()

T = TypeVar("T")
_FIRST_BACKOFF_S = 0.25
# Telegram keeps a button press for only 150 s, so an outage is probed often.
_LONGEST_BACKOFF_S = 10.0


async def until_it_works(attempt: Callable[[], Awaitable[T]]) -> T:
    backoff_s = _FIRST_BACKOFF_S
    while True:
        try:
            return await attempt()
        except TransientError as failure:
            log.warning("waiting to try again", reason=str(failure))
            limited = isinstance(failure, RateLimitedError) and failure.retry_after_s
            await asyncio.sleep(limited or backoff_s)
            backoff_s = min(2 * backoff_s, _LONGEST_BACKOFF_S)
