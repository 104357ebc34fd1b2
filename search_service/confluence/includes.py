"""Keeps CONFLUENCE_SPACES binding on pages that include other pages."""

import html
import re

from selectolax.lexbor import LexborHTMLParser

from search_service.confluence.allowlist import Allowlist
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime import cost
from search_service.runtime.workers import Workers

_NAMES = ("include", "excerpt-include", "multiexcerpt-include")
_IN_VIEW = ", ".join(f'[data-macro-name="{name}"]' for name in _NAMES)
_MAY_INCLUDE = re.compile(r"""data-macro-name=["']?[\w-]{0,20}include""")
_IN_STORAGE = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|"
    rf'<ac:structured-macro [^<>]*?ac:name="(?:{"|".join(_NAMES)})"'
    r"(?P<macro>.*?)(?:</ac:structured-macro>|\Z)",
    re.DOTALL,
)
_NOTICE = "[An included page was left out: it may lie outside the spaces this service may read.]"


async def permitted_view(
    site: Site, workers: Workers, content: Content, *, trace_sources: bool = True
) -> str:
    """The rendered body. Without `trace_sources`, which costs a request, every include goes."""
    view = content.view or ""
    if not (site.allowlist and _MAY_INCLUDE.search(view)):
        return view
    storage = await site.storage_of(content) if trace_sources else ""
    return await workers.run(
        site.call,
        without_foreign_includes,
        view,
        storage,
        site.allowlist,
        cost=cost.of_converting(view),
    )


def without_foreign_includes(view: str, storage: str, allowlist: Allowlist) -> str:
    """A view does not say where an include came from; storage does, for the outermost ones."""
    macros = [found["macro"] for found in _IN_STORAGE.finditer(storage) if found["macro"]]
    tree = LexborHTMLParser(view)
    includes = tree.css(_IN_VIEW)
    nested = {
        inner.mem_id
        for node in includes
        for inner in node.css(_IN_VIEW)
        if inner.mem_id != node.mem_id
    }
    outermost = [node for node in includes if node.mem_id not in nested]
    kept = set()
    if len(outermost) == len(macros):
        pairs = zip(outermost, macros, strict=True)
        kept = {node.mem_id for node, macro in pairs if _stays_inside(macro, allowlist)}
    if len(kept) == len(includes):
        return view
    for node in reversed(includes):
        if node.mem_id not in kept:
            node.replace_with(_NOTICE)
    return (tree.body and tree.body.inner_html) or ""


def _stays_inside(macro: str, allowlist: Allowlist) -> bool:
    # With no key the source is in the page's own space, unless its title has the form KEY:Title.
    keys = re.findall(r'ri:space-key="([^"]*)"', macro)
    keys = keys or re.findall(r'ri:content-title="([^\s":]+):\S', macro)
    return "ri:content-title" in macro and all(allowlist.admits(html.unescape(k)) for k in keys)
