"""XLSX: the cells are walked here, and anydoc applies their number formats.

Left to itself anydoc refuses a sheet of more than about 600,000 cells, and drops strike-through,
links, notes, formulas without a stored result, and all that is hidden.
"""

import re
from collections.abc import Iterator
from html import escape
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from search_service.convert import notation
from search_service.convert.files.grid import Sheet, sheets_markdown, telling_colours
from search_service.convert.files.package import (
    Package,
    attribute,
    local_name,
    namespace,
    paragraph_texts,
    relation_id,
)
from search_service.convert.files.result import Converted
from search_service.convert.files.xlsx_styles import Styles, plain_html, rich_html

_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"#][^"]*)"[,)]')
_MARGIN_CODE = re.compile(r'(?:Page|Страница) &P|&(?:"[^"]*"|K.{6}|\d+|[A-Z])')
_ADDRESS = re.compile(r"\$?([A-Z]+)\$?(\d+)")


def read(package: Package) -> Converted:
    workbook = _Workbook(package)
    return Converted(sheets_markdown(workbook.sheets()), workbook.warnings)


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._root = package.xml(package.main)
        self._ns = namespace(self._root)
        self._styles = Styles(package, self._root)
        self._strings = [
            rich_html(item)
            for part in package.related(package.main, "sharedStrings")
            for item in _streamed(package.stream(part), f"{self._ns}si")
        ]
        # XlsxWriter and its like store 0 for every formula, and ask Excel to calculate on opening.
        recalculates = attribute(self._root.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true")
        self._no_result = "0" if recalculates else ""
        self._columns: dict[str, int] = {}
        # The names of the sheets that each warning is about.
        self._concerns: dict[str, dict[str, None]] = {}

    @property
    def warnings(self) -> list[str]:
        return [f"{what} ({', '.join(names)[:200]})." for what, names in self._concerns.items()]

    def sheets(self) -> Iterator[Sheet]:
        links = self._package.relations(self._package.main)
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            hidden = "" if entry.get("state", "visible") == "visible" else " (hidden)"
            sheet = Sheet(entry.get("name", "") + hidden)
            if link := links.get(relation_id(entry)):
                rest = self._read_cells(sheet, link.target)
                self._add_links(sheet, link.target, rest)
                self._add_overlays(sheet, link.target)
                sheet.extras += _margins(rest)
                sheet.merged = [_area(one) for one in rest.iterfind("{*}mergeCells/{*}mergeCell")]
            yield sheet

    def _warn(self, sheet: Sheet, what: str) -> None:
        self._concerns.setdefault(what, {})[sheet.name] = None

    def _read_cells(self, sheet: Sheet, part: str) -> Element:
        """Returns the sheet's XML, with its rows emptied."""
        numbers: list[tuple[int, int, str, str]] = []
        number, row_tag, is_any_hidden = 0, f"{self._ns}row", False
        for _, element in iterparse(self._package.stream(part)):
            if element.tag == row_tag:
                number = int(element.get("r") or number + 1)
                is_any_hidden |= _is_hidden(element) and len(element) > 0
                self._read_row(sheet, number, element, numbers)
                element.clear()
        root: Element = element
        shown = self._styles.formatted({(style, value) for _, _, style, value in numbers})
        for row, column, style, value in numbers:
            if html := shown.get((style, value)):
                sheet.rows[row][column] = self._styles.applied(style, html)
        if is_any_hidden or any(map(_is_hidden, root.iterfind("{*}cols/{*}col"))):
            self._warn(sheet, "Rows or columns that are hidden or filtered out are shown too")
        if root.find("{*}conditionalFormatting") is not None:
            self._warn(sheet, "Colours and icons from conditional formatting are not shown")
        return root

    def _read_row(
        self, sheet: Sheet, number: int, row: Element, numbers: list[tuple[int, int, str, str]]
    ) -> None:
        column, value_tag, formula_tag = 0, f"{self._ns}v", f"{self._ns}f"
        fills: list[tuple[str, bool]] = []
        coloured: dict[int, str] = {}
        for cell in row:
            letters = cell.get("r", "").rstrip("0123456789")
            column = (
                (self._columns.get(letters) or self._column(letters)) if letters else column + 1
            )
            style, kind, value = cell.get("s", "0"), cell.get("t", "n"), cell.findtext(value_tag)
            fill, formula = self._styles.fills.get(style, ""), cell.findtext(formula_tag)
            if formula and value == self._no_result:
                value = ""
            if kind == "n" and value:
                numbers.append((number, column, style, value))
            elif html := self._text(cell, kind, value, formula):
                sheet.rows[number][column] = self._styles.applied(style, html)
            elif fill:
                coloured[column] = fill
            else:
                continue
            fills.append((fill, column not in coloured))
        if coloured and (telling := telling_colours(fills)):
            sheet.rows[number] |= {at: fill for at, fill in coloured.items() if fill in telling}

    def _column(self, letters: str) -> int:
        return self._columns.setdefault(letters, _column_number(letters))

    def _text(self, cell: Element, kind: str, value: str | None, formula: str | None) -> str:
        if kind == "inlineStr":
            return "".join(map(rich_html, cell.iterfind(f"{self._ns}is")))
        if not value:
            # A formula of the kind "str" has a result: the empty text.
            if formula is None or kind == "str":
                return ""
            return f"[Not calculated: <code>={escape(formula or '…')}</code>]"
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        html = self._strings[int(value)] if kind == "s" else plain_html(value)
        link = _LINK_FORMULA.match(formula or "")
        return f'<a href="{escape(link[1])}">{html}</a>' if link else html

    def _add_links(self, sheet: Sheet, part: str, root: Element) -> None:
        targets = self._package.relations(part)
        for link in root.iterfind("{*}hyperlinks/{*}hyperlink"):
            if target := targets.get(relation_id(link)):
                top, left, bottom, right = _area(link)
                url = "#".join(filter(None, (target.target, link.get("location"))))
                for row in filter(None, map(sheet.rows.get, range(top, bottom + 1))):
                    for column in (column for column in row if left <= column <= right):
                        row[column] = f'<a href="{escape(url)}">{row[column]}</a>'

    def _add_overlays(self, sheet: Sheet, part: str) -> None:
        """What lies over the cells: notes, check boxes, text boxes, charts and pictures."""
        package = self._package
        for comments in package.related(part, "comments"):
            for note in package.xml(comments).iterfind("{*}commentList/{*}comment"):
                text = "".join(map(rich_html, note.iterfind("{*}text")))
                sheet.append(*_area(note)[:2], f"[Note: {text}]")
        for controls in package.related(part, "vmlDrawing"):  # Often not well-formed XML.
            for shape in package.read(controls).decode(errors="replace").split("<v:shape ")[1:]:
                anchor = re.search(r"Anchor>\s*(\d+),\s*\d+,\s*(\d+)", shape)
                if anchor and 'ObjectType="Checkbox"' in shape:
                    box = notation.DONE_TASK if "Checked>1<" in shape else notation.OPEN_TASK
                    label = re.search(r"(?s)<v:textbox.*</v:textbox>", shape)
                    words = " ".join(re.sub("<[^>]*>", " ", label[0]).split()) if label else ""
                    sheet.append(int(anchor[2]) + 1, int(anchor[1]) + 1, (box + words).strip())
        for drawing in package.related(part, "drawing"):
            for shape_xml in package.xml(drawing).iter():
                sheet.extras += filter(None, [_floating(shape_xml)])


def _margins(sheet: Element) -> list[str]:
    """Headers and footers, without the codes for fonts, places and page numbers."""
    texts = (_MARGIN_CODE.sub(" ", one.text or "") for one in sheet.iterfind("{*}headerFooter/*"))
    lines = dict.fromkeys(" ".join(text.split()) for text in texts)
    return [f"[Printed on each page: {escape(line)}]" for line in lines if line]


def _floating(shape: Element) -> str:
    match local_name(shape.tag):
        case "txBody":
            return "<br>".join(map(escape, paragraph_texts(shape)))
        case "pic":
            alt = attribute(shape.find(".//{*}cNvPr"), "descr")
            return f"[Picture{alt and ': '}{escape(alt)}]"
        case "graphicFrame":
            return "[A chart or diagram, which is not shown]"
    return ""


def _streamed(xml: IO[bytes], tag: str) -> Iterator[Element]:
    for _, element in iterparse(xml):
        if element.tag == tag:
            yield element
            element.clear()


def _is_hidden(element: Element) -> bool:
    return element.get("hidden") in ("1", "true")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _area(element: Element) -> tuple[int, int, int, int]:
    """Top, left, bottom and right of the cell or range in its `ref`."""
    corners = [
        (int(row), _column_number(letters))
        for letters, row in _ADDRESS.findall(element.get("ref", ""))
    ] or [(0, 0)]
    return *corners[0], *corners[-1]
