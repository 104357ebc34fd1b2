"""Marks the changed words of one line, and shortens what stayed the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from search_service.reading.diff.alignment import Change, changes

_CONTEXT_CHARS = 120
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"  # Chinese and Japanese: a token a character
# A token has the space before it. A value such as -1,500.50 is one token, and so is a struck
# phrase, which would read as standing text if it were shortened. So is a link's target.
_TOKEN = re.compile(
    r"(?<!\s)\s*+(?:~~(?:[^~\\]++|\\.|~(?!~))++~~|<br>|\]\(|(?<=\]\()[^\s)]++"
    rf"|(?:[^\s<.,;:!?~\]{_UNSPACED}]++|~(?!~)|\](?!\()|[.,;:!?]++(?=[^\s<{_UNSPACED}]))++"
    r"|[.,;:!?]++|\S)"
)


@dataclass(frozen=True)
class Marks:
    removed: str = "[-{}-]"
    added: str = "{{+{}+}}"

    @classmethod
    def unlike(cls, *texts: str) -> "Marks":
        """The marks of `git diff --word-diff`, unless the page itself has such text."""
        if any(mark in text for text in texts for mark in ("[-", "-]", "{+", "+}")):
            return cls("⟦-{}-⟧", "⟦+{}+⟧")
        return cls()

    @property
    def legend(self) -> str:
        return f"Marks: {self.whole('removed', '')}, {self.whole('', 'added')}; … is unchanged."

    def whole(self, old: str, new: str) -> str:
        return (old and self.removed.format(old)) + (new and self.added.format(new))

    def words(self, old: str, new: str) -> str:
        if not (old and new):
            return self.whole(old, new)
        before, after = _TOKEN.findall(f" {old}"), _TOKEN.findall(f" {new}")
        parts: list[str] = []
        done = 0
        found = _merged(changes(before, after), after)
        if not found:
            return "".join(_leading(after, 2 * _CONTEXT_CHARS)).removeprefix(" ")
        for change in found:
            parts.append(_shortened(after[done : change.new.start], keep_start=bool(parts)))
            gone = "".join(before[change.old.start : change.old.stop])
            come = "".join(after[change.new.start : change.new.stop])
            space = " " if all(side[:1] in ("", " ") for side in (gone, come)) else ""
            parts.append(space + self.whole(gone.removeprefix(space), come.removeprefix(space)))
            done = change.new.stop
        parts += _leading(after[done:], _CONTEXT_CHARS)
        return "".join(parts).removeprefix(" ")


def _merged(found: list[Change], after: Sequence[str]) -> list[Change]:
    """Joins changes that only a comma or a word like "a" parts, which read better as one."""
    merged: list[Change] = []
    for change in found:
        last = merged[-1] if merged else None
        if last and change.new.start - last.new.stop == 1 and len(after[last.new.stop]) <= 2:
            merged[-1] = Change(
                range(last.old.start, change.old.stop), range(last.new.start, change.new.stop)
            )
        else:
            merged.append(change)
    return merged


def _count_within(tokens: Sequence[str], chars: int) -> int:
    return sum(1 for _ in takewhile(chars.__ge__, accumulate(map(len, tokens))))


def _leading(tokens: Sequence[str], chars: int) -> list[str]:
    count = _count_within(tokens, chars)
    return [*tokens[:count], " …" if count < len(tokens) else ""]


def _shortened(tokens: Sequence[str], *, keep_start: bool) -> str:
    head = _count_within(tokens, _CONTEXT_CHARS) if keep_start else 0
    tail = len(tokens) - _count_within(tokens[::-1], _CONTEXT_CHARS)
    return "".join(tokens if tail <= head else [*tokens[:head], " …", *tokens[tail:]])
