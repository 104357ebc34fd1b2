"""PPTX: each slide's text, tables and speaker notes."""

from collections.abc import Iterator
from html import escape
from io import BytesIO
from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from search_service.convert.formats import bounded, lines_html, list_html
from search_service.convert.markdown import to_markdown


def read(data: bytes) -> str:
    slides = [_slide(slide) for slide in pptx.Presentation(BytesIO(data)).slides]
    if not any(title or body for title, body in slides):
        return ""
    html = (
        f"<h1>Slide {number}{': ' if title else ''}{escape(title)}</h1>{body}"
        for number, (title, body) in enumerate(slides, 1)
    )
    return to_markdown("".join(bounded(html)), "")


def _slide(slide: Any) -> tuple[str, str]:
    title = slide.shapes.title
    body = "".join(_shapes(shape for shape in slide.shapes if shape != title))
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        body += (
            f"<blockquote><p><b>Speaker notes</b></p><p>{lines_html(notes.text)}</p></blockquote>"
        )
    return " ".join(title.text.split()) if title is not None and title.has_text_frame else "", body


def _shapes(shapes: Any) -> Iterator[str]:
    # The file lists shapes back to front; people read them top to bottom.
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield _text(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield _table(shape.table)


def _text(frame: Any) -> str:
    items = [(p.level, "ul", lines_html(p.text)) for p in frame.paragraphs if p.text.strip()]
    return f"<p>{items[0][2]}</p>" if len(items) == 1 else list_html(items)


def _table(table: Any) -> str:
    rows: list[str] = []
    for row in table.rows:
        tag = "th" if table.first_row and not rows else "td"
        cells = (
            f'<{tag} rowspan="{cell.span_height}" colspan="{cell.span_width}">'
            f"{lines_html(cell.text)}</{tag}>"
            for cell in row.cells
            if not cell.is_spanned
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(rows)}</table>"
