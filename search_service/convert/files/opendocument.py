"""Rewrite an OpenDocument file so that anydoc loses nothing that its editor shows."""

import re
from html import escape
from xml.etree.ElementTree import Element, SubElement

from search_service.convert.files import symbols
from search_service.convert.files.marks import LOWERED, RAISED, STRUCK, Mended, marked
from search_service.convert.files.package import Package, attribute, namespace
from search_service.convert.files.result import locked
from search_service.convert.files.slides import SLIDE

_CONTENT, _STYLES, _MANIFEST = "content.xml", "styles.xml", "META-INF/manifest.xml"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CLASS = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"


def mend(package: Package) -> Mended:
    if _MANIFEST in package and b"encryption-data" in package.read(_MANIFEST):
        raise locked()
    mended, root = Mended(), package.xml(_CONTENT)
    shared = package.xml(_STYLES) if _STYLES in package else Element("styles")
    looks = {
        attribute(style, "name"): style.find("{*}text-properties")
        for sheet in (shared, root)
        for style in sheet.iterfind(".//{*}style")
    }
    for span in root.iter(f"{_TEXT}span"):
        _mend_text(span, looks.get(attribute(span, "style-name")), mended)
    for sheet in root.iterfind(".//{*}spreadsheet"):
        _mend_cells(sheet, looks, mended)
    _warn_of_looks(root, mended)
    for comment in root.findall(".//{*}annotation"):
        comment.text, comment[:] = f" [Comment: {' '.join(_paragraphs(comment))}] ", []
        comment.tag = f"{_TEXT}span"
    for cell in root.iterfind(f".//{{*}}table-cell[{_TEXT}span]"):  # A comment on a cell.
        for comment in cell.findall(f"{_TEXT}span"):
            cell.remove(comment)
            SubElement(cell, f"{_TEXT}p").append(comment)
    for slide in root.iterfind(".//{*}presentation/{*}page"):
        # As a title, since anydoc moves a slide's titles to its start.
        slide.insert(0, frame := Element(f"{namespace(slide)}frame", {_CLASS: "title"}))
        SubElement(SubElement(frame, f"{namespace(slide)}text-box"), f"{_TEXT}p").text = SLIDE
        for number in slide.iter(f"{_TEXT}page-number"):
            number.text = ""
    margins = [text for page in shared.iterfind(".//{*}master-page") for text in _paragraphs(page)]
    if margins and (body := root.find("{*}body/{*}text")) is not None:
        html = "".join(f"<p>{escape(text)}</p>" for text in dict.fromkeys(margins))
        SubElement(body, f"{_TEXT}p").text = mended.placeholder(
            f"<h1>Headers and footers</h1>{html}"
        )
    package.replace(_CONTENT, root)
    mended.data = package.saved()
    return mended


def _warn_of_looks(root: Element, mended: Mended) -> None:
    coloured = {
        attribute(style, "name")
        for style in root.iterfind(".//{*}style")
        if attribute(style.find("{*}table-cell-properties"), "background-color").startswith("#")
    }
    empty_cells = (cell for cell in root.iterfind(".//{*}table-cell") if not len(cell))
    if any(attribute(cell, "style-name") in coloured for cell in empty_cells):
        mended.warn("The colours of empty cells are not shown.")
    hiders = ("table-row", "table-column", "table-properties", "drawing-page-properties")
    if any(
        attribute(one, "visibility", "visible") != "visible" or attribute(one, "display") == "false"
        for tag in hiders
        for one in root.iterfind(f".//{{*}}{tag}")
    ):
        mended.warn("Hidden sheets, rows, columns and slides are shown like the others.")


def _mend_cells(sheet: Element, looks: dict[str, Element | None], mended: Mended) -> None:
    """anydoc ignores the font of a whole cell."""
    for cell in sheet.iterfind(".//{*}table-cell"):
        look = looks.get(attribute(cell, "style-name"))
        for paragraph in cell.iterfind(f"{_TEXT}p"):
            # A format may show a negative number only by its colour.
            is_negative = attribute(cell, "value").startswith("-")
            if is_negative and re.fullmatch(r"[^-−(]*[1-9][^-−(]*", paragraph.text or ""):
                paragraph.text = f"-{paragraph.text}"
            _mend_text(paragraph, look, mended)
            if attribute(look, "text-line-through-style", "none") != "none":
                paragraph.text = marked(paragraph.text or "", STRUCK)


def _mend_text(element: Element, look: Element | None, mended: Mended) -> None:
    if look is None or not element.text:
        return
    if attribute(look, "display") == "none":
        mended.warn("Text that the document hides is left out.")
        element.text = ""
    text = symbols.as_drawn(element.text, attribute(look, "font-name").rstrip("1"))
    # Inside a cell, LibreOffice gives the line's type and not its style, which anydoc looks for.
    line = (attribute(look, f"text-line-through-{part}") for part in ("type", "style"))
    if tuple(line) in (("single", ""), ("double", "")):
        text = marked(text, STRUCK)
    # The position is "super", "sub" or a percentage, followed by a size.
    position = attribute(look, "text-position", "0%").partition(" ")[0]
    shift = LOWERED if position.startswith(("sub", "-")) else RAISED
    element.text = marked(text, shift) if position.strip("0.%") else text


def _paragraphs(element: Element) -> list[str]:
    texts = ("".join(paragraph.itertext()).strip() for paragraph in element.iter(f"{_TEXT}p"))
    return list(filter(None, texts))
