"""A page's text, prepared once so that any query can be matched against it quickly."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search_service.convert.storage_text import sections_of
from search_service.text import words

# About 120 printed pages. Ranking does not look further into one page.
MAX_TEXT_CHARS = 300_000
MAX_STORAGE_CHARS = 4 * MAX_TEXT_CHARS


@dataclass(frozen=True, slots=True)
class Document:
    """Sections of a heading line and a text. The first heading is the page's title."""

    text: str
    # For each word: its key, and where it starts in `text`.
    keys: NDArray[np.uint64]
    offsets: NDArray[np.int32]
    # For each section: where its heading and its text start, in characters and in words.
    section_chars: NDArray[np.int64]
    section_words: NDArray[np.int64]
    # False when only Confluence's excerpt was to be had.
    is_whole: bool

    @classmethod
    def of(cls, sections: Sequence[tuple[str, str]], *, is_whole: bool = True) -> "Document":
        lines, starts, size = [], [], 0
        for heading, body in sections:
            if size >= MAX_TEXT_CHARS:
                break
            heading = heading[: MAX_TEXT_CHARS - size]
            lines += [heading, body[: MAX_TEXT_CHARS - size - len(heading)]]
            starts.append((size, size + len(heading) + 1))
            size += len(heading) + len(lines[-1]) + 2
        text = "\n".join(lines)
        keys, offsets = words.keyed(text)
        chars = np.array(starts)
        return cls(text, keys, offsets, chars, offsets.searchsorted(chars), is_whole)

    @classmethod
    def from_storage(cls, title: str, storage: str) -> "Document":
        (_, lead), *rest = sections_of(storage)
        return cls.of([(title, lead), *rest])

    @classmethod
    def from_excerpt(cls, title: str, excerpt: str) -> "Document":
        return cls.of([(title, excerpt)], is_whole=False)

    @property
    def size_in_bytes(self) -> int:
        arrays = (self.keys, self.offsets, self.section_chars, self.section_words)
        return sys.getsizeof(self.text) + sum(array.nbytes + 200 for array in arrays)

    def heading(self, section: int) -> str:
        start, end = self.section_chars[section]
        return self.text[start : end - 1]
