"""Turn an attachment's bytes into Markdown."""

import math
import re
from importlib import import_module
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZipFile

from search_service.convert.formats import MAX_TEXT_CHARS, locked, too_much_text
from search_service.errors import TooLarge, Unreadable

MAX_DOWNLOAD_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20

_OFFICE = "application/vnd.openxmlformats-officedocument"
_TEXT_EXTENSIONS = """
    txt text log csv tsv json jsonl ndjson xml xsd xsl wsdl yaml yml toml ini cfg conf properties
    rst adoc tex html htm css sql graphql proto sh bash bat cmd ps1 py js jsx ts tsx java kt scala
    groovy gradle go rs rb php pl lua c h cpp hpp cs swift tf bsl diff patch puml bpmn feature
"""
# The values name modules of `formats`, except for the last two.
_FORMAT_BY_EXTENSION = {
    "pdf": "pdf",
    "docx": "docx",
    "xlsx": "xlsx",
    "xlsm": "xlsx",
    "pptx": "pptx",
    **dict.fromkeys(("md", "markdown"), "markdown"),
    **dict.fromkeys(_TEXT_EXTENSIONS.split(), "text"),
}
_FORMAT_BY_MEDIA_TYPE = {
    "application/pdf": "pdf",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}.presentationml.presentation": "pptx",
    "text/markdown": "markdown",
    "application/json": "text",
    "application/xml": "text",
}
# With more one-byte candidates, a few Russian words in an English log are guessed wrong.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1251"]
# Office wraps a password-locked file in an OLE container that holds a stream of this name.
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def check_supported(filename: str, media_type: str) -> None:
    """Raise Unreadable for a type with no text to read, before anything is downloaded."""
    _format_of(filename, media_type)


def attachment_markdown(data: bytes, filename: str, media_type: str) -> str:
    """The file's text. A bad file can hang or crash a parser, so run this in a worker."""
    kind = _format_of(filename, media_type)
    if len(data) > MAX_DOWNLOAD_BYTES:
        raise TooLarge(f"The file is over {MAX_DOWNLOAD_BYTES >> 20} MiB. Open it in a browser.")
    if not data:
        raise Unreadable(f'"{filename}" is an empty file. Look for another version of it.')
    if kind in ("text", "markdown"):
        text = _decode(data, filename)
        markdown = text if kind == "markdown" or not text.strip() else _fenced(text)
    else:
        markdown = _document(data, filename, kind)
    if len(markdown) > MAX_TEXT_CHARS:
        raise too_much_text()
    if not markdown.strip():
        raise Unreadable(
            f'"{filename}" holds no text, perhaps only pictures. Open it in a browser.'
        )
    return markdown


def _format_of(filename: str, media_type: str) -> str:
    # The name goes first: browsers upload CSV as Excel, and much else as octet-stream.
    extension = PurePosixPath(filename).suffix.removeprefix(".").lower()
    media_type = media_type.partition(";")[0].strip().lower()
    if kind := _FORMAT_BY_EXTENSION.get(extension) or _FORMAT_BY_MEDIA_TYPE.get(media_type):
        return kind
    if media_type.startswith("text/") and extension != "rtf":
        return "text"
    raise Unreadable(
        f'"{filename}" ({media_type or "unknown type"}) is of an unsupported type. '
        "PDF, DOCX, XLSX, PPTX and plain text files can be read; open this one in a browser."
    )


def _decode(data: bytes, filename: str) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Not `best()`: it judges by looks, and takes UTF-8 full of codes and digits for Windows-1251.
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise Unreadable(
            f'"{filename}" is not text in UTF-8, Windows-1251, or UTF-16 with a byte order mark. '
            "Open it in a browser."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").strip("\n")


def _fenced(text: str) -> str:
    """In a fence the text stays as it is, and its `# comments` are not taken for headings."""
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"


def _document(data: bytes, filename: str, kind: str) -> str:
    # Imported on first use: these libraries would slow every start.
    reader = import_module(f"search_service.convert.formats.{kind}")
    try:
        if kind != "pdf":
            _check_package(data)
        return str(reader.read(data))
    except (TooLarge, Unreadable, MemoryError):
        raise
    except Exception as error:  # Parsers report damage with every kind of exception.
        raise Unreadable(
            f'"{filename}" is damaged, or is not really a {kind.upper()} file. '
            "Look for another version of it, or open it in a browser."
        ) from error


def _check_package(data: bytes) -> None:
    if data.startswith(_OLE_MAGIC) and _ENCRYPTED_STREAM in data:
        raise locked()
    with ZipFile(BytesIO(data)) as package:
        if sum(member.file_size for member in package.infolist()) > MAX_UNPACKED_BYTES:
            raise TooLarge(
                f"The file unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB. Open it in a browser."
            )
