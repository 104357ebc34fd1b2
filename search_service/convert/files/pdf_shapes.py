"""What is drawn on a PDF page besides its text, and where."""

from collections.abc import Iterator
from ctypes import c_float, c_int
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw  # type: ignore[import-untyped]

_THICKEST_LINE = 4  # In points.
# A path of more is a drawing.
_MOST_SEGMENTS = 1000


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    def turned(self, quarters: int) -> "Box":
        box = self
        for _ in range(quarters % 4):
            box = Box(-box.top, box.left, -box.bottom, box.right)
        return box


def objects(page: Any, kind: int) -> Iterator[tuple[Any, Box, PdfMatrix]]:
    """Each with its box on the page, and the matrix that puts its group there."""
    sides = [c_float() for _ in range(4)]

    def among(items: Iterator[Any], to_page: PdfMatrix) -> Iterator[tuple[Any, Box, PdfMatrix]]:
        for item in items:
            its_kind = raw.FPDFPageObj_GetType(item)
            if its_kind == kind and raw.FPDFPageObj_GetBounds(item, *sides):
                yield item, Box(*to_page.on_rect(*(side.value for side in sides))), to_page
            elif its_kind == raw.FPDF_PAGEOBJ_FORM:  # A group, such as a whole imported page.
                places = range(raw.FPDFFormObj_CountObjects(item))
                inner = map(partial(raw.FPDFFormObj_GetObject, item), places)
                yield from among(inner, _matrix(item).multiply(to_page))

    places = range(raw.FPDFPage_CountObjects(page))
    return among(map(partial(raw.FPDFPage_GetObject, page.raw), places), PdfMatrix())


def _matrix(item: Any) -> PdfMatrix:
    raw.FPDFPageObj_GetMatrix(item, matrix := raw.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def lines(page: Any) -> Iterator[Box]:
    """The level and upright lines: thin shapes, and the straight parts of outlines."""
    fill, is_stroked = c_int(), c_int()
    for path, box, to_page in objects(page, raw.FPDF_PAGEOBJ_PATH):
        if min(box.width, box.height) < _THICKEST_LINE:
            x, y = (box.left + box.right) / 2, (box.bottom + box.top) / 2
            is_level = box.height < box.width
            yield box._replace(bottom=y, top=y) if is_level else box._replace(left=x, right=x)
        elif raw.FPDFPath_GetDrawMode(path, fill, is_stroked) and is_stroked.value:
            for (_, x, y), (kind, to_x, to_y) in pairwise(_points(path, to_page)):
                if kind == raw.FPDF_SEGMENT_LINETO and min(abs(x - to_x), abs(y - to_y)) < 1:
                    yield Box(min(x, to_x), min(y, to_y), max(x, to_x), max(y, to_y))


def _points(path: Any, to_page: PdfMatrix) -> Iterator[tuple[int, float, float]]:
    """The kind of each segment, and where on the page it ends."""
    matrix, x, y = _matrix(path).multiply(to_page), c_float(), c_float()
    for at in range(min(raw.FPDFPath_CountSegments(path), _MOST_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        yield raw.FPDFPathSegment_GetType(segment), *matrix.on_point(x.value, y.value)
