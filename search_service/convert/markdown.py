"""Turn a page's rendered HTML into Markdown."""

from search_service.convert import dom, notation
from search_service.convert.macros import rewrite_macros
from search_service.convert.writer import Writer


def to_markdown(html: str, site_url: str) -> str:
    """Convert a `view` body. `site_url`, context path included, makes links absolute."""
    body = dom.parse(html)
    with dom.depth_limit():
        rewrite_macros(body, html)
        return notation.printable("\n\n".join(Writer(site_url).blocks(body)))
