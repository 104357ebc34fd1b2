"""The words of a storage-format body, section by section.

Regular expressions, not a parser: storage is well-formed XML with CDATA and undeclared prefixes,
which HTML parsers misread, and a search reads dozens of bodies in a few milliseconds.
"""

import html
import re

# A table row is one line of cells, and an empty line ends the table.
CELL_SEPARATOR = " | "

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# Settings and duplicates, not text. A macro's title and a Jira key are shown, so they stay.
_UNSEEN = re.compile(
    r"<(ac:parameter(?! ac:name=\"(?:title|key)\")|ac:adf-(?:fallback|attribute)|ac:placeholder"
    r"|ac:task-(?:id|uuid|status)|style|script)(?: [^<>]*+)?(?<!/)>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
# A link with no text of its own shows its target's title, and a date has only its attribute.
_SHOWN_ATTRIBUTE = re.compile(
    r'<(?:ri:page (?=[^<>]*+>\s*</ac:link>)[^<>]*?ri:content-title="([^"<>]*+)"[^<>]*+>'
    r'|time datetime="([^"<>]*+)" ?/>)'
)
_HEADING = re.compile(r"<h[1-6](?: [^<>]*+)?(?<!/)>(.*?)(?:</h[1-6]>|\Z)", re.DOTALL)
_ROW = re.compile(r"<tr[ >].*?(?:</tr>|\Z)", re.DOTALL)
_CELL_END = re.compile(r"</t[dh]>")
_LINE_END = re.compile(
    r"<(?:/(?:p|li|div|pre|table|blockquote|ac:task|ac:plain-text-body)|br|hr|[ou]l)\b[^<>]*+>"
)
_TAG = re.compile(r"<[^<>]*+>")
_SOFT_HYPHEN = "\u00ad"


def sections_of(storage: str) -> list[tuple[str, str]]:
    """(heading, text) in order. The first is what precedes any heading."""
    markup = _CDATA.sub(lambda code: html.escape(code[1], quote=False), storage)
    markup = _UNSEEN.sub("", markup).replace("</ac:parameter>", " ")
    markup = _SHOWN_ATTRIBUTE.sub(lambda shown: shown[1] or shown[2] or "", markup)
    pieces = ["", *_HEADING.split(markup)]
    return [
        (" ".join(_text(heading).split()), _text(_ROW.sub(_row_as_line, body)).strip())
        for heading, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def _row_as_line(row: re.Match[str]) -> str:
    cells = _CELL_END.split(_LINE_END.sub(" ", row[0]).replace("\n", " "))
    return CELL_SEPARATOR.join(cells[:-1] or cells) + "\n"


def _text(markup: str) -> str:
    return html.unescape(_TAG.sub("", _LINE_END.sub("\n", markup))).replace(_SOFT_HYPHEN, "")
