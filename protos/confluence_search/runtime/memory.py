"""Keeps memory management from stalling a server's callers, or holding what they freed."""

import ctypes
import gc
import sys


def settle_after_start_up() -> None:
    # Otherwise each full collection walks everything that the imports made.
    gc.freeze()
    gc.enable()
    # glibc maps fresh pages for every block larger than any it has freed, and faulting those in
    # costs more than the copying does. Once it has freed this one, large pages' buffers are reused.
    bytes(31 << 20)


def return_freed_memory() -> None:
    """glibc keeps the pages of freed blocks that lie between live ones, until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
