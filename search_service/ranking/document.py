"""A page's text, prepared once so that any query can be matched against it quickly."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search_service.convert import markers
from search_service.convert.storage_text import sections_of
from search_service.text import words

# Twice what Confluence lets a page be saved with by default. Ranking looks no further.
MAX_STORAGE_CHARS = 10_000_000


@dataclass(frozen=True, slots=True)
class Document:
    """Sections of a heading line and a text. The first heading is the page's title."""

    # What a query is matched against: `shown`, with spaces for struck text, mentions and notes.
    text: str
    shown: str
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
            lines += [heading, body]
            starts.append((size, size + len(heading) + 1))
            size += len(heading) + len(body) + 2
        shown = "\n".join(lines)
        text = markers.blanked(shown)
        keys, offsets = words.keyed(text)
        chars = np.array(starts)
        return cls(text, shown, keys, offsets, chars, offsets.searchsorted(chars), is_whole)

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
        texts = (self.text,) if self.shown is self.text else (self.text, self.shown)
        return sum(map(sys.getsizeof, texts)) + sum(array.nbytes + 200 for array in arrays)

    def heading(self, section: int) -> str:
        start, end = self.section_chars[section]
        return self.shown[start : end - 1]
