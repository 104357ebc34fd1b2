"""Add to a rendered page what only its storage has: browser-side macros, and captions."""

from collections import defaultdict, deque
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from search_service.convert import dom, markers, pairing, placeholders, storage_macros, storage_tree
from search_service.convert.storage_html import StorageHtml
from search_service.convert.storage_tree import BODY_TAGS, MACRO_TAGS, Element

PICTURE_CLASS = "confluence-embedded-image"
CAPTION_TAG = "<ac:caption"

_INCLUDES = ", ".join(f'[data-macro-name="{name}"]' for name in sorted(storage_macros.INCLUDES))


def awaits_storage(view: str) -> bool:
    body = dom.parse(view, pinned="p")
    with dom.depth_limit():
        return any(map(placeholders.awaits_content, placeholders.find(body)))


def filled(view: str, storage: str, writer: StorageHtml) -> str:
    """The view with its gaps filled. Mentions in what was added are still `markers`."""
    body, tree = dom.parse(view, pinned="p"), storage_tree.parse(storage)
    with dom.depth_limit():
        # What another page brought in has its source in that page's storage.
        included = {
            inner.mem_id
            for include in body.css(_INCLUDES)
            for inner in include.css(f"{placeholders.MACROS}, img")
        }
        if CAPTION_TAG in storage:
            pictures = [at for at in body.css(f"img.{PICTURE_CLASS}") if at.mem_id not in included]
            _add_captions(body, pictures, tree, writer)
        own = [at for at in body.css("[data-macro-name]") if at.mem_id not in included]
        sources = pairing.sources(own, list(_shown(tree, *MACRO_TAGS)))
        for node in filter(placeholders.awaits_content, placeholders.find(body)):
            if (macro := sources.get(node.mem_id)) and _has_content(macro):
                placeholders.replace(node, writer.macro(macro))
    return dom.html_of(body)


def _has_content(macro: Element) -> bool:
    parameters = macro.parameters
    if storage_macros.is_diagram(macro.name):
        return bool(storage_macros.first_text(parameters, "diagramname", "name"))
    has_body = macro.child(*BODY_TAGS)
    has_target = any(macro.descendants("ri:attachment", "ri:url"))
    return bool(has_body or has_target or storage_macros.source_in(parameters))


def _shown(element: Element, *tags: str) -> Iterator[Element]:
    """In reading order, without those inside a macro that hides or restricts its body."""
    for child in element.elements:
        if child.tag in tags:
            yield child
        if child.tag in MACRO_TAGS:
            parameters = child.parameters
            if storage_macros.is_hidden(parameters) or storage_macros.restricts(
                child.name, parameters
            ):
                continue
        if child.tag != "ac:adf-fallback":
            yield from _shown(child, *tags)


def _add_captions(
    body: LexborNode, pictures: list[LexborNode], tree: Element, writer: StorageHtml
) -> None:
    """Cloud's view has no trace of a caption (seen in querypie/querypie-docs)."""
    captions: dict[str, deque[Element | None]] = defaultdict(deque)
    for image in _shown(tree, "ac:image"):
        if target := image.child("ri:attachment", "ri:url"):
            names = target.attributes
            name = names.get("ri:filename") or names.get("ri:value", "")
            captions[name].append(image.child("ac:caption"))
    for picture in pictures:
        address = dom.attribute(picture, "data-image-src", "src")
        file_name = unquote(address.partition("?")[0].rpartition("/")[2])
        alias = dom.attribute(picture, "data-linked-resource-default-alias")
        waiting = captions.get(alias) or captions.get(address) or captions.get(file_name)
        if not (waiting and (caption := waiting.popleft())):
            continue
        frame = picture
        while frame.parent and frame.parent.tag in ("span", "a"):
            frame = frame.parent
        is_shown = frame.next and dom.plain_text(frame.next) == " ".join(caption.text.split())
        if not is_shown and not dom.plain_text(frame):
            html = markers.with_notes(writer.content(caption))
            frame.insert_after(dom.element(body, "div", html), move=True)
