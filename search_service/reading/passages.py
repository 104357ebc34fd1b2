"""Choose the passages of a text, or the rows of a long table, that answer a query."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from search_service.reading.cutting import boundary, json_cost
from search_service.reading.structure import Block, Span, Structure, record_end

Rank = Callable[[Sequence[tuple[str, str]]], Sequence[float]]
"""Scores (heading, text) pairs for the query. Zero means no match."""

MAX_PASSAGES = 8
_WHOLE_SECTION_CHARS = 4000
_PASSAGE_CHARS = 1500
_SHARE_OF_BEST_SCORE = 0.4
# Scoring costs by the piece, so rows are scored in runs first, and singly only in the best runs.
_MOST_ROWS_SCORED = 5000
_LONGEST_HEADER_SCORED = 300
# Rows are picked while they fit one portion, since a cursor would have to list them all.
_MOST_ROWS, _ROWS_SHARE, _CURSOR_CHARS_PER_ROW = 500, 0.7, 15
_ESCAPE_CODE_OR_STRUCK = re.compile(
    r"\\.|(`++)[^\n]{1,2000}?\1|(?P<struck>~~(?=\S)(?:[^\n~\\]++|\\.|~(?!~)|\n(?!\n))++~~)"
)


class _Passage(NamedTuple):
    span: Span
    name: str
    title: Span
    """The heading line of the section that it is from; empty before the first heading."""
    table: Block | None = None
    """Set if the passage is rows of a long table or CSV block."""


def answering_spans(
    structure: Structure, within: list[Span], rank: Rank, budget: int
) -> tuple[list[Span], list[str]]:
    """The answers, best first, each under its section's heading and its table's column names."""
    text = _without_struck(structure)
    passages = [passage for span in within for passage in _passages(structure, span)]
    good = _best_first(text, passages, rank)
    is_count_exact = True
    if any(passage.table for passage in passages):
        passages, is_count_exact = _with_single_rows(text, passages, good)
        good = _best_first(text, passages, rank)
    prose, rows = ([at for at in good if bool(at.table) == is_row] for is_row in (False, True))
    notes = []
    if len(prose) > MAX_PASSAGES:
        notes.append(f"These are the best {MAX_PASSAGES} of {len(prose)} matching passages.")
    room = budget * _ROWS_SHARE - sum(at.span.end - at.span.start for at in prose[:MAX_PASSAGES])
    texts = [text[slice(*row.span)] for row in rows[:_MOST_ROWS]]
    sizes = accumulate(json_cost(row) + _CURSOR_CHARS_PER_ROW for row in texts)
    count = max(bisect_right(list(sizes), room), MAX_PASSAGES)
    if rows and not any(rank([("", row) for row in texts[:count]])):
        count = MAX_PASSAGES
        notes.append("No row matches, only the heading or the column names. These are samples.")
    elif len(rows) > count:
        total = f"{'' if is_count_exact else 'over '}{len(rows)}"
        notes.append(f"These are the best {count} of {total} matching rows.")
    elif rows:
        notes.append("Only the table's matching rows are shown.")
    dropped = {at.span for at in (*prose[MAX_PASSAGES:], *rows[count:])}
    return _in_context(structure, [at for at in good if at.span not in dropped]), notes


def _without_struck(structure: Structure) -> str:
    """The text with spaces in place of what is struck out, so that offsets stay the same."""
    text = structure.text
    if "~~" not in text:
        return text
    edges = (at for block in structure.blocks if block.closer for at in (block.start, block.end))
    return "".join(
        text[start:end] if index % 2 else _blank_struck(text[start:end])
        for index, (start, end) in enumerate(pairwise((0, *edges, len(text))))
    )


def _blank_struck(prose: str) -> str:
    return _ESCAPE_CODE_OR_STRUCK.sub(
        lambda found: re.sub(".", " ", found[0]) if found["struck"] else found[0], prose
    )


def _heading(passage: _Passage) -> str:
    columns = passage.table.header[:_LONGEST_HEADER_SCORED] if passage.table else ""
    name = f"{passage.name} {columns}"
    return _blank_struck(name) if "~~" in name else name


def _best_first(text: str, passages: list[_Passage], rank: Rank) -> list[_Passage]:
    scores = rank([(_heading(at), text[slice(*at.span)]) for at in passages]) if passages else []
    floor = max(scores, default=0) * _SHARE_OF_BEST_SCORE
    good = [index for index, score in enumerate(scores) if score > 0 and score >= floor]
    return [passages[index] for index in sorted(good, key=lambda index: -scores[index])]


def _with_single_rows(
    text: str, passages: list[_Passage], good: list[_Passage]
) -> tuple[list[_Passage], bool]:
    """Runs of rows as single rows, the best runs first, and whether all good runs had room."""
    rows: dict[Span, _Passage] = {}
    is_complete = True
    for index, run in enumerate((*good, *passages)):
        if run.table and len(rows) >= _MOST_ROWS_SCORED:
            is_complete = index >= len(good)
            break
        if run.table:
            rows |= {row: run._replace(span=row) for row in _rows(text, run.table, run.span)}
    prose = (passage for passage in passages if not passage.table)
    return sorted((*prose, *rows.values()), key=lambda at: at.span), is_complete


def _in_context(structure: Structure, chosen: list[_Passage]) -> list[Span]:
    """Gathers passages by section and rows by table, and adds the heading and the column names."""
    groups: dict[Span, dict[int, list[Span]]] = {}
    for passage in chosen:
        block = structure.block_around(passage.span.start)
        is_below_names = block and 0 < block.rows <= passage.span.start
        table = block.start if block and is_below_names else passage.span.start
        group = groups.setdefault(passage.title, {}).setdefault(table, [])
        if block and is_below_names and not group:
            group.append(Span(block.start, block.rows))
        group.append(passage.span)
    spans: list[Span] = []
    for title, tables in groups.items():
        for span in (title, *(span for group in tables.values() for span in group)):
            for part in _unseen(span, spans):
                if spans and spans[-1].end == part.start:
                    spans[-1] = Span(spans[-1].start, part.end)
                else:
                    spans.append(part)
    return spans


def _unseen(span: Span, seen: list[Span]) -> list[Span]:
    """A table's column names can lie in another chosen passage, and are given once."""
    parts, start = [], span.start
    for other in sorted(at for at in seen if at.start < span.end and span.start < at.end):
        parts.append(Span(start, other.start))
        start = other.end
    return [part for part in (*parts, Span(start, span.end)) if part.start < part.end]


