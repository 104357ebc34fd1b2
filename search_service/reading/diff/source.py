"""What a page's source (the storage format) holds that its rendered text may not show."""

import html
import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|<(?P<closes>/?)(?P<tag>[\w:-]++)(?P<attributes>[^<>]*+)>|(?P<text>[^<]++)",
    re.DOTALL,
)
_NAME = re.compile(r'\b(?:ac:name|key|type)="([^"]*)"')
_TARGET = re.compile(r'\bri:(?!version-at-save)[\w-]++="([^"]*)"')
# The editor gives these new values without any edit.
_EDITOR_IDS = re.compile(
    r' (?:ac:|ri:|data-)?(?:macro-id|local-id|schema-version|version-at-save)="[^"]*"'
)
_BLOCK_END = re.compile(r"</(?:p|h[1-6]|li|tr|ac:structured-macro)>")
_MACROS = ("ac:structured-macro", "ac:macro", "ac:adf-extension")
_SETTINGS = ("ac:parameter", "ac:default-parameter", "ac:adf-parameter", "ac:adf-attribute")
_BODIES = ("ac:rich-text-body", "ac:plain-text-body", "ac:adf-content")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = ("p", "li", "td", "th", "br", "div", "ac:task-body", *_HEADINGS, *_BODIES, *_MACROS)
# Macros without a body that still show nothing from outside the page.
_SELF_CONTAINED = ("status", "anchor", "toc")
_LONGEST_HEADING = 200


@dataclass
class MacroLine:
    """A macro's settings, or one line of its body."""

    macro: str
    heading: str
    pieces: list[str] = field(default_factory=list)
    # A macro's own line only: it has no body, so what it shows comes from elsewhere.
    is_live: bool = False
    is_body: bool = False

    @property
    def text(self) -> str:
        return " ".join("".join(self.pieces).split())


def macro_lines(storage: str) -> list[MacroLine]:
    if "<ac:" not in storage:
        return []
    lines: list[MacroLine] = []
    macros: list[MacroLine] = []
    body: MacroLine | None = None
    heading, in_heading, open_settings = "", False, 0
    for token in _TOKEN.finditer(storage):
        tag, attributes = token["tag"], token["attributes"]
        if not tag:
            text = token["data"] or html.unescape(token["text"] or "")
            if macros and open_settings:
                macros[-1].pieces.append(text)
                continue
            if in_heading:
                heading = (heading + text)[:_LONGEST_HEADING]
            for number, piece in enumerate(text.split("\n") if macros else ()):
                if body is None or number:
                    body = MacroLine(macros[-1].macro, heading, is_body=True)
                    lines.append(body)
                body.pieces.append(piece)
            continue
        opens, closes = not token["closes"], bool(token["closes"]) or attributes.endswith("/")
        if tag in _BLOCKS:
            body = None
        if tag in _HEADINGS:
            heading, in_heading = "" if opens else heading, not closes
        elif tag in _MACROS:
            if opens:
                name = _name(attributes) or "app"
                macros.append(MacroLine(name, heading, is_live=name not in _SELF_CONTAINED))
                lines.append(macros[-1])
            if closes and macros:
                macros.pop()
        elif macros and tag in _SETTINGS:
            open_settings = max(0, open_settings + opens - closes)
            name = _name(attributes)
            macros[-1].pieces.append(f" {name}: " if name else " " if opens else "; ")
        elif macros and tag in _BODIES:
            macros[-1].is_live = False
        elif macros and open_settings:
            macros[-1].pieces += [f" {html.unescape(at)}" for at in _TARGET.findall(attributes)]
    return [line for line in lines if not line.is_body or line.text]


def _name(attributes: str) -> str:
    found = _NAME.search(attributes)
    return html.unescape(found[1]) if found else ""


def markup_lines(storage: str) -> list[str]:
    """The source, a block to a line."""
    return _BLOCK_END.sub("\\g<0>\n", _EDITOR_IDS.sub("", storage)).splitlines()
