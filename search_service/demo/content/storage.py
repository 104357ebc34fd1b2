"""Read storage markup: as a tree for rendering, and as plain text for the index."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape, unescape

_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_TAG = re.compile(r"<(/?)([\w:-]+)([^<>]*)>")
_ATTRIBUTE = re.compile(r"""([\w:-]+)=(["'])(.*?)\2""", re.DOTALL)
_NOT_TEXT = re.compile(
    r'<(ac:parameter(?! ac:name="(?:title|key)")|ac:task-id|ac:task-status|style|script)'
    r"[^<>]*(?<!/)>.*?</\1>",
    re.DOTALL,
)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|s|em|strong|code|span|ac:inline-comment-marker)\b[^<>]*>")
_TAGS = re.compile(r"(?:<[^<>]*>\s*)+")
VOID_TAGS = {"br", "hr", "img", "col"}


@dataclass
class Node:
    """An element. Its text and attribute values stay HTML-escaped."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Node | str"] = field(default_factory=list)

    def elements(self, tag: str) -> list["Node"]:
        return [child for child in self.children if isinstance(child, Node) and child.tag == tag]

    def descendants(self, tag: str) -> Iterator["Node"]:
        for child in self.children:
            if isinstance(child, Node):
                if child.tag == tag:
                    yield child
                yield from child.descendants(tag)

    def find(self, tag: str) -> "Node | None":
        return next(self.descendants(tag), None)

    @property
    def text(self) -> str:
        return "".join(c if isinstance(c, str) else c.text for c in self.children)


def parse(storage: str) -> Node:
    markup = _without_cdata(storage)
    stack, position = [Node("")], 0
    for match in _TAG.finditer(markup):
        stack[-1].children.append(markup[position : match.start()])
        position = match.end()
        closing, tag, rest = match.groups()
        if not closing:
            node = Node(tag, {k: v.replace('"', "&quot;") for k, _, v in _ATTRIBUTE.findall(rest)})
            stack[-1].children.append(node)
            if not rest.endswith("/") and tag not in VOID_TAGS:
                stack.append(node)
        elif stack[-1].tag == tag:
            stack.pop()
    stack[-1].children.append(markup[position:])
    return stack[0]


def plain_text(storage: str) -> str:
    markup = _INLINE_TAG.sub("", _NOT_TEXT.sub("\n", _without_cdata(storage)))
    return unescape(_TAGS.sub("\n", markup)).strip()


def _without_cdata(storage: str) -> str:
    return _CDATA.sub(lambda match: escape(match[1], quote=False), storage)
