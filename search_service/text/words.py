"""Cuts text into words, as strings or as numeric keys.

Pages are never stemmed: a query lists its words' forms, and their keys are looked for. Keying a
page is a few passes over an array, with no Python object made for any word.

Chinese and Japanese have no spaces, so there each character starts a "word" of two characters:
"出差报销" is 出差, 差报 and 报销. That finds any real word of two or more, with no dictionary.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

# Words that agree this far are taken for relatives: "монетизация" and "монетизировать".
ROOT_LENGTH = 5

# The vowel signs of Hebrew, Arabic, Indic scripts and Thai: part of a word, though not to `\w`.
MARKS = "".join(c for c in map(chr, range(0x590, 0x1100)) if unicodedata.category(c)[0] == "M")
WORD = re.compile(rf"[^\W_]+(?:[{MARKS}]+[^\W_]*)*")
# Han characters and kana, as ranges for a character class.
UNSPACED_LETTERS = "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff"
UNSPACED = re.compile(f"([{UNSPACED_LETTERS}]+)")
HYPHENS = "-\u2010\u2011\u2012\u2013\u2212"

# Soft hyphens, zero-width characters and separate accents stand inside words, unseen.
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b\u2060\ufeff]")
_SKIPPED, _SPACE, _BREVE = 0, ord(" "), 0x306
_FIRST_UNSPACED, _LAST_UNSPACED = 0x3005, 0x9FFF
# Any large odd number: it has an inverse modulo 2**32.
_BASE = 0x9E3779B1
# Tables of the base's powers are kept for texts of up to 2**this characters.
_CACHED_BITS = 19


def _folded(character: str) -> int:
    if not (character.isalnum() or character in MARKS):
        return _SKIPPED if _UNSEEN.match(character) else _SPACE
    if character >= "\uf900" and len(plain := unicodedata.normalize("NFKC", character)) == 1:
        character = plain  # full-width Latin, half-width kana and duplicate Han characters
    lower = character.lower()[0]
    # "й" is a letter of its own, unlike "ё" and "é".
    return ord(unicodedata.normalize("NFD", lower)[0] if lower <= "ſ" or lower == "ё" else lower)


_FOLD = np.fromiter((_folded(chr(code)) for code in range(0x10000)), dtype="<u4")


def split(text: str) -> list[str]:
    """The words in lower case, with "ё" as "е"."""
    return paired(_codes(text)[0].tobytes().decode("utf-32-le").split())


def paired(words: list[str]) -> list[str]:
    """The words, with each run of Chinese or Japanese cut into overlapping pairs of characters."""
    if not UNSPACED.search("".join(words)):
        return words
    pieces = []
    for run in filter(None, (run for word in words for run in UNSPACED.split(word))):
        is_cut = len(run) > 2 and UNSPACED.match(run)
        pieces += [run[at : at + 2] for at in range(len(run) - 1)] if is_cut else [run]
    return pieces


def keyed(text: str) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """Each word's key and offset. A key's low half hashes the word, and its high half the root.

    The root of a pair of Chinese or Japanese characters is the first one. The last character of a
    run is a word too, so that a query of one character finds it anywhere.
    """
    codes, places = _codes(f" {text} ")
    before, root_last, last = _word_bounds(codes)
    # A rolling hash: any stretch's is the difference of two running sums, scaled back.
    bits = len(codes).bit_length()
    powers, inverses = _powers(bits) if bits <= _CACHED_BITS else _powers.__wrapped__(bits)
    sums = np.cumsum(codes * powers[: len(codes)], dtype=np.uint32)
    start, scale = sums[before], inverses[before]
    word = (sums[last] - start) * scale
    root = (sums[root_last] - start) * scale
    offsets = before if places is None else places[before + 1] - 1
    return root.astype(np.uint64) << np.uint64(32) | word, offsets.astype(np.int32)


def keys_of(text: str) -> frozenset[int]:
    """The keys of the words that `split` gives."""
    if not UNSPACED.search(text):
        return frozenset(keyed(text)[0].tolist())
    return frozenset(int(keyed(word)[0][0]) for word in split(text))


def likely_places(
    keys: NDArray[np.uint64], wanted: Sequence[NDArray[np.uint64]]
) -> NDArray[np.int64]:
    """Every position in `keys` with the root of a wanted key, and by chance a few more.

    Most words match nothing, and one table lookup on 16 bits of the root rules them out.
    """
    if not wanted:
        return np.empty(0, dtype=np.int64)
    sieve = np.zeros(1 << 16, dtype=bool)
    sieve[np.concatenate(wanted) >> 48] = True
    return np.flatnonzero(sieve.take((keys >> 48).view(np.int64)))


def is_russian(word: str) -> bool:
    return "а" <= word[-1:] <= "ё"


def _codes(text: str) -> tuple[NDArray[np.uint32], NDArray[np.intp] | None]:
    """The folded characters and, if some were skipped, where each of the rest is in `text`."""
    # A lone surrogate becomes "?", and a character past the table a space.
    raw = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    codes = _FOLD.take(raw, mode="clip")
    if codes.all():
        return codes, None
    # macOS writes "й" as "и" and a breve.
    codes[:-1][(raw[1:] == _BREVE) & (codes[:-1] == ord("и"))] = ord("й")
    places = np.flatnonzero(codes)
    return codes[places], places


def _word_bounds(codes: NDArray[np.uint32]) -> tuple[NDArray[np.intp], ...]:
    """For each word: the position before it, of its root's last letter and of its last letter."""
    is_letter = codes != _SPACE
    has_unspaced = codes.max() >= _FIRST_UNSPACED
    if has_unspaced:
        is_unspaced = _unspaced_table().take(codes)
        is_letter &= ~is_unspaced
    edges = np.flatnonzero(is_letter[:-1] != is_letter[1:])
    before, last = edges[::2], edges[1::2]
    spaced = before, np.minimum(last, before + ROOT_LENGTH), last
    if not has_unspaced:
        return spaced
    first = np.flatnonzero(is_unspaced)
    bounds = np.concatenate([spaced, (first - 1, first, first + is_unspaced[first + 1])], axis=1)
    return tuple(bounds[:, bounds[0].argsort(kind="stable")])


@cache
def _unspaced_table() -> NDArray[np.bool_]:
    table = np.zeros(0x110000, dtype=bool)
    for run in UNSPACED.finditer("".join(map(chr, range(_LAST_UNSPACED + 1)))):
        table[run.start() : run.end()] = True
    return table


@cache
def _powers(bits: int) -> list[NDArray[np.uint32]]:
    """The first 2**bits powers of the base, and of its inverse."""
    bases = _BASE, pow(_BASE, -1, 1 << 32)
    return [np.full(1 << bits, base, np.uint32).cumprod(dtype=np.uint32) for base in bases]
