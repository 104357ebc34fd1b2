"""Find Confluence's own excerpt in our text of the page.

Confluence cuts its excerpts from bare text, where a struck word looks current, 10^6 is 106, and
mentions and ticks are missing.
"""

import re

from search_service.convert import markers, notation, storage_macros, storage_tree
from search_service.convert.storage_text import sections_of

_LOST_IN_BARE_TEXT = re.compile(
    r"<(?:s|del|strike|su[bp]|ri:user|ac:emoticon|ac:task|time)[ >]"
    f'|{notation.STRUCK_STYLE}|vertical-align: ?su|highlight-colour|ac:name="status"'
)
_WORD = re.compile(r"[^\W_]{1,20}")
_WORDS_TRIED = 12
# Our text of a place is longer than Confluence's, by its marks and names.
_ALLOWANCE = 60


def may_mislead(storage: str) -> bool:
    """Bare text also has the bodies of macros that hide them from some readers."""
    has_apps = not storage_macros.SELF_CONTAINED.issuperset(storage_tree.macro_names(storage))
    return has_apps or bool(_LOST_IN_BARE_TEXT.search(storage))


def locate(excerpt: str, text: str) -> int | None:
    """Where in `text` the excerpt's most telling word is."""
    word = _rarest_word(excerpt, text)
    return text.find(word) if word else None


def restated(excerpt: str, storage: str) -> str:
    """The same place of the page, with `markers`. Its beginning, if the place is not found."""
    text = "\n".join(part for section in sections_of(storage) for part in section if part)
    word = _rarest_word(excerpt, text)
    found, before = text.find(word), excerpt.find(word)
    start = max(found - before - _ALLOWANCE, 0)
    end = found + len(excerpt) - before + _ALLOWANCE
    if start:
        start = markers.start_of_marked(text, text.find(" ", start, found) + 1 or start)
    if end < len(text):
        end = max(text.rfind(" ", found, end), end - _ALLOWANCE)
    return ("…" if start else "") + " ".join(text[start:end].split()) + "…" * (end < len(text))


def _rarest_word(excerpt: str, text: str) -> str:
    longest = sorted(dict.fromkeys(_WORD.findall(excerpt)), key=len, reverse=True)
    counts = {word: count for word in longest[:_WORDS_TRIED] if (count := text.count(word))}
    return min(counts, key=counts.__getitem__, default="")
