"""What a macro's storage says of it, by rules that hold for any app."""

import base64
import re
import zlib
from urllib.parse import unquote

from search_service.convert.storage_tree import Element

# Confluence's macros that show their own body or parameters, or Jira's data, and nothing else of
# the wiki. They need no storage to be read.
SELF_CONTAINED = frozenset(
    [
        *("anchor", "code", "column", "details", "excerpt", "expand", "info", "jira", "jiraissues"),
        *("noformat", "note", "panel", "section", "status", "tip", "toc", "toc-zone", "warning"),
    ]
)
INCLUDES = frozenset(["include", "excerpt-include", "multiexcerpt-include"])

_DIAGRAM = re.compile("drawio|gliffy")
_RESTRICTING_NAME = re.compile(
    r"(show|hide)-?(if|to|from|for|unless)|restrict|visib|secur|secret|privat|confiden|crypt"
    r"|passw|protect|permi|condition|hidden|(^|-)hide($|-)|audience",
    re.IGNORECASE,
)
_RESTRICTING_PARAMETER = re.compile(
    r"(allowed|denied|view|show|hide)?[-_]?(user|group|role|account)([-_]?(name|id|key))?s?"
    r"|.*(permission|password|restrict|audience|visibleto).*"
)
SOURCE_PARAMETERS = (
    *("body", "__bodycontent", "source", "data", "code", "content", "text"),
    *("formula", "equation", "latex", "markdown"),
)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}={0,2}")
_MAX_SOURCE_BYTES = 200_000


def is_diagram(name: str) -> bool:
    """Whether the macro shows a drawing that is kept in an attachment."""
    return bool(_DIAGRAM.search(name))


def restricts(name: str, parameters: dict[str, Element]) -> bool:
    """Whether the body may be meant for some readers only: storage has it for everyone."""
    return bool(_RESTRICTING_NAME.search(name)) or any(
        _RESTRICTING_PARAMETER.fullmatch(key) or any(value.descendants("ri:user"))
        for key, value in parameters.items()
    )


def is_hidden(parameters: dict[str, Element]) -> bool:
    return "hidden" in parameters and parameters["hidden"].text.strip().lower() == "true"


def first_text(parameters: dict[str, Element], *names: str) -> str:
    texts = (parameters[name].text.strip() for name in names if name in parameters)
    return next(filter(None, texts), "")


def source_in(parameters: dict[str, Element]) -> str:
    """The text that a macro with no body draws from, such as a formula."""
    source = first_text(parameters, *SOURCE_PARAMETERS)
    if not _BASE64.fullmatch(source):
        return source
    # Diagram apps pack it as draw.io does: percent-encoded, deflated, then in base64.
    try:
        packed = base64.b64decode(source)
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        text = unquote(inflater.decompress(packed, _MAX_SOURCE_BYTES).decode())
    except (ValueError, zlib.error):
        return ""
    return text if inflater.eof else ""
