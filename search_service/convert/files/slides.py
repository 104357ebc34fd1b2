"""Presentations: a heading for each slide, and what anydoc would lose from a PPTX."""

from html import escape
from xml.etree.ElementTree import Element, SubElement

import anydoc

from search_service.convert import notation
from search_service.convert.files import charts, symbols
from search_service.convert.files.blocks import Renderer
from search_service.convert.files.grid import telling_colours
from search_service.convert.files.marks import LOWERED, RAISED, Mended, marked
from search_service.convert.files.package import (
    RELATIONS,
    Package,
    attribute,
    local_name,
    namespace,
    paragraph_texts,
    relation_id,
    relations_part,
)

# anydoc runs slides together, so a slide of one of these noncharacters is put before each.
SLIDE, HIDDEN_SLIDE = "\ufde8", "\ufde9"

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
# Shapes whose tops differ by less stand in one row: 5 mm, in the format's units.
_LEVEL = 180_000
_SHAPES = ("sp", "grpSp", "graphicFrame", "pic", "cxnSp", "AlternateContent")


def slides_html(document: anydoc.Document) -> str:
    renderer = Renderer(document)
    # A PPT file has no marks, so its slides are told apart only by their titles.
    slides: list[tuple[str, list[anydoc.Block]]] = [("", [])]
    for block in document.blocks:
        start = block.content[0].text if block.content else None
        if start in (SLIDE, HIDDEN_SLIDE):
            hidden = " (hidden)" if start == HIDDEN_SLIDE else ""
            slides.append((f"Slide {len(slides)}{hidden}", []))
        else:
            slides[-1][1].append(block)
    if not any(blocks for _, blocks in slides):
        return ""
    return "".join(_slide_html(name, blocks, renderer) for name, blocks in slides)


def _slide_html(name: str, blocks: list[anydoc.Block], renderer: Renderer) -> str:
    title = next((block for block in blocks if block.kind == "heading" and name), None)
    words = renderer.inlines(title.content).replace("<br>", " ") if title else ""
    heading = f"<h1>{name}{words and ': '}{words}</h1>" if name else ""
    body = renderer.blocks(block for block in blocks if block is not title)
    return heading + body.replace("<blockquote>", "<blockquote><p><b>Speaker notes</b></p>")


def mend(package: Package) -> Mended:
    mended, main = Mended(), package.main
    deck, links = package.xml(main), package.relations(main)
    for listing in deck.iterfind("{*}sldIdLst"):
        entries = list(listing)
        listing.clear()
        for entry in entries:
            is_hidden = _mend_slide(package, links[relation_id(entry)].target, mended)
            divider = {f"{{{RELATIONS}}}id": f"divider{is_hidden:d}"}
            listing.extend([Element(entry.tag, divider), entry])
    package.replace(main, deck)
    _add_dividers(package, main, namespace(deck))
    mended.data = package.saved()
    return mended


def _add_dividers(package: Package, main: str, ns: str) -> None:
    links = package.xml(relations_part(main))
    for name, mark in (("divider0", SLIDE), ("divider1", HIDDEN_SLIDE)):
        tree = SubElement(SubElement(slide := Element(f"{ns}sld"), f"{ns}cSld"), f"{ns}spTree")
        tree.append(_text_box(tree, mark))
        package.replace(f"/{name}.xml", slide)
        SubElement(links, links[0].tag, Id=name, Type=f"{RELATIONS}/slide", Target=f"/{name}.xml")
    package.replace(relations_part(main), links)


def _mend_slide(package: Package, part: str, mended: Mended) -> bool:
    """Returns whether it is hidden. Writing XML is slow, so only what changes is written."""
    slide = package.xml(part)
    tree = next(slide.iter(f"{namespace(slide)}spTree"))
    changes = [_sort_shapes(group) for group in (tree, *tree.iter(f"{namespace(tree)}grpSp"))]
    changes += [_note_coloured_cells(row) for row in tree.iterfind(".//{*}tr")]
    notes = [f"Comment: {text}" for text in _comments(package, part)]
    for shape in tree.iter(f"{namespace(tree)}cNvPr"):  # A whole shape can be a link.
        links = filter(None, (package.relations(part).get(relation_id(one)) for one in shape))
        notes += [f"Link: {link.target}" for link in links if link.kind == "hyperlink"]
    for note in notes:
        tree.append(_text_box(tree, mended.placeholder(f"<p>[{escape(note)}]</p>")))
    charts.mend(package, part)
    if _mend_runs(slide) or any(changes) or notes:
        package.replace(part, slide)
    for name in package.related(part, "notesSlide"):
        if _mend_runs(speech := package.xml(name)):
            package.replace(name, speech)
    return slide.get("show") in ("0", "false")


