"""What PDFium knows of one page: its lines, and the fields, comments and links that lie on it."""

import re
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_double, c_ushort, cast, create_string_buffer
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

from search_service.convert.files import symbols
from search_service.convert.files.marks import LOWERED, RAISED, marked

PICTURE = "[Pictures on this page are not read]"

# Only in a word with a digit does raised or lowered text change a value.
_WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
# As shares of the height of the text before: a smaller one, moved by this much, and this near.
_SMALLER, _LEAST_RISE, _LEAST_DROP, _MOST_SHIFT, _MOST_GAP = 0.87, 0.15, 0.06, 0.7, 0.25
_LEAST_ROWS = 3
# A smaller picture, as a share of the page, is taken for a logo.
_LEAST_PICTURE = 0.03


class Page(NamedTuple):
    # Lines, with marks round raised and lowered text.
    text: str
    notes: list[str]
    has_columns: bool


class _Glyph(NamedTuple):
    left: float
    right: float
    baseline: float
    height: float


def form_of(document: pypdfium2.PdfDocument) -> Any:
    """The handle that fields are read through, or None."""
    if document.get_formtype() != raw.FORMTYPE_NONE:
        document.init_forms()
    return document.formenv


def read(page: pypdfium2.PdfPage, form: Any) -> Page:
    glyphs = page.get_textpage()
    text = glyphs.get_text_range()
    if len(text) != glyphs.count_chars():  # Then a character's place in it is not its index.
        codes = (raw.FPDFText_GetUnicode(glyphs, at) for at in range(glyphs.count_chars()))
        text = "".join(map(chr, codes))
    changes = _shifts(text, glyphs)
    for symbol in symbols.PRIVATE.finditer(text):
        changes[symbol.start()] = symbols.as_drawn(symbol[0], _font(glyphs, symbol.start()))
    if changes:
        text = "".join(changes.get(at, char) for at, char in enumerate(text))
        text = symbols.with_unknown_noted(text.replace(RAISED * 2, "").replace(LOWERED * 2, ""))
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    # PDFium puts these for a hyphen at a line's end, which may be part of the word.
    text = text.replace("\ufffe", "-").replace("\x02", "-").replace("\r\n", "\n").strip()
    notes = list(dict.fromkeys(_annotations(page, glyphs, form, text)))
    if text and _has_picture(page):
        notes.append(PICTURE)
    return Page(text, notes, _has_columns(glyphs))


def _has_columns(glyphs: Any) -> bool:
    """Whether several lines have a wide gap after something longer than a list's bullet."""
    gapped = set()
    boxes = map(glyphs.get_rect, range(glyphs.count_rects()))
    for (left, bottom, right, top), (next_left, next_bottom, _, next_top) in pairwise(boxes):
        height = max(top - bottom, next_top - next_bottom)
        if (
            abs(bottom - next_bottom) < height / 2
            and min(next_left - right, right - left) > height * 2
        ):
            gapped.add(round(bottom))
            if len(gapped) == _LEAST_ROWS:
                return True
    return False


def _font(glyphs: Any, at: int) -> str:
    """Such as "wingdings 2" for "BCDEEE+Wingdings2-Regular"."""
    name = create_string_buffer(256)
    raw.FPDFText_GetFontInfo(glyphs.raw, at, name, len(name), None)
    found = re.search(r"(symbol|w[a-z]+dings) ?([23]?)", name.value.decode("latin-1").lower())
    return " ".join(found.groups()).strip() if found else ""


def _shifts(text: str, glyphs: Any) -> dict[int, str]:
    """What to put at each place in the text, so that raised and lowered text is marked."""
    pieces: dict[int, str] = {}
    for word in _WITH_DIGIT.finditer(text):
        # PDFium often breaks the line before an exponent.
        before = word.start() - 3 if text.endswith("\r\n", 1, word.start()) else word.start()
        if before == word.end() - 1:
            continue
        base = _glyph(glyphs, before)
        for at in range(max(before + 1, word.start()), word.end()):
            glyph = _glyph(glyphs, at)
            if shift := _shift(base, glyph):
                pieces[at] = marked(text[at], shift)
                base = base._replace(right=glyph.right)
                if at == word.start():
                    pieces[at - 1] = pieces[at - 2] = ""
            else:
                base = glyph
        end = word.end()
        if (
            end - 1 in pieces
            and text.startswith("\r\n", end, -1)
            and abs(_glyph(glyphs, end + 2).baseline - base.baseline) < base.height * _LEAST_DROP
        ):
            pieces[end], pieces[end + 1] = " ", ""
    return pieces


def _glyph(glyphs: Any, at: int) -> _Glyph:
    box, x, y = raw.FS_RECTF(), c_double(), c_double()
    raw.FPDFText_GetLooseCharBox(glyphs.raw, at, box)
    raw.FPDFText_GetCharOrigin(glyphs.raw, at, x, y)
    return _Glyph(box.left, box.right, y.value, box.top - box.bottom)


def _shift(base: _Glyph, glyph: _Glyph) -> str:
    if not 0 < glyph.height < base.height * _SMALLER:
        return ""
    rise, gap = (
        (glyph.baseline - base.baseline) / base.height,
        (glyph.left - base.right) / base.height,
    )
    if abs(gap) > _MOST_GAP or abs(rise) > _MOST_SHIFT:
        return ""
    return RAISED if rise > _LEAST_RISE else LOWERED if rise < -_LEAST_DROP else ""


def _annotations(page: Any, glyphs: Any, form: Any, text: str) -> Iterator[str]:
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        if not annotation:
            continue
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            pass
        elif kind == raw.FPDF_ANNOT_WIDGET:
            yield from _field(annotation, form)
        elif kind == raw.FPDF_ANNOT_LINK:
            if (url := _address(page.pdf, annotation)) and url.removeprefix("mailto:") not in text:
                yield f"[Link: {' → '.join(filter(None, (_covered(glyphs, annotation), url)))}]"
        elif kind != raw.FPDF_ANNOT_POPUP:
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                yield f"[Struck out above: {_covered(glyphs, annotation)}]"
            if comment := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                yield f"[Comment: {comment}]"
        raw.FPDFPage_CloseAnnot(annotation)


def _field(annotation: Any, form: Any) -> Iterator[str]:
    if form:
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        if raw.FPDFAnnot_GetFormFieldType(form, annotation) == raw.FPDF_FORMFIELD_CHECKBOX:
            value = "ticked" if raw.FPDFAnnot_IsChecked(form, annotation) else "not ticked"
    else:  # Merging PDFs often keeps the fields and loses the form.
        name, value = (_string(raw.FPDFAnnot_GetStringValue, annotation, k) for k in (b"T", b"V"))
    if value:
        yield f"[Form field {name}: {value}]"


def _address(document: Any, annotation: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _covered(glyphs: Any, annotation: Any) -> str:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return " ".join(glyphs.get_text_bounded(box.left, box.bottom, box.right, box.top).split())


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string's size when called with no buffer, and then fills one with UTF-16."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0").strip()


def _has_picture(page: Any) -> bool:
    least = _LEAST_PICTURE * page.get_width() * page.get_height()
    for at in range(raw.FPDFPage_CountObjects(page)):
        item = raw.FPDFPage_GetObject(page.raw, at)
        if raw.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = pypdfium2.PdfObject(item, page=page).get_bounds()
            if (right - left) * (top - bottom) > least:
                return True
    return False
