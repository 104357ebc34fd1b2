"""What reading a file gives, and the limits on it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from search_service.errors import TooLarge, Unreadable

MAX_DOWNLOAD_BYTES = 50 * 2**20
MAX_TEXT_CHARS = 10_000_000


@dataclass(frozen=True)
class Picture:
    data: bytes
    media_type: str
    width: int
    height: int


@dataclass(frozen=True)
class Converted:
    markdown: str
    # What the Markdown leaves out, or shows otherwise than the file's own program.
    warnings: list[str] = field(default_factory=list)
    # Set when the text was read in an encoding that is not Unicode.
    encoding: str = ""
    image: Picture | None = None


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
