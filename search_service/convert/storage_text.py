"""The words of a storage-format body, section by section, with `markers` in them.

Regular expressions, not a parser: a search reads dozens of bodies in a few milliseconds.
"""

import html
import re
from collections.abc import Callable

from search_service.convert import markers, notation, storage_tree
from search_service.convert.storage_html import StorageHtml

# A table row is one line of cells, and an empty line ends the table.
CELL_SEPARATOR = " | "

# Most pages have none of these, and skip the passes that look for them.
_RARE_TAG = re.compile(r"<[sdt](?:[ >]|el|u[bp]|trike|tyle|cript|ime)")
_RARE_STYLE = re.compile(rf"style=.[^<>]*?(?:{notation.STRUCK_STYLE}|vertical-align: ?su)")
_UNSEEN = re.compile(r"<(style|script)(?: [^<>]*+)?(?<!/)>.*?(?:</\1>|\Z)", re.DOTALL)
_DATE = re.compile(r'<time (?>[^<>]*?datetime="([^"<>]*+)")[^<>]*+(?:(?<=/)>|></time>)')
_STRUCK = re.compile(
    rf"""<(s|del|strike|\w++(?=[^<>]*?style=(?:"[^<>"]*?|'[^<>']*?){notation.STRUCK_STYLE}))"""
    r"(?: [^<>]*+)?(?<!/)>"
)
_SHIFTED = re.compile(
    rf"<(su[bp]|span(?=[^<>]*?{notation.SHIFTED_STYLE.pattern}))(?: [^<>]*+)?(?<!/)>"
)
_HEADING = re.compile(r"<h[1-6](?: [^<>]*+)?(?<!/)>(.*?)(?:</h[1-6]>|\Z)", re.DOTALL)
_ROW = re.compile(r"<tr[ >].*?(?:</tr>|\Z)", re.DOTALL)
_EMPTY_CELL = re.compile(
    r"<td( [^<>]*+)(?:(?<=/)>|>(?:\s|&nbsp;|</?(?:p|br|div|span)\b[^<>]*+>)*+</td>)"
)
_CELL_END = re.compile(r"<(?:/t[dh]|t[dh]\b[^<>]*+(?<=/))>")
_CELL_SPAN = re.compile(r'<t[dh] [^<>]*?(?:row|col)span="[^<>]*+')
_SAME_AS_LEFT = markers.unmatched(notation.SAME_AS_LEFT)
_SAME_AS_ABOVE = markers.unmatched(notation.SAME_AS_ABOVE)
# Bounds how far merged cells can inflate the text.
_MAX_SPAN = 50
_LINE_END = re.compile(
    r"<(?:/(?:p|li|d[dt]|div|pre|table|caption|blockquote)|br|hr|[ou]l|pre|div"
    r"|(?<=[^>\s]<)(?:p|table|blockquote))\b[^<>]*+>"
)
_TAG = re.compile(r"<[^<>]*+>")
_BETWEEN_TAGS = re.compile(r"(?<![^>])[^<>]++")
_INLINE_TAGS = re.compile(rf"(?:</?(?:{'|'.join(notation.INLINE_TAGS)})\b[^<>]*+>)*+([^<]{{0,20}})")
_SOFT_HYPHEN = "\u00ad"


