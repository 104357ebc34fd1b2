"""PDF, page by page. The text is PDFium's, and anydoc finds the tables and strike-through in it.

anydoc guesses at layout, and can join lines or drop a number as it does so. So a table of its
finding is used only in place of lines that have the very same characters.
"""

import re
import time
import unicodedata
from collections.abc import Iterator
from html import escape
from io import BytesIO
from itertools import accumulate

import anydoc
import pypdfium2  # type: ignore[import-untyped]
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY  # type: ignore[import-untyped]

from search_service.convert.files import pdf_page
from search_service.convert.files.marks import LOWERED, RAISED, as_tags
from search_service.convert.files.result import Converted, bounded, locked
from search_service.convert.markdown import to_markdown
from search_service.errors import Unreadable

# Past this much CPU time the remaining pages come as lines, to stay within a worker's time limit.
_LAYOUT_SECONDS = 10
_NO_TEXT = "[No text on this page: a scan, or blank]"
_TABLE = re.compile(r"^(\|.*\|)\n\|(?:-+\|)+$((?:\n\|.*\|$)*)", re.MULTILINE)
_STRUCK = re.compile(r"<s>(.*?)</s>")
_SMALL_DIGITS = re.compile("(?P<sup>[⁰¹²³⁴-⁹⁺⁻]+)|(?P<sub>[₀-₉]+)")
_SHIFTED = re.compile(f"([{RAISED}{LOWERED}]).*?\\1")
_LINK = re.compile(r"\[([^\]]*)\]\(\S*\)")
_TAG = re.compile(r"</?(?:s|u|sup|sub|br)>")


def read(data: bytes) -> Converted:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise locked() from error
        raise
    with document:
        reader = _Reader(document)
        markdown = "\n\n".join(bounded(reader.pages()))
    if not reader.has_text:
        raise Unreadable(
            "The PDF has no text layer: it is probably a scan, and pictures are not read. "
            "Open it in a browser."
        )
    return Converted(markdown, reader.warnings())


class _Reader:
    def __init__(self, document: pypdfium2.PdfDocument) -> None:
        self._document = document
        self._form = pdf_page.form_of(document)
        self._layout_until = time.process_time() + _LAYOUT_SECONDS
        self._without_text: list[int] = []
        self._without_layout: list[int] = []
        self._unexamined: list[int] = []
        self.has_text = False

    def pages(self) -> Iterator[str]:
        for number in range(1, len(self._document) + 1):
            page = self._document[number - 1]
            text, notes, has_columns = pdf_page.read(page, self._form)
            page.close()
            self.has_text |= bool(text) or any(note != pdf_page.PICTURE for note in notes)
            if not text:
                self._without_text.append(number)
            html = self._html(number, text, has_columns) if text else _NO_TEXT
            html += "".join(f"<p>{escape(note)}</p>" for note in notes)
            yield f"# Page {number}\n\n{to_markdown(html, '')}"

    def warnings(self) -> list[str]:
        concerns = {
            "Scans are not read, and these pages have no text": self._without_text,
            "Columns may come as plain lines, without empty cells, on pages": self._without_layout,
            "There was no time to look for tables and strike-through on pages": self._unexamined,
        }
        return [f"{what}: {_ranges(pages)}." for what, pages in concerns.items() if pages]

    def _html(self, number: int, text: str, has_columns: bool) -> str:
        layout = self._layout(number)
        pieces, note = [], ""
        lines = text.splitlines()
        tables = [_cells(table) for table in _TABLE.finditer(layout)]
        placed = {span: table for table in tables if (span := _lines_of(table, lines))}
        if len(placed) < len(tables) or (has_columns and not tables):
            self._without_layout.append(number)
        done = 0
        for (start, end), table in sorted(placed.items()):
            if start >= done:
                pieces += [_paragraph(lines[done:start]), _table_html(table)]
                done = end
        html = "".join(pieces) + _paragraph(lines[done:])
        for struck in _STRUCK.findall(layout):
            words = escape(_TAG.sub("", struck).strip("* "), quote=False)
            if f"<s>{words}</s>" in html and text.count(words) == layout.count(f"<s>{words}</s>"):
                continue  # In a table, which came with its marks.
            if html.count(words) == text.count(words) == 1:
                html = html.replace(words, f"<s>{words}</s>")
            else:
                note += f"<p>[Struck out above: {words}]</p>"
        return html + note

    def _layout(self, number: int) -> str:
        """anydoc gets one page at a time: it joins pages, and refuses them all for one scan."""
        if time.process_time() > self._layout_until:
            self._unexamined.append(number)
            return ""
        try:
            with pypdfium2.PdfDocument.new() as single:
                single.import_pages(self._document, [number - 1])
                single.save(buffer := BytesIO())
            return anydoc.to_markdown_bytes(buffer.getvalue(), "pdf", ocr="reject").strip()
        except (anydoc.ConvertError, pypdfium2.PdfiumError):
            return ""


def _cells(table: re.Match[str]) -> list[list[str]]:
    rows = _LINK.sub(r"\1", table[1] + table[2]).splitlines()
    return [[c.replace("\\|", "|") for c in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows]


def _lines_of(table: list[list[str]], lines: list[str]) -> tuple[int, int] | None:
    """The start and end of the lines that say just what the table does."""
    cells = " ".join(cell for row in table for cell in row)
    wanted = sorted(_characters(_TAG.sub("", cells)))
    shifts = len(re.findall("<su[pb]>", cells)) + len(_SMALL_DIGITS.findall(cells))
    offsets = [0, *accumulate(len(_characters(line)) for line in lines)]
    line_at = {offset: at for at, offset in enumerate(offsets)}
    for start, offset in enumerate(offsets):
        if end := line_at.get(offset + len(wanted)):
            text = "".join(lines[start:end])
            if sorted(_characters(text)) == wanted and len(_SHIFTED.findall(text)) <= shifts:
                return start, end
    return None


def _characters(text: str) -> str:
    return re.sub(f"[\\s{RAISED}{LOWERED}]+", "", unicodedata.normalize("NFKC", text))


def _paragraph(lines: list[str]) -> str:
    return f"<p>{as_tags('<br>'.join(escape(line, quote=False) for line in lines))}</p>"


def _table_html(table: list[list[str]]) -> str:
    def as_tag(small: re.Match[str]) -> str:
        return f"<{small.lastgroup}>{unicodedata.normalize('NFKC', small[0])}</{small.lastgroup}>"

    rows = (
        "".join(f"<{'td' if at else 'th'}>{escape(cell, quote=False)}" for cell in row)
        for at, row in enumerate(table)
    )
    html = re.sub(r"&lt;(/?(?:s|u|sup|sub|br))&gt;", r"<\1>", "<tr>".join(rows))
    return f"<table><tr>{_SMALL_DIGITS.sub(as_tag, html)}</table>"


def _ranges(pages: list[int]) -> str:
    listed = set(pages)
    starts = (page for page in pages if page - 1 not in listed)
    ends = (page for page in pages if page + 1 not in listed)
    spans = [f"{a}-{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True)]
    return ", ".join(spans[:20]) + (" and more" if spans[20:] else "")
