"""Writes edits as Markdown, each under its headings, its label and its column names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from search_service.reading.diff.edits import Edit
from search_service.reading.diff.lines import Group, Line
from search_service.reading.diff.marks import Marks
from search_service.reading.structure import Heading, parse


def written(edits: Sequence[Edit], marks: Marks) -> str:
    """As Markdown, so that it can be cut into portions like any other text."""
    writer = _Writer(marks)
    for edit in edits:
        writer.add(edit)
    writer.leave_group()
    return "\n".join(writer.output).strip("\n")


@dataclass
class _Writer:
    marks: Marks
    output: list[str] = field(default_factory=list)
    # The headings that the end of the output stands under, each by its level and names.
    path: list[tuple[int, set[str]]] = field(default_factory=list)
    # The table or code block that the output ends in.
    group: Group | None = None
    shown: set[Line | None] = field(default_factory=set)

    def add(self, edit: Edit) -> None:
        line = edit.new or edit.old
        assert line
        self._enter_section(line.path, closes_the_rest=bool(line.heading_mark))
        goes_on = self._enter_group(line)
        for lead in line.leads:
            if goes_on and not any(at in self.shown for at in (lead, *lead.leads)):
                self.output.append("…")
            self._add_unchanged(lead)
        self.shown.update(edit)
        if line.heading_mark:
            self._add_heading(edit, line.heading_mark)
        elif line.table:
            self._add_row(edit)
        else:
            self._write(line, self.marks.words(*edit.texts))

    def leave_group(self) -> None:
        if self.group and self.group.fence:
            self.output.append(self.group.fence)
        self.group = None

    def _write(self, line: Line, text: str) -> None:
        self.output += [text] if line.group else ["", text]

    def _add_unchanged(self, line: Line) -> None:
        if line not in self.shown:
            self.shown.update((line, line.twin))
            self._write(line, self.marks.words(line.text, line.text))

    def _add_heading(self, edit: Edit, mark: str) -> None:
        level, names = mark.count("#"), [text.removeprefix(mark) for text in edit.texts]
        self.output += ["", f"{'#' * level} {self.marks.words(*names)}"]
        spellings = {at.name for text in edit.texts for at in parse(text).headings}
        self.path = [*(at for at in self.path if at[0] < level), (level, spellings)]

    def _add_row(self, edit: Edit) -> None:
        pairs = zip_longest(*(line.cells if line else () for line in edit), fillvalue="")
        cells = [self.marks.words(*pair) for pair in pairs]
        self.output.append(f"| {' | '.join(cells)} |")
        if any(line and line.starts_table for line in edit):
            self.output.append("|" + " --- |" * len(cells))

    def _enter_section(self, path: Sequence[Heading], *, closes_the_rest: bool) -> None:
        same = 0
        while same < min(len(path), len(self.path)) and path[same].name in self.path[same][1]:
            same += 1
        if same == len(path) and (same == len(self.path) or closes_the_rest):
            return
        if same == len(path):
            # Back from a subsection: its parent's heading is given again.
            same = max(same - 1, 0)
        self.leave_group()
        self.output += [] if path else ["", "# (Before the first heading)"]
        self.path[same:] = [(heading.level, {heading.name}) for heading in path[same:]]
        for heading in path[same:]:
            self.output += ["", f"{'#' * heading.level} {heading.name}"]

    def _enter_group(self, line: Line) -> bool:
        """Whether the output was in the line's table or code block already."""
        group = line.group
        if group and self.group and self.group in (group, group.twin) and not line.starts_table:
            return True
        self.leave_group()
        if group:
            if group.label:
                self._add_unchanged(group.label)
            self.group = group
            self.output += ["", group.fence] if group.fence else [""]
            for names in group.column_names:
                if names is line:
                    break
                self._add_row(Edit(names, names))
        return False
