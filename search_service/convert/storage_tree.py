"""The `ac:` and `ri:` elements of a storage body as a tree. HTML between them stays as text.

Storage is XML with CDATA and undeclared prefixes, which HTML parsers misread. Few of its tags are
Confluence's own, so looking only at those is also fast enough for a search.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape, unescape

MACRO_TAGS = ("ac:structured-macro", "ac:macro")
BODY_TAGS = ("ac:rich-text-body", "ac:plain-text-body")

_TOKEN = re.compile(
    r"""<(?:(/?)((?:ac|ri):[\w-]++)((?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
    r"|!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z))",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)=(?:"([^"]*+)"|'([^']*+)')""")
_MACRO_TAG = re.compile(r"<ac:(?:structured-)?macro\b[^<>]*+")
_TAG = re.compile(r"<[^<>]*+>")
# Walking the tree recurses, so deeper elements give way to an unknown macro, which leaves a note.
# A macro that is kept has room for its parameters and body.
_MAX_DEPTH, _MAX_MACRO_DEPTH = 120, 110
_TOO_DEEP = 'ac:name="deeply nested"'


@dataclass(slots=True)
class Element:
    tag: str
    raw_attributes: str = ""
    children: list["Element | str"] = field(default_factory=list)

    @property
    def attributes(self) -> dict[str, str]:
        return attributes_of(self.raw_attributes)

    @property
    def name(self) -> str:
        return self.attributes.get("ac:name", "")

    @property
    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def child(self, *tags: str) -> "Element | None":
        return next((child for child in self.elements if child.tag in tags), None)

    def descendants(self, *tags: str) -> Iterator["Element"]:
        for child in self.elements:
            if child.tag in tags:
                yield child
            yield from child.descendants(*tags)

    @property
    def text(self) -> str:
        return "".join(
            unescape(_TAG.sub("", child)) if isinstance(child, str) else child.text
            for child in self.children
        )

    @property
    def markup(self) -> str:
        """The content as storage again, with CDATA as escaped text."""
        return "".join(
            at
            if isinstance(at, str)
            else f"<{at.tag}{at.raw_attributes.removesuffix('/')}>{at.markup}</{at.tag}>"
            for at in self.children
        )

    @property
    def parameters(self) -> dict[str, "Element"]:
        """A macro's, by name in lower case. The default parameter's name is empty."""
        return {child.name.lower(): child for child in self.elements if child.tag == "ac:parameter"}


def macro_names(storage: str) -> list[str]:
    """A quick look, which may also find the look-alikes in a code block."""
    return [attributes_of(tag).get("ac:name", "") for tag in _MACRO_TAG.findall(storage)]


def attributes_of(tag: str) -> dict[str, str]:
    return {name: unescape(one or other) for name, one, other in _ATTRIBUTE.findall(tag)}


def parse(storage: str) -> Element:
    stack, position = [Element("")], 0
    for token in _TOKEN.finditer(storage):
        children = stack[-1].children
        if token.start() > position:
            children.append(storage[position : token.start()])
        position = token.end()
        closes, tag, attributes, literal = token.groups()
        if not tag:
            children.append(escape(literal or "", quote=False))
        elif closes:
            if stack[-1].tag == tag:
                stack.pop()
        else:
            element = Element(tag, attributes)
            is_too_deep = len(stack) > (_MAX_MACRO_DEPTH if tag in MACRO_TAGS else _MAX_DEPTH)
            children.append(Element(MACRO_TAGS[0], _TOO_DEEP) if is_too_deep else element)
            if not attributes.endswith("/"):
                stack.append(element)
    stack[-1].children.append(storage[position:])
    return stack[0]
