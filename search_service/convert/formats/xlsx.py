"""XLSX: each sheet as a table of values."""

import re
from collections.abc import Iterator
from datetime import datetime
from io import BytesIO
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from search_service.convert.formats import bounded
from search_service.errors import TooLarge

MAX_SHEET_CELLS = 10_000_000

# The address of a cell that has content: one that is only formatted closes itself.
_FILLED_CELL = re.compile(rb"""<(?:\w++:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,7})[^<>]*+(?<!/)>""")


def read(data: bytes) -> str:
    _check_sheet_areas(data)
    with CalamineWorkbook.from_filelike(BytesIO(data)) as workbook:
        return "\n".join(bounded(_lines(workbook))).strip()


def _check_sheet_areas(data: bytes) -> None:
    """Calamine allocates a sheet's whole rectangle, however few of its cells are filled."""
    with ZipFile(BytesIO(data)) as package:
        for name in package.namelist():
            if "worksheets/" not in name:
                continue
            columns: set[bytes] = set()
            rows: set[bytes] = set()
            for cell in _FILLED_CELL.finditer(package.read(name)):
                columns.add(cell[1])
                rows.add(cell[2])
            width = max(map(_column_number, columns), default=0)
            if width * max(map(int, rows), default=0) > MAX_SHEET_CELLS:
                raise TooLarge(
                    f"A sheet spans over {MAX_SHEET_CELLS:,} cells, counting the empty ones "
                    "before its last value. Open the file in a browser."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _lines(workbook: CalamineWorkbook) -> Iterator[str]:
    for sheet in workbook.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        values = cells.to_python(preserve_errors=True)
        rows = [row for row in values if row.count("") < len(row)]
        if not rows:
            continue
        used = [at for at in range(len(rows[0])) if any(row[at] != "" for row in rows)]
        hidden = "" if sheet.visible == SheetVisibleEnum.Visible else " (hidden)"
        yield f"\n# Sheet: {' '.join(sheet.name.split())}{hidden}\n"
        for number, row in enumerate(rows):
            yield f"| {' | '.join(_shown(row[at]) for at in used)} |"
            if number == 0:
                yield "|" + " --- |" * len(used)


def _shown(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            return f"{value:.15g}"  # Excel's own precision, which hides binary rounding.
        case datetime():
            return value.isoformat(" ", "seconds")
        case CellError():
            return value.value
    return "<br>".join(str(value).replace("|", "\\|").strip().splitlines())