def _sort_shapes(group: Element) -> bool:
    """The file lists shapes back to front, but people read them row by row."""
    shapes = [child for child in group if local_name(child.tag) in _SHAPES]
    corners = {shape: shape.find(".//{*}off") for shape in shapes}
    # A placeholder in its usual place has no corner. Then all keep the order of their layout.
    is_any_unplaced = any(corners[one] is None for one in shapes[1:])
    ordered = [
        one
        for one in shapes
        if corners[one] is None or (is_any_unplaced and one.find("*/{*}nvPr/{*}ph") is not None)
    ]
    places = {
        shape: (int(attribute(corner, "y", "0")), int(attribute(corner, "x", "0")))
        for shape, corner in corners.items()
        if shape not in ordered
    }
    while places:
        top = min(y for y, _ in places.values())
        row = [shape for shape, (y, _) in places.items() if y - top < _LEVEL]
        ordered += sorted(row, key=lambda shape: places.pop(shape)[::-1])
    group[:] = [child for child in group if local_name(child.tag) not in _SHAPES] + ordered
    return ordered != shapes


def _note_coloured_cells(row: Element) -> bool:
    fills = {
        cell: attribute(cell.find("{*}tcPr/{*}solidFill/*"), "val")
        for cell in row.iterfind("{*}tc")
        if not (cell.get("vMerge") or cell.get("hMerge"))
    }
    telling = telling_colours([(fills[cell], bool(paragraph_texts(cell))) for cell in fills])
    for cell, fill in fills.items():
        if fill in telling and (paragraph := cell.find(".//{*}p")) is not None:
            is_of_theme, ns = fill.startswith("accent"), namespace(cell)
            SubElement(SubElement(paragraph, f"{ns}r"), f"{ns}t").text = (
                notation.note("coloured cell")
                if is_of_theme
                else notation.coloured_cell(f"#{fill}")
            )
    return bool(telling)


def _text_box(tree: Element, text: str) -> Element:
    shape = Element(f"{namespace(tree)}sp")
    paragraph = SubElement(SubElement(shape, f"{namespace(tree)}txBody"), f"{_DRAWING}p")
    SubElement(SubElement(paragraph, f"{_DRAWING}pPr"), f"{_DRAWING}buNone")
    SubElement(SubElement(paragraph, f"{_DRAWING}r"), f"{_DRAWING}t").text = text
    return shape


def _comments(package: Package, slide: str) -> list[str]:
    roots = [package.xml(part) for part in package.related(slide, "comments")]
    old_style = [text.text or "" for root in roots for text in root.iterfind(".//{*}text")]
    return old_style + [text for root in roots for text in paragraph_texts(root)]


def _mend_runs(root: Element) -> bool:
    is_changed = False
    for run in (one for one in root.iter() if one.tag.endswith("}r") and len(one) > 1):
        looks, text = run.find(f"{namespace(run)}rPr"), run.find(f"{namespace(run)}t")
        if looks is not None and text is not None and text.text:
            before, text.text = text.text, _as_shown(text.text, looks)
            is_changed |= before != text.text
    return is_changed


def _as_shown(text: str, looks: Element) -> str:
    fonts = {local_name(font.tag): font.get("typeface", "") for font in looks}
    font = fonts.get("latin", "")
    # The `sym` font draws only characters of the private area.
    text = symbols.as_drawn(text, font)
    text = symbols.PRIVATE.sub(lambda char: symbols.as_drawn(char[0], fonts.get("sym", "")), text)
    baseline = float(looks.get("baseline", "0").rstrip("%"))
    return marked(text, RAISED if baseline > 0 else LOWERED) if baseline else text
