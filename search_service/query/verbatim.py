"""What a question wants letter for letter: quoted phrases and identifiers."""

import re
from collections.abc import Sequence

from search_service.text import lexicon
from search_service.text.quotes import QUOTED
from search_service.text.words import HYPHENS, UNSPACED, WORD

MAX_OF_EACH = 8

_CODE_LIKE = re.compile(
    rf"""
      \w[_=\\/:@]+\w       # max_pool_size, timeout=30, D:\logs
    | \w(?:\+\+|\#)        # C++, C#
    | \d[{HYPHENS}.]\w     # 2.4
    | \w[{HYPHENS}.]\d     # PROJ-123
    | \w\w\w\.\w           # nginx.conf
    | [a-z][A-Z]           # getUserId
    """,
    re.VERBOSE,
)
# What names one thing, so that a page that has it is almost surely about what was asked.
_EXACT_VALUE = re.compile(
    rf"""
      \d[{HYPHENS}.:]\d+[{HYPHENS}.:]\d      # 10.20.1.5, 2.4.1, 2026-03-02
    | [^\W\d_]{{2}}[{HYPHENS}_]\d{{3}}       # proj-123, ORA-01555
    | (?-i:[A-Z]{{2}})[{HYPHENS}]\d\d        # PROJ-12, but not top-10
    | [a-z][{HYPHENS}_.][a-z]+\d             # srv-db01
    | (?<![\d.,])(?!\d*000\b)\d{{5}}         # 0x80070005, KB5034441, but no round sum
    | \b(?=(?:[a-f]*\d){{2}})(?=\d*[a-f])[\da-f]{{7,}}\b  # 89c1552
    | \w@\w+\.\w                             # ops@example.org
    """,
    re.VERBOSE | re.IGNORECASE,
)
# It counts by itself too where it is part of a longer identifier: "host=10.20.1.5:8080".
_ADDRESS_OR_VERSION = re.compile(r"(?<![\w.])\d++(?:\.\d++){2,}+(?!\w)")
_EXPRESSION = re.compile(r"\b\w+ (?:[-=]>|<-|[<>=!]=|[=<>|&+*]{1,2}) \w+")
_AROUND_IDENTIFIER = "\"'`«»“”„‘’「」()[]{}<>.,;:!?*。、"
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def phrases(text: str) -> tuple[str, ...]:
    found = (" ".join(match[0][1:-1].split()) for match in QUOTED.finditer(text))
    return tuple(dict.fromkeys(filter(WORD.search, found)))[:MAX_OF_EACH]


def identifiers(text: str) -> tuple[str, ...]:
    chunks = (_trimmed(chunk) for chunk in UNSPACED.sub(" ", text).split())
    found = [
        chunk
        for chunk in chunks
        if (_CODE_LIKE.search(chunk) or is_exact_value(chunk))
        and not all(map(lexicon.is_function_word, WORD.findall(chunk.lower())))
    ]
    found += _ADDRESS_OR_VERSION.findall(" ".join(found)) + _EXPRESSION.findall(text)
    found = list(dict.fromkeys(found))
    # A pasted log has more identifiers than are kept, and its exact values matter most.
    kept = sorted(found, key=is_exact_value, reverse=True)[:MAX_OF_EACH]
    return tuple(chunk for chunk in found if chunk in kept)


def exact_values(literals: Sequence[str], question: str) -> list[str]:
    """The literals that name one thing. So does a number such as "2.4" if nothing else is asked."""
    asked = WORD.findall(question)
    return [
        literal
        for literal in dict.fromkeys(literals)
        if is_exact_value(literal) or (re.search(r"\d", literal) and WORD.findall(literal) == asked)
    ]


def is_exact_value(literal: str) -> bool:
    """An address, a full version, a ticket's key, an error's code or the like."""
    return bool(_EXACT_VALUE.search(literal))


def camel_case_words(identifier: str) -> str:
    """`getUserId` gives "get user id". Anything but letters and digits gives ""."""
    if not (identifier.isalnum() and identifier.isascii()):
        return ""
    return " ".join(_CAMEL_PART.findall(identifier)).lower()


def _trimmed(chunk: str) -> str:
    """Without what a sentence puts around it: "(#10452)," gives "10452"."""
    return chunk.strip(_AROUND_IDENTIFIER).lstrip("#").removesuffix("'s").removesuffix("’s")
