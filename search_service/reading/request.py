"""What read_content is asked for, and the options that its cursor remembers."""

import re
from dataclasses import dataclass, replace

from search_service.reading.cursor import foreign_cursor, other_request

# A cursor starts with what has to be known before the text can be made again.
_CURSOR = re.compile(
    r"(?P<comments>c\.)?(?:v(?P<version>[0-9]{1,9})\.)?(?:e\.(?P<encoding>.+)\.)?(?P<place>[^.]+)"
)


@dataclass(frozen=True)
class ReadRequest:
    reference: str
    section: str
    query: str
    cursor: str
    max_chars: int
    include_comments: bool
    version: int = 0
    encoding: str = ""


def cursor_with(place: str, *, comments: bool, version: int, encoding: str) -> str:
    options = "c." if comments else ""
    options += f"v{version}." if version else ""
    options += f"e.{encoding}." if encoding else ""
    return options + place


def resumed(request: ReadRequest) -> tuple[ReadRequest, bool]:
    """The request with its cursor's options applied, and whether the text has comments."""
    if not request.cursor:
        return request, False
    if not (cursor := _CURSOR.fullmatch(request.cursor)):
        raise foreign_cursor()
    version, encoding = int(cursor["version"] or 0), cursor["encoding"] or ""
    if version and request.version not in (0, version):
        raise other_request("`version`")
    applied = replace(
        request,
        cursor=cursor["place"],
        version=request.version or version,
        encoding=request.encoding or encoding,
    )
    return applied, bool(cursor["comments"])
