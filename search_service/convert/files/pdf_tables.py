"""Finds a PDF page's tables by their columns, so that a value after an empty cell keeps its own.

It only sorts the page's text into cells. No character is added or dropped.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from search_service.convert.files.pdf_glyphs import Glyphs

# As shares of the font's height: the gap that parts two cells, the widest gap between two rows, and
# the widest between two lines of one cell.
_CELL_GAP, _ROW_GAP, _LINE_GAP = 0.8, 3, 0.35
# A row of more lines is a page set in columns.
_MOST_LINES = 15
_LONGEST_LABEL = 40  # In characters.
_WORD = re.compile(r"[^\s\ufffe\x02]+[\ufffe\x02]?")
_LIST_MARK = re.compile(r"\W|\w{1,3}[.)]|(\d+\.)+\d*")


@dataclass(slots=True)
class _Phrase:
    """Words that stand together on one line. `start` and `end` are places in the page's text."""

    start: int
    end: int
    left: float
    right: float
    bottom: float
    top: float


_Row = list[_Phrase]
_Column = tuple[float, float]


@dataclass
class Table:
    start: int
    end: int
    # None where columns were seen, but do not line up.
    cells: list[list[str]] | None


def tables(glyphs: Glyphs) -> Iterator[Table]:
    rows = _rows(_phrases(glyphs), glyphs.text)
    runs = list(_runs(rows))
    taken = {row[0].start for run in runs for row in run}
    runs += filter(None, (_by_lines(row) for row in rows if row[0].start not in taken))
    for run in sorted(runs, key=lambda run: run[0][0].start):
        cells = _cells(run, glyphs)
        if cells and len(cells[0]) == 2 and all(_LIST_MARK.fullmatch(r[0] or "-") for r in cells):
            continue
        if cells or len(run) > 2:
            phrases = [phrase for row in run for phrase in row]
            yield Table(min(p.start for p in phrases), max(p.end for p in phrases), cells)


def _by_lines(row: _Row) -> list[_Row]:
    """A table listed column by column looks like one tall row, of phrases too short for prose."""
    if len(row) < 4 or sum(one.end - one.start for one in row) > len(row) * _LONGEST_LABEL / 2:
        return []
    lines: list[_Row] = []
    for phrase in sorted(row, key=lambda one: -one.top):
        if not lines or (phrase.top + phrase.bottom) / 2 < lines[-1][0].bottom:
            lines.append([])
        lines[-1].append(phrase)
    return lines if sum(len(line) > 1 for line in lines) > 1 else []


def _phrases(glyphs: Glyphs) -> list[_Phrase]:
    phrases: list[_Phrase] = []
    for word in _WORD.finditer(glyphs.text):
        start, end = word.span()
        left, bottom, right, top = glyphs.box(start)
        right = max(right, glyphs.box(end - 1).right)
        last = phrases[-1] if phrases else None
        if (
            last
            and last.bottom < (bottom + top) / 2 < last.top + (top - bottom) / 4
            and abs(left - last.right) < _CELL_GAP * (last.top - last.bottom)
        ):
            last.end, last.right = end, right
        else:
            phrases.append(_Phrase(start, end, left, right, bottom, top))
    return phrases


def _rows(phrases: list[_Phrase], text: str) -> list[_Row]:
    """Files list a table cell by cell, so a step back up means that the row goes on."""
    rows: list[_Row] = []
    bottoms: list[float] = []
    for phrase in phrases:
        row, bottom, height = [phrase], phrase.bottom, phrase.top - phrase.bottom
        if rows and _continues_cell(rows[-1], phrase, text):
            row, bottom = rows.pop() + row, min(bottom, bottoms.pop())
        while rows and bottoms[-1] < phrase.top - height / 3 and rows[-1][-1].right <= phrase.left:
            row, bottom = rows.pop() + row, min(bottom, bottoms.pop())
        rows.append(row)
        bottoms.append(bottom)
    return rows


def _continues_cell(row: _Row, phrase: _Phrase, text: str) -> bool:
    """Whether this is the next line of the row's last cell."""
    last = row[-1]
    height = last.top - last.bottom
    if not (row[0].right < phrase.left < last.right and last.left < phrase.right):
        return False
    if phrase.bottom > min(one.bottom for one in row) - height / 3:  # The row is that high anyway.
        return phrase.top < last.top
    spaces = text.count(" ", last.start, last.end)
    is_sentence = spaces > (0 if text[phrase.start].islower() else 2)
    return is_sentence and last.bottom - phrase.top < _LINE_GAP * height


def _runs(rows: list[_Row]) -> Iterator[list[_Row]]:
    """Rows that follow closely, from one with several cells to the last that is not just text."""
    run: list[_Row] = []
    for row in [*rows, []]:
        if run and not (row and _belongs(row, run)):
            while len(run[-1]) == 1 and run[-1][0].left < min(one.right for one in run[0]):
                run.pop()
            if sum(len(one) > 1 or one[0].left > run[0][0].right for one in run) > 1:
                yield run
            run = []
        if run or (len(row) > 1 and _is_short(row)):
            run.append(row)


def _is_short(row: _Row) -> bool:
    return row[0].top - min(one.bottom for one in row) < _MOST_LINES * (row[0].top - row[0].bottom)


def _belongs(row: _Row, run: list[_Row]) -> bool:
    first = row[0]
    gap = run[-1][-1].bottom - max(one.top for one in row)
    if not -1 < gap / max(first.top - first.bottom, 1) < _ROW_GAP or not _is_short(row):
        return False
    if len(row) == 1:  # A line of text runs across the columns, or is long.
        is_long = first.end - first.start > _LONGEST_LABEL and first.left < run[0][0].right
        return not is_long and len(_overlapped(first, _columns(run[:1]))) < 2
    # After a line of text, other columns are another table's.
    return len(run[-1]) > 1 or any(_overlapped(one, _columns(run)) for one in row[1:])


def _overlapped(phrase: _Phrase, columns: list[_Column]) -> list[int]:
    return [at for at, (a, b) in enumerate(columns) if a < phrase.right and phrase.left < b]


def _columns(rows: list[_Row]) -> list[_Column]:
    """Narrow phrases go first, so that a cell which spans two columns does not join them."""
    columns: list[_Column] = []
    for phrase in sorted((one for row in rows for one in row), key=lambda p: p.right - p.left):
        found = _overlapped(phrase, columns)
        if not found:
            columns.append((phrase.left, max(phrase.right, phrase.left + 0.1)))
        elif len(found) == 1:
            left, right = columns[found[0]]
            columns[found[0]] = min(left, phrase.left), max(right, phrase.right)
    return sorted(columns)


def _cells(rows: list[_Row], glyphs: Glyphs) -> list[list[str]] | None:
    columns = _columns(rows)
    cells, spanning = [[""] * len(columns) for _ in rows], 0
    for line, row in zip(cells, rows, strict=True):
        for phrase in row:
            found = _overlapped(phrase, columns) or [0]
            spanning += len(found) > 1
            line[found[0]] = f"{line[found[0]]} {glyphs.shown(phrase.start, phrase.end)}".lstrip()
    # A title at the left of its column may not reach over numbers at the right.
    for left, right in reversed(list(pairwise(range(len(columns))))):
        if cells[0][left] and not cells[0][right] and not any(line[left] for line in cells[1:]):
            for line in cells:
                line[left] += line.pop(right)
    return cells if len(cells[0]) > 1 and spanning <= len(rows) / 3 else None
