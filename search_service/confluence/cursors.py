"""The `next_cursor` of a list: a position, with a checksum that ties it to that list."""

import base64
from zlib import crc32

from search_service import errors


def of(at: str, listing: str) -> str:
    marked = f"{crc32((listing + at).encode()):x} {at}"
    return base64.urlsafe_b64encode(marked.encode()).decode().rstrip("=") if at else ""


def position(cursor: str, listing: str) -> str:
    cursor = cursor.strip()
    try:
        at = base64.urlsafe_b64decode(cursor + "==").decode().partition(" ")[2]
    except ValueError:
        at = ""
    if of(at, listing) != cursor:
        raise errors.InvalidArgument(
            "cursor is damaged or belongs to another list. Pass next_cursor unchanged with the"
            " same arguments, or start without it."
        )
    return at
