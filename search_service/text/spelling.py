"""What was meant by a word that no dictionary knows: a typo, the wrong layout or alphabet."""

import re
from itertools import compress
from string import ascii_lowercase

from search_service.text import lexicon
from search_service.text.quotes import quoted_spans
from search_service.text.words import is_russian

_RUSSIAN_LETTERS = "абвгдежзийклмнопрстуфхцчшщъыьэюя"
_LATIN_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`{}:\"<>~"
_RUSSIAN_KEYS = "йцукенгшщзхъфывапролджэячсмитьбюёхъжэбюё"
_OTHER_LAYOUT = str.maketrans(_RUSSIAN_KEYS + _LATIN_KEYS, _LATIN_KEYS + _RUSSIAN_KEYS)
_LATIN_TWINS, _RUSSIAN_TWINS = "abcehkmoptxy", "авсенкмортху"
_TWINS_TO_LATIN = str.maketrans(_RUSSIAN_TWINS, _LATIN_TWINS)
_TWINS_TO_RUSSIAN = str.maketrans(_LATIN_TWINS, _RUSSIAN_TWINS)
_TRANSLITERATION = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхцыэ", "abvgdeeziiklmnoprstufhcye", strict=True))
    | {"ж": "j", "ч": "ch", "ш": "sh", "щ": "sch", "ю": "u", "я": "ya", "ъ": "", "ь": ""}
)
# Shorter words are too often an abbreviation, and one edit away from something else.
_SHORTEST, _LONGEST = 4, 24


def fix_layout(text: str) -> tuple[str, list[str]]:
    """The text with words typed in the wrong layout retyped, and those words as they were.

    What is in quotes stays as typed.
    """
    chunks = text.split()
    quoted = quoted_spans(text)
    retyped = [
        "" if any(chunk.start() in span for span in quoted) else _retype(chunk[0])
        for chunk in re.finditer(r"\S+", text)
    ]
    sure = list(map(_is_surely_mistyped, chunks, retyped))
    # Where most long words were mistyped, the doubtful ones in the same alphabet were too.
    mostly = 2 * sum(sure) > sum(_length(chunk) >= _SHORTEST for chunk in chunks)
    alphabets = {chunk.isascii() for chunk in compress(chunks, sure)} if mostly else set()
    fixed = []
    for chunk, other, is_sure in zip(chunks, retyped, sure, strict=True):
        is_doubtful = other and (_length(chunk) < _SHORTEST or not _reads_as_typed(chunk))
        fixed.append(other if is_sure or (is_doubtful and chunk.isascii() in alphabets) else chunk)
    return " ".join(fixed), [chunk.lower() for chunk in compress(chunks, sure) if chunk.isalpha()]


def _is_surely_mistyped(chunk: str, retyped: str) -> bool:
    if not retyped or _length(chunk) < _SHORTEST or _reads_as_typed(chunk):
        return False
    # Abbreviations such as "Gbps" happen to give obscure words.
    return _length(chunk) > _SHORTEST or lexicon.frequency(retyped) > 0


def _length(chunk: str) -> int:
    """Without the punctuation that makes a long word of "TLS," or ".csv"."""
    return len(chunk.rstrip(',.?!/"').lstrip("."))


def _retype(chunk: str) -> str:
    """The word that the same keys give in the other layout, or "" if they give none."""
    if not any(map(str.isalpha, chunk)):
        return ""
    # "?" and "&" end a sentence in one layout or the other; "," and "." may be letters.
    keys = chunk.lower().rstrip("?!&/")
    for attempt in (keys, keys.strip(',."')):
        other = attempt.translate(_OTHER_LAYOUT)
        if other.isalpha() and other.isascii() != attempt.isascii() and lexicon.is_listed(other):
            return other
    return ""


def _reads_as_typed(chunk: str) -> bool:
    parts = re.findall(r"\w+", chunk.lower())
    # Bits of a letter or two between punctuation are no words, though a dictionary lists them.
    is_in_bits = len(parts) > 1 and max(map(len, parts)) <= 2
    return all(map(lexicon.is_known, parts)) and not is_in_bits


def look_alikes(word: str) -> set[str]:
    """Codes such as "1С" are written with either alphabet's letters."""
    if word.isalpha() and (word.isascii() or not re.search("[a-z]", word)):
        return set()
    latin, russian = word.translate(_TWINS_TO_LATIN), word.translate(_TWINS_TO_RUSSIAN)
    whole = {latin} if latin.isascii() else set()
    return (whole if re.search("[a-z]", russian) else whole | {russian}) - {word}


def guesses(word: str) -> tuple[str, tuple[str, ...]]:
    """A dictionary word that an unknown word may stand for, and its spellings as jargon."""
    if not (_SHORTEST - 1 <= len(word) <= _LONGEST and word.isalpha()) or lexicon.is_known(word):
        return "", ()
    if len(word) < _SHORTEST:
        return _retype(word), ()
    if not is_russian(word):
        return _correction(word), (word,)
    # Product names get written by ear ("кубернетес"), and in the wrong layout.
    by_ear = word.replace("кс", "x").replace("дж", "j").translate(_TRANSLITERATION)
    return _correction(word), (word, by_ear, *filter(str.isalpha, [word.translate(_OTHER_LAYOUT)]))


def _correction(word: str) -> str:
    """The commonest dictionary word one slip away, or ""."""
    letters = _RUSSIAN_LETTERS if is_russian(word) else ascii_lowercase
    edits = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return max(sorted(filter(lexicon.is_listed, edits)), key=lexicon.frequency, default="")
