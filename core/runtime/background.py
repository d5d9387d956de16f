"""Model work that nobody is waiting for, kept out of the way of acknowledgements and answers."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_NICENESS = 10
# About what a model reads in half a second on one core.
_SLICE_BYTES = 1500


async def in_background(
    work: Callable[[*Arguments], T], *arguments: *Arguments, bulk: bool = False
) -> T:
    """One piece at a time: each uses every core, and more threads only fight for the GIL.

    `bulk` is work on imports and long messages. It has its own thread, so live chat needn't wait.
    """
    return await asyncio.get_running_loop().run_in_executor(_executor(bulk), work, *arguments)


def slices(texts: Sequence[str], most: int) -> Iterator[list[int]]:
    """The texts' positions in small groups of like length, so that bulk jobs can take turns."""
    group: list[int] = []
    for position in sorted(range(len(texts)), key=lambda n: len(texts[n].encode())):
        # A model pads a group to its longest, which is the latest.
        size = len(texts[position].encode()) * (len(group) + 1)
        if group and (len(group) == most or size > _SLICE_BYTES):
            yield group
            group = []
        group.append(position)
    if group:
        yield group


@cache
def _executor(bulk: bool) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "bulk" if bulk else "background", initializer=_give_way)


def _give_way() -> None:
    # Only on Linux is a priority a thread's own. PyTorch's threads inherit it.
    if sys.platform == "linux":
        os.nice(_NICENESS)
