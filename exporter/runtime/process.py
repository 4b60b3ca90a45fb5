"""Tunes the interpreter and the allocators, mainly for a daemon that answers scrapes for months."""

import ctypes
import gc
import sys

import pyarrow as pa

SWITCH_SECONDS = 0.0005

_LIBC = ctypes.CDLL(None)
_M_ARENA_MAX = -8
_PR_SET_THP_DISABLE = 41


def favour_scrapes() -> None:
    """A scrape needs the interpreter a few times, and by default waits 5 ms for each."""
    sys.setswitchinterval(SWITCH_SECONDS)
    # A collection stops every thread. So young ones are small, and full ones are rare and skip
    # what was imported.
    gc.set_threshold(2000, 2, 500)
    gc.freeze()


def use_one_heap() -> None:
    """glibc gives each thread a heap, and never trims those. Call this before threads start."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.mallopt(_M_ARENA_MAX, 1)
    use_small_pages()


def use_small_pages() -> None:
    """One byte in use keeps a huge page of 2 MiB, all of which the kernel has to clear first."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def return_memory() -> None:
    """Allocators keep what a backfill or an analysis once needed, unless they are told."""
    pa.default_memory_pool().release_unused()
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
