"""Cuts text into words and reduces each to keys that its other forms share."""

import unicodedata
from functools import lru_cache
from zlib import crc32

import numpy as np
import Stemmer
from numpy.typing import NDArray

# Stems that agree this far are taken for relatives: "монетизация" and "монетизировать".
ROOT_LENGTH = 5

_RUSSIAN, _ENGLISH = Stemmer.Stemmer("russian", 0), Stemmer.Stemmer("english", 0)
_SPACE = ord(" ")


def _folded(character: str) -> int:
    if not character.isalnum():
        return _SPACE
    lower = character.lower()[0]
    # "й" is a letter of its own, unlike "ё" and "é".
    return ord(unicodedata.normalize("NFD", lower)[0] if lower <= "ſ" or lower == "ё" else lower)


# A table lookup over the whole text is many times faster than a regular expression.
_FOLD = np.array([_folded(chr(code)) for code in range(0x10000)], dtype="<u4")


def split(text: str) -> tuple[list[str], NDArray[np.int32]]:
    """The words in lower case with "ё" as "е", and the offset of each in `text`."""
    codes = np.frombuffer(f" {text}".encode("utf-32-le", "replace"), dtype="<u4")
    folded = _FOLD.take(codes, mode="clip")
    gaps = folded == _SPACE
    offsets = np.flatnonzero(gaps[:-1] & ~gaps[1:]).astype(np.int32)
    return folded.tobytes().decode("utf-32-le").split(), offsets


def fold(text: str) -> str:
    return " ".join(split(text)[0])


def is_russian(word: str) -> bool:
    return "а" <= word[-1:] <= "ё"


def stem(word: str) -> str:
    return str((_RUSSIAN if is_russian(word) else _ENGLISH).stemWord(word))


@lru_cache(maxsize=100_000)
def key(word: str) -> int:
    """A folded word's stem and root, hashed into the low and high halves of one number."""
    word_stem = stem(word)
    # Numbers that begin alike are not related.
    root = word_stem[:ROOT_LENGTH] if word_stem.isalpha() else word_stem
    return crc32(word_stem.encode()) | crc32(root.encode()) << 32
