"""Finds which lines of two Markdown texts were removed, added or rewritten."""

import re
from collections.abc import Hashable, Iterator, Set
from itertools import zip_longest
from typing import NamedTuple

from search_service.reading.diff.alignment import Change, changes, likely_edits
from search_service.reading.diff.lines import Group, Line, lines_of

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_]+")
_CHARS_COMPARED = 2000


class Edit(NamedTuple):
    old: Line | None
    new: Line | None

    @property
    def texts(self) -> tuple[str, str]:
        return self.old.text if self.old else "", self.new.text if self.new else ""


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def edits_between(old_markdown: str, new_markdown: str) -> list[Edit]:
    edits = _edits(old_markdown, new_markdown, set())
    removed = {old.text for old, new in edits if old and not new and old.heading_mark}
    added = {new.text for old, new in edits if new and not old and new.heading_mark}
    # Text that moved to the next section can look like a heading that moved past the text.
    moved = removed & added
    return _edits(old_markdown, new_markdown, moved) if moved else edits


def _edits(old_markdown: str, new_markdown: str, moved_headings: Set[str]) -> list[Edit]:
    old, new = lines_of(old_markdown), lines_of(new_markdown)
    edits: list[Edit] = []
    i = j = 0
    end = Change(range(len(old), len(old)), range(len(new), len(new)))
    for gone, come in (*changes(_keys(old, moved_headings), _keys(new, moved_headings)), end):
        edits += _renumbered(old[i : gone.start], new[j : come.start])
        edits += _paired(old[gone.start : gone.stop], new[come.start : come.stop])
        i, j = gone.stop, come.stop
    return edits


def _keys(lines: list[Line], moved_headings: Set[str]) -> list[Hashable]:
    """Under a moved heading, a line is the same only if it is under that heading on both sides."""
    keys: list[Hashable] = []
    section = ""
    for line in lines:
        if moved_headings and line.heading_mark:
            section = line.text if line.text in moved_headings else ""
        keys.append((line.key, section))
    return keys


def _renumbered(old: list[Line], new: list[Line]) -> Iterator[Edit]:
    """Of lines that stayed the same, those whose number changed, but one for each run of them."""
    following = None
    for before, after in zip(old, new, strict=True):
        before.twin, after.twin = after, before
        _join_groups(before, after)
        if before.text != after.text:
            if (before.item_number, after.item_number) != following:
                yield Edit(before, after)
            following = before.item_number + 1, after.item_number + 1


def _paired(old: list[Line], new: list[Line]) -> Iterator[Edit]:
    if len(old) == len(new) == 1:
        pairs = [(0, 0)]
    else:
        pairs = likely_edits(*([_likeness_words(at) for at in side] for side in (old, new)))
    i = j = 0
    for next_i, next_j in pairs:
        before, after = old[next_i], new[next_j]
        if _can_become(before, after):
            _join_groups(before, after)
            yield from (Edit(line, None) for line in old[i:next_i])
            yield from (Edit(None, line) for line in new[j:next_j])
            yield Edit(before, after)
            i, j = next_i + 1, next_j + 1
    yield from (Edit(line, None) for line in old[i:])
    yield from (Edit(None, line) for line in new[j:])


def _likeness_words(line: Line) -> set[str]:
    """Header rows are alike even where they are empty."""
    return words_of(line.text[:_CHARS_COMPARED]) | ({"|"} if line.starts_table else set())


def _can_become(before: Line, after: Line) -> bool:
    old, new = before.table, after.table
    if not (old and new):
        is_same_kind = not (old or new) and bool(before.group) == bool(after.group)
        return is_same_kind and before.heading_mark == after.heading_mark
    if before.starts_table or after.starts_table:
        return before.starts_table and after.starts_table
    # Otherwise a cell could come to stand under the name of another column.
    are_alike = not (old.columns or new.columns) and len(before.cells) == len(after.cells)
    return old.twin is new or are_alike


def _join_groups(before: Line, after: Line) -> None:
    old, new = before.group, after.group
    if old and new and not (old.twin or new.twin):
        old.twin, new.twin = new, old
        if before.starts_table and after.starts_table:
            _line_up_columns(old, new)


def _line_up_columns(old: Group, new: Group) -> None:
    before, after = old.column_names[-1].cells, new.column_names[-1].cells
    if len(before) == len(after):
        return
    pairs: list[tuple[int | None, int | None]] = []
    i = j = 0
    end = Change(range(len(before), len(before)), range(len(after), len(after)))
    for gone, come in (*changes(before, after), end):
        pairs += zip(range(i, gone.start), range(j, come.start), strict=True)
        pairs += zip_longest(gone, come)
        i, j = gone.stop, come.stop
    old.columns, new.columns = [at for at, _ in pairs], [at for _, at in pairs]
