"""A PDF page's characters and where they stand. A PDF says no more, so the rest is inferred."""

import math
import re
from ctypes import c_double, create_string_buffer
from typing import Any, NamedTuple

from pypdfium2 import raw  # type: ignore[import-untyped]

from search_service.convert.files import symbols
from search_service.convert.files.marks import LOWERED, RAISED, STRUCK, marked
from search_service.convert.files.pdf_shapes import Box, lines

_WORD = re.compile(r"[^\s\ufffe\x02]+[\ufffe\x02]?")
# Only in a word with a digit does raised or lowered text change a value.
_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
# As shares of the height of the text before: a smaller one, moved by this much, and this near.
_SMALLER, _LEAST_RISE, _LEAST_DROP, _MOST_SHIFT, _MOST_GAP = 0.87, 0.15, 0.06, 0.7, 0.25
# How far above the baseline a line strikes text out, as shares of its height.
_STRIKE_FROM, _STRIKE_TO = 0.1, 0.5


class Word(NamedTuple):
    start: int  # A place in the page's text.
    end: int
    box: Box


class Glyphs:
    def __init__(self, page: Any) -> None:
        self._text_page = page.get_textpage()
        self._quarter_turns = _quarter_turns(self._text_page)
        # PDFium orders text as the page is displayed, and so scrambles one that shows it sideways.
        if page.get_rotation() != (upright := -self._quarter_turns % 4 * 90):
            page.set_rotation(upright)
            self._text_page = page.get_textpage()
        self._raw, count = self._text_page.raw, self._text_page.count_chars()
        self.text: str = self._text_page.get_text_range()
        if len(self.text) != count:  # Then a character's place in it is not its index.
            self.text = "".join(chr(raw.FPDFText_GetUnicode(self._raw, n)) for n in range(count))
        self._rectangle = raw.FS_RECTF()
        self._shown = list(self.text)
        for symbol in symbols.PRIVATE.finditer(self.text):
            self._shown[symbol.start()] = symbols.as_drawn(symbol[0], self._font(symbol.start()))
        self._mark_shifts()
        self.words = [self._word(*word.span()) for word in _WORD.finditer(self.text)]
        drawn = list(lines(page))
        self.lines = [line.turned(self._quarter_turns) for line in drawn]
        for line, turned in zip(drawn, self.lines, strict=True):
            if turned.height < turned.width:
                self.strike_out(line)

    def shown(self, start: int, end: int) -> str:
        """This part of `text` as a person sees it, with marks."""
        text = symbols.with_unknown_noted("".join(self._shown[start:end]))
        for mark in (STRUCK, RAISED, LOWERED):
            text = text.replace(mark * 2, "")
        text = re.sub(f"{STRUCK}( +){STRUCK}", r"\1", text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        # PDFium puts these for a hyphen at a line's end, which may be part of the word.
        return text.replace("\ufffe", "-").replace("\x02", "-").strip()

    def box(self, at: int) -> Box:
        """As high as the font, on the page turned so that its text runs from left to right."""
        found = self._rectangle
        raw.FPDFText_GetLooseCharBox(self._raw, at, found)
        box = Box(found.left, found.bottom, found.right, found.top)
        return box.turned(self._quarter_turns) if self._quarter_turns else box

    def _word(self, start: int, end: int) -> Word:
        left, bottom, right, top = self.box(start)
        return Word(start, end, Box(left, bottom, max(right, self.box(end - 1).right), top))

    def within(self, box: Box) -> str:
        return " ".join(self._text_page.get_text_bounded(*box).split())

    def strike_out(self, line: Box) -> bool:
        """Marks the text whose middle this runs through, if there is any."""
        line = line.turned(self._quarter_turns)
        y = (line.bottom + line.top) / 2
        first, last = self._index_at(line.left + 2, y), self._index_at(line.right - 2, y)
        if not 0 <= first <= last:
            return False
        rise = (y - self._baseline(first)) / max(self.box(first).height, 1)
        if not _STRIKE_FROM < rise < _STRIKE_TO:
            return False
        for at in range(first, last + 1):
            box = self.box(at)
            is_crossed = first < at < last or line.left < (box.left + box.right) / 2 < line.right
            if is_crossed and STRUCK not in self._shown[at]:
                self._shown[at] = marked(self._shown[at], STRUCK)
        return True

    def _index_at(self, x: float, y: float) -> int:
        point = Box(x, y, x, y).turned(-self._quarter_turns)
        reach = (0.5, 6) if self._quarter_turns % 2 else (6, 0.5)
        return int(raw.FPDFText_GetCharIndexAtPos(self._raw, point.left, point.top, *reach))

    def _mark_shifts(self) -> None:
        for word in _WITH_DIGIT.finditer(self.text):
            start, end = word.span()
            # PDFium often breaks the line before an exponent, and after it.
            base = start - 3 if self.text.endswith("\r\n", 1, start) else start
            before, shift = self.box(base), ""
            for at in range(max(base + 1, start), end):
                box = self.box(at)
                if not (shift := self._shift(base, before, at, box)):
                    base, before = at, box
                    continue
                self._shown[at] = marked(self._shown[at], shift)
                before = before._replace(right=box.right)
                if at == start:
                    self._shown[at - 2 : at] = "", ""
            if shift and self.text.startswith("\r\n", end, -1):
                self._rejoin(end, base, before)

    def _rejoin(self, line_end: int, base: int, before: Box) -> None:
        following = line_end + 2
        if abs(self._baseline(following) - self._baseline(base)) < before.height * _LEAST_DROP:
            is_apart = self.box(following).left - before.right > before.height * _LEAST_RISE
            self._shown[line_end:following] = " " * is_apart, ""

    def _shift(self, base: int, before: Box, at: int, box: Box) -> str:
        if not 0 < box.height < before.height * _SMALLER:
            return ""
        rise = (self._baseline(at) - self._baseline(base)) / before.height
        if abs(box.left - before.right) > before.height * _MOST_GAP or abs(rise) > _MOST_SHIFT:
            return ""
        return RAISED if rise > _LEAST_RISE else LOWERED if rise < -_LEAST_DROP else ""

    def _baseline(self, at: int) -> float:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._raw, at, x, y)
        return (y.value, x.value, -y.value, -x.value)[self._quarter_turns]

    def _font(self, at: int) -> str:
        """Such as "wingdings 2" for "BCDEEE+Wingdings2-Regular"."""
        name = create_string_buffer(256)
        raw.FPDFText_GetFontInfo(self._raw, at, name, len(name), None)
        found = re.search(r"(symbol|w[a-z]+dings) ?([23]?)", name.value.decode("latin-1").lower())
        return " ".join(found.groups()).strip() if found else ""


def _quarter_turns(text_page: Any) -> int:
    """Those that set most of the text upright. Landscape pages are often drawn sideways."""
    count = text_page.count_chars()
    angles = sorted(raw.FPDFText_GetCharAngle(text_page, count * n // 8) for n in range(8))
    return round(float(angles[4]) / (math.pi / 2)) % 4 if count else 0
