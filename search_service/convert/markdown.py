"""Turn a page's rendered HTML into Markdown."""

from search_service.convert import dom, escaping, notation, placeholders
from search_service.convert.macros import rewrite_macros
from search_service.convert.writer import Writer


def to_markdown(html: str, site_url: str) -> str:
    """Convert a `view` body. `site_url`, context path included, makes links absolute."""
    has_placeholders = placeholders.may_occur_in(html)
    body = dom.parse(notation.with_shifts_joined(html), pinned="p" if has_placeholders else "")
    with dom.depth_limit():
        for macro in placeholders.find(body) if has_placeholders else []:
            placeholders.replace_with_note(macro)
        rewrite_macros(body, html)
        return escaping.settled("\n\n".join(Writer(site_url).blocks(body)))
