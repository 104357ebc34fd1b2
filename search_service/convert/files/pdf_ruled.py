"""A PDF page's tables that have their lines drawn. The lines say which cell each word is in."""

from bisect import bisect
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise
from typing import NamedTuple

from search_service.convert.files.grid import Sheet
from search_service.convert.files.marks import as_tags
from search_service.convert.files.pdf_glyphs import Glyphs, Word
from search_service.convert.files.pdf_shapes import Box

# In points. Lines that come this close are one line, or meet.
_NEAR = 3
# A page with more is a drawing.
_MOST_RULES = 600
# Lines down but none across make one tall row of all the data. So does a frame round the page.
_TALL_ROW_SHARE, _TALL_ROW_LINES = 0.5, 5


class _Rule(NamedTuple):
    """A line across the page at the height `at`, or down it at the distance `at`."""

    at: float
    start: float
    end: float

    def covers(self, place: float) -> bool:
        return self.start - _NEAR < place < self.end + _NEAR


def ruled_tables(glyphs: Glyphs) -> Iterator[tuple[list[Word], str]]:
    """Each table's words, which follow one another in the page's text, and its Markdown."""
    # Heights are negated, so that rows count from the top.
    across = _joined([_Rule(-b.top, b.left, b.right) for b in glyphs.lines if b.height < _NEAR])
    down = _joined([_Rule(b.left, -b.top, -b.bottom) for b in glyphs.lines if b.width < _NEAR])
    if len(across) + len(down) > _MOST_RULES:
        return
    for grid in _grids(across, down):
        inside = [at for at, word in enumerate(glyphs.words) if grid.slot(word.box)]
        if inside and inside[-1] - inside[0] == len(inside) - 1:
            words = glyphs.words[inside[0] : inside[-1] + 1]
            if markdown := grid.table(words, glyphs):
                yield words, markdown


def _joined(pieces: list[_Rule]) -> list[_Rule]:
    """Most programs draw each cell's borders apart."""
    places = _distinct([piece.at for piece in pieces])
    rules: list[_Rule] = []
    for piece in sorted(one._replace(at=places[bisect(places, one.at) - 1]) for one in pieces):
        if rules and rules[-1].at == piece.at and rules[-1].covers(piece.start):
            rules[-1] = rules[-1]._replace(end=max(rules[-1].end, piece.end))
        else:
            rules.append(piece)
    return [rule for rule in rules if rule.end - rule.start > 2 * _NEAR]


def _distinct(places: list[float]) -> list[float]:
    return [b for a, b in pairwise([float("-inf"), *sorted(places)]) if b - a > _NEAR]


def _grids(across: list[_Rule], down: list[_Rule]) -> Iterator["_Grid"]:
    """Lines that meet belong to one table."""
    groups: list[tuple[set[_Rule], set[_Rule]]] = []
    for rule in down:
        met, downs = {one for one in across if one.covers(rule.at) and rule.covers(one.at)}, {rule}
        for group in [group for group in groups if group[0] & met]:
            groups.remove(group)
            met, downs = met | group[0], downs | group[1]
        groups.append((met, downs))
    return (_Grid(*group) for group in groups if group[0])


class _Grid:
    def __init__(self, across: set[_Rule], down: set[_Rule]) -> None:
        self._across, self._down = across, down
        self._xs, self._ys = _borders(down, across), _borders(across, down)

    def slot(self, box: Box) -> tuple[int, int] | None:
        """The row and column, counted from 1."""
        row = bisect(self._ys, -(box.top + box.bottom) / 2)
        column = bisect(self._xs, box.left + min(box.width, box.height) / 2)
        return (row, column) if 0 < row < len(self._ys) and 0 < column < len(self._xs) else None

    def table(self, words: list[Word], glyphs: Glyphs) -> str:
        """Empty if the lines are not those of a table, such as a diagram's."""
        if not any(one.covers(self._xs[0]) and one.covers(self._xs[-1]) for one in self._across):
            return ""
        cells = {slot: self._cell(*slot) for slot in {self.slot(w.box) for w in words} if slot}
        tallest = _TALL_ROW_LINES * words[0].box.height
        tallest = max(tallest, _TALL_ROW_SHARE * (self._ys[-1] - self._ys[0]))
        if any(below - above > tallest for above, below in pairwise(self._ys)):
            return ""
        sheet = Sheet("", merged=sorted(set(cells.values())))
        for (top, left, *_), group in groupby(words, lambda w: cells[self.slot(w.box) or (0, 0)]):
            run = list(group)
            text = " ".join(glyphs.shown(run[0].start, run[-1].end).split())
            sheet.append(top, left, as_tags(escape(text, quote=False)))
        is_table = len(sheet.rows) > 1 and any(len(row) > 1 for row in sheet.rows.values())
        return "\n".join(sheet.table()).strip() if is_table else ""

    def _cell(self, row: int, column: int) -> tuple[int, int, int, int]:
        """Top, left, bottom and right. A merged cell reaches on to where a line is drawn."""
        x, y = sum(self._xs[column - 1 : column + 1]) / 2, sum(self._ys[row - 1 : row + 1]) / 2
        top, bottom = _span(row, self._ys, [one.at for one in self._across if one.covers(x)])
        left, right = _span(column, self._xs, [one.at for one in self._down if one.covers(y)])
        return top, left, bottom, right


def _borders(rules: set[_Rule], crossing: set[_Rule]) -> list[float]:
    """A table may be open at its sides, so the ends of the crossing lines count too."""
    ends = min(one.start for one in crossing), max(one.end for one in crossing)
    return _distinct([*ends, *(one.at for one in rules)])


def _span(slot: int, borders: list[float], lines: list[float]) -> tuple[int, int]:
    drawn = {0, len(borders) - 1, *(bisect(borders, line) - 1 for line in lines)}
    return max(at for at in drawn if at < slot) + 1, min(at for at in drawn if at >= slot)
