"""A PDF page's text that stands in columns with no lines between them.

It becomes a table only where each value stands under exactly one title. Any other would be a guess,
so it keeps its places on the page, in a code block.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import chain, pairwise

from search_service.convert.files.marks import as_tags
from search_service.convert.files.pdf_glyphs import Glyphs, Word
from search_service.convert.files.pdf_shapes import Box

# As shares of the font's height: the gap that parts two cells, the widest gap between two rows,
# and the widest after a list item's mark.
_CELL_GAP, _ROW_GAP, _LIST_GAP = 0.8, 3, 3
# Prose set in columns has long phrases, and many lines or a few that stand side by side.
_PROSE_CHARS, _PROSE_LINES, _PROSE_FULL_LINES = 20, 15, 3
_LONGEST_LABEL = 40  # In characters.
_LIST_MARK = re.compile(r"\W|\w{1,3}[.)]|(\d+\.)+\d*")

# Of phrases: words that stand together on one line.
_Row = list[Word]


def text_html(words: list[Word], glyphs: Glyphs) -> Iterator[str]:
    """These words, which follow one another in the page's text."""
    if not words:
        return
    done = words[0].start
    for run in _runs(_rows(_phrases(words), glyphs.text)):
        yield paragraph(glyphs.shown(done, run[0].start))
        lines = _lines(run)
        yield _table(lines, glyphs) or _in_place(lines, glyphs)
        done = run[-1].end
    yield paragraph(glyphs.shown(done, words[-1].end))


def paragraph(text: str) -> str:
    return f"<p>{as_tags('<br>'.join(escape(text, quote=False).splitlines()))}</p>"


def _phrases(words: list[Word]) -> list[Word]:
    phrases = words[:1]
    for word in words[1:]:
        last, box = phrases[-1].box, word.box
        is_level = last.bottom < (box.bottom + box.top) / 2 < last.top + box.height / 4
        if is_level and abs(box.left - last.right) < _CELL_GAP * last.height:
            joined = Box(last.left, last.bottom, box.right, last.top)
            phrases[-1] = Word(phrases[-1].start, word.end, joined)
        else:
            phrases.append(word)
    return phrases


def _rows(phrases: list[Word], text: str) -> list[_Row]:
    """Files list a table cell by cell, so a step back up means that the row goes on."""
    rows: list[_Row] = []
    for phrase in phrases:
        at, (left, _, _, top) = len(rows), phrase.box
        level = top - phrase.box.height / 3
        while at and rows[at - 1][0].box.right <= left and _bottom(rows[at - 1]) < level:
            at -= 1
        if len(rows) - at > _PROSE_LINES and _is_wordy(list(chain(*rows[at:]))):
            at = len(rows)  # The page's next column starts here.
        row = [*chain(*rows[at:]), phrase]
        is_indented = len(row) == 2 and left - row[0].box.right < _LIST_GAP * phrase.box.height
        if is_indented and _LIST_MARK.fullmatch(text, row[0].start, row[0].end):
            row = [Word(row[0].start, phrase.end, phrase.box._replace(left=row[0].box.left))]
        rows[at:] = [row]
    return rows


def _bottom(row: _Row) -> float:
    return min(one.box.bottom for one in row)


def _runs(rows: list[_Row]) -> Iterator[list[Word]]:
    """Rows that follow closely, from one with several cells to the last that is not just text."""
    run: list[_Row] = []
    for row in [*rows, []]:
        if run and not (row and _belongs(row, run)):
            first_column_end = run[0][0].box.right
            while len(run[-1]) == 1 and run[-1][0].box.left < first_column_end:
                run.pop()
            phrases = [phrase for one in run for phrase in one]
            if len(_lines(phrases)) > 1:
                yield phrases
            run = []
        if run or (len(row) > 1 and not _is_prose(row)):
            run.append(row)


def _is_wordy(row: _Row) -> bool:
    return row[-1].end - row[0].start > len(row) * _PROSE_CHARS


def _is_prose(row: _Row) -> bool:
    return _is_wordy(row) and sum(len(line) > 1 for line in _lines(row)) >= _PROSE_FULL_LINES


def _belongs(row: _Row, run: list[_Row]) -> bool:
    first = row[0]
    gap = run[-1][-1].box.bottom - max(one.box.top for one in row)
    if not -1 < gap / max(first.box.height, 1) < _ROW_GAP or _is_prose(row):
        return False
    if len(row) > 1 or first.box.left > run[0][0].box.right:
        return True
    # A line of text is long, or runs across the columns.
    return first.end - first.start <= _LONGEST_LABEL and first.box.right < run[0][-1].box.left


def _lines(phrases: list[Word]) -> list[_Row]:
    lines: list[_Row] = []
    for phrase in sorted(phrases, key=lambda one: -one.box.top):
        if not lines or (phrase.box.top + phrase.box.bottom) / 2 < lines[-1][0].box.bottom:
            lines.append([])
        lines[-1].append(phrase)
    return [sorted(line, key=lambda one: one.box.left) for line in lines]


def _table(lines: list[_Row], glyphs: Glyphs) -> str:
    """Empty unless each line is a row with a label and a value, each under a title of its own."""
    titles, html = [title.box for title in lines[0]], ""
    for line in lines:
        cells = [""] * len(titles)
        for start, end, box in line:
            over = [at for at, t in enumerate(titles) if t.left < box.right and box.left < t.right]
            if len(over) != 1 or cells[over[0]]:
                return ""
            cells[over[0]] = as_tags(escape(glyphs.shown(start, end), quote=False))
        if not cells[0] or len(line) < 2:
            return ""
        html += "<tr>" + "".join(f"<{'td' if html else 'th'}>{cell}" for cell in cells)
    return f"<table>{html}</table>"


def _in_place(lines: list[_Row], glyphs: Glyphs) -> str:
    """A character stands for a width so small that no phrase pushes the next one aside."""
    margin = min(line[0].box.left for line in lines)
    height = max(one.box.height for line in lines for one in line)
    gaps = (
        (b.box.left - a.box.left) / (a.end - a.start + 2) for row in lines for a, b in pairwise(row)
    )
    width = max(min([height / 2, *gaps]), height / 5, 1)
    html = []
    for line in lines:
        text = ""
        for start, end, box in line:
            place = round((box.left - margin) / width)
            text = (text and f"{text}  ").ljust(place) + " ".join(glyphs.shown(start, end).split())
        html.append(as_tags(escape(text, quote=False)))
    return "<pre>{}</pre>".format("\n".join(html))
