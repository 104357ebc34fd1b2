"""What kind of file an attachment is, by its name and media type."""

import re
from enum import Enum, auto

from search_service.errors import Unreadable


class Kind(Enum):
    DOCUMENT = auto()  # PDF and the office formats, which their content tells apart.
    PICTURE = auto()
    DIAGRAM = auto()
    SVG = auto()
    HTML = auto()
    EMAIL = auto()
    MARKDOWN = auto()
    CSV = auto()
    TSV = auto()
    TEXT = auto()
    UNNAMED = auto()  # Neither the name nor the media type says what it is.


_EXTENSIONS = {
    Kind.DOCUMENT: """
        pdf doc dot docx docm dotx dotm rtf odt ott epub xls xlsx xlsm xlsb xltx xltm ods ots
        ppt pps pot pptx pptm ppsx ppsm potx potm odp otp
    """,
    Kind.PICTURE: "png jpg jpeg jfif gif webp avif bmp tif tiff ico",
    Kind.DIAGRAM: "drawio gliffy",
    Kind.SVG: "svg",
    Kind.HTML: "html htm xhtml",
    Kind.EMAIL: "eml mht mhtml",
    Kind.MARKDOWN: "md markdown",
    Kind.CSV: "csv",
    Kind.TSV: "tsv",
    Kind.TEXT: """
        txt text log json jsonl ndjson xml xsd xsl wsdl yaml yml toml ini cfg conf properties
        rst adoc tex css sql graphql proto sh bash bat cmd ps1 py js jsx ts tsx java kt scala
        groovy gradle go rs rb php pl lua c h cpp hpp cs swift tf bsl diff patch puml bpmn feature
    """,
}
_BY_EXTENSION = {name: kind for kind, names in _EXTENSIONS.items() for name in names.split()}
# The first pattern that matches wins.
_MEDIA_TYPES = {
    Kind.DOCUMENT: r"application/(pdf|msword|epub\+zip)|.*/rtf|application/vnd\.(ms-(word|excel"
    r"|powerpoint)|openxmlformats-officedocument|oasis\.opendocument\.(text|spread|present)).*",
    Kind.SVG: r"image/svg\+xml",
    Kind.PICTURE: r"image/(png|p?jpeg|gif|webp|avif|bmp|tiff)",
    Kind.DIAGRAM: r"application/.*(mxfile|drawio|gliffy).*",
    Kind.HTML: r"text/html|application/xhtml\+xml",
    Kind.EMAIL: r"message/rfc822|multipart/related",
    Kind.MARKDOWN: r"text/markdown",
    Kind.CSV: r"text/csv",
    Kind.TSV: r"text/tab-separated-values",
    Kind.TEXT: r"text/.*|application/(json|xml)",
}


def extension_of(filename: str) -> str:
    """Empty for a name such as "Network v1.2", as diagram apps give them."""
    found = re.search(r"\.(\d?[a-z][a-z\d]*)$", filename.strip().lower())
    return found[1] if found else ""


def kind_of(filename: str, media_type: str) -> Kind:
    """Raises Unreadable for a type with nothing to read, so that it need not be downloaded."""
    extension = extension_of(filename)
    media_type = media_type.partition(";")[0].strip().lower()
    named = next(
        (kind for kind, its in _MEDIA_TYPES.items() if re.fullmatch(its, media_type)), None
    )
    # The name goes first: browsers upload CSV as Excel, and much else as octet-stream.
    # But a diagram's name is free text, such as "Node.js".
    if kind := named if named is Kind.DIAGRAM else _BY_EXTENSION.get(extension, named):
        return kind
    if not extension and media_type in ("", "application/octet-stream"):
        return Kind.UNNAMED
    raise unsupported(filename, media_type)


def unsupported(filename: str, media_type: str) -> Unreadable:
    return Unreadable(
        f'"{filename}" ({media_type or "unknown type"}) is of an unsupported type. PDF, Office and '
        "OpenDocument files, pictures, diagrams, e-mail and text can be read; open this one in a "
        "browser."
    )
