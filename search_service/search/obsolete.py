"""Tells a page that its authors have marked as no longer true, by a label or in its title."""

import re
from functools import lru_cache

from search_service.confluence.model import Content

# These say so wherever they open or close a title.
_PLAIN = (
    r"obsolete|deprecated|outdated|out[ _-]of[ _-]date|superseded|archived|do[ _-]not[ _-]use"
    r"|no[ _-]longer[ _-](?:used|valid|maintained)|устарел[аои]?|устаревш\w+|не[ _-]?актуальн\w*"
    r"|не[ _-]использ(?:овать|уется)|не[ _-]действует|утратил[аои]?[ _-]силу|в[ _-]архиве"
)
# These are also ordinary words ("Old Town office", "Архив документов"), so must be set apart.
_AMBIGUOUS = (
    r"old(?:[ _-]version)?|archive|legacy|retired|архив(?:н\w+)?|стар(?:ое|ая|ый)(?:[ _-]версия)?"
    r"|отмен[её]н[ао]?"
)
_MARK = f"(?:{_PLAIN}|{_AMBIGUOUS})"
_LABEL = re.compile(rf"(?:\w+[:_-])?(?:{_PLAIN})(?:[_-]\w+)?|{_MARK}", re.IGNORECASE)
_TITLE = re.compile(
    rf"^\W*(?:{_PLAIN})(?![^\W_])|(?<![^\W_])(?:{_PLAIN})\W*$"
    # In brackets, or cut off by a dash or colon: "VPN (old)", "Архив: отпуска", "VPN_old".
    rf"|(?:[(\[]|\s[-–—|]\s)\s*(?:{_PLAIN})\b|[(\[]\s*{_MARK}\s*(?:[)\],:]|\d)"
    rf"|^\W*{_MARK}(?:\s*[:!|_]|\s+[-–—]\s)|(?:[:|_]|\s[-–—])\s*{_MARK}\W*$"
    r"|(?-i:^\W*(?:OLD|АРХИВ)\b(?=.*[a-zа-я])|[a-zа-я].*\b(?:OLD|АРХИВ)\W*$)",
    re.IGNORECASE,
)
_ASKED_FOR = re.compile(rf"\b{_MARK}\b", re.IGNORECASE)


def is_obsolete(page: Content) -> bool:
    return bool(
        page.status == "archived"
        or any(map(_LABEL.fullmatch, page.labels))
        or _has_mark(page.title)
    )


def is_asked_for(query: str, page: Content) -> bool:
    """Whether the query has the page's own mark, as "deprecated endpoints" does."""
    marks = " ".join([page.title, page.status, *page.labels]).lower()
    return any(word[:5].lower() in marks for word in _ASKED_FOR.findall(query))


@lru_cache(maxsize=10_000)
def _has_mark(title: str) -> bool:
    return bool(_TITLE.search(title))
