"""Tasks that run side by side, fail together, and are sure to stop."""

import asyncio
from collections.abc import Coroutine
from typing import Any


class Tasks:
    """Unlike `asyncio.TaskGroup`, it cancels until it is obeyed.

    The Redis and HTTP clients can swallow a cancellation that lands in the middle of a request.
    """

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
            while self._running:
                for task in self._running:
                    task.cancel()
                await asyncio.wait(self._running, timeout=0.1)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._failures.put_nowait(error)
