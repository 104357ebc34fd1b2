"""Edits to a parsed page that the macro and table rewrites share."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEADINGS = "h1, h2, h3, h4, h5, h6"


def innermost_first(root: LexborNode, selector: str) -> Iterator[LexborNode]:
    """Matches in an order in which replacing one never destroys one still to come."""
    # A node comes back once for each selector of a list that it matches.
    return reversed({node.mem_id: node for node in root.css(selector)}.values())


def attribute(node: LexborNode, *names: str) -> str:
    """The first of these attributes that has a value."""
    return next((value for name in names if (value := node.attrs.get(name))), "")


def classes(node: LexborNode) -> list[str]:
    return attribute(node, "class").split()


def plain_text(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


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


def wrap(node: LexborNode, tag: str, lead_html: str) -> None:
    """Put `node` inside a new element, after some leading content."""
    wrapper = element(node, tag, lead_html)
    node.insert_before(wrapper, move=True)
    wrapper.insert_child(node, move=True)


def prefix(node: LexborNode, text: str) -> None:
    """Write `text` at the start of the node's first line."""
    first = next(node.iter(include_text=True, skip_empty=True), None)
    if first is None:
        node.insert_child(text)
    elif first.tag in ("p", "div"):
        prefix(first, text)
    else:
        first.insert_before(text)
