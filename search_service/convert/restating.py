"""Find Confluence's own excerpt in our text of the page.

Confluence cuts its excerpts from bare text, where a struck word looks current, 10^6 is 106, and
mentions and ticks are missing.
"""

import re

from search_service.convert import markers, notation
from search_service.convert.storage_text import sections_of

_LOST_IN_BARE_TEXT = re.compile(
    r"<(?:s|del|strike|su[bp]|ri:user|ac:emoticon|ac:task|time)[ >]"
    f'|{notation.STRUCK_STYLE}|vertical-align: ?su|highlight-colour|ac:name="status"'
)
_WORD = re.compile(r"[^\W_]+")
_WORDS_COMPARED, _MOST_TRIES = 3, 12
_SHORTEST = 200


def may_mislead(storage: str) -> bool:
    return bool(_LOST_IN_BARE_TEXT.search(storage))


def locate(excerpt: str, text: str) -> int | None:
    """Where the first run of the excerpt's words that `text` has too begins."""
    words = _WORD.findall(excerpt)
    for size in (_WORDS_COMPARED, 1):
        for at in range(min(len(words) - size + 1, _MOST_TRIES)):
            if found := re.search(r"[\W_]{0,20}".join(words[at : at + size]), text):
                return found.start()
    return None


def restated(excerpt: str, storage: str) -> str:
    """The same place of the page, with `markers`. Its beginning, if the place is not found."""
    text = "\n".join(part for section in sections_of(storage) for part in section if part)
    found = locate(excerpt, text) or 0
    # From the start of the line if that is near, for a task's mark or a row's first cell.
    earliest = max(found - _SHORTEST // 2, 0)
    start = text.rfind("\n", earliest, found) + 1
    if earliest and not start:
        start = markers.start_of_marked(text, text.rfind(" ", earliest, found) + 1 or found)
    end = found + max(len(excerpt), _SHORTEST)
    if end >= len(text):
        return " ".join(text[start:].split())
    return (
        " ".join(text[start : max(text.rfind(" ", found, end), end - _SHORTEST // 2)].split()) + "…"
    )
