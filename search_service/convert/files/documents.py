"""Office and OpenDocument files: anydoc reads them, after each format's gaps are mended.

Only `to_document` is called. anydoc's other functions have an option that uploads the file for OCR.
"""

import re
from collections.abc import Iterator
from html import escape

import anydoc

from search_service.convert.files import opendocument, plain, rtf, slides, symbols, web, word, xlsx
from search_service.convert.files.blocks import Renderer
from search_service.convert.files.grid import Sheet, sheets_markdown
from search_service.convert.files.marks import INDENT, Mended
from search_service.convert.files.package import Package
from search_service.convert.files.result import Converted, locked
from search_service.convert.markdown import to_markdown
from search_service.errors import TooLarge

# Office wraps a password-locked file in an OLE container that holds a stream of this name.
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_ZIP_MAGIC = b"PK"

# The binary formats cannot be mended, so the reader is told what they lose.
_FLATTENED = "raised and lowered text is on the line (10^6 reads 106)"
_LOSSES = {
    "doc": f"In this old Word format, {_FLATTENED}. Hidden text, and text that a tracked change"
    " deletes, is shown unmarked (500 changed to 750 reads 500750). Text boxes, comments, headers,"
    " symbols, form fields and double strike-through are left out.",
    "ppt": f"In this old PowerPoint format, {_FLATTENED}, and slides have no numbers.",
    "xlsx": f"In this Excel format, {_FLATTENED}, and strike-through, colours, notes, links and"
    " hidden sheets, rows and columns are left out. A negative number that only its colour marks"
    " has no minus.",
}


def read(data: bytes) -> Converted:
    if data.startswith(_OLE_MAGIC) and _ENCRYPTED_STREAM in data:
        raise locked()
    package = Package(data) if data.startswith(_ZIP_MAGIC) else None
    try:
        kind = anydoc.format_from_bytes(data)
        if kind == "pdf":
            from search_service.convert.files import pdf

            return pdf.read(data)
        if kind == "xlsx" and package and package.main.endswith(".xml"):
            return xlsx.read(package)
        if kind == "pptx" and package and not package.related(package.main, "slide"):
            return Converted("")
        mended = _mended(kind, data, package)
        document = anydoc.to_document(mended.data, kind)
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ResourceLimitError as error:
        raise TooLarge(
            f"The file is too large or complex to read ({error}). Open it in a browser."
        ) from None
    if kind in ("xlsx", "ods"):
        return Converted(sheets_markdown(_sheets(document)), mended.warnings)
    html = slides.slides_html(document) if kind in ("pptx", "ppt", "odp") else _html(document)
    markdown = to_markdown(mended.filled(html), ".").replace(INDENT, " ")
    return Converted(symbols.with_unknown_noted(markdown), mended.warnings)


def _mended(kind: str | None, data: bytes, package: Package | None) -> Mended:
    match kind:
        case "docx" if package:
            return word.mend(package, _embedded_html)
        case "pptx" if package:
            return slides.mend(package)
        case "odt" | "ods" | "odp" if package:
            return opendocument.mend(package)
        case "rtf":
            return rtf.mend(data)
    return Mended(data, [_LOSSES[kind]] if kind in _LOSSES else [])


def _html(document: anydoc.Document) -> str:
    renderer = Renderer(document)
    return renderer.blocks(document.blocks) + renderer.footnotes()


def _embedded_html(data: bytes) -> str:
    """What a DOCX holds as a file of its own: HTML, a saved web page, text or another document."""
    if not data:
        return "<p>[An embedded part is missing]</p>"
    if kind := anydoc.format_from_bytes(data):
        mended = _mended(kind, data, Package(data) if data.startswith(_ZIP_MAGIC) else None)
        return mended.filled(_html(anydoc.to_document(mended.data, kind)))
    if re.search(rb"(?im)^mime-version:", data[:1000]):
        return web.email_html(data).markdown
    text = plain.read(data, "").markdown
    return f"<div>{text}</div>" if re.search(r"</\w+>", text) else f"<pre>{escape(text)}</pre>"


def _sheets(document: anydoc.Document) -> Iterator[Sheet]:
    renderer, name = Renderer(document), ""
    for block in document.blocks:
        if block.kind == "heading":
            name = "".join(inline.text or "" for inline in block.content or ())
        elif block.table:
            sheet = Sheet(name)
            for row, slots in enumerate(block.table.grid):
                for column, cell in enumerate(slot.cell for slot in slots):
                    if cell and (html := renderer.lines(cell.blocks)):
                        sheet.rows[row][column] = html
                        if cell.row_span > 1 or cell.col_span > 1:
                            end = row + cell.row_span - 1, column + cell.col_span - 1
                            sheet.merged.append((row, column, *end))
            yield sheet
