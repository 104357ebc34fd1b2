"""DOCX: paragraphs, lists and tables in document order, then notes, headers and footers."""

import re
from collections.abc import Iterator
from html import escape
from io import BytesIO
from itertools import groupby
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml

from search_service.convert.formats import bounded, list_html
from search_service.convert.markdown import to_markdown

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT, _LINK, _VALUE = map(
    qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t", "w:hyperlink", "w:val")
)
_MARKS = {qn("w:br"): "<br>", qn("w:cr"): "<br>", qn("w:tab"): " ", qn("w:noBreakHyphen"): "-"}
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
# Formatting, tracked deletions, and the second copy of a text box.
_SKIPPED = {qn("w:pPr"), qn("w:rPr"), qn("w:del"), qn("w:moveFrom"), _FALLBACK}
_EXTRA_PARTS = {
    "Footnotes": (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES),
    "Review comments": (RELATIONSHIP_TYPE.COMMENTS,),
    "Headers and footers": (RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER),
}


def read(data: bytes) -> str:
    document = docx.Document(BytesIO(data))
    reader = _Reader(document)
    html = [reader.blocks(document.element.body, document.part)]
    for title, kinds in _EXTRA_PARTS.items():
        texts = (reader.blocks(parse_xml(part.blob), part) for part in _related(document, kinds))
        if extra := "".join(dict.fromkeys(texts)):
            html.append(f"<h1>{title}</h1>{extra}")
    return to_markdown("".join(html), "")


def _related(document: Any, kinds: tuple[str, ...]) -> list[Any]:
    return [link.target_part for link in document.part.rels.values() if link.reltype in kinds]


def _setting(element: Any, *path: str) -> str | None:
    found = element.find("/".join(map(qn, path)))
    return None if found is None else str(found.get(_VALUE, ""))


def _outermost(element: Any, *tags: str) -> Iterator[Any]:
    """Descendants with these tags, through wrappers such as content controls."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _outermost(child, *tags)


class _Reader:
    """Walks the XML: python-docx's own view omits content controls, insertions and text boxes."""

    def __init__(self, document: Any) -> None:
        self._styles = {style.style_id: style.element for style in document.styles}
        self._numbered: set[tuple[str | None, str]] = set()
        for part in _related(document, (RELATIONSHIP_TYPE.NUMBERING,)):
            numbered_levels = {
                scheme.get(qn("w:abstractNumId")): [
                    level.get(qn("w:ilvl"))
                    for level in scheme.iter(qn("w:lvl"))
                    if _setting(level, "w:numFmt") not in ("bullet", "none")
                ]
                for scheme in part.element.iter(qn("w:abstractNum"))
            }
            for listing in part.element.iter(qn("w:num")):
                for level in numbered_levels.get(_setting(listing, "w:abstractNumId"), ()):
                    self._numbered.add((listing.get(qn("w:numId")), level))

    def blocks(self, container: Any, part: Any) -> str:
        items = (
            self._paragraph(block, part) if block.tag == _PARAGRAPH else self._table(block, part)
            for block in _outermost(container, _PARAGRAPH, _TABLE)
        )
        runs = groupby(
            (item for item in items if item[2]), key=lambda item: item[1] in ("ul", "ol")
        )
        return "".join(
            bounded(
                list_html(run) if is_list else "".join(f"<{t}>{html}</{t}>" for _, t, html in run)
                for is_list, run in runs
            )
        )

    def _paragraph(self, paragraph: Any, part: Any) -> tuple[int, str, str]:
        """Its list level, its tag and its HTML."""
        html = self._inline(paragraph, part).strip()
        lineage = [paragraph]
        style = self._styles.get(_setting(paragraph, "w:pPr", "w:pStyle"))
        while style is not None and style not in lineage:
            lineage.append(style)
            style = self._styles.get(_setting(style, "w:basedOn"))

        def inherited(*path: str) -> str:
            return next((value for owner in lineage if (value := _setting(owner, *path))), "")

        # Built-in styles keep their English names in every language of Word.
        name = inherited("w:name").lower()
        if named := re.fullmatch(r"heading (\d)|title", name):
            return 0, f"h{min(int(named[1] or 1), 6)}", html
        if (outline := int(inherited("w:pPr", "w:outlineLvl") or 9)) < 9:
            return 0, f"h{min(outline + 1, 6)}", html
        if (listing := inherited("w:pPr", "w:numPr", "w:numId")) not in ("", "0"):
            level = inherited("w:pPr", "w:numPr", "w:ilvl") or "0"
            return int(level), "ol" if (listing, level) in self._numbered else "ul", html
        return 0, "p", html

    def _inline(self, element: Any, part: Any) -> str:
        pieces: list[str] = []
        for child in _outermost(element, _TEXT, _LINK, _PARAGRAPH, qn("m:t"), *_MARKS):
            if child.tag == _LINK:
                link = part.rels.get(child.get(qn("r:id")))
                url = escape(link.target_ref) if link else ""
                pieces.append(f'<a href="{url}">{self._inline(child, part)}</a>')
            elif child.tag == _PARAGRAPH:  # In a text box.
                pieces.append(f" {self._inline(child, part)} ")
            else:
                pieces.append(_MARKS.get(child.tag) or escape(child.text or "", quote=False))
        return "".join(pieces)

    def _table(self, table: Any, part: Any) -> tuple[int, str, str]:
        rows: list[str] = []
        for row in _outermost(table, _ROW):
            tag = "td" if rows else "th"
            cells = (
                f'<{tag} colspan="{int(_setting(cell, "w:tcPr", "w:gridSpan") or 1)}">'
                + ("↑" if _continues_merge(cell) else self.blocks(cell, part))
                + f"</{tag}>"
                for cell in _outermost(row, _CELL)
            )
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return 0, "table", "".join(rows)


def _continues_merge(cell: Any) -> bool:
    return _setting(cell, "w:tcPr", "w:vMerge") in ("", "continue")
