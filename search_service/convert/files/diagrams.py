"""The words of draw.io, Gliffy and SVG files: shapes, and which arrow joins which."""

import json
import re
import zlib
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from search_service.convert.files import plain
from search_service.convert.files.result import MAX_DOWNLOAD_BYTES, Converted, too_much_text
from search_service.convert.markdown import to_markdown

_WORDS_ONLY = "Only the diagram's words are shown, not its layout, colours or icons."
_ARROWS = {(False, True): "→", (True, False): "←", (True, True): "↔", (False, False): "—"}
_LINE_BREAK = re.compile(r"</?(?:br|div|p|li|[ou]l|h[1-6r]|table|tbody|t[rdh])\b[^>]*>|\n", re.I)
_TAG = re.compile(r"<[^>]*>|&nbsp;")


@dataclass
class _Item:
    """A shape, or a line if it has `arrow`. The label is HTML."""

    label: str
    parent: str = ""
    arrow: str = ""
    source: str = ""
    target: str = ""


_Page = tuple[str, dict[str, _Item]]


def read(data: bytes, encoding: str) -> Converted:
    file = plain.read(data, encoding)
    text = file.markdown.strip()
    pages = _gliffy(json.loads(text)) if text.startswith("{") else _drawio(fromstring(text))
    return _converted(file, "".join(_page_html(*page) for page in pages))


def read_svg(data: bytes, encoding: str) -> Converted:
    file = plain.read(data, encoding)
    root = fromstring(file.markdown.strip())
    # draw.io can keep the diagram itself in an exported picture.
    if root.get("content", "").startswith("<mxfile"):
        pages = _drawio(fromstring(root.get("content", "")))
        return _converted(file, "".join(_page_html(*page) for page in pages))
    return _converted(file, _list([escape(text) for text in _svg_texts(root) if text]))


def _converted(file: Converted, html: str) -> Converted:
    return replace(file, markdown=to_markdown(html, ""), warnings=[*file.warnings, _WORDS_ONLY])


def _svg_texts(element: Element) -> Iterator[str]:
    name = element.tag.rpartition("}")[2]
    if name == "foreignObject":
        yield " ".join(" ".join(element.itertext()).split())
    elif name in ("text", "title", "desc"):
        for span in element.iterfind(".//{*}tspan"):
            if shift := {"super": "^", "sub": "_"}.get(span.get("baseline-shift", "")):
                span.text = shift + (span.text or "")
            elif {"x", "y", "dy"} & set(span.attrib):  # It starts a new line.
                span.text = " " + (span.text or "")
        yield " ".join("".join(element.itertext()).split())
    elif name != "metadata":
        # The later children of a switch are shortened copies for old viewers.
        for child in element[:1] if name == "switch" else element:
            yield from _svg_texts(child)


def _drawio(root: Element) -> Iterator[_Page]:
    for page in root.findall("diagram") or [root]:
        model = page if len(page) or not (page.text or "").strip() else _inflated(page.text or "")
        items = {}
        for holder in model.iterfind(".//root/*"):
            # A cell with a link or properties is wrapped in an object that has its id and label.
            cell = holder if holder.tag == "mxCell" else holder.find("mxCell")
            if cell is not None:
                items[holder.get("id", "")] = _drawio_item(holder, cell)
        yield page.get("name", ""), items


def _inflated(text: str) -> Element:
    """draw.io compresses a page as base64 of raw deflate of URL-encoded XML."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    xml = inflater.decompress(b64decode(text), MAX_DOWNLOAD_BYTES)
    if inflater.unconsumed_tail:
        raise too_much_text()
    return fromstring(unquote(xml))


def _drawio_item(holder: Element, cell: Element) -> _Item:
    style = dict(re.findall(r"([^;=]+)=([^;]*)", cell.get("style", "")))
    label = holder.get("label") or cell.get("value", "")
    if holder.get("placeholders") == "1":
        label = re.sub(r"%([^%\s]+)%", lambda name: holder.get(name[1], name[0]), label)
    if style.get("html") != "1" and style.get("whiteSpace") != "wrap":
        label = escape(label)
    label = _one_line(label)
    if label and style.get("fontStyle", "").isdecimal() and int(style["fontStyle"]) & 8:
        label = f"<s>{label}</s>"
    item = _Item(label, cell.get("parent", ""))
    if cell.get("edge") == "1":
        heads = style.get("startArrow", "none") != "none", style.get("endArrow") != "none"
        item.arrow = _ARROWS[heads]
        item.source, item.target = cell.get("source", ""), cell.get("target", "")
    return item


def _gliffy(file: dict[str, Any]) -> Iterator[_Page]:
    for page in file.get("pages") or [{"scene": file["stage"]}]:
        yield page.get("title", ""), dict(_gliffy_items(page["scene"]["objects"], ""))


def _gliffy_items(objects: list[dict[str, Any]], parent: str) -> Iterator[tuple[str, _Item]]:
    for shape in objects:
        children = shape.get("children") or []
        # A shape's words are in children of their own.
        labels = [_gliffy_graphic(one, "Text").get("html", "") for one in (shape, *children)]
        item = _Item(_one_line("<br>".join(labels)), parent)
        if line := _gliffy_graphic(shape, "Line"):
            item.arrow = _ARROWS[bool(line.get("startArrow")), bool(line.get("endArrow"))]
            item.source, item.target = _gliffy_end(shape, "Start"), _gliffy_end(shape, "End")
        yield str(shape["id"]), item
        inner = [child for child in children if not _gliffy_graphic(child, "Text")]
        yield from _gliffy_items(inner, str(shape["id"]))


def _gliffy_graphic(shape: dict[str, Any], kind: str) -> dict[str, Any]:
    return (shape.get("graphic") or {}).get(kind) or {}


def _gliffy_end(line: dict[str, Any], end: str) -> str:
    constraint = (line.get("constraints") or {}).get(f"{end.lower()}Constraint") or {}
    return str(constraint.get(f"{end}PositionConstraint", {}).get("nodeId", ""))


def _one_line(html: str) -> str:
    return " ".join(_LINE_BREAK.sub(" ", html).split()) if _TAG.sub("", html).strip() else ""


def _page_html(title: str, items: dict[str, _Item]) -> str:
    def name(key: str) -> str:
        return (items[key].label or "(unnamed shape)") if key in items else "(loose end)"

    shapes = []
    for item in items.values():
        parent = items.get(item.parent)
        if item.arrow or not item.label:
            continue
        if parent and parent.arrow:  # A further label on a line.
            parent.label = f"{parent.label} {item.label}".strip()
        else:
            shapes.append(item.label + (f" (in {parent.label})" if parent and parent.label else ""))
    lines = [
        f"{name(line.source)} {line.arrow} {name(line.target)}{line.label and ': '}{line.label}"
        for line in items.values()
        if line.arrow and (line.label or line.source in items or line.target in items)
    ]
    parts = {"Shapes": shapes, "Connections": lines}
    html = "".join(f"<p>{what}:</p>{_list(found)}" for what, found in parts.items() if found)
    return f"<h1>{escape(title)}</h1>{html}" if title and html else html


def _list(items: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"
