"""Turn a page's rendered HTML into Markdown."""

import re
from itertools import accumulate
from urllib.parse import urljoin

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from selectolax.lexbor import LexborHTMLParser, LexborNode

from search_service.convert import dom
from search_service.convert.macros import rewrite_macros
from search_service.convert.tables import TAG_START, rewrite_tables
from search_service.errors import TooLarge

MAX_HTML_CHARS = 20_000_000
MAX_DEPTH = 500

_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_SELF_CLOSED = re.compile(rf"<(?!(?:{_VOID})\b)([a-z][\w:-]*+)[^<>]*+(?<=/)>", re.IGNORECASE)
_NESTING_TAG = re.compile(rf"<(/?)(?!(?:{_VOID}|p|li|dd|dt|tr|td|th|option)\b)[a-z]", re.IGNORECASE)
# The converter leaves these unescaped, and they would read as an empty heading.
_LONE_HASHES = re.compile(r">((?:\s|&nbsp;)*+)(#{1,6})(?:\s|&nbsp;)*+(?=<br>)")
# In a list, the converter indents a line only if it starts with text, so it gets a stand-in.
_MARKUP_AFTER_BREAK = re.compile(r"<br>(?:\s|&nbsp;)*+(?=<(?:a|b|code|del|em|i|img|s|strong)[ >])")
_FILLER = "\ufdd0"  # A noncharacter, which no real text holds.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_OPTIONS = ConversionOptions(
    bullets="-",
    sup_symbol="^",
    br_in_tables=True,
    compact_tables=True,
    extract_metadata=False,
    hidden_content="reachable",
    preprocessing=PreprocessingOptions(enabled=False),
)


def to_markdown(html: str, site_url: str) -> str:
    """Convert a `view` body. `site_url`, context path included, makes links absolute."""
    if len(html) > MAX_HTML_CHARS:
        raise TooLarge(
            f"The content is over {MAX_HTML_CHARS:,} characters of HTML. Open it in a browser."
        )
    # Cloud writes <ul />, which an HTML5 parser takes for an opening tag.
    html = _SELF_CLOSED.sub(r"\g<0></\1>", html)
    # Checked before parsing, which takes time quadratic in depth.
    steps = (-1 if closes else 1 for closes in _NESTING_TAG.findall(html))
    if max(accumulate(steps), default=0) > MAX_DEPTH:
        raise _too_deep()
    body = LexborHTMLParser(f"<!doctype html><body>{html}").body
    assert body is not None
    rewrite_macros(body)
    _rewrite_links(body, site_url.rstrip("/") + "/")
    for heading in body.css(dom.HEADINGS):
        heading.unwrap_tags(["strong", "b", "em", "i"])
    rewrite_tables(body)
    return _convert(body)


def _convert(body: LexborNode) -> str:
    """Hand plain HTML to the converter, steering round its gaps."""
    # It escapes text node by node, and would miss a fence split between spans.
    for span in body.css("span:not([style*=none]), font, u"):
        span.unwrap(delete_empty=True)
    html = _LONE_HASHES.sub(r">\1<code>\2</code>", body.inner_html or "")
    result = convert(_MARKUP_AFTER_BREAK.sub(f"<br>{_FILLER}", html), _OPTIONS)
    if any(str(warning.kind) == "depth_limit_exceeded" for warning in result.warnings):
        raise _too_deep()
    return (result.content or "").replace(_FILLER, "").replace(TAG_START, "<").strip()


def _too_deep() -> TooLarge:
    return TooLarge(f"The content is nested over {MAX_DEPTH} levels deep. Open it in a browser.")


def _rewrite_links(body: LexborNode, base: str) -> None:
    for image in dom.innermost_first(body, "img, iframe"):
        url = _absolute(dom.attribute(image, "data-image-src", "src"), base)
        name = dom.attribute(image, "alt", "data-linked-resource-default-alias")
        if not url:
            image.replace_with(name)
            continue
        # An attachment's query string is long and only defeats caches.
        image.attrs["src"] = url.partition("?")[0] if "/download/attachments/" in url else url
        image.attrs["alt"] = name
        _drop_attributes(image, "srcset", "title")
    for link in dom.innermost_first(body, "a"):
        if url := _absolute(dom.attribute(link, "href"), base):
            link.attrs["href"] = url
            _drop_attributes(link, "title")
        else:
            link.unwrap(delete_empty=True)


def _drop_attributes(node: LexborNode, *names: str) -> None:
    for name in names:
        if name in node.attrs:
            del node.attrs[name]


def _absolute(url: str, base: str) -> str:
    """The address, or "" for one that leads nowhere outside the page."""
    url = url.strip()
    if not url or url.lower().startswith(("#", "javascript:", "data:")):
        return ""
    try:
        return url if _SCHEME.match(url) else urljoin(base, url)
    except ValueError:
        return ""
