"""Macros that a rendered page leaves for the browser to fill in."""

import base64
import json
import re
from html import escape

from selectolax.lexbor import LexborNode

from search_service.convert import dom, markers, notation, storage_macros
from search_service.convert.storage_html import diagram_note

MACROS = "[data-macro-name], .conf-macro, .ap-container"

_MACRO_NAME = re.compile(r"""data-macro-name=["']?([^"'\s>]*)""")
_RENDERED = storage_macros.SELF_CONTAINED | storage_macros.INCLUDES
_PAGE_TREES = ("pagetree", "children")
_UNSEEN_TAGS = ("script", "style", "noscript", "template", "svg", "iframe", "-comment")
_HIDING_STYLE = re.compile(r"display:\s*none")
_WAITING = re.compile(r"(loading|please wait|загрузка)[^.…]{0,30}(\.\.\.|…)|loading", re.IGNORECASE)


def macro_names(html: str) -> list[str]:
    return _MACRO_NAME.findall(html)


def may_occur_in(html: str) -> bool:
    return "ap-container" in html or not _RENDERED.issuperset(macro_names(html))


def name_of(macro: LexborNode) -> str:
    return dom.attribute(macro, "data-macro-name") or "app"


def find(node: LexborNode) -> list[LexborNode]:
    """The outermost macros that show a reader nothing without a browser."""
    found: list[LexborNode] = []
    settled: set[int] = set()
    showing: set[int] = set()
    for macro in node.css(MACROS):
        if macro.mem_id not in settled and is_placeholder(macro, showing):
            found.append(macro)
            settled.update(inner.mem_id for inner in macro.css(MACROS))
        settled.add(macro.mem_id)
    return found


def is_placeholder(macro: LexborNode, showing: set[int] | None = None) -> bool:
    name = name_of(macro)
    if "ap-container" in dom.classes(macro) or storage_macros.is_diagram(name):
        return True
    return name not in _RENDERED and not _is_hidden(macro) and not shows_something(macro, showing)


def shows_something(node: LexborNode, showing: set[int] | None = None) -> bool:
    """`showing` remembers the elements that do, so that nested macros are looked into once."""
    showing = set() if showing is None else showing
    if node.mem_id in showing or _is_picture(node):
        return True
    for child in node.iter(include_text=True, skip_empty=True):
        if (text := child.text_content) is not None:
            is_shown = bool(text.strip()) and not _WAITING.fullmatch(text.strip())
        else:
            is_seen = child.tag not in _UNSEEN_TAGS and not _is_hidden(child)
            is_shown = is_seen and shows_something(child, showing)
        if is_shown:
            showing.add(node.mem_id)
            return True
    return False


def _is_picture(node: LexborNode) -> bool:
    kinds = {"confluence-embedded-image", "confluence-embedded-file", "emoticon"}
    return not kinds.isdisjoint(dom.classes(node))


def _is_hidden(node: LexborNode) -> bool:
    return "hidden" in dom.classes(node) or bool(_HIDING_STYLE.search(dom.attribute(node, "style")))


def awaits_content(macro: LexborNode) -> bool:
    """Whether storage may supply it. A macro left wholly bare was meant to show nothing."""
    is_bare = macro.child is None or not (any(macro.iter()) or macro.text().strip())
    is_frame = "ap-container" in dom.classes(macro) or macro.tag in ("img", "iframe", "svg")
    name = name_of(macro)
    is_drawing = storage_macros.is_diagram(name)
    return name not in _PAGE_TREES and (is_frame or is_drawing or not is_bare)


def replace(macro: LexborNode, html: str) -> None:
    is_block = macro.tag == "div" or bool(re.search(r"<(?:p|div|pre)\b", html))
    dom.replace(macro, "div" if is_block else "span", markers.with_notes(html))


def replace_with_note(macro: LexborNode) -> None:
    """For a placeholder that storage did not fill."""
    if storage_macros.is_diagram(name_of(macro)):
        settings = _diagram_settings(macro)
        name, page_id = (str(settings.get(key, "")) for key in ("diagramName", "owningPageId"))
        replace(macro, diagram_note(name_of(macro), name, page_id))
        return
    # A picture, frame or drawing of the macro's own is still worth its address or labels.
    kept = [at.html or "" for at in macro.css("img, iframe, svg") if not _is_hidden(at)]
    replace(macro, " ".join([note_for(macro), *kept]))


def note_for(macro: LexborNode) -> str:
    name = name_of(macro)
    if name in _PAGE_TREES:
        return notation.note("page tree: get_page_children lists the pages")
    state = "shown only in a browser" if awaits_content(macro) else "shows nothing"
    return escape(notation.note(f"{name} macro: {state}"))


def _diagram_settings(macro: LexborNode) -> dict[str, object]:
    """Data Center's draw.io hides them in the page as JSON in base64 (seen in saved pages)."""
    for hidden in filter(_is_hidden, macro.css("div")):
        try:
            settings = json.loads(base64.b64decode(hidden.text()))
        except ValueError:
            continue
        if isinstance(settings, dict):
            return settings
    return {}
