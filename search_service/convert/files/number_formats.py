"""Numbers as Excel shows them. anydoc formats numbers only in a workbook, so one is made."""

import re
from collections.abc import Iterator, Sequence
from html import escape

import anydoc

from search_service.convert.files.package import RELATIONS, zipped

# Well within the size of sheet that anydoc reads.
_AT_ONCE = 20_000
# A format's second section is for negative numbers. Excel offers one that only makes them red.
_SECTIONS = re.compile(
    rb'(formatCode="(?:&quot;|[^;"&])*;\[red\])((?:&quot;|[^;"])*)', re.IGNORECASE
)
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="a" Type="{RELATIONS}/worksheet" Target="a.xml"/></Relationships>'
)


def applied(numbers: Sequence[tuple[str, str]], styles: bytes, date1904: bool) -> Iterator[str]:
    """The text of each (number of a style in the part `styles`, stored number)."""
    styles = _SECTIONS.sub(_with_minus, styles)
    for at in range(0, len(numbers), _AT_ONCE):
        batch = numbers[at : at + _AT_ONCE]
        table = anydoc.to_document(_workbook(batch, styles, date1904), "xlsx").blocks[0].table
        assert table is not None
        for (slot,) in table.grid[1:-1]:
            blocks = slot.cell.blocks if slot.cell else ()
            yield "".join(one.text or "" for block in blocks for one in block.content or ())


def in_format(code: str, numbers: Sequence[str], date1904: bool) -> Iterator[str]:
    styles = (
        f'<styleSheet {_MAIN}><numFmts><numFmt numFmtId="200" formatCode="{escape(code)}"/>'
        '</numFmts><cellXfs><xf numFmtId="200"/></cellXfs></styleSheet>'
    )
    return applied([("0", number) for number in numbers], styles.encode(), date1904)


def _with_minus(sections: re.Match[bytes]) -> bytes:
    start, negative = sections.groups()
    is_signed = re.search(rb"[-(]|\xe2\x88\x92", re.sub(rb"\[.*?\]|_.", b"", negative))
    return sections[0] if is_signed else start + b"\\-" + negative


def _workbook(numbers: Sequence[tuple[str, str]], styles: bytes, date1904: bool) -> bytes:
    """One column with a text at each end, as anydoc trims cells that a format leaves blank."""
    end = '<row><c t="e"><v>end</v></c></row>'
    rows = "".join(f'<row><c s="{int(s)}"><v>{escape(value)}</v></c></row>' for s, value in numbers)
    workbook = (
        f'<workbook {_MAIN} xmlns:r="{RELATIONS}"><workbookPr date1904="{date1904:d}"/>'
        '<sheets><sheet name="a" sheetId="1" r:id="a"/></sheets></workbook>'
    )
    sheet = f"<worksheet {_MAIN}><sheetData>{end}{rows}{end}</sheetData></worksheet>"
    return zipped(
        {
            "xl/workbook.xml": workbook.encode(),
            "xl/_rels/workbook.xml.rels": _LINKS.encode(),
            "xl/styles.xml": styles,
            "xl/a.xml": sheet.encode(),
        }
    )
