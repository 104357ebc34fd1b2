"""Keeps memory management from stalling a server's callers, or holding what they freed."""

import ctypes
import gc
import importlib
import platform
import sys

_M_ARENA_MAX = -8  # from glibc's malloc.h


def start_lean() -> None:
    """Call it first thing, before any thread starts and before structlog is imported."""
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each of gRPC's threads gets a heap of its own, and keeps it at its peak size.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # structlog loads these where they are installed, as beside the test tools: 5 MB, never used.
    unwanted = [name for name in ("rich", "greenlet") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unwanted))  # type: ignore[arg-type]
    importlib.import_module("structlog")
    for name in unwanted:
        del sys.modules[name]


def settle_after_start_up() -> None:
    # Otherwise each full collection walks everything that the imports made.
    gc.collect()
    gc.freeze()
    gc.enable()
    return_freed_memory()
    # glibc maps fresh pages for every block larger than any it has freed, and faulting those in
    # costs more than the copying does. Once it has freed this one, large pages' buffers are reused.
    bytes(31 << 20)


def return_freed_memory() -> None:
    """glibc keeps the pages of freed blocks that lie between live ones, until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
