"""A Markdown text as the lines that are compared, each with what it takes to place it."""

import re
from dataclasses import dataclass, field

from search_service.reading.structure import Block, Heading, parse

_ITEM_NUMBER = re.compile(r"^([ >]*+)(\d{1,9})(?=[.)] )")
_LINE_START = re.compile(r"([ >]*+)((?:[-*+]|\d{1,9}[.)]) )?")
_HEADING_MARK = re.compile(r"[ >]*+#{1,6} ")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ESCAPE_CODE_OR_STRIKE = re.compile(r"\\.|(`++).{1,2000}?\1|~~")


@dataclass(slots=True, eq=False)
class Group:
    """The lines of one table or code block."""

    # Empty for a table.
    fence: str
    # The line that introduces it, such as "Production:".
    label: "Line | None"
    column_names: list["Line"] = field(default_factory=list)
    # The same table or code block in the other version.
    twin: "Group | None" = None
    # Set if columns were added or removed: for each column of the diff, this table's own, if any.
    columns: list[int | None] | None = None


@dataclass(slots=True, eq=False)
class Line:
    text: str
    # The headings above it, outermost first. A heading is not above itself.
    path: tuple[Heading, ...]
    group: Group | None
    # What leads in to it: a label, the list items that it is under, or the previous line of code.
    leads: tuple["Line", ...] = ()
    # The same line in the other version, if it did not change.
    twin: "Line | None" = None

    @property
    def table(self) -> Group | None:
        return self.group if self.group and not self.group.fence else None

    @property
    def starts_table(self) -> bool:
        return bool(self.table and self is self.table.column_names[0])

    @property
    def cells(self) -> list[str]:
        """A row's cells, with an empty one for each column that only the other version has."""
        cells = [cell.strip() for cell in _CELL_BORDER.split(self.text.removesuffix(" |"))[1:]]
        if not (self.group and self.group.columns):
            return cells
        return ["" if at is None else "".join(cells[at : at + 1]) for at in self.group.columns]

    @property
    def heading_mark(self) -> str:
        found = None if self.group else _HEADING_MARK.match(self.text)
        return found[0] if found else ""

    @property
    def item_number(self) -> int:
        found = None if self.group else _ITEM_NUMBER.match(self.text)
        return int(found[2]) if found else 0

    @property
    def key(self) -> tuple[str, bool]:
        """A list item is the same item after an insertion has renumbered it."""
        if self.group or not (found := _ITEM_NUMBER.match(self.text)):
            return self.text, bool(self.group)
        return found[1] + self.text[found.end() :], False


def lines_of(markdown: str) -> list[Line]:
    """Without blank lines, fences and table rules, which say nothing by themselves."""
    structure = parse(markdown)
    headings = {heading.start: heading for heading in structure.headings}
    blocks = structure.blocks[::-1]
    lines: list[Line] = []
    path: tuple[Heading, ...] = ()
    items: list[tuple[int, Line]] = []
    group: Group | None = None
    is_struck = False
    end = 0
    for text in markdown.split("\n"):
        start, end = end, end + len(text) + 1
        while blocks and blocks[-1].end <= start:
            blocks.pop()
        block = blocks[-1] if blocks and blocks[-1].start <= start else None
        # In code, a ">" beyond those of the quote around it is text.
        if not text.strip("> \t") and not (block and text.count(">") > block.closer.count(">")):
            is_struck = False
            continue
        last = lines[-1] if lines else None
        label = last if last and _is_label(last) else None
        if not block:
            group = None
        elif start == block.start:
            group = Group(block.closer.lstrip("> \t"), label)
        if block and _is_frame(block, start, end, text):
            continue
        while path and path[-1].end <= start:
            path = path[:-1]
        line = Line(text.rstrip(), path, group)
        if not group:
            line.text, is_struck = _with_strike_closed(line.text, is_struck)
            items, above = _items_after(line, items)
            line.leads = (*above, label) if label and label not in above else above
        elif group.fence:
            line.leads = (last,) if last and last.group is group else ()
        elif block and start < block.rows:
            group.column_names.append(line)
        lines.append(line)
        if start in headings:
            path += (headings[start],)
    return lines


def _is_label(line: Line) -> bool:
    return line.text.endswith((":", ":**")) and not (line.group or line.heading_mark)


def _is_frame(block: Block, start: int, end: int, text: str) -> bool:
    if block.closer:
        return start == block.start or (end >= block.end and text.rstrip() == block.closer)
    return block.start < start < block.body


def _line_start(text: str) -> re.Match[str]:
    found = _LINE_START.match(text)
    assert found
    return found


def _items_after(
    line: Line, items: list[tuple[int, Line]]
) -> tuple[list[tuple[int, Line]], tuple[Line, ...]]:
    """The list items that are open after this line, by indent, and those that it is under."""
    indent, bullet = _line_start(line.text).groups()
    if not indent:
        return [(0, line)] if bullet else [], ()
    items = [item for item in items if item[0] < len(indent)]
    above = tuple(item for _, item in items)
    return ([*items, (len(indent), line)] if bullet else items), above


def _with_strike_closed(text: str, is_struck: bool) -> tuple[str, bool]:
    """A line from the middle of a struck passage must not read as one that stands."""
    if is_struck:
        indent = _line_start(text).end(1)
        text = f"{text[:indent]}~~{text[indent:]}"
    if "~~" not in text:
        return text, False
    is_open = sum(found[0] == "~~" for found in _ESCAPE_CODE_OR_STRIKE.finditer(text)) % 2 == 1
    return text + "~~" * is_open, is_open
