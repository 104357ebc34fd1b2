"""Hand an attachment's bytes to the reader of its kind.

Readers are imported on first use, in a worker: their libraries would weigh on every process.
"""

import re

from search_service.convert.files import plain
from search_service.convert.files.kinds import Kind, extension_of, kind_of, unsupported
from search_service.convert.files.result import (
    MAX_DOWNLOAD_BYTES,
    MAX_TEXT_CHARS,
    Converted,
    too_much_text,
)
from search_service.errors import ServiceError, TooLarge, Unreadable

_DIAGRAM = re.compile(
    rb'(\xef\xbb\xbf)?\s*((<\?xml[^>]*>\s*)?<(mxfile|mxGraphModel)\b|\{.*"application/gliffy\+json")',
    re.DOTALL,
)
_SNIFFED_BYTES = 2000


def convert_file(data: bytes, filename: str, media_type: str, encoding: str = "") -> Converted:
    """A bad file can hang or crash a parser, so run this in a worker."""
    kind = _by_content(kind_of(filename, media_type), data[:_SNIFFED_BYTES], extension_of(filename))
    if len(data) > MAX_DOWNLOAD_BYTES:
        raise TooLarge(f"The file is over {MAX_DOWNLOAD_BYTES >> 20} MiB. Open it in a browser.")
    if not data:
        raise Unreadable(f'"{filename}" is an empty file. Look for another version of it.')
    try:
        converted = _read(kind, data, encoding)
    except (ServiceError, MemoryError):
        raise
    except Exception as error:  # Parsers report damage with every kind of exception.
        if kind is Kind.UNNAMED:
            raise unsupported(filename, media_type) from error
        raise Unreadable(
            f'"{filename}" is damaged, or is not the kind of file that its name says. '
            "Look for another version of it, or open it in a browser."
        ) from error
    if len(converted.markdown) > MAX_TEXT_CHARS:
        raise too_much_text()
    if not converted.markdown.strip():
        raise Unreadable(
            f'"{filename}" holds no text, perhaps only pictures. Open it in a browser.'
        )
    return converted


def _by_content(kind: Kind, start: bytes, extension: str) -> Kind:
    if kind in (Kind.TEXT, Kind.UNNAMED) and _DIAGRAM.match(start):
        return Kind.DIAGRAM
    if kind is Kind.UNNAMED and start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8")):
        return Kind.PICTURE
    # Confluence's "Export to Word" writes MIME, and Jira's "Export to Excel" writes HTML.
    if extension in ("doc", "xls") and b"\0" not in start and not start.startswith(b"{\\rtf"):
        if b"mime-version:" in start.lower():
            return Kind.EMAIL
        return Kind.HTML if re.search(rb"(?i)<(html|table)\b", start) else Kind.TEXT
    return kind


def _read(kind: Kind, data: bytes, encoding: str) -> Converted:
    match kind:
        case Kind.DOCUMENT | Kind.UNNAMED:
            from search_service.convert.files import documents

            return documents.read(data)
        case Kind.PICTURE:
            from search_service.convert.files import pictures

            return pictures.read(data)
        case Kind.DIAGRAM | Kind.SVG:
            from search_service.convert.files import diagrams

            return (diagrams.read_svg if kind is Kind.SVG else diagrams.read)(data, encoding)
        case Kind.HTML | Kind.EMAIL:
            from search_service.convert.files import web

            return (web.read_html if kind is Kind.HTML else web.read_email)(data, encoding)
        case Kind.CSV | Kind.TSV:
            return plain.read_table(data, encoding, kind.name.lower())
        case Kind.MARKDOWN:
            return plain.read(data, encoding)
        case Kind.TEXT:
            return plain.read_fenced(data, encoding)