def _passages(structure: Structure, span: Span) -> Iterator[_Passage]:
    """Each section without its subsections, a long one in several pieces."""
    text = structure.text
    headings = {heading.start: heading for heading in structure.headings_in(span)}
    names: list[str] = []
    title_start = span.start
    for start, end in pairwise(sorted({*span, *headings})):
        body = start
        if heading := headings.get(start):
            names.append(heading.name)
            if not structure.block_around(start + 1):
                body = text.find("\n", start, end) + 1 or end
            if not text[body:end].strip("> \n") and end < min(heading.end, span.end):
                continue  # A heading with only subsections is read with the first of them.
        section = _Passage(Span(body, end), " / ".join(names), Span(title_start, body))
        if end - body <= _WHOLE_SECTION_CHARS:
            yield section
        else:
            pieces = _pieces(structure, section.span)
            yield from (section._replace(span=at, table=table) for at, table in pieces)
        names, title_start = [], end


def _pieces(structure: Structure, span: Span) -> Iterator[tuple[Span, Block | None]]:
    """Prose in passages, and the rows of a long table in runs of about the same length."""
    text, done = structure.text, span.start
    for block in structure.blocks_in(span):
        rows = Span(max(block.rows, span.start), min(_rows_end(text, block), span.end))
        if not block.rows or rows.end - rows.start <= _PASSAGE_CHARS:
            continue
        yield from ((at, None) for at in _cut_up(structure, Span(done, block.start)))
        start = rows.start
        for row in _rows(text, block, rows):
            if row.end - start >= _PASSAGE_CHARS or row.end == rows.end:
                yield Span(start, row.end), block
                start = row.end
        done = block.end
    yield from ((at, None) for at in _cut_up(structure, Span(done, span.end)))


def _rows_end(text: str, block: Block) -> int:
    last_line = text.rfind("\n", block.start, block.end - 1) + 1
    is_closed = block.closer and text[last_line : block.end].strip() == block.closer.strip()
    return last_line if is_closed else block.end


def _rows(text: str, table: Block, span: Span) -> Iterator[Span]:
    start = span.start
    while start < span.end:
        if table.closer:
            end = record_end(text, start, span.end)
        else:
            end = text.find("\n", start, span.end) + 1 or span.end
        yield Span(start, end)
        start = end


def _cut_up(structure: Structure, span: Span) -> Iterator[Span]:
    start, end = span
    while end - start > _PASSAGE_CHARS:
        cut = boundary(structure, start, start + _PASSAGE_CHARS) or start + _PASSAGE_CHARS
        yield Span(start, cut)
        start = cut
    if structure.text[start:end].strip():
        yield Span(start, end)
