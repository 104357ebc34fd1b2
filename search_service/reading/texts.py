"""Makes the texts that are read in portions, and keeps those that were dear to make.

The key is the very markup that a text is made from, which the caller has just been sent by
Confluence. So a kept text is never stale, and reaches nobody who could not make it anew.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache

from search_service.reading.structure import Structure, parse
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.workers import INLINE_MS, Workers

_CACHE_BYTES = 64 * 2**20
_BYTES_PER_HEADING_OR_BLOCK = 300


class _Kept(NamedTuple):
    structure: Structure
    size: int


class Texts:
    def __init__(self, workers: Workers, max_bytes: int = _CACHE_BYTES) -> None:
        self._workers = workers
        self._kept: LRUCache[object, _Kept] = LRUCache(max_bytes, lambda kept: kept.size)

    async def made(self, call: Call, make: Callable[..., str], *sources: str) -> str | Structure:
        """`make(*sources)`. A dear text comes with its structure, found by the same worker."""
        estimate = cost.of_converting(*sources)
        if estimate <= INLINE_MS:
            return await self._workers.run(call, make, *sources, cost=estimate)
        key = make, sources
        if kept := self._kept.get(key):
            return kept.structure
        structure = await self._workers.run(call, _structured, make, sources, cost=estimate)
        size = sum(map(sys.getsizeof, (structure.text, *sources)))
        size += _BYTES_PER_HEADING_OR_BLOCK * (len(structure.headings) + len(structure.blocks))
        if size <= self._kept.maxsize:
            self._kept[key] = _Kept(structure, size)
        return structure


def structure_of(text: str | Structure) -> Structure:
    return parse(text) if isinstance(text, str) else text


def _structured(make: Callable[..., str], sources: tuple[str, ...]) -> Structure:
    structure = parse(make(*sources))
    _ = structure.digest  # Computed here, so that the event loop never has to.
    return structure
