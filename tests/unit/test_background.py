import asyncio
import os
import sys
import threading

import pytest

from core.runtime.background import in_background


async def test_waiting_batches_leave_threads_free_for_a_question():
    release = threading.Event()
    batches = [asyncio.ensure_future(in_background(release.wait)) for _ in range(40)]
    await asyncio.sleep(0)
    try:
        assert await asyncio.wait_for(asyncio.to_thread(str.upper, "answer"), 30) == "ANSWER"
    finally:
        release.set()
        await asyncio.gather(*batches)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a priority for each thread")
async def test_only_the_background_thread_gives_way():
    own = os.nice(0)

    assert await in_background(os.nice, 0) == min(own + 10, 19)
    assert os.nice(0) == own
