"""What a question wants letter for letter: quoted phrases and identifiers."""

import re

from search_service.text import lexicon
from search_service.text.quotes import QUOTED
from search_service.text.words import WORD

MAX_OF_EACH = 8

_CODE_LIKE = re.compile(
    r"""
      \w[_=\\/:@]+\w       # max_pool_size, timeout=30, D:\logs
    | \w(?:\+\+|\#)        # C++, C#
    | \d[-.]\w | \w[-.]\d  # PROJ-123, 2.4
    | \w{3}\.\w            # nginx.conf
    | [a-z][A-Z]           # getUserId
    """,
    re.VERBOSE,
)
_EXPRESSION = re.compile(r"\b\w+ (?:[-=]>|<-|[<>=!]=|[=<>|&+*]{1,2}) \w+")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def phrases(text: str) -> tuple[str, ...]:
    found = (" ".join(match[0][1:-1].split()) for match in QUOTED.finditer(text))
    return tuple(dict.fromkeys(filter(WORD.search, found)))[:MAX_OF_EACH]


def identifiers(text: str) -> tuple[str, ...]:
    chunks = (chunk.strip("\"'`«»“”()[]{}<>.,;:!?") for chunk in text.split())
    found = [
        chunk
        for chunk in chunks
        if _CODE_LIKE.search(chunk)
        and not all(map(lexicon.is_function_word, WORD.findall(chunk.lower())))
    ]
    return tuple(dict.fromkeys(found + _EXPRESSION.findall(text)))[:MAX_OF_EACH]


def camel_case_words(identifier: str) -> str:
    """`getUserId` gives "get user id". Anything but letters and digits gives ""."""
    if not (identifier.isalnum() and identifier.isascii()):
        return ""
    return " ".join(_CAMEL_PART.findall(identifier)).lower()
