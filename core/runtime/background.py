"""Model work that nobody is waiting for, kept out of the way of acknowledgements and answers."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_NICENESS = 10


async def in_background(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """One piece at a time: each uses every core, and more threads only fight for the GIL."""
    return await asyncio.get_running_loop().run_in_executor(_executor(), work, *arguments)


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "background", initializer=_give_way)


def _give_way() -> None:
    # Only on Linux is a priority a thread's own. PyTorch's threads inherit it.
    if sys.platform == "linux":
        os.nice(_NICENESS)
