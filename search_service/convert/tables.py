"""Rewrite tables into what Markdown can hold: a plain grid, or else labelled rows."""

import re
from dataclasses import dataclass
from html import escape

from selectolax.lexbor import LexborNode

from search_service.convert import dom

# Stands for the "<" of a tag meant for the Markdown: the converter escapes a real one.
TAG_START = "\ufdd1"  # A noncharacter, which no real text holds.

_MAX_REPEATED_CHARS = 120
# How far spans and ragged rows may inflate a table before it is no longer laid out as a grid.
_MAX_GRID_GROWTH = 30
_MORE_THAN_TEXT = re.compile(r"<(?:h[1-6]|pre|a|img|table)\b")
_BULLETS = "•◦▪"


@dataclass(slots=True)
class _Cell:
    html: str
    text: str
    is_header: bool = False
    rows: int = 1
    columns: int = 1


_EMPTY = _Cell("", "")
_SAME_AS_LEFT = _Cell("←", "")


def rewrite_tables(body: LexborNode) -> None:
    for table in dom.innermost_first(body, "table"):
        _rewrite(table)


def _rewrite(table: LexborNode) -> None:
    source = [
        cells
        for group in dom.children(table, "thead", "tbody", "tfoot")
        for row in dom.children(group, "tr")
        if (cells := dom.children(row, "td", "th"))
    ]
    is_layout = len(source) == 1 or all(len(row) == 1 for row in source)
    has_blocks = any(inner.mem_id != table.mem_id for inner in table.css("pre, table")) or (
        is_layout and table.css_first(dom.HEADINGS)
    )
    if not has_blocks:
        _flatten_cells(table)
    rows = [[_read_cell(cell) for cell in row] for row in source]
    grid = _lay_out(rows)
    html = _labelled_rows(grid or rows) if has_blocks or not grid else _plain_grid(grid)
    captions = (f"<p>{caption.inner_html}</p>" for caption in dom.children(table, "caption"))
    dom.replace(table, "div", "".join(captions) + html)


def _flatten_cells(table: LexborNode) -> None:
    """Keep the meaning of lists and headings, which a one-line Markdown cell would lose."""
    listings = table.css("ul, ol")
    depths: dict[int, int] = {}
    for listing in listings:
        depth = depths.get(listing.parent.mem_id, -1) + 1 if listing.parent else 0
        first = _number(listing, "start")
        for number, item in enumerate(dom.children(listing, "li"), first):
            depths[item.mem_id] = depth
            marker = f"{number}." if listing.tag == "ol" else _BULLETS[depth % len(_BULLETS)]
            dom.prefix(item, f"{marker} ")
    for node in dom.innermost_first(table, "ul, ol, li"):
        dom.wrap(node, "div", "")
        node.unwrap(delete_empty=True)
    for heading in dom.innermost_first(table, dom.HEADINGS):
        if dom.plain_text(heading):
            tag = heading.tag
            dom.replace(heading, "p", f"{TAG_START}{tag}>{heading.inner_html}{TAG_START}/{tag}>")


def _number(node: LexborNode, name: str) -> int:
    value = dom.attribute(node, name).strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 7 else 1


def _read_cell(node: LexborNode) -> _Cell:
    cell = _Cell(
        node.inner_html or "", " ".join(node.text(separator=" ").split()), node.tag == "th"
    )
    if "rowspan" in node.attrs or "colspan" in node.attrs:
        cell.rows, cell.columns = _number(node, "rowspan"), _number(node, "colspan")
    return cell


def _lay_out(rows: list[list[_Cell]]) -> list[list[_Cell]] | None:
    """A rectangle with merged cells spelled out, or None where that would be mostly filler."""
    max_width = _MAX_GRID_GROWTH * sum(map(len, rows)) // max(1, len(rows))
    grid: list[dict[int, _Cell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            if left + cell.columns > max_width:
                return None
            for down, line in enumerate(grid[top : top + cell.rows]):
                line[left] = _repeated(cell) if down else cell
                for across in range(1, cell.columns):
                    line[left + across] = _SAME_AS_LEFT
    width = max((max(line) + 1 for line in grid), default=0)
    return [[line.get(column, _EMPTY) for column in range(width)] for line in grid]


def _repeated(cell: _Cell) -> _Cell:
    """A cell merged downwards, as later rows show it, so that each row reads on its own."""
    text = cell.text if len(cell.text) <= _MAX_REPEATED_CHARS else "↑"
    return _Cell(escape(text), text, cell.is_header)


def _is_header(row: list[_Cell]) -> bool:
    return any(cell.is_header for cell in row) and all(c.is_header or not c.text for c in row)


def _plain_grid(grid: list[list[_Cell]]) -> str:
    # Markdown needs a header row. An empty one keeps the first row of data from posing as one.
    header, *rows = grid if _is_header(grid[0]) else [[_EMPTY] * len(grid[0]), *grid]
    head = "".join(f"<th>{cell.html}</th>" for cell in header)
    lines = ("".join(f"<td>{cell.html}</td>" for cell in row) for row in rows)
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _labelled_rows(rows: list[list[_Cell]]) -> str:
    """Each row between rules, each cell as ordinary blocks under its column's name."""
    parts: list[str] = []
    labels: dict[int, str] = {}
    if len(rows) > 1 and _is_header(rows[0]):
        header, *rows = rows
        for column, cell in enumerate(header):
            label = labels.get(column - 1, "") if cell is _SAME_AS_LEFT else cell.text
            labels[column] = label[:_MAX_REPEATED_CHARS]
        # The header is also given in full: labels are cut, and an empty column shows none.
        names = [cell for cell in header if cell is not _SAME_AS_LEFT]
        if any(_MORE_THAN_TEXT.search(cell.html) for cell in names):
            parts.extend(f"<div>{cell.html}</div>" for cell in names)
        else:
            parts.append(f"<p>{escape(' | '.join(cell.text for cell in names))}</p>")
    for row in rows:
        parts.append("<hr>")
        for column, cell in enumerate(row):
            if cell is _SAME_AS_LEFT or not cell.html.strip():
                continue
            if label := labels.get(column, ""):
                parts.append(f"<p><strong>{escape(label)}:</strong></p>")
            parts.append(f"<div>{cell.html}</div>")
    return "".join(parts) + "<hr>" if parts else ""
