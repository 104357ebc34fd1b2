"""Puts together all that differs between two versions: title, text, macros and markup."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from search_service.convert.markdown import to_markdown
from search_service.convert.withholding import without_restricted
from search_service.reading.diff.alignment import changes, likely_edits
from search_service.reading.diff.edits import edits_between, words_of
from search_service.reading.diff.marks import Marks
from search_service.reading.diff.source import MacroLine, macro_lines, markup_lines
from search_service.reading.diff.writer import written

SAME = "The title and the text are the same in both versions."
_LIVE_MACROS = (
    "Both versions were rendered today, so changes in what these macros fetch are not shown: {}."
)
_MOST_MACROS_NAMED = 5


@dataclass(frozen=True)
class Side:
    """One version. The default stands for the time before the page was created."""

    title: str = ""
    markdown: str = ""
    storage: str = ""


def diff_of(site_url: str, *sides: str) -> str:
    """`sides` are the title, HTML and storage of the earlier version, and then of the later."""
    old, new = (
        Side(title, to_markdown(html, site_url), without_restricted(storage))
        for title, html, storage in (sides[:3], sides[3:])
    )
    return describe_changes(old, new)


def describe_changes(old: Side, new: Side) -> str:
    marks = Marks.unlike(old.title, new.title, old.markdown, new.markdown)
    edits = edits_between(old.markdown, new.markdown)
    before, after = macro_lines(old.storage), macro_lines(new.storage)
    parts = [written(edits, marks)] if edits else []
    if before or after:
        shown = [words_of(" ".join(edit.texts[side] for edit in edits)) for side in (0, 1)]
        if in_macros := list(_macro_changes(before, after, shown, marks)):
            parts += ["# Changes inside macros, from the page's source", "\n".join(in_macros)]
    if not parts and (in_markup := list(_markup_changes(old.storage, new.storage, marks))):
        parts += ["The text reads the same. Only its markup changed:", *in_markup]
    if old.title and old.title != new.title:
        parts.insert(0, f"Title: {marks.whole(old.title, new.title)}")
    notes = [marks.legend if parts else SAME]
    if live := sorted({line.macro for line in after if line.is_live}):
        notes.append(_LIVE_MACROS.format(", ".join(live[:_MOST_MACROS_NAMED])))
    return "\n\n".join([" ".join(notes), *parts])


def _macro_changes(
    old: list[MacroLine], new: list[MacroLine], shown: list[set[str]], marks: Marks
) -> Iterator[str]:
    """`shown` has the words of the changed text on each side, which need not be told twice."""
    for pair in _changed_pairs(old, new):
        texts = [line.text.rstrip(";") if line else "" for line in pair]
        line = pair[1] or pair[0]
        assert line
        if _is_told(line, [words_of(text) for text in texts], shown):
            continue
        place = f' under "{" ".join(line.heading.split())}"' if line.heading.strip() else ""
        if line.is_body:
            yield f"- Body of `{line.macro}`{place}: {marks.words(*texts)}"
        elif all(pair):
            yield f"- Settings of `{line.macro}`{place}: {marks.words(*texts)}"
        else:
            whole = (at and f"`{at.macro}` {at.text}".rstrip("; ") for at in pair)
            yield f"- Macro{place}: {marks.whole(*(text or '' for text in whole))}"


def _is_told(line: MacroLine, words: list[set[str]], shown: list[set[str]]) -> bool:
    if line.is_live:
        return False  # A heading can change from "Sprint 1" to "Sprint 2" along with a query.
    if not line.is_body:
        words = [words[0] - words[1], words[1] - words[0]]
    return any(words) and words[0] <= shown[0] and words[1] <= shown[1]


def _changed_pairs(
    old: list[MacroLine], new: list[MacroLine]
) -> Iterator[tuple[MacroLine | None, MacroLine | None]]:
    keys = ([(line.macro, line.is_body, line.text) for line in side] for side in (old, new))
    for gone, come in changes(*keys):
        before, after = old[gone.start : gone.stop], new[come.start : come.stop]
        if len(before) == len(after):
            alike = [(at, at) for at in range(len(before))]
        else:
            words = ([words_of(f"{at.macro} {at.text}") for at in side] for side in (before, after))
            alike = likely_edits(*words)
        became = {
            j: i
            for i, j in alike
            if (before[i].macro, before[i].is_body) == (after[j].macro, after[j].is_body)
        }
        edited = set(became.values())
        yield from ((line, None) for i, line in enumerate(before) if i not in edited)
        yield from ((before[became[j]] if j in became else None, at) for j, at in enumerate(after))


def _markup_changes(old_storage: str, new_storage: str, marks: Marks) -> Iterator[str]:
    old, new = markup_lines(old_storage), markup_lines(new_storage)
    for gone, come in changes(old, new):
        pairs = zip_longest(old[gone.start : gone.stop], new[come.start : come.stop], fillvalue="")
        yield from filter(None, (marks.words(*pair) for pair in pairs))
