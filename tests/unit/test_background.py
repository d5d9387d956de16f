import asyncio
import os
import sys
import threading

import pytest

from core.runtime.background import in_background, slices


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


async def test_live_work_does_not_wait_for_bulk_work():
    release = threading.Event()
    bulk = asyncio.ensure_future(in_background(release.wait, bulk=True))
    await asyncio.sleep(0)
    try:
        assert await asyncio.wait_for(in_background(str.upper, "live"), 30) == "LIVE"
    finally:
        release.set()
        await bulk


def test_slices_hold_every_text_once_and_long_texts_go_in_small_groups():
    texts = ["x" * 600, "short", "x" * 5000, *["tiny"] * 5, "x" * 700, "x" * 650]
    assert list(slices(texts, 4)) == [[3, 4, 5, 6], [7, 1], [0, 9], [8], [2]]
