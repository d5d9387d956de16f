"""Keeping glibc's heap from holding on to what the models have freed."""

import ctypes
import platform

_M_ARENA_MAX, _ARENAS = -8, 1


def share_one_heap() -> None:
    """Each thread would otherwise keep its own peak. Call it before any has started."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)


def give_back_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
