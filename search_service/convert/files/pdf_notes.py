"""What lies on a PDF page besides its text: fields, comments, links and pictures."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from typing import Any

from pypdfium2 import raw  # type: ignore[import-untyped]

from search_service.convert.files.pdf_glyphs import Glyphs
from search_service.convert.files.pdf_shapes import Box, objects

# A smaller picture, as a share of the page, is taken for a logo.
_LEAST_PICTURE = 0.03


def form_of(document: Any) -> Any:
    """The handle that fields are read through, or None."""
    if document.get_formtype() != raw.FORMTYPE_NONE:
        document.init_forms()
    return document.formenv


def annotations(page: Any, glyphs: Glyphs, form: Any) -> Iterator[str]:
    """A note for each. Text that a reviewer struck out is marked in `glyphs`, where it can be."""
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
            if (url := _address(page.pdf, annotation)) and url.removeprefix(
                "mailto:"
            ) not in glyphs.text:
                yield f"[Link: {' → '.join(filter(None, (glyphs.within(_box(annotation)), url)))}]"
        elif kind != raw.FPDF_ANNOT_POPUP:
            if kind == raw.FPDF_ANNOT_STRIKEOUT and not _struck_in_place(annotation, glyphs):
                yield f"[Struck out above: {glyphs.within(_box(annotation))}]"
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


def _struck_in_place(annotation: Any, glyphs: Glyphs) -> bool:
    quad, lines = raw.FS_QUADPOINTSF(), []
    for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        lines.append(glyphs.strike_out(Box(min(xs), min(ys), max(xs), max(ys))))
    return bool(lines) and all(lines)


def _box(annotation: Any) -> Box:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return Box(box.left, box.bottom, box.right, box.top)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string's size when called with no buffer, and then fills one with UTF-16."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0").strip()


def has_picture(page: Any) -> bool:
    least = _LEAST_PICTURE * page.get_width() * page.get_height()
    return any(
        box.width * box.height > least for _, box, _ in objects(page, raw.FPDF_PAGEOBJ_IMAGE)
    )
