"""The numbers that a browser shows beside a list's items."""

import re
from collections.abc import Iterable, Iterator
from itertools import repeat

from selectolax.lexbor import LexborNode

from search_service.convert import dom

BULLETS = "•◦▪"

_STYLE = re.compile(r"(lower|upper)-(alpha|latin|roman)")
_ROMAN = {100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}


def numbered_items(listing: LexborNode) -> Iterable[tuple[str, LexborNode]]:
    """Each child with its label, such as "3." or "c.". A bullet's is empty."""
    children = listing.iter(include_text=True, skip_empty=True)
    return _numbered(listing, children) if listing.tag == "ol" else zip(repeat(""), children)


def _numbered(
    listing: LexborNode, children: Iterable[LexborNode]
) -> Iterator[tuple[str, LexborNode]]:
    number, kind = dom.number(listing, "start", 1), _kind(listing)
    for child in children:
        if child.tag == "li":
            number = dom.number(child, "value", number)
        yield f"{_spelled(number, kind) if kind else number}.", child
        number += child.tag == "li"


def _kind(listing: LexborNode) -> str:
    """As the `type` attribute has it: 1, a, A, i or I."""
    if style := _STYLE.search(dom.attribute(listing, "style")):
        letter = "i" if style[2] == "roman" else "a"
        return letter.upper() if style[1] == "upper" else letter
    return dom.attribute(listing, "type")


def _spelled(number: int, kind: str) -> str:
    text = ""
    if kind in ("a", "A"):
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif kind in ("i", "I") and number < 400:
        for value, letters in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return (text.upper() if kind.isupper() else text) or str(number)
