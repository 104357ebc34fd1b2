"""PDF, page by page, with PDFium.

anydoc reads PDF too, but it joins pages, refuses them all for one scan, and can drop a number.
"""

from collections.abc import Iterator

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY  # type: ignore[import-untyped]

from search_service.convert.files import pdf_notes
from search_service.convert.files.pdf_aligned import paragraph, text_html
from search_service.convert.files.pdf_glyphs import Glyphs
from search_service.convert.files.pdf_ruled import ruled_tables
from search_service.convert.files.result import Converted, bounded, locked
from search_service.convert.markdown import to_markdown
from search_service.errors import Unreadable

_NO_TEXT = "[No text on this page: a scan, or blank]"
_PICTURES = "[Pictures on this page are not read]"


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
        self._form = pdf_notes.form_of(document)
        self._without_text: list[int] = []
        self.has_text = False

    def pages(self) -> Iterator[str]:
        for number, page in enumerate(self._document, 1):
            glyphs = Glyphs(page)
            notes = list(dict.fromkeys(pdf_notes.annotations(page, glyphs, self._form)))
            self.has_text |= bool(glyphs.text.strip())
            if not glyphs.text.strip():
                self._without_text.append(number)
                notes.insert(0, _NO_TEXT)
            elif pdf_notes.has_picture(page):
                notes.append(_PICTURES)
            blocks = [f"# Page {number}", *_blocks(glyphs, notes)]
            page.close()
            yield "\n\n".join(filter(None, blocks))

    def warnings(self) -> list[str]:
        pages = _ranges(self._without_text)
        return [f"Scans are not read, and these pages have no text: {pages}."] if pages else []


def _blocks(glyphs: Glyphs, notes: list[str]) -> Iterator[str]:
    words = glyphs.words
    for cells, table in sorted(ruled_tables(glyphs), key=lambda one: one[0][0].start):
        if cells[0] in words:  # Otherwise it is inside the table before.
            at = words.index(cells[0])
            yield to_markdown("".join(text_html(words[:at], glyphs)), "")
            yield table
            words = words[at + len(cells) :]
    yield to_markdown("".join([*text_html(words, glyphs), *map(paragraph, notes)]), "")


def _ranges(pages: list[int]) -> str:
    listed = set(pages)
    starts = (page for page in pages if page - 1 not in listed)
    ends = (page for page in pages if page + 1 not in listed)
    spans = [f"{a}-{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True)]
    return ", ".join(spans[:20]) + (" and more" if spans[20:] else "")
