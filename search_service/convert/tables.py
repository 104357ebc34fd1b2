"""Write a table as what Markdown can hold: a plain grid, or else labelled rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from search_service.convert import dom, escaping, notation

RULE = "---"

# How far spans and ragged rows may inflate a table before it is no longer laid out as a grid.
_MAX_GRID_GROWTH = 30


@dataclass(slots=True)
class _Cell:
    node: LexborNode | None = None
    # Set where a cell of an earlier row is merged down to here.
    above: "_Cell | None" = None
    blocks: list[str] = field(default_factory=list)

    @property
    def shown(self) -> list[str]:
        if not self.above:
            return self.blocks
        is_short = sum(map(len, self.above.blocks)) <= notation.MAX_REPEATED_CHARS
        return self.above.blocks if is_short else [notation.SAME_AS_ABOVE]

    @property
    def is_header(self) -> bool:
        return bool(self.node and self.node.tag == "th")


_EMPTY = _Cell()
_SAME_AS_LEFT = _Cell(blocks=[notation.SAME_AS_LEFT])


def table_blocks(
    table: LexborNode,
    as_blocks: Callable[[LexborNode], list[str]],
    as_line: Callable[[LexborNode], str],
) -> list[str]:
    """`as_blocks` and `as_line` write a cell's content, in full or on one line."""
    rows = [
        cells
        for group in dom.children(table, "thead", "tbody", "tfoot")
        for row in dom.children(group, "tr")
        if (cells := [_Cell(node) for node in dom.children(row, "td", "th")])
    ]
    is_layout = len(rows) == 1 or all(len(row) == 1 for row in rows)
    blocks = "pre, table" + (f", {dom.HEADINGS}" if is_layout else "")
    has_blocks = any(group.css_first(blocks) for group in table.iter() if group.child)
    grid = _lay_out(rows)
    is_plain = grid and not has_blocks
    for row in rows:
        for cell in row:
            assert cell.node
            cell.blocks = [as_line(cell.node)] if is_plain else as_blocks(cell.node)
    captions = [at for caption in dom.children(table, "caption") for at in as_blocks(caption)]
    return captions + ([_plain_grid(grid)] if is_plain else _labelled_rows(grid or rows))


def _lay_out(rows: list[list[_Cell]]) -> list[list[_Cell]]:
    """A rectangle with merged cells spelled out, or nothing where that would be mostly filler."""
    max_width = _MAX_GRID_GROWTH * sum(map(len, rows)) // max(1, len(rows))
    grid: list[dict[int, _Cell]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left, own = 0, grid[top]
        for cell in row:
            while left in own:
                left += 1
            assert cell.node
            height = width = 1
            if "rowspan" in (attributes := cell.node.attrs) or "colspan" in attributes:
                height = dom.number(cell.node, "rowspan", 1)
                width = dom.number(cell.node, "colspan", 1)
            if left + width > max_width:
                return []
            own[left] = cell
            if height > 1 or width > 1:
                for down, line in enumerate(grid[top : top + max(height, 1)]):
                    line[left] = _Cell(above=cell) if down else cell
                    line.update(dict.fromkeys(range(left + 1, left + width), _SAME_AS_LEFT))
    width = max((max(line) + 1 for line in grid), default=0)
    return [[line.get(column, _EMPTY) for column in range(width)] for line in grid]


def _is_header(row: list[_Cell]) -> bool:
    data = (cell for cell in row if cell.node and not cell.is_header)
    return any(cell.is_header for cell in row) and not any(any(cell.blocks) for cell in data)


def _plain_grid(grid: list[list[_Cell]]) -> str:
    # Markdown needs a header row. An empty one keeps the first row of data from posing as one.
    rows = grid if _is_header(grid[0]) else [[_EMPTY] * len(grid[0]), *grid]
    lines = ["| " + " | ".join(["".join(cell.shown) for cell in row]) + " |" for row in rows]
    lines.insert(1, "|" + " --- |" * len(grid[0]))
    return "\n".join(lines)


def _labelled_rows(rows: list[list[_Cell]]) -> list[str]:
    """Each row between rules, each cell as ordinary blocks under its column's name."""
    parts: list[str] = []
    labels: dict[int, str] = {}
    if len(rows) > 1 and _is_header(rows[0]):
        header, *rows = rows
        for column, cell in enumerate(header):
            labels[column] = labels.get(column - 1, "") if cell is _SAME_AS_LEFT else _label(cell)
        # The header is also given in full: labels are cut, and an empty column shows none.
        names = [cell for cell in header if cell is not _SAME_AS_LEFT]
        if all(map(_is_one_line, names)):
            parts.append(escaping.escape_line_start(" | ".join(map(_label, names)).strip()))
        else:
            parts += [block for cell in names for block in cell.blocks]
    for row in rows:
        parts.append(RULE)
        for column, cell in enumerate(row):
            if cell is _SAME_AS_LEFT or not cell.shown:
                continue
            if label := labels.get(column, ""):
                parts.append(f"**{label}:**")
            parts += cell.shown
    return [*filter(None, parts), RULE] if parts else []


def _is_one_line(cell: _Cell) -> bool:
    text = "\n".join(cell.blocks)
    return (
        len(text) <= notation.MAX_REPEATED_CHARS and "\n" not in text and not text.startswith("#")
    )


def _label(cell: _Cell) -> str:
    if _is_one_line(cell):
        return "".join(cell.blocks).replace("**", "")
    assert cell.node
    dom.spell_out_marks(cell.node)
    for block in cell.node.css(f"p, {dom.PIN}p, li, div, {dom.HEADINGS}"):
        block.insert_after(" ")
    text = notation.printable(dom.plain_text(cell.node))
    return escaping.escape(text[: notation.MAX_REPEATED_CHARS])
