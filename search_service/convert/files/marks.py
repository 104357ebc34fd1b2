"""Marks that carry through anydoc what its document model has no place for.

They are written into a file's text before anydoc reads it, and turned into HTML afterwards. Each
is a noncharacter, which no real text holds.
"""

import re
from dataclasses import dataclass, field

# A leading space, which HTML would drop.
INDENT = "\ufde0"
RAISED, LOWERED, STRUCK = "\ufde1", "\ufde2", "\ufde3"
_INSERT = "\ufde4"
# Round a list item's number, which Word shows as a letter of this alphabet.
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
ALPHABETS = {"russianLower": "\ufde5", "russianUpper": "\ufde6"}
_LETTERED = re.compile(r"([\ufde5\ufde6])(\d+)\1")

_TAGS = {RAISED: "sup", LOWERED: "sub", STRUCK: "s"}
_MARKED = re.compile(f"([{''.join(_TAGS)}])(.*?)\\1", re.DOTALL)
_PLACEHOLDER = re.compile(rf"(?:<p>)?{_INSERT}(\d+){_INSERT}(?:</p>)?")
SHIFTS = {"superscript": RAISED, "subscript": LOWERED}


def marked(text: str, mark: str) -> str:
    return f"{mark}{text}{mark}" if text.strip() else text


def as_tags(html: str) -> str:
    html = _MARKED.sub(lambda m: f"<{_TAGS[m[1]]}>{as_tags(m[2])}</{_TAGS[m[1]]}>", html)
    # Word cuts text into runs anywhere, even inside an exponent.
    return re.sub(r"</(sup|sub|s)><\1>", "", html)


def _letter(number: re.Match[str]) -> str:
    repeats, letter = divmod(int(number[2]) - 1, len(_RUSSIAN))
    text = _RUSSIAN[letter] * (repeats + 1)
    return text.upper() if number[1] == ALPHABETS["russianUpper"] else text


@dataclass
class Mended:
    """A file as anydoc should read it."""

    data: bytes = b""
    warnings: list[str] = field(default_factory=list)
    _inserts: list[str] = field(default_factory=list)

    def placeholder(self, html: str) -> str:
        """The text of a paragraph that this HTML will replace."""
        self._inserts.append(html)
        return f"{_INSERT}{len(self._inserts) - 1}{_INSERT}"

    def filled(self, html: str) -> str:
        html = _LETTERED.sub(_letter, html)
        return _PLACEHOLDER.sub(lambda found: self._inserts[int(found[1])], html)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
