"""The changed lines of two Markdown texts, each with what it takes to place it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from search_service.reading.diff.alignment import Change, changes, likely_edits
from search_service.reading.diff.marks import Marks
from search_service.reading.structure import Block, Heading, parse

_ITEM_NUMBER = re.compile(r"^([ >]*+)\d{1,9}(?=[.)] )")
_HEADING_MARK = re.compile(r"[ >]*+#{1,6} ")
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_]+")
_CHARS_COMPARED = 2000


@dataclass(slots=True, eq=False)
class Line:
    text: str
    # The headings above it, outermost first. A heading is not above itself.
    path: tuple[Heading, ...]
    block: Block | None
    # The line before it, if that leads in to it: a label, or the previous line of code.
    lead: "Line | None"
    # For a table's row: the rows that name the columns.
    column_names: Sequence["Line"] = ()

    @property
    def is_row(self) -> bool:
        return bool(self.block and not self.block.closer)

    @property
    def key(self) -> tuple[str, bool]:
        """A list item is the same item after an insertion has renumbered it."""
        return (self.text, True) if self.block else (_ITEM_NUMBER.sub(r"\1", self.text), False)


class Edit(NamedTuple):
    old: Line | None
    new: Line | None

    @property
    def texts(self) -> tuple[str, str]:
        return self.old.text if self.old else "", self.new.text if self.new else ""


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def edits_between(old_markdown: str, new_markdown: str) -> list[Edit]:
    old, new = _lines(old_markdown), _lines(new_markdown)
    edits: list[Edit] = []
    i = j = 0
    end = Change(range(len(old), len(old)), range(len(new), len(new)))
    for gone, come in (*changes([at.key for at in old], [at.key for at in new]), end):
        kept = zip(old[i : gone.start], new[j : come.start], strict=True)
        # The first renumbered item stands for those after it.
        edits += [Edit(a, b) for a, b in kept if a.text != b.text][:1]
        edits += _paired(old[gone.start : gone.stop], new[come.start : come.stop])
        i, j = gone.stop, come.stop
    return edits


def _lines(markdown: str) -> list[Line]:
    """Without blank lines, fences and table rules, which say nothing by themselves."""
    structure = parse(markdown)
    headings = {heading.start: heading for heading in structure.headings}
    lines: list[Line] = []
    path: tuple[Heading, ...] = ()
    names: list[Line] = []
    end = 0
    for text in markdown.split("\n"):
        start, end = end, end + len(text) + 1
        if not text.strip("> \t"):
            continue
        block = structure.block_around(start + 1)
        if block and start == block.start:
            names = []
        if block and _is_frame(block, start, end, text):
            continue
        while path and path[-1].end <= start:
            path = path[:-1]
        last = lines[-1] if lines else None
        leads_in = last and (
            (block.closer and last.block is block) if block else last.text.endswith((":", ":**"))
        )
        line = Line(text.rstrip(), path, block, last if leads_in else None)
        if block and line.is_row:
            line.column_names = names
            names += [line] if start < block.rows else []
        lines.append(line)
        if start in headings:
            path += (headings[start],)
    return lines


def _is_frame(block: Block, start: int, end: int, text: str) -> bool:
    if block.closer:
        return start == block.start or (end >= block.end and text.rstrip() == block.closer)
    return block.start < start < block.body


def _paired(old: list[Line], new: list[Line]) -> Iterator[Edit]:
    if len(old) == len(new) == 1:
        pairs = [(0, 0)]
    else:
        words = ([words_of(at.text[:_CHARS_COMPARED]) for at in side] for side in (old, new))
        pairs = likely_edits(*words)
    i = j = 0
    for next_i, next_j in pairs:
        before, after = old[next_i], new[next_j]
        if before.is_row == after.is_row and _heading_mark(before) == _heading_mark(after):
            yield from (Edit(line, None) for line in old[i:next_i])
            yield from (Edit(None, line) for line in new[j:next_j])
            yield Edit(before, after)
            i, j = next_i + 1, next_j + 1
    yield from (Edit(line, None) for line in old[i:])
    yield from (Edit(None, line) for line in new[j:])


def _heading_mark(line: Line) -> str:
    found = None if line.block else _HEADING_MARK.match(line.text)
    return found[0] if found else ""


def written(edits: Sequence[Edit], marks: Marks) -> str:
    """As Markdown, so that it can be cut into portions like any other text."""
    writer = _Writer(marks)
    for edit in edits:
        writer.add(edit)
    writer.leave_block()
    return "\n".join(writer.output).strip("\n")


@dataclass
class _Writer:
    marks: Marks
    output: list[str] = field(default_factory=list)
    # The headings that the end of the output stands under, each by its level and names.
    path: list[tuple[int, set[str]]] = field(default_factory=list)
    # The open table or code block, as the old text and the new one have it.
    blocks: dict[bool, Block | None] = field(default_factory=dict)
    fence: str = ""
    column_names: set[str] = field(default_factory=set)
    shown: set[Line | None] = field(default_factory=set)

    def add(self, edit: Edit) -> None:
        line = edit.new or edit.old
        assert line
        self._enter_section(line.path, closes_the_rest=bool(_heading_mark(line)))
        self._enter_block(edit, line)
        if line.lead and line.lead not in self.shown and not _heading_mark(line.lead):
            self._write(line, self.marks.words(line.lead.text, line.lead.text))
        self.shown.update(edit)
        if mark := _heading_mark(line):
            self._add_heading(edit, mark)
        elif line.is_row:
            self._add_row(line, *edit.texts)
        else:
            self._write(line, self.marks.words(*edit.texts))

    def _write(self, line: Line, text: str) -> None:
        self.output += [text] if line.block else ["", text]

    def _add_heading(self, edit: Edit, mark: str) -> None:
        level, names = mark.count("#"), [text.removeprefix(mark) for text in edit.texts]
        self.output += ["", f"{'#' * level} {self.marks.words(*names)}"]
        spellings = {at.name for text in edit.texts for at in parse(text).headings}
        self.path = [*(at for at in self.path if at[0] < level), (level, spellings)]

    def _add_row(self, line: Line, old: str, new: str) -> None:
        row = self.marks.row(old, new)
        self.output.append(row)
        if line is line.column_names[0]:
            self.output.append("|" + " --- |" * (row.count(" | ") + 1))
        if line in line.column_names:
            self.column_names |= {old, new}

    def _enter_section(self, path: Sequence[Heading], *, closes_the_rest: bool) -> None:
        same = 0
        while same < min(len(path), len(self.path)) and path[same].name in self.path[same][1]:
            same += 1
        if same == len(path) and (same == len(self.path) or closes_the_rest):
            return
        if same == len(path):
            # Back from a subsection: its parent's heading is given again.
            same = max(same - 1, 0)
        self.leave_block()
        self.output += [] if path else ["", "# (Before the first heading)"]
        self.path[same:] = [(heading.level, {heading.name}) for heading in path[same:]]
        for heading in path[same:]:
            self.output += ["", f"{'#' * heading.level} {heading.name}"]

    def _enter_block(self, edit: Edit, line: Line) -> None:
        sides = {is_new: at.block for is_new, at in ((False, edit.old), (True, edit.new)) if at}
        goes_on = (
            self.blocks
            and all(self.blocks.get(side, block) is block for side, block in sides.items())
            and (line.column_names[0].text in self.column_names if line.is_row else self.fence)
            and line.block
            and line not in line.column_names[:1]
        )
        if goes_on:
            self.blocks |= sides
            return
        self.leave_block()
        if not line.block:
            return
        self.blocks = sides
        self.fence = line.block.closer.lstrip("> \t")
        self.output += ["", self.fence] if self.fence else [""]
        for names in line.column_names:
            if names is line:
                break
            self._add_row(names, names.text, names.text)

    def leave_block(self) -> None:
        self.output += [self.fence] if self.fence else []
        self.blocks, self.fence, self.column_names = {}, "", set()
