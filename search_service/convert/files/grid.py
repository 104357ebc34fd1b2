"""A sheet's cells as a Markdown table. A page's way is too slow for a million cells."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape

from search_service.convert.files.result import bounded
from search_service.convert.markdown import to_markdown
from search_service.convert.notation import MAX_REPEATED_CHARS, SAME_AS_ABOVE, SAME_AS_LEFT
from search_service.errors import TooLarge

MAX_SHEET_CELLS = 10_000_000
MAX_TITLE_ROWS = 5
# A cell that has none of these is the same in HTML and in Markdown.
_SPECIAL = re.compile(r"[<&*_`~^|\\\[\]\x00-\x1f\x7f-\x9f]")
# Noncharacters that stand for a cell's start and for a line break, while cells are converted.
_CELL, _BREAK = "\ufdea", "\ufdeb"
_CELLS_AT_ONCE = 5000


@dataclass
class Sheet:
    name: str
    # Inline HTML, by row and then column. Empty cells are absent.
    rows: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    # Top, left, bottom and right, inclusive.
    merged: list[tuple[int, int, int, int]] = field(default_factory=list)
    # Inline HTML for what floats over the cells, such as a text box.
    extras: list[str] = field(default_factory=list)

    def append(self, row: int, column: int, text: str) -> None:
        self.rows[row][column] = f"{self.rows[row].get(column, '')} {text}".lstrip()

    def lines(self) -> Iterator[str]:
        if self.rows or self.extras:
            title = escape(f"Sheet{self.name and ': '}{self.name}")
            yield "\n" + to_markdown(f"<h1>{title}</h1>", "")
            yield from self.table() if self.rows else ()
            yield from ("\n" + to_markdown(f"<p>{extra}</p>", "") for extra in self.extras)

    def table(self) -> Iterator[str]:
        """Empty rows and columns are left out, and titles go above the column names."""
        numbers = sorted(self.rows)
        columns = sorted({column for row in self.rows.values() for column in row})
        if len(numbers) * len(columns) > MAX_SHEET_CELLS:
            raise TooLarge(
                f"A sheet's table has over {MAX_SHEET_CELLS:,} cells, counting the empty ones. "
                "Open the file in a browser."
            )
        start = [[self.rows[n].get(c, "") for c in columns] for n in numbers[: MAX_TITLE_ROWS + 1]]
        titles = title_row_count(start)
        yield from ("\n" + to_markdown(f"<p>{row[0]}</p>", "") for row in start[:titles])
        yield ""
        self._convert_cells()
        self._spell_out_merged(numbers[titles:], columns)
        for number in numbers[titles:]:
            row = self.rows[number]
            yield f"| {' | '.join([row.get(column, '') for column in columns])} |"
            if number == numbers[titles]:
                yield "|" + " --- |" * len(columns)

    def _convert_cells(self) -> None:
        distinct = {html for row in self.rows.values() for html in row.values()}
        special = list(filter(_SPECIAL.search, distinct))
        markdown: dict[str, str] = {}
        for at in range(0, len(special), _CELLS_AT_ONCE):
            batch = special[at : at + _CELLS_AT_ONCE]
            markdown.update(zip(batch, _cells_markdown(batch), strict=True))
        for row in self.rows.values() if markdown else ():
            for column, html in row.items():
                row[column] = markdown.get(html, html)

    def _spell_out_merged(self, numbers: list[int], columns: list[int]) -> None:
        """As in a page's table, so that each row reads on its own."""
        for top, left, bottom, right in self.merged:
            if not (text := self.rows.get(top, {}).get(left)):
                continue
            repeated = text if len(text) <= MAX_REPEATED_CHARS else SAME_AS_ABOVE
            for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                row = self.rows[number]
                for column in columns[bisect_left(columns, left) : bisect_right(columns, right)]:
                    row[column] = SAME_AS_LEFT
                row[left] = text if number == top else repeated


def title_row_count(rows: Sequence[Sequence[str]]) -> int:
    """How many of a table's first rows stand above its column names: those with one cell."""
    return next((at for at, row in enumerate(rows) if any(map(str.strip, row[1:]))), 0)


def telling_colours(row: Sequence[tuple[str, bool]]) -> set[str]:
    """Of each cell's (colour, has text): the colours that are all that their cells say.

    One that the row's text has too is only a stripe.
    """
    with_text = {colour for colour, has_text in row if has_text}
    return {colour for colour, _ in row if colour and with_text} - with_text


def _cells_markdown(cells: list[str]) -> list[str]:
    html = "".join(f"<p>{_CELL} {cell.replace('<br>', _BREAK)}</p>" for cell in cells)
    markdown = re.sub(r"(?<!\\)((?:\\\\)*)\|", r"\1\\|", to_markdown(html, ""))
    return [" ".join(cell.split()).replace(_BREAK, "<br>") for cell in markdown.split(_CELL)[1:]]


def sheets_markdown(sheets: Iterable[Sheet]) -> str:
    return "\n".join(bounded(line for sheet in sheets for line in sheet.lines())).strip()
