"""Read a file descriptor's lines without blocking the event loop or holding up an exit."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from typing import IO

# Room for the longest message with every character written as a JSON escape.
LONGEST_LINE_BYTES = 1_000_000


async def read_lines(descriptor: int) -> AsyncIterator[bytes]:
    """A line past the limit is cut just beyond it, so that the reader can tell and refuse it."""
    stream = os.fdopen(descriptor, "rb", closefd=False)
    while True:
        line: Future[bytes] = Future()
        # An executor's thread would be waited for at exit, however long the input stays silent.
        threading.Thread(target=_read_line, args=(stream, line), daemon=True).start()
        if not (read := await asyncio.wrap_future(line)):
            return
        yield read


def _read_line(stream: IO[bytes], result: Future[bytes]) -> None:
    if not result.set_running_or_notify_cancel():
        return
    try:
        rest = line = stream.readline(LONGEST_LINE_BYTES + 1)
        while rest and not rest.endswith(b"\n") and len(line) > LONGEST_LINE_BYTES:
            rest = stream.readline(LONGEST_LINE_BYTES)
    except OSError:
        line = b""
    result.set_result(line)
