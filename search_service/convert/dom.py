"""Parse a rendered page within limits, and read and edit its elements."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from search_service.convert import notation
from search_service.errors import TooLarge

MAX_HTML_CHARS = 20_000_000
MAX_DEPTH = 500
PIN = "x-pinned-"
HEADINGS = "h1, h2, h3, h4, h5, h6"

_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_OPEN_TAG_START = re.compile(rf"<(?!(?:{_VOID})\b)([a-z][\w:-]*+)[^<>]*+", re.IGNORECASE)
_NESTING_TAG = re.compile(rf"<(/?)(?!(?:{_VOID}|p|li|dd|dt|tr|td|th|option)\b)[a-z]", re.IGNORECASE)
# With fewer tags than this, even the deepest nesting parses quickly.
_FEW_TAGS = 5000
# Writing a page recurses, by up to six calls for each level.
_RECURSION_LIMIT = 8 * MAX_DEPTH


def parse(html: str, pinned: str = "") -> LexborNode:
    """The body of a document that holds this fragment.

    HTML's rules end a <p> at the first block inside it, which throws a macro's output out of the
    macro. Tags that match `pinned` get PIN before their names, and so nest as they were written.
    """
    if len(html) > MAX_HTML_CHARS:
        raise TooLarge(
            f"The content is over {MAX_HTML_CHARS:,} characters of HTML. Open it in a browser."
        )
    html = _with_closing_tags(html)
    # Checked before parsing, which takes time quadratic in depth.
    if html.count("<") > _FEW_TAGS:
        steps = [-1 if closes else 1 for closes in _NESTING_TAG.findall(html)]
        if max(accumulate(steps), default=0) > MAX_DEPTH:
            raise _too_deep()
    if pinned:
        html = re.sub(rf"<(/?)(?=(?:{pinned})[\s>])", rf"<\1{PIN}", html, flags=re.IGNORECASE)
    body = LexborHTMLParser(f"<!doctype html><body>{html}".encode(errors="ignore")).body
    assert body is not None
    return body


def html_of(body: LexborNode) -> str:
    return (body.inner_html or "").replace(PIN, "")


def _with_closing_tags(html: str) -> str:
    """Cloud writes <ul />, which an HTML5 parser takes for an opening tag."""
    *parts, rest = html.split("/>")
    for at, part in enumerate(parts):
        tag = _OPEN_TAG_START.fullmatch(part, max(part.rfind("<"), 0))
        parts[at] = f"{part}></{tag[1]}>" if tag else f"{part}/>"
    return "".join([*parts, rest])


@contextmanager
def depth_limit() -> Iterator[None]:
    """Makes room to walk a tree of MAX_DEPTH, and refuses one that needs more."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _RECURSION_LIMIT))
    try:
        yield
    except RecursionError:
        raise _too_deep() from None
    finally:
        sys.setrecursionlimit(usual)


def _too_deep() -> TooLarge:
    return TooLarge(f"The content is nested over {MAX_DEPTH} levels deep. Open it in a browser.")


def innermost_first(root: LexborNode, selector: str) -> Iterator[LexborNode]:
    """Matches in an order in which replacing one never destroys one still to come."""
    # A node comes back once for each selector of a list that it matches.
    return reversed({node.mem_id: node for node in root.css(selector)}.values())


def attribute(node: LexborNode, *names: str) -> str:
    """The first of these attributes that has a value."""
    attributes = node.attrs
    for name in names:
        if value := attributes.get(name):
            return value
    return ""


def number(node: LexborNode, name: str, default: int) -> int:
    value = node.attrs.get(name)
    return int(value) if value and value.strip().isdecimal() and len(value) < 7 else default


def classes(node: LexborNode) -> list[str]:
    return attribute(node, "class").split()


def plain_text(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def words(node: LexborNode) -> set[str]:
    return set(re.findall(r"\w+", node.text(separator=" ")))


def only_text(node: LexborNode) -> str | None:
    """The node's content, if that is one piece of text."""
    first = node.first_child
    return first.text_content if first is not None and first.next is None else None


def text_after(node: LexborNode) -> str:
    """The text that runs on from the node's end, or its first piece."""
    while True:
        while not node.next and node.parent and node.parent.tag in notation.INLINE_TAGS:
            node = node.parent
        if not node.next or node.next.tag not in ("-text", *notation.INLINE_TAGS):
            return ""
        node = node.next
        if text := node.text():
            return text


def spell_out_marks(node: LexborNode) -> None:
    """Before the node is taken as bare text, where 10<sup>6</sup> would read 106."""
    for at in innermost_first(node, "br, s, del, strike, sup, sub"):
        if at.tag in ("sup", "sub"):
            spell = notation.superscript if at.tag == "sup" else notation.subscript
            at.replace_with(spell(at.text(), text_after(at)))
        elif at.tag == "br":
            at.replace_with("\n")
        else:
            at.replace_with(notation.struck(at.text().replace("~~", "")))


def children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]


def element(node: LexborNode, tag: str, inner_html: str = "") -> LexborNode:
    """A new element of the document that `node` belongs to."""
    document: LexborHTMLParser = node.parser
    created = document.create_node(tag)
    if inner_html:
        created.inner_html = inner_html
    return created


def replace(node: LexborNode, tag: str, inner_html: str) -> None:
    node.replace_with(element(node, tag, inner_html), move=True)


def wrap(node: LexborNode, tag: str) -> None:
    wrapper = element(node, tag)
    node.insert_before(wrapper, move=True)
    wrapper.insert_child(node, move=True)


def wrap_content(node: LexborNode, tag: str) -> None:
    wrapper = element(node, tag)
    for child in list(node.iter(include_text=True)):
        wrapper.insert_child(child, move=True)
    node.insert_child(wrapper, move=True)


def prefix(node: LexborNode, text: str) -> None:
    """Write `text` at the start of the node's first line."""
    first = next(node.iter(include_text=True, skip_empty=True), None)
    if first is None:
        node.insert_child(text)
    elif first.tag in ("p", f"{PIN}p", "div"):
        prefix(first, text)
    else:
        first.insert_before(text)
