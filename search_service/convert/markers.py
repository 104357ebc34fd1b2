"""Stand-ins in text made from storage, for what is shown but must not match a query.

They are Unicode noncharacters, which no real text holds. None spans a space, so an excerpt can be
cut between any two words.
"""

import re
from collections.abc import Callable

from search_service.convert import notation

_STRUCK, _STRUCK_END = "\ufdd0", "\ufdd1"
_PERSON, _PERSON_END = "\ufdd2", "\ufdd3"
_NOTE, _NOTE_END, _NOTE_SPACE = "\ufdd4", "\ufdd5", "\ufdd6"

_WORD = re.compile(r"\S+")
_MARKED = re.compile(
    f"[{_STRUCK}{_PERSON}{_NOTE}](?:(?<={_STRUCK})[^{_STRUCK_END}]*.|[^{_PERSON_END}{_NOTE_END}]*.)"
)
_PERSON_MARKER = re.compile(f"{_PERSON}([^{_PERSON}{_PERSON_END}\\s…]*)({_PERSON_END}?)")
_STRUCK_GAP = re.compile(f"{_STRUCK_END}( *){_STRUCK}")
_STRUCK_RUN = re.compile(f"{_STRUCK}([^{_STRUCK}{_STRUCK_END}]*){_STRUCK_END}?")


def struck(text: str) -> str:
    return _WORD.sub(lambda word: f"{_STRUCK}{word[0]}{_STRUCK_END}", text)


def person(reference: str) -> str:
    """A mention whose name is yet to be looked up."""
    return f"{_PERSON}{reference}{_PERSON_END}"


def unmatched(text: str) -> str:
    """Words of ours, which the page's author did not write."""
    return f"{_NOTE}{text.replace(' ', _NOTE_SPACE)}{_NOTE_END}" if text else ""


def blanked(text: str) -> str:
    """The text with spaces for all that is marked, so that offsets stay the same."""
    if _STRUCK in text or _NOTE in text or _PERSON in text:
        return _MARKED.sub(lambda marked: " " * len(marked[0]), text)
    return text


def start_of_marked(text: str, offset: int) -> int:
    """The offset, moved back if it is inside a marker, as it can be in text without spaces."""
    for opening, closing in ((_PERSON, _PERSON_END), (_NOTE, _NOTE_END), (_STRUCK, _STRUCK_END)):
        start = text.rfind(opening, 0, offset)
        if start >= 0 and text.find(closing, start, offset) < 0:
            offset = start
    return offset


def authors_words(text: str) -> str:
    """Without mentions, emoticons and notes. Struck words stay, unmarked."""
    return " ".join(blanked(text.replace(_STRUCK, "").replace(_STRUCK_END, "")).split())


def people_in(text: str) -> list[str]:
    found = _PERSON_MARKER.findall(text) if _PERSON in text else []
    return [reference for reference, end in found if end]


def with_names(text: str, name_of: Callable[[str], str]) -> str:
    return _PERSON_MARKER.sub(lambda at: notation.mention(name_of(at[1])) if at[2] else "@", text)


def with_notes(text: str) -> str:
    return text.replace(_NOTE, "").replace(_NOTE_END, "").replace(_NOTE_SPACE, " ")


def spelled_out(text: str, name_of: Callable[[str], str] = lambda _: "") -> str:
    """The text in the common notation, with no marker left."""
    text = _STRUCK_GAP.sub(r"\1", with_notes(with_names(text, name_of)))
    return notation.printable(_STRUCK_RUN.sub(lambda run: notation.struck(run[1]), text))
