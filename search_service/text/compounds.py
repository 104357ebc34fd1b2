"""Words that are written both with a hyphen and without: "Wi-Fi" and "wifi"."""

import re

from search_service.text import lexicon
from search_service.text.words import HYPHENS, UNSPACED, WORD, is_russian

_HYPHENATED = re.compile(rf"(?<![^\W_])[^\W_]+(?:[{HYPHENS}][^\W_]+)+")
_LETTERS_AND_NUMBER = re.compile(r"([^\W\d_]{2,})(\d+)|(\d+)([^\W\d_]{2,})")
_MOST_PARTS, _MOST_CUTS = 3, 2
_SHORTEST, _LONGEST = 4, 24
# A listed word shorter than this is too often there by chance to show where jargon divides.
_TELLING_HALF = 4
# On the Zipf scale. True halves are hardly rarer than their word, unlike "let" and "ter".
_HALF_RARER_BY = 0.5


def closed_forms(text: str) -> dict[str, str]:
    """For each part of a hyphenated word in a lower-case text, the word without its hyphens."""
    closed: dict[str, str] = {}
    for compound in _HYPHENATED.findall(text):
        parts = WORD.findall(compound)
        # "1-2" is not "12".
        is_word = sum(map(str.isdigit, parts)) <= 1 and not UNSPACED.search(compound)
        if is_word and len(parts) <= _MOST_PARTS:
            closed |= dict.fromkeys(parts, "".join(parts))
    return closed


def halves(word: str) -> tuple[tuple[str, str], ...]:
    """The likeliest places for a hyphen: "wifi" gives ("wi", "fi"), and "utf8" ("utf", "8")."""
    if not _SHORTEST <= len(word) <= _LONGEST:
        return ()
    if mixed := _LETTERS_AND_NUMBER.fullmatch(word):
        head, tail = filter(None, mixed.groups())
        return ((head, tail),)
    is_known = lexicon.is_known(word)
    # Russian spelling, unlike English, settles where a dictionary word has a hyphen.
    if not word.isalpha() or (is_known and is_russian(word)):
        return ()
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) - 1)]
    least = lexicon.frequency(word) - _HALF_RARER_BY
    likely = [cut for cut in cuts if all(_is_commoner(half, least) for half in cut)]
    if not (likely or is_known):
        likely = [cut for cut in cuts if any(map(_is_telling, cut))]
    # Even halves first: nearly every letter or two is listed as a word.
    likely.sort(key=lambda cut: (-min(map(len, cut)), -sum(map(lexicon.frequency, cut))))
    return tuple(likely[:_MOST_CUTS])


def _is_commoner(half: str, than: float) -> bool:
    """Any form of it counts: "mails" is rare, but "emails" is still "e-mails"."""
    return lexicon.frequency(half) > 0 and max(map(lexicon.frequency, lexicon.forms(half))) > than


def _is_telling(half: str) -> bool:
    return len(half) >= _TELLING_HALF and lexicon.frequency(half) > 0
