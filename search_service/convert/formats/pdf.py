"""PDF: the text layer, page by page."""

from collections.abc import Iterator

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY  # type: ignore[import-untyped]

from search_service.convert.formats import bounded, lines_html, locked
from search_service.convert.markdown import to_markdown
from search_service.errors import Unreadable

_NO_TEXT = "[No text on this page: a scan, or blank]"


def read(data: bytes) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise locked() from error
        raise
    with document:
        pages = list(bounded(_page_texts(document)))
    if not any(pages):
        raise Unreadable(
            "The PDF has no text layer: it is probably a scan, and pictures are not read. "
            "Open it in a browser."
        )
    html = (
        f"<h1>Page {number}</h1><p>{lines_html(text) or _NO_TEXT}</p>"
        for number, text in enumerate(pages, 1)
    )
    return to_markdown("".join(html), "")


def _page_texts(document: pypdfium2.PdfDocument) -> Iterator[str]:
    for page in document:
        text = page.get_textpage().get_text_range()
        page.close()
        # PDFium puts this mark for a hyphen at a line's end, which may be part of the word.
        yield text.replace("\ufffe", "-").replace("\x02", "-").strip()
