"""Numbers as Excel shows them. anydoc formats numbers only in a workbook, so one is made."""

from collections.abc import Iterator, Sequence
from html import escape

import anydoc

from search_service.convert.files.package import RELATIONS, zipped

# Well within the size of sheet that anydoc reads.
_AT_ONCE = 20_000
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="a" Type="{RELATIONS}/worksheet" Target="a.xml"/></Relationships>'
)


def applied(numbers: Sequence[tuple[str, str]], styles: bytes, date1904: bool) -> Iterator[str]:
    """The text of each (number of a style in the part `styles`, stored number)."""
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
