"""One module for each document format, with `read(data) -> Markdown`, and what they share."""

from collections.abc import Iterable, Iterator
from html import escape

from search_service.errors import TooLarge, Unreadable

MAX_TEXT_CHARS = 10_000_000


def too_much_text() -> TooLarge:
    return TooLarge(
        f"The file holds over {MAX_TEXT_CHARS:,} characters of text. Open it in a browser."
    )


def locked() -> Unreadable:
    return Unreadable("The file is locked with a password. Ask its author for an unlocked copy.")


def bounded(pieces: Iterable[str]) -> Iterator[str]:
    """Pass the pieces on, and stop the work as soon as they add up to too much."""
    total = 0
    for piece in pieces:
        total += len(piece)
        if total > MAX_TEXT_CHARS:
            raise too_much_text()
        yield piece


def lines_html(text: str) -> str:
    return "<br>".join(escape(line, quote=False) for line in text.splitlines())


def list_html(items: Iterable[tuple[int, str, str]]) -> str:
    """Nest list items, given as (level from 0, "ul" or "ol", HTML)."""
    parts: list[str] = []
    opened: list[tuple[int, str]] = []
    for level, tag, html in items:
        while opened and opened[-1][0] >= level and opened[-1] != (level, tag):
            parts.append(f"</li></{opened.pop()[1]}>")
        if opened and opened[-1][0] == level:
            parts.append("</li>")
        else:
            opened.append((level, tag))
            parts.append(f"<{tag}>")
        parts.append(f"<li>{html}")
    return "".join(parts) + "".join(f"</li></{tag}>" for _, tag in reversed(opened))
