"""Find the headings, code blocks and tables of a Markdown text, by character offset."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

# Longer names are cut, as they are in search hits.
MAX_NAME_CHARS = 200

_CONTAINERS = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+")
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_CELL_HEADING = re.compile(r"(?:\| |<br>)<h([1-6])>(.{1,2000}?)</h\1>")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_TABLE_RULE = re.compile(r"\|(?: *+:?-++:? *+\|)++\s*$")
_CSV_RECORD = re.compile(r'(?:[^\n"]++|(?<![^,;|\t\n])"(?:[^"]++|"")*+"|")*+\n?')
_LINK = re.compile(
    r"(!?)\[((?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+)\]\((?:<[^<>]*+>|(?:[^()]|\([^()]*+\))*+)\)"
)
# Strike-through is not undone: a struck heading must not read as one that stands.
_INLINE = re.compile(r"(`++)(.+?)\1|\*\*(.+?)\*\*|<(\w++:[^ <>]++)>|\\([^\w\s]|_)")


class Span(NamedTuple):
    start: int
    end: int


@dataclass(slots=True)
class Heading:
    level: int
    name: str
    start: int
    end: int
    """Where its section ends, subsections included."""


@dataclass(slots=True)
class Block:
    """A code block or a table: what it takes to cut one and keep both parts readable."""

    start: int
    body: int
    """Where its opening fence, or its header, ends."""
    end: int
    opener: str
    """What reopens it after a cut: a fence, or a header row with no words."""
    closer: str = ""
    header: str = ""
    """The line with the column names, of a table or of a `csv` block."""
    rows: int = 0
    """Where the rows below the column names start. 0 for code."""


@dataclass
class Structure:
    text: str
    headings: list[Heading] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    @cached_property
    def digest(self) -> bytes:
        return blake2b(self.text.encode(errors="surrogatepass"), digest_size=6).digest()

    def block_around(self, offset: int) -> Block | None:
        """The block that a cut at this offset would divide."""
        index = bisect_left(self.blocks, offset, key=lambda block: block.start) - 1
        return self.blocks[index] if index >= 0 and offset < self.blocks[index].end else None

    def blocks_in(self, span: Span) -> list[Block]:
        """Those that lie in the span, wholly or in part."""
        first = bisect_left(self.blocks, span.start + 1, key=lambda block: block.end)
        return self.blocks[first : bisect_left(self.blocks, span.end, key=lambda b: b.start)]

    def headings_in(self, span: Span) -> list[Heading]:
        first, last = (bisect_left(self.headings, at, key=lambda h: h.start) for at in span)
        return self.headings[first:last]


def parse(text: str) -> Structure:
    """Scan the text once. Quotes and list items may hold any of the three."""
    found = Structure(text)
    code: Block | None = None
    table: Block | None = None
    fence = previous = ""
    in_list = False
    end = 0
    for line in text.split("\n"):
        start, end = end, min(end + len(line) + 1, len(text))
        if code:
            if fence in line and _closes(line, fence, code.closer):
                code.end, code = end, None
            elif code.rows == start and not code.header:
                code.header, code.rows = line, record_end(text, start, len(text))
            continue
        lead = containers[0] if (containers := _CONTAINERS.match(line)) else ""
        rest = line[len(lead) :]
        if line[:1].strip() or lead.strip():
            in_list = bool(lead.strip())
        if not rest.startswith("|"):
            table = None
        if lead.startswith(("    ", "\t")) and not in_list:
            pass  # An indented code block.
        elif table:
            # A table with no header row mostly has the names of its columns in the first row.
            if start == table.body and not table.header.strip("| "):
                table.rows = end
            table.end = end
            _add_cell_headings(found, rest, start)
        elif heading := _HEADING.match(rest):
            _add_heading(found, len(heading[1]), heading[2], start)
        elif opening := _FENCE.match(rest):
            fence = opening[0]
            closer = _indent(lead) + fence
            code = Block(start, end, len(text), opener=closer + "\n", closer=closer)
            code.rows = end if rest[len(fence) :].strip() in ("csv", "tsv") else 0
            found.blocks.append(code)
        elif previous.startswith("|") and _TABLE_RULE.match(rest):
            top, columns, indent = (
                text.rfind("\n", 0, start - 1) + 1,
                rest.count("|") - 1,
                _indent(lead),
            )
            opener = f"{indent}|{' |' * columns}\n{indent}|{'-|' * columns}\n"
            table = Block(top, end, end, opener, header=previous, rows=end)
            found.blocks.append(table)
            _add_cell_headings(found, previous, top)
        previous = rest
    _close_sections(found.headings)
    return found


def record_end(text: str, start: int, limit: int) -> int:
    """Where the CSV record that starts here ends: a quoted value can span lines."""
    record = _CSV_RECORD.match(text, start, limit)
    return record.end() if record else limit


def _indent(lead: str) -> str:
    """What later lines of the same quote or list item start with."""
    return re.sub(r"[^>\t]", " ", lead)


def _closes(line: str, fence: str, closer: str) -> bool:
    return (
        not line.lstrip(" \t>").rstrip().strip(fence[0])
        and line.count(">") == closer.count(">")
        and line.index(fence) < len(closer) - len(fence) + 4
    )


def _add_cell_headings(found: Structure, row: str, start: int) -> None:
    for level, title in _CELL_HEADING.findall(row):
        _add_heading(found, int(level), title.replace("<br>", " "), start)


def _add_heading(found: Structure, level: int, title: str, start: int) -> None:
    title = re.sub(r" #+$", "", title[: 10 * MAX_NAME_CHARS].rstrip())
    title = _LINK.sub(lambda link: "" if link[1] else link[2], title)
    title = _INLINE.sub(lambda marked: marked[marked.lastindex or 0], title)
    if name := " ".join(title.split())[:MAX_NAME_CHARS].rstrip():
        found.headings.append(Heading(level, name, start, len(found.text)))


def _close_sections(headings: list[Heading]) -> None:
    unclosed: list[Heading] = []
    for heading in headings:
        # Headings in one table row start together, and must not end each other.
        while (
            unclosed and unclosed[-1].level >= heading.level and unclosed[-1].start < heading.start
        ):
            unclosed.pop().end = heading.start
        unclosed.append(heading)
