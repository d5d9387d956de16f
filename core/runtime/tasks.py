"""Tasks that run side by side, fail together, and are sure to stop."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any


async def stop(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancel until obeyed: the Redis and HTTP clients can swallow a cancellation mid-request."""
    interrupted = None
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        try:
            await asyncio.wait(running, timeout=0.1)
        except asyncio.CancelledError as cancellation:
            # Our own canceller may be insisting too. Leaving now would orphan the rest.
            interrupted = cancellation
    if interrupted:
        raise interrupted


class Tasks:
    """Like `asyncio.TaskGroup`, which cancels only once and then waits for ever."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()
        self._failures: asyncio.Queue[BaseException] = asyncio.Queue()

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def watch(self) -> None:
        """Wait until cancelled or until a task fails, and stop them all either way."""
        try:
            raise await self._failures.get()
        finally:
            await stop(self._running)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._failures.put_nowait(error)
