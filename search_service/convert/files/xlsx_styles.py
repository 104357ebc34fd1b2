"""How an XLSX cell looks: its number format, font and fill."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

import anydoc

from search_service.convert import notation
from search_service.convert.files import symbols
from search_service.convert.files.package import (
    RELATIONS,
    Package,
    attribute,
    is_on,
    namespace,
    zipped,
)

_TAGS = {"superscript": "sup", "subscript": "sub"}
# How the format writes a character that XML cannot hold.
_CODED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_WHOLE_NUMBER = re.compile(r"-?[1-9]\d{0,14}|0")
# Well within the size of sheet that anydoc reads.
_NUMBERS_AT_ONCE = 20_000
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


class Styles:
    """A style is named by its number, as a cell's `s` has it."""

    def __init__(self, package: Package, workbook: Element) -> None:
        parts = package.related(package.main, "styles")
        root = package.xml(parts[0]) if parts else Element("styleSheet")
        styles = {str(at): xf for at, xf in enumerate(root.iterfind("{*}cellXfs/{*}xf"))}
        fonts = {str(at): one for at, one in enumerate(root.iterfind("{*}fonts/{*}font"))}
        fills = {str(at): _fill(one) for at, one in enumerate(root.iterfind("{*}fills/{*}fill"))}
        notable = {number: font for number, font in fonts.items() if _in_font("x", font) != "x"}
        self._fonts = {
            style: notable[font]
            for style, xf in styles.items()
            if (font := xf.get("fontId", "0")) in notable
        }
        # What to show for an empty cell of each style.
        self.fills = {style: fills.get(xf.get("fillId", "0"), "") for style, xf in styles.items()}
        self._formatted = {style for style, xf in styles.items() if xf.get("numFmtId", "0") != "0"}
        for unused in [one for one in root if not one.tag.endswith(("numFmts", "cellXfs"))]:
            root.remove(unused)
        self._formats_xml = tostring(root)
        self._date1904 = escape(attribute(workbook.find("{*}workbookPr"), "date1904", "0"))

    def applied(self, style: str, html: str) -> str:
        return _in_font(html, self._fonts[style]) if style in self._fonts else html

    def formatted(self, numbers: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Each (style, stored number) as Excel shows it."""
        shown = {
            (style, value): value
            for style, value in numbers
            if style not in self._formatted and _WHOLE_NUMBER.fullmatch(value)
        }
        rest = list(numbers - shown.keys())
        for at in range(0, len(rest), _NUMBERS_AT_ONCE):
            batch = rest[at : at + _NUMBERS_AT_ONCE]
            table = anydoc.to_document(self._workbook_of(batch), "xlsx").blocks[0].table
            assert table is not None
            for key, (slot,) in zip(batch, table.grid[1:], strict=False):
                blocks = slot.cell.blocks if slot.cell else ()
                text = "".join(one.text or "" for block in blocks for one in block.content or ())
                shown[key] = plain_html(text)
        return shown

    def _workbook_of(self, numbers: list[tuple[str, str]]) -> bytes:
        """One column. It starts with a 0, as anydoc trims cells that a format leaves blank."""
        rows = "".join(
            f'<row><c s="{int(style)}"><v>{escape(value)}</v></c></row>' for style, value in numbers
        )
        parts = {
            "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{RELATIONS}">'
            f'<workbookPr date1904="{self._date1904}"/>'
            '<sheets><sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": "<Relationships"
            ' xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="a" Type="{RELATIONS}/worksheet" Target="a.xml"/></Relationships>',
            "xl/a.xml": f"<worksheet {_MAIN}><sheetData>"
            f'<row><c t="e"><v>0</v></c></row>{rows}</sheetData></worksheet>',
        }
        return zipped(
            {"xl/styles.xml": self._formats_xml} | {n: x.encode() for n, x in parts.items()}
        )


def plain_html(text: str) -> str:
    return _html(text).strip()


def rich_html(item: Element) -> str:
    """A string, which may be cut into runs with fonts of their own."""
    ns = namespace(item)
    html = _html(item.findtext(f"{ns}t", ""))
    for run in item.findall(f"{ns}r"):
        html += _in_font(_html(run.findtext(f"{ns}t", "")), run.find(f"{ns}rPr"))
    return html.strip().removesuffix("<br>")


def _html(text: str) -> str:
    if "_x" in text:
        text = _CODED.sub(lambda code: chr(int(code[1], 16)), text)
    return "<br>".join(escape(text, quote=False).splitlines())


def _in_font(html: str, font: Element | None) -> str:
    if font is None or not html.strip():
        return html
    name = attribute(font.find("{*}name"), "val") or attribute(font.find("{*}rFont"), "val")
    if symbols.is_symbol_font(name) and "<" not in html:
        html = escape(symbols.as_drawn(unescape(html), name))
    if tag := _TAGS.get(attribute(font.find("{*}vertAlign"), "val")):
        html = f"<{tag}>{html}</{tag}>"
    # A cell in runs has its look in each run, whatever the cell's own font says.
    return f"<s>{html}</s>" if is_on(font.find("{*}strike")) and "<s>" not in html else html


def _fill(fill: Element) -> str:
    colour = fill.find("{*}patternFill[@patternType='solid']/{*}fgColor")
    if colour is None or colour.get("theme") == "0" or colour.get("indexed") in ("9", "64", "65"):
        return ""  # None, or white or a grey made from it.
    rgb = colour.get("rgb", "")[-6:]
    return notation.coloured_cell(f"#{rgb}") if rgb else notation.note("coloured cell")
