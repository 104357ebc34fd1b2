"""Presentations: a heading for each slide, and what anydoc would lose from a PPTX."""

from html import escape
from xml.etree.ElementTree import Element, SubElement

import anydoc

from search_service.convert.files import symbols
from search_service.convert.files.blocks import Renderer
from search_service.convert.files.marks import LOWERED, RAISED, Mended, marked
from search_service.convert.files.package import (
    Package,
    attribute,
    local_name,
    namespace,
    paragraph_texts,
    relation_id,
)

# anydoc runs slides together, so each is given a first paragraph of one of these noncharacters.
SLIDE, HIDDEN_SLIDE = "\ufde8", "\ufde9"

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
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
    mended = Mended()
    links = package.relations(package.main)
    for entry in package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId"):
        part = links[relation_id(entry)].target
        slide = package.xml(part)
        tree = slide.find("{*}cSld/{*}spTree")
        assert tree is not None
        for group in (tree, *tree.iterfind(".//{*}grpSp")):
            _sort_shapes(group)
        tree.insert(
            0, _text_box(tree, HIDDEN_SLIDE if slide.get("show") in ("0", "false") else SLIDE)
        )
        for comment in _comments(package, part):
            tree.append(_text_box(tree, mended.placeholder(f"<p>[Comment: {escape(comment)}]</p>")))
        notes = {name: package.xml(name) for name in package.related(part, "notesSlide")}
        for name, root in {part: slide, **notes}.items():
            for run in root.iterfind(".//{*}r"):
                _mend_run(run)
            package.replace(name, root)
    mended.data = package.saved()
    return mended


def _sort_shapes(group: Element) -> None:
    """The file lists shapes back to front, but people read them top to bottom."""

    def position(shape: Element) -> tuple[int, int]:
        corner = shape.find(".//{*}xfrm/{*}off")  # None for a placeholder in its usual place.
        return int(attribute(corner, "y", "0")), int(attribute(corner, "x", "0"))

    shapes = [child for child in group if local_name(child.tag) in _SHAPES]
    group[:] = [child for child in group if local_name(child.tag) not in _SHAPES]
    group.extend(sorted(shapes, key=position))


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


def _mend_run(run: Element) -> None:
    looks, text = run.find("{*}rPr"), run.find("{*}t")
    if looks is None or text is None or not text.text:
        return
    # The `sym` font draws only characters of the private area.
    font, private_font = (
        attribute(looks.find(f"{{*}}{tag}"), "typeface") for tag in ("latin", "sym")
    )
    if private_font or symbols.is_symbol_font(font):
        text.text = "".join(
            symbols.as_drawn(char, private_font or font if symbols.PRIVATE.match(char) else font)
            for char in text.text
        )
    if baseline := float(looks.get("baseline", "0").rstrip("%")):
        text.text = marked(text.text, RAISED if baseline > 0 else LOWERED)
