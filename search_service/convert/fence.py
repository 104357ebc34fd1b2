"""Keep a rendered page within the allowlist, whatever its macros fetched.

A macro's output passes only if it is the page's own content or provably lies inside. Any other
macro gives way to a notice and to its own body, taken from storage.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from html import escape
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from search_service.convert import (
    dom,
    markers,
    pairing,
    placeholders,
    storage_macros,
    storage_tree,
    withholding,
)
from search_service.convert.storage_html import StorageHtml
from search_service.convert.storage_tree import BODY_TAGS, MACRO_TAGS, Element

Admits = Callable[[str], bool]

_NOTICE = "[Output of the {} macro was left out: it may come from outside the allowed spaces.]"
_WHOLE_NOTICE = (
    "<p>[Macros' output was left out: it may come from outside the allowed spaces. This is the"
    " page's own content.]</p>"
)
_NO_SOURCE_NOTICE = (
    "<p>[The text was left out: without its source, it cannot be kept to the allowed spaces. It"
    " may have just been edited. Read it again.]</p>"
)
# Cloud's editor holds Forge apps and synced blocks in nodes, which the view need not mark.
_APP_NODE = re.compile(r"""<ac:adf-node\b[^<>]*?type=["'](?!panel|decision)""")
_CLOSED_BY_PARSER = "p|a|li|d[dt]|h[1-6]|button|table|t(?:body|head|foot|[rdh])|caption|colgroup"
# The parameters in which an include names its page.
_PAGE_PARAMETERS = ("", "page", "pagewithexcerpt")
_FILE_VIEWERS = ("view-file", "viewpdf", "viewdoc", "viewxls", "viewppt", "multimedia")
# With no other parameters than these, a macro shows only what belongs to its own page.
_OF_OWN_PAGE = {
    "children": {"all", "depth", "first", "reverse", "sort", "style"},
    "pagetree": {"expandcollapseall", "reverse", "searchbox", "sort", "startdepth"},
    "attachments": {"labels", "old", "patterns", "preview", "sortby", "sortorder", "upload"},
    **{viewer: {"name", "height", "width"} for viewer in _FILE_VIEWERS},
}
# Reports that Confluence keeps to the spaces that their parameters name.
_REPORTS = ("blog-posts", "contentbylabel", "detailssummary", "recently-updated")
_QUOTED = r'"[^"\\]*"'
_CQL_VALUE = rf"(?:{_QUOTED}|[\w~.@-]+(?:\(\))?)"
_CQL_CLAUSE = re.compile(
    rf"\s*([\w.]+)\s*(=|!=|~|[<>]=?|in\b)\s*({_CQL_VALUE}|\(\s*{_CQL_VALUE}(?:\s*,\s*{_CQL_VALUE})*\s*\))"
    r"\s*(?:and\b|$)",
    re.IGNORECASE,
)
_OWN_SPACE = ("@self", "currentspace()")
_SPACE_IN_LINK = re.compile(r"/(?:display|spaces)/([^/?&#]+)/|[?&]spaceKey=([^&#]+)")


def may_be_needed(view: str, storage: str) -> bool:
    names = placeholders.macro_names(view) + storage_tree.macro_names(storage)
    has_unnamed = view.count("conf-macro") > view.count("data-macro-name") or "ap-container" in view
    is_unproved = has_unnamed or not storage or bool(_APP_NODE.search(storage))
    return is_unproved or not storage_macros.SELF_CONTAINED.issuperset(names)


def fenced(view: str, storage: str, admits: Admits, writer: StorageHtml) -> str:
    """Mentions in what is added are still `markers`."""
    if not storage:
        return _NO_SOURCE_NOTICE
    body, tree = dom.parse(view, _CLOSED_BY_PARSER), storage_tree.parse(storage)
    with dom.depth_limit():
        rendered, stored = list(_doubtful_nodes(body)), list(_doubtful_macros(tree))
        marked = Counter(map(placeholders.name_of, rendered))
        wanted = Counter(macro.name for macro in stored)
        unmarked = [macro for macro in stored if marked[macro.name] < wanted[macro.name]]
        if _APP_NODE.search(storage) or not all(map(_shows_own_page, unmarked)):
            # Its output may be anywhere in the view.
            withholding.drop_unshown_bodies(stored, body)
            return _WHOLE_NOTICE + markers.with_notes(writer.content(tree))
        sources = pairing.sources(rendered, stored)
        changed = False
        for node in rendered:
            macro = sources.get(node.mem_id)
            if macro and _lies_inside(macro, node, admits):
                # These stand in other pages, whose storage is not at hand.
                for inner in list(_doubtful_nodes(node)):
                    changed = True
                    placeholders.replace(inner, _notice(inner))
            else:
                changed = True
                placeholders.replace(node, _stand_in(node, macro, writer))
    if not changed:
        return view
    # A table of contents lists the headings of included pages too.
    for contents in dom.innermost_first(body, ".toc-macro, [data-macro-name=toc]"):
        contents.decompose()
    return dom.html_of(body)