def sections_of(storage: str) -> list[tuple[str, str]]:
    """(heading, text) in order. The first is what precedes any heading."""
    markup = StorageHtml().content(storage_tree.parse(storage))
    if _RARE_TAG.search(markup) or _RARE_STYLE.search(markup):
        markup = _DATE.sub(r"\1", _UNSEEN.sub("", markup))
        markup = _rewrite_elements(notation.with_shifts_joined(markup), _SHIFTED, _shifted)
        markup = _rewrite_elements(markup, _STRUCK, _struck)
    pieces = ["", *_HEADING.split(markup)]
    return [
        (" ".join(_text(heading).split()), _text(_with_rows_as_lines(body)).strip())
        for heading, body in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def _rewrite_elements(
    markup: str, opening: re.Pattern[str], rewrite: Callable[[re.Match[str], str, str], str]
) -> str:
    """`rewrite` gets each outermost element's opening tag, its content and what follows it."""
    parts, position = [], 0
    while found := opening.search(markup, position):
        depth, end, after = 1, len(markup), len(markup)
        for tag in re.compile(rf"<(/?){found[1]}\b[^<>]*+(?<!/)>").finditer(markup, found.end()):
            depth += -1 if tag[1] else 1
            if not depth:
                end, after = tag.span()
                break
        content = rewrite(found, markup[found.end() : end], _text_at(markup, after))
        parts += [markup[position : found.end()], content, markup[end:after]]
        position = after
    return "".join(parts) + markup[position:]


def _text_at(markup: str, position: int) -> str:
    found = _INLINE_TAGS.match(markup, position)
    return html.unescape(found[1]) if found else ""


def _struck(_opening: re.Match[str], content: str, _following: str) -> str:
    return _BETWEEN_TAGS.sub(lambda text: markers.struck(text[0].replace("&nbsp;", " ")), content)


def _shifted(opening: re.Match[str], content: str, following: str) -> str:
    spell = notation.superscript if "sup" in (opening[1], opening[2]) else notation.subscript
    content = content.replace("<sup>", "^").replace("<sub>", "_")
    # Struck text keeps its tags, to be marked next.
    if _STRUCK.search(content):
        return spell(content, following)
    return html.escape(spell(_text(content), following), quote=False)


def _with_rows_as_lines(markup: str) -> str:
    if 'span="' not in markup:
        return _ROW.sub(lambda row: CELL_SEPARATOR.join(_cells(row[0])) + "\n", markup)
    return "</table>".join(map(_with_merged_cells, markup.split("</table>")))


def _with_merged_cells(table: str) -> str:
    """Spells merged cells out as a read does, so that each value stays under its column."""
    # By column: what each of the next rows has there.
    coming: dict[int, list[str]] = {}

    def as_line(row: re.Match[str]) -> str:
        line: list[str] = []
        for cell in [*_cells(row[0]), None]:
            while coming.get(len(line)):
                line.append(coming[len(line)].pop())
            if cell is None:
                break
            height, width = _spans(cell)
            is_short = height == 1 or len(_text(cell)) <= notation.MAX_REPEATED_CHARS
            below = cell if is_short else _SAME_AS_ABOVE
            for own, repeated in [(cell, below), *[(_SAME_AS_LEFT,) * 2] * (width - 1)]:
                coming[len(line)] = [repeated] * (height - 1)
                line.append(own)
        return CELL_SEPARATOR.join(line) + "\n"

    return _ROW.sub(as_line, table)


def _spans(cell: str) -> tuple[int, int]:
    if not (tag := _CELL_SPAN.search(cell)):
        return 1, 1
    attributes = storage_tree.attributes_of(tag[0])
    values = (attributes.get(name, "") for name in ("rowspan", "colspan"))
    height, width = (min(int(at[:6]), _MAX_SPAN) or 1 if at.isdecimal() else 1 for at in values)
    return height, width


def _cells(row: str) -> list[str]:
    row = _EMPTY_CELL.sub(_coloured_cell, row) if "<td " in row else row
    cells = _CELL_END.split(_LINE_END.sub(" ", row).replace("\n", " "))
    return cells[:-1] or cells


def _coloured_cell(cell: re.Match[str]) -> str:
    colour = notation.cell_colour(storage_tree.attributes_of(cell[1]))
    return f"<td{cell[1].rstrip('/')}>{markers.unmatched(notation.coloured_cell(colour))}</td>"


def _text(markup: str) -> str:
    return html.unescape(_TAG.sub("", _LINE_END.sub("\n", markup))).replace(_SOFT_HYPHEN, "")
