"""Cuts text into words, as strings or as numeric keys.

Pages are never stemmed: a query lists its words' forms, and their keys are looked for. Keying a
page is a few passes over an array, with no Python object made for any word.
"""

import re
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

# Words that agree this far are taken for relatives: "монетизация" and "монетизировать".
ROOT_LENGTH = 5

# The vowel signs of Hebrew, Arabic, Indic scripts and Thai: part of a word, though not to `\w`.
MARKS = "".join(c for c in map(chr, range(0x590, 0x1100)) if unicodedata.category(c)[0] == "M")
WORD = re.compile(rf"[^\W_]+(?:[{MARKS}]+[^\W_]*)*")

_SPACE = ord(" ")
# Any large odd number: it has an inverse modulo 2**32.
_BASE = 0x9E3779B1


def _folded(character: str) -> int:
    if not (character.isalnum() or character in MARKS):
        return _SPACE
    lower = character.lower()[0]
    # "й" is a letter of its own, unlike "ё" and "é".
    return ord(unicodedata.normalize("NFD", lower)[0] if lower <= "ſ" or lower == "ё" else lower)


_FOLD = np.array([_folded(chr(code)) for code in range(0x10000)], dtype="<u4")


def split(text: str) -> list[str]:
    """The words in lower case, with "ё" as "е"."""
    return _codes(text).tobytes().decode("utf-32-le").split()


def keyed(text: str) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """Each word's key and offset. A key's low half hashes the word, and its high half the root."""
    codes = _codes(f" {text} ")
    is_letter = codes != _SPACE
    edges = np.flatnonzero(is_letter[:-1] != is_letter[1:])
    before, last = edges[::2], edges[1::2]
    # A rolling hash: any stretch's is the difference of two running sums, scaled back.
    powers, inverses = _powers(len(codes).bit_length())
    sums = np.cumsum(codes * powers[: len(codes)], dtype=np.uint32)
    start, scale = sums[before], inverses[before]
    word = (sums[last] - start) * scale
    root = (sums[np.minimum(last, before + ROOT_LENGTH)] - start) * scale
    return root.astype(np.uint64) << np.uint64(32) | word, before.astype(np.int32)


def keys_of(text: str) -> frozenset[int]:
    return frozenset(keyed(text)[0].tolist())


def is_russian(word: str) -> bool:
    return "а" <= word[-1:] <= "ё"


def _codes(text: str) -> NDArray[np.uint32]:
    return _FOLD.take(np.frombuffer(text.encode("utf-32-le", "replace"), "<u4"), mode="clip")


@cache
def _powers(bits: int) -> list[NDArray[np.uint32]]:
    """The first 2**bits powers of the base, and of its inverse."""
    bases = _BASE, pow(_BASE, -1, 1 << 32)
    return [np.full(1 << bits, base, np.uint32).cumprod(dtype=np.uint32) for base in bases]