def _doubtful_nodes(node: LexborNode) -> Iterator[LexborNode]:
    """The outermost rendered macros that might show other content."""
    for child in node.iter():
        if not child.is_element_node:
            continue
        is_macro = "data-macro-name" in child.attrs or not {
            "conf-macro",
            "ap-container",
        }.isdisjoint(dom.classes(child))
        if is_macro and placeholders.name_of(child) not in storage_macros.SELF_CONTAINED:
            yield child
        else:
            yield from _doubtful_nodes(child)


def _doubtful_macros(element: Element) -> Iterator[Element]:
    for child in element.elements:
        if child.tag in MACRO_TAGS and child.name not in storage_macros.SELF_CONTAINED:
            yield child
        elif child.tag != "ac:adf-fallback" or not any(element.descendants("ac:adf-content")):
            yield from _doubtful_macros(child)


def _shows_own_page(macro: Element) -> bool:
    allowed = _OF_OWN_PAGE.get(macro.name)
    names_other = any(macro.descendants("ri:page", "ri:blog-post", "ri:content-entity", "ri:space"))
    return allowed is not None and allowed >= macro.parameters.keys() and not names_other


def _lies_inside(macro: Element, node: LexborNode, admits: Admits) -> bool:
    parameters = macro.parameters
    if len(parameters) < sum(at.tag == "ac:parameter" for at in macro.elements):
        return False  # It is unknown which of two values counts.
    if macro.name in storage_macros.INCLUDES:
        targets = [parameters[name] for name in _PAGE_PARAMETERS if name in parameters]
        has_other_space = any("space" in name for name in parameters)
        return (
            bool(targets) and not has_other_space and all(_is_inside(at, admits) for at in targets)
        )
    if macro.name in _REPORTS:
        keys = _report_spaces(parameters)
        if not keys or not all(key.lower() in _OWN_SPACE or admits(key) for key in keys):
            return False
    elif not _shows_own_page(macro):
        return False
    # A second lock, in case a site reads the parameters otherwise than we do.
    addresses = (dom.attribute(link, "href") for link in node.css("[href]"))
    found = (keys for address in addresses for keys in _SPACE_IN_LINK.findall(address))
    return all(admits(unquote("".join(keys))) for keys in found)


def _is_inside(target: Element, admits: Admits) -> bool:
    """A page with no key is in the same space, unless its title has the form KEY:Title."""
    pages = [page.attributes for page in target.descendants("ri:page", "ri:blog-post")]
    if len(pages) != 1 or not (title := pages[0].get("ri:content-title")):
        return False
    keys = [*re.findall(r"^([^\s:]+):\S", title), pages[0].get("ri:space-key", "")]
    return all(map(admits, filter(None, keys)))


def _report_spaces(parameters: dict[str, Element]) -> list[str]:
    """The spaces that a report is kept to. Empty if it is not, or not plainly."""
    keys = []
    for name in ("spaces", "space"):
        if value := parameters.get(name):
            keys += [at.attributes.get("ri:space-key", "?") for at in value.descendants("ri:space")]
            keys += value.text.replace(",", " ").split()
    if not (query := storage_macros.first_text(parameters, "cql")):
        return keys
    # CQL overrides the older parameters. Only clauses joined by AND narrow each other.
    position, named = 0, []
    while clause := _CQL_CLAUSE.match(query, position):
        position = clause.end()
        if clause[1].lower() in ("space", "space.key") and clause[2].lower() in ("=", "in"):
            named += [key.strip('"') for key in re.findall(_CQL_VALUE, clause[3])]
    return keys + named if named and position == len(query) else []


def _notice(node: LexborNode) -> str:
    return escape(_NOTICE.format(placeholders.name_of(node)))


def _stand_in(node: LexborNode, macro: Element | None, writer: StorageHtml) -> str:
    if placeholders.is_placeholder(node):
        if not placeholders.awaits_content(node) or not macro:
            return placeholders.note_for(node)
        return writer.macro(macro)
    has_body = macro and macro.child(*BODY_TAGS)
    if not (macro and has_body and placeholders.shows_something(node)):
        return _notice(node)
    withholding.drop_unshown_bodies([macro], node)
    own = writer.macro(macro)
    is_all_own = dom.words(dom.element(node, "div", own)) >= dom.words(node)
    return own if is_all_own else f"{own}<p>{_notice(node)}</p>"
