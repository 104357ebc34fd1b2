"""Rewrite a DOCX so that anydoc loses nothing that Word shows."""

import re
from collections.abc import Callable
from html import escape
from textwrap import shorten
from xml.etree.ElementTree import Element, SubElement

from search_service.convert import notation
from search_service.convert.files import charts, symbols
from search_service.convert.files.grid import telling_colours
from search_service.convert.files.marks import ALPHABETS, INDENT, SHIFTS, Mended, marked
from search_service.convert.files.package import (
    Package,
    attribute,
    is_on,
    local_name,
    namespace,
    paragraph_texts,
    relation_id,
    relations_part,
)

_TAB_WIDTH = 4
_SHOWN_PROPERTIES = ("rStyle", "b", "i", "strike", "dstrike")
_SHOWN_CELL_PROPERTIES = ("gridSpan", "vMerge", "hMerge")
_MAX_QUOTED_CHARS = 100
_LEAST_SHIFT_HALF_POINTS, _LONGEST_SHIFTED = 4, 4
_REVISIONS = ("ins", "del", "moveFrom")
_GONE = ("del", "moveFrom", "vanish")


def mend(package: Package, embedded_html: Callable[[bytes], str]) -> Mended:
    """`embedded_html` converts a file that the document holds in place of paragraphs."""
    return _Word(package).mend(embedded_html)


