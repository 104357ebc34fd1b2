"""anydoc's document model as HTML, so that files and pages share one way to Markdown."""

from collections.abc import Iterable
from html import escape

import anydoc

from search_service.convert import notation
from search_service.convert.files.marks import INDENT, as_tags

_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"),
    (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_MAX_ROMAN = 3999


class Renderer:
    def __init__(self, document: anydoc.Document) -> None:
        self._notes = document.notes
        self._note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}

    def blocks(self, blocks: Iterable[anydoc.Block]) -> str:
        return "".join(map(self._block, blocks))

    def footnotes(self) -> str:
        notes = (
            self.blocks(note.blocks).replace("<p>", f"<p>[{number}] ", 1).replace(INDENT, "")
            for number, note in enumerate(self._notes, 1)
        )
        return f"<h1>Footnotes</h1>{''.join(notes)}" if self._notes else ""

    def inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        return as_tags("".join(map(self._inline, inlines or ())))

    def lines(self, blocks: list[anydoc.Block]) -> str:
        """Inline HTML, as a sheet's cell holds."""
        lines = (self.inlines(b.content) if b.content else self._block(b) for b in blocks)
        return "<br>".join(lines).strip()

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "paragraph":
                return f"<p>{self.inlines(block.content)}</p>"
            case "heading":
                html = self.inlines(block.content).replace(INDENT, "")
                tag = f"h{min(block.level or 1, 6)}"
                return f"<{tag}>{html}</{tag}>" if html.strip() else ""
            case "list" if block.list:
                return self._list(block.list).replace(f"<p>{INDENT}", "<p>")
            case "table" if block.table:
                return self._table(block.table)
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks or ())}</blockquote>"
            case "code_block":
                return f"<pre>{as_tags(escape(block.text or '').replace(INDENT, ' '))}</pre>"
            case "math":
                return f"<p>{_formula(block.text)}</p>"
        return "<hr>"

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                return _styled(escape(inline.text or "", quote=False), inline.style)
            case "link" if inline.target and inline.target.kind != "anchor":
                return f'<a href="{escape(inline.target.value)}">{self.inlines(inline.content)}</a>'
            case "link":
                return self.inlines(inline.content)
            case "image":
                alt = " ".join((inline.alt or "").split())
                return f"[Picture{alt and ': '}{escape(alt)}]"
            case "note_ref":
                return f"[{self._note_numbers.get(inline.note_id or '', '?')}]"
            case "line_break":
                return "<br>"
            case "math":
                return _formula(inline.text)
            case "checkbox":
                return notation.DONE_TASK if inline.checked else notation.OPEN_TASK
        return ""

    def _list(self, listing: anydoc.List) -> str:
        """Markdown counts only 1, 2, 3, so other numbers, such as "b)" or "2.1", become text."""
        is_plain = listing.marker == "decimal" and not any(i.marker_label for i in listing.items)
        items = []
        for number, item in enumerate(listing.items, listing.start):
            html = self.blocks(item.blocks)
            if listing.marker != "bullet" and not is_plain:
                label = escape(item.marker_label or f"{_ordinal(number, listing.marker)}.")
                html = f"<p>{label} {html[3:]}" if html.startswith("<p>") else label + html
            # Paragraphs would put a blank line between items.
            if html.startswith("<p>") and "<p>" not in html[3:]:
                html = html[3:].replace("</p>", "", 1).lstrip(INDENT)
            items.append(f"<li>{html}</li>")
        if is_plain:
            return f'<ol start="{listing.start}">{"".join(items)}</ol>'
        return f"<ul>{''.join(items)}</ul>"

    def _table(self, table: anydoc.Table) -> str:
        rows = [[slot.cell for slot in row if slot.cell] for row in table.grid]
        if table.kind == "layout":
            return "".join(self.blocks(cell.blocks) for row in rows for cell in row)
        # Few authors mark a header row, and nearly all tables have one.
        html = "".join(
            f"<tr>{''.join(self._cell(cell, 'td' if number else 'th') for cell in row) or '<td>'}"
            for number, row in enumerate(rows)
        )
        return f"<table>{html}</table>"

    def _cell(self, cell: anydoc.Cell, tag: str) -> str:
        is_merged = cell.row_span > 1 or cell.col_span > 1
        spans = f' rowspan="{cell.row_span}" colspan="{cell.col_span}"' if is_merged else ""
        return f"<{tag}{spans}>{self.blocks(cell.blocks)}</{tag}>"


def _styled(html: str, style: anydoc.Style | None) -> str:
    if style and html.strip(f" {INDENT}"):
        tags = {"code": style.code, "s": style.strike, "em": style.italic, "strong": style.bold}
        for tag in (tag for tag, is_set in tags.items() if is_set):
            html = f"<{tag}>{html}</{tag}>"
    return html


def _formula(latex: str | None) -> str:
    return f"<code>${escape(latex or '')}$</code>"


def _ordinal(number: int, marker: str) -> str:
    if marker == "decimal" or not 0 < number <= _MAX_ROMAN:
        return str(number)
    text = ""
    if marker.endswith("alpha"):
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    else:
        for value, numeral in _ROMAN:
            count, number = divmod(number, value)
            text += numeral * count
    return text.upper() if marker.startswith("upper") else text
