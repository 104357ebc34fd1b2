"""How an XLSX cell looks: its number format, font and fill."""

import re
from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

from search_service.convert import notation
from search_service.convert.files import number_formats, symbols
from search_service.convert.files.package import Package, attribute, is_on, namespace

_TAGS = {"superscript": "sup", "subscript": "sub"}
# How the format writes a character that XML cannot hold.
_CODED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_WHOLE_NUMBER = re.compile(r"-?[1-9]\d{0,14}|0")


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
        self._formats_xml = tostring(root, "unicode").encode()
        self._date1904 = attribute(workbook.find("{*}workbookPr"), "date1904") in ("1", "true")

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
        texts = number_formats.applied(rest, self._formats_xml, self._date1904)
        return shown | dict(zip(rest, map(plain_html, texts), strict=True))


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
