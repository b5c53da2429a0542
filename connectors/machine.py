"""Being a good guest on this computer: when to put heavy work off, and giving memory back."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_LEAST_FREE_MEMORY = 1500 * 2**20


def reason_to_wait() -> str | None:
    import psutil

    battery = psutil.sensors_battery()
    if battery and battery.power_plugged is False:
        return "the computer is on battery"
    if psutil.virtual_memory().available < _LEAST_FREE_MEMORY:
        return "the computer is short of memory"
    return None


@contextmanager
def loading() -> Iterator[None]:
    """For what stays until the process ends. Looking for garbage in it would slow the start and the exit,
    and later stall the windows."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def share_freed_memory() -> None:
    """Left alone, glibc keeps each thread's largest use for good, such as the picture of a page."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)
        glibc.mallopt(_M_MMAP_THRESHOLD, 128 * 1024)


def return_freed_memory() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> Any:
    if sys.platform != "linux" or "CS_GNU_LIBC_VERSION" not in os.confstr_names:
        return None
    import ctypes

    return ctypes.CDLL(None)