class _Word:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._main = package.main
        self._root = package.xml(self._main)
        self._w = namespace(self._root)
        self._mended = Mended()
        self._styles = {
            attribute(style, "styleId"): style
            for part in package.related(self._main, "styles")
            for style in package.xml(part).iterfind(f"{self._w}style")
        }
        self._inherited: dict[str, dict[str, Element]] = {"": {}}

    def mend(self, embedded_html: Callable[[bytes], str]) -> Mended:
        package, body = self._package, self._root.find(f"{self._w}body")
        assert body is not None
        charts.mend(package, self._main)
        self._mark_lettered_lists()
        self._note_coloured_cells(body)
        self._append_comments(body)
        self._append_margins(body)
        for chunk in list(body.iter(f"{self._w}altChunk")):
            link = package.relations(self._main).get(relation_id(chunk))
            html = embedded_html(package.read(link.target) if link else b"")
            chunk.clear()
            self._as_paragraph(chunk, self._mended.placeholder(html))
        notes = package.related(self._main, "footnotes", "endnotes")
        for part, root in {self._main: self._root, **{n: package.xml(n) for n in notes}}.items():
            if any(next(root.iter(self._w + tag), None) is not None for tag in _REVISIONS):
                self._mended.warn("The document has tracked changes, shown as if accepted.")
            for paragraph in root.iter(f"{self._w}p"):
                self._mend_paragraph(paragraph)
            for cell in root.iter(f"{self._w}tcPr"):
                cell[:] = [one for one in cell if local_name(one.tag) in _SHOWN_CELL_PROPERTIES]
            package.replace(part, root)
        self._mended.data = package.saved()
        return self._mended

    def _mark_lettered_lists(self) -> None:
        """anydoc counts "а), б)" as "1), 2)"."""
        for part in self._package.related(self._main, "numbering"):
            if b"russian" not in self._package.read(part):
                continue
            root = self._package.xml(part)
            for scheme in root:
                for level in scheme.iter(f"{self._w}lvl"):
                    if mark := ALPHABETS.get(attribute(level.find(f"{self._w}numFmt"), "val")):
                        number = f"%{int(attribute(level, 'ilvl')) + 1}"
                        for label in scheme.iter(f"{self._w}lvlText"):
                            text = attribute(label, "val").replace(number, marked(number, mark))
                            label.set(f"{self._w}val", text)
            self._package.replace(part, root)

    def _note_coloured_cells(self, body: Element) -> None:
        for row in body.iter(f"{self._w}tr"):
            fills = {
                cell: attribute(cell.find(f"{self._w}tcPr/{self._w}shd"), "fill", "auto")
                for cell in row.iterfind(f"{self._w}tc")
            }
            if len(set(fills.values())) > 1:
                telling = telling_colours([(fills[c], bool(paragraph_texts(c))) for c in fills])
                for cell, fill in fills.items():
                    if fill in telling and (note := notation.coloured_cell(f"#{fill}")):
                        self._as_paragraph(SubElement(cell, ""), note)

    def _append_comments(self, body: Element) -> None:
        for part in self._package.related(self._main, "comments"):
            subjects, html = self._commented_texts(body), ""
            for comment in self._package.xml(part):
                subject = shorten(subjects.get(attribute(comment, "id"), ""), _MAX_QUOTED_CHARS)
                start = attribute(comment, "author") + (subject and f', on "{subject}"')
                if texts := paragraph_texts(comment):
                    html += f"<li>{escape(start)}: {'<br>'.join(map(escape, texts))}</li>"
            if html:
                html = f"<h1>Review comments</h1><ul>{html}</ul>"
                self._as_paragraph(SubElement(body, ""), self._mended.placeholder(html))

    def _commented_texts(self, body: Element) -> dict[str, str]:
        """By the comment's id."""
        begun: dict[str, str] = {}
        ended = {}
        for element in body.iter():
            name = local_name(element.tag)
            if name == "commentRangeStart":
                begun[attribute(element, "id")] = ""
            elif name == "commentRangeEnd":
                ended[attribute(element, "id")] = begun.pop(attribute(element, "id"), "")
            elif name in ("t", "p", "tab", "br"):
                for key in begun:
                    begun[key] += (element.text or "") if name == "t" else " "
        return ended

    def _append_margins(self, body: Element) -> None:
        """Move each distinct header and footer to the end, with the links that it uses."""
        package = self._package
        parts = {}
        for part in package.related(self._main, "header", "footer"):
            root = package.xml(part)
            for watermark in root.findall(".//{*}textpath[@string]"):
                self._as_paragraph(SubElement(root, ""), f"[Watermark: {watermark.get('string')}]")
            if texts := paragraph_texts(root):
                parts[tuple(texts)] = part, root
        if not parts:
            return
        heading = self._mended.placeholder("<h1>Headers and footers</h1>")
        self._as_paragraph(SubElement(body, ""), heading)
        links = package.xml(relations_part(self._main))
        for part, root in parts.values():
            for link in package.xml(relations_part(part)) if package.relations(part) else ():
                link.set("Id", part + link.get("Id", ""))
                links.append(link)
            for element in root.iter():
                for name, value in element.items():
                    if "relationships}" in name:
                        element.set(name, part + value)
            body.extend(root)
        package.replace(relations_part(self._main), links)

    def _as_paragraph(self, element: Element, text: str) -> None:
        element.tag = f"{self._w}p"
        SubElement(SubElement(element, f"{self._w}r"), f"{self._w}t").text = text

    def _mend_paragraph(self, paragraph: Element) -> None:
        style = attribute(paragraph.find(f"{self._w}pPr/{self._w}pStyle"), "val")
        is_line_start = True
        for run in self._runs(paragraph):
            own = self._properties(run)
            run_style = attribute(own.get("rStyle"), "val")
            looks = self._style(style) | self._style(run_style) | own
            is_line_start = self._mend_run(run, looks, is_line_start)
            # anydoc refuses a part of over 2 million nodes, and most nodes are sizes and colours.
            if (properties := run.find(f"{self._w}rPr")) is not None:
                properties[:] = [own[name] for name in _SHOWN_PROPERTIES if name in own]
        # A deleted or hidden list item would keep its number, and move those after it.
        mark = paragraph.find(f"{self._w}pPr/{self._w}rPr")
        is_gone = mark is not None and any(local_name(m.tag) in _GONE and is_on(m) for m in mark)
        if is_gone and not self._has_text(paragraph):
            del paragraph[0]

    def _has_text(self, paragraph: Element) -> bool:
        kept = (one for one in paragraph if local_name(one.tag) not in _GONE)
        return any(text.text for one in kept for text in one.iter(f"{self._w}t"))

    def _runs(self, parent: Element) -> list[Element]:
        """Through links and other wrappers, but not into text boxes, which have paragraphs."""
        tag = f"{self._w}r"
        return [run for one in parent for run in ([one] if one.tag == tag else self._runs(one))]

    def _properties(self, owner: Element) -> dict[str, Element]:
        found = owner.find(f"{self._w}rPr")
        return {} if found is None else {local_name(one.tag): one for one in found}

    def _style(self, name: str) -> dict[str, Element]:
        if name not in self._inherited:
            self._inherited[name] = {}  # Ends a loop of styles.
            if (style := self._styles.get(name)) is not None:
                base = attribute(style.find(f"{self._w}basedOn"), "val")
                self._inherited[name] = self._style(base) | self._properties(style)
        return self._inherited[name]

    def _mend_run(self, run: Element, looks: dict[str, Element], is_line_start: bool) -> bool:
        """Returns whether the line still has no text after this run."""
        font = attribute(looks.get("rFonts"), "ascii")
        shift = SHIFTS.get(attribute(looks.get("vertAlign"), "val"), "")
        if "position" in looks and not (shift or is_line_start):
            shift = _shift_by_position(attribute(looks["position"], "val"), "".join(run.itertext()))
        is_hidden = is_on(looks.get("vanish"))
        for child in list(run):
            name = local_name(child.tag)
            if name == "t":
                text = symbols.as_drawn(child.text or "", font)
            elif name == "br":
                is_line_start = True
                continue
            elif text := self._text_for(name, child, is_line_start):
                run.insert(list(run).index(child), child := Element(f"{self._w}t"))
            else:
                continue
            if is_hidden and text.strip():
                self._mended.warn("Text that the document hides is left out.")
                text = ""
            if is_line_start:
                words = text.lstrip(" \xa0")
                text, is_line_start = INDENT * (len(text) - len(words)) + words, not words
            child.text = marked(text, shift)
            if text != text.strip():
                child.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        return is_line_start

    def _text_for(self, name: str, element: Element, is_line_start: bool) -> str:
        """What Word shows for an element that anydoc skips."""
        match name:
            case "tab" if is_line_start:
                element.tag = f"{self._w}t"
                return " " * _TAB_WIDTH
            case "noBreakHyphen":
                return "-"
            case "sym" if re.fullmatch("[0-9A-Fa-f]{2,4}", code := attribute(element, "char")):
                return symbols.as_drawn(chr(int(code, 16)), attribute(element, "font"))
            case "fldChar":
                return _form_field(element)
        return ""


def _form_field(field: Element) -> str:
    if (box := field.find(".//{*}checkBox")) is not None:
        state = box.find("{*}checked")
        is_ticked = is_on(box.find("{*}default") if state is None else state)
        return notation.DONE_TASK if is_ticked else notation.OPEN_TASK
    choices = [attribute(entry, "val") for entry in field.iterfind(".//{*}listEntry")]
    default = attribute(field.find(".//{*}ddList/{*}default"), "val", "0")
    chosen = int(attribute(field.find(".//{*}ddList/{*}result"), "val", default))
    return choices[chosen] if chosen < len(choices) else ""


def _shift_by_position(position: str, text: str) -> str:
    """A few characters moved well off the line are a power or an index. Longer text is layout."""
    half_points = int(position) if position.removeprefix("-").isdecimal() else 0
    if abs(half_points) < _LEAST_SHIFT_HALF_POINTS or len(text.strip()) > _LONGEST_SHIFTED:
        return ""
    return SHIFTS["superscript" if half_points > 0 else "subscript"]
