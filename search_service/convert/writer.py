"""Write plain HTML as Markdown, in one pass over the parsed page."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urljoin

from selectolax.lexbor import LexborNode

from search_service.convert import dom, escaping, notation
from search_service.convert.escaping import escape, may_be_markup
from search_service.convert.lists import BULLETS, numbered_items
from search_service.convert.tables import RULE, table_blocks

# Stands for <br> until its paragraph is whole. To Python it is white space, like a real break.
_BREAK = "\x1e"
_PICTURE_HINT = ' "read_content shows this picture"'
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_BREAKS_LINK = re.compile(r'[\s()<>"\\]')
_BRACKET = re.compile(r"\\.|(`++).+?(?<!`)\1(?!`)|[\[\]]")
_BACKTICKS = re.compile("`+")
_BRUSH = re.compile(r"brush:\s*([\w+#-]+)")
_LANGUAGE_CLASS = re.compile(r"language-([\w+#-]+)")
# Joining writes a span anew, so longer ones are kept apart by an empty comment.
_LONGEST_JOINED_CODE = 2000
# A code macro with no language is rendered as Java, so that brush says nothing.
_UNINFORMATIVE_BRUSHES = {"java", "text", "plain", "none"}


class _TightList(str):
    """A list that may follow a line of text with no empty line between them."""


@dataclass(slots=True)
class _Run:
    """An open inline element. One that spans paragraphs is applied to each of them."""

    kind: str
    apply: Callable[[str], str]
    start: int


class Writer:
    def __init__(self, site_url: str) -> None:
        self._base = site_url.rstrip("/") + "/"
        self._blocks: list[str] = []
        self._pieces: list[str] = []
        self._runs: list[_Run] = []
        # A table's cell is one line, so lists and headings take another form there.
        self._in_cell = False
        self._cell_list_depth = 0
        self._in_heading = False
        # The latest code span, as written and as it was.
        self._last_code = "", ""

    def blocks(self, node: LexborNode) -> list[str]:
        """The node's content as paragraphs, lists and the like."""
        if self._pieces:
            self._end_paragraph()
        outer, self._blocks = self._blocks, []
        self._children(node)
        if self._pieces:
            self._end_paragraph()
        inner, self._blocks = self._blocks, outer
        return inner

    def cell(self, node: LexborNode) -> str:
        self._in_cell = True
        text = "<br>".join(self.blocks(node))
        self._in_cell = False
        return text.replace("|", "\\|")

    def _children(self, node: LexborNode) -> None:
        for child in node.iter(include_text=True):
            if (text := child.text_content) is not None:
                if may_be_markup(text):
                    self._text(text)
                else:
                    self._pieces.append(text)
            elif (tag := child.tag) == "p" and not self._pieces:
                # The commonest case by far, spelled out to save calls.
                self._children(child)
                self._end_paragraph()
            else:
                _ELEMENTS.get(tag, Writer._children)(self, child)

    def _text(self, text: str) -> None:
        text, position = notation.printable(text), 0
        for start, end in escaping.fragile_paths(text):
            if start > position:
                self._pieces.append(escape(text[position:start]))
            self._code_span(text[start:end])
            position = end
        if position < len(text):
            self._pieces.append(escape(text[position:]))

    def _end_paragraph(self) -> None:
        pieces = self._pieces
        if not pieces:
            return
        if self._runs:
            for run in reversed(self._runs):
                self._apply(run)
                run.start = 0
        text = "".join(pieces).strip().replace("\xa0", " ")
        pieces.clear()
        if not text:
            return
        is_one_line = self._in_cell or self._in_heading
        if text.isprintable() and "  " not in text:
            is_safe = is_one_line or text[0].isalpha()
            self._blocks.append(text if is_safe else escaping.escape_line_start(text))
            return
        parts = (notation.printable(" ".join(part.split())).strip() for part in text.split(_BREAK))
        if not (lines := list(filter(None, parts))):
            return
        if is_one_line:
            self._blocks.append((" " if self._in_heading else "<br>").join(lines))
        else:
            self._blocks.append("  \n".join(map(escaping.escape_line_start, lines)))

    def _paragraph(self, node: LexborNode) -> None:
        self._end_paragraph()
        self._children(node)
        self._end_paragraph()

    def _heading(self, node: LexborNode) -> None:
        self._end_paragraph()
        outer, self._in_heading = self._in_heading, True
        text = " ".join(" ".join(self.blocks(node)).split())
        self._in_heading = outer
        tag = node.tag or ""
        if not text or outer:
            self._pieces.append(text)
        elif self._in_cell:
            self._blocks.append(f"<{tag}>{text}</{tag}>")
        else:
            # Markdown drops hashes that end a heading.
            text = re.sub(r"(?<!\S)(?=#+$)", r"\\", text) if text[-1] == "#" else text
            self._blocks.append(f"{'#' * int(tag[1])} {text}")

    def _quote(self, node: LexborNode) -> None:
        blocks = self.blocks(node)
        if self._in_cell:
            self._blocks += blocks
        elif blocks:
            lines = "\n\n".join(blocks).split("\n")
            self._blocks.append("\n".join([f"> {line}" if line else ">" for line in lines]))

    def _list(self, node: LexborNode) -> None:
        self._end_paragraph()
        self._cell_list_depth += self._in_cell
        items: list[tuple[str, list[str]]] = []
        for number, child in numbered_items(node):
            if child.tag == "li":
                items.append((number, self.blocks(child)))
            elif stray := self._stray_blocks(child):
                # Editors put a nested list beside its item as well as inside it.
                items = items or [("", [])]
                items[-1][1].extend(stray)
        self._cell_list_depth -= self._in_cell
        # An empty numbered item stays, or Markdown would renumber the rest.
        items = [(number, blocks) for number, blocks in items if number or blocks]
        if self._in_cell:
            bullet = BULLETS[self._cell_list_depth % len(BULLETS)]
            self._blocks += [f"{number or bullet} {'<br>'.join(at)}" for number, at in items]
        elif items:
            text = "\n".join([_list_item(number, blocks) for number, blocks in items])
            self._blocks.append(_TightList(text) if text.startswith(("- ", "1. ")) else text)

    def _stray_blocks(self, node: LexborNode) -> list[str]:
        outer, self._blocks = self._blocks, []
        if (text := node.text_content) is not None:
            self._text(text)
        else:
            _ELEMENTS.get(node.tag, Writer._children)(self, node)
        self._end_paragraph()
        stray, self._blocks = self._blocks, outer
        return stray

    def _table(self, node: LexborNode) -> None:
        self._end_paragraph()
        blocks = table_blocks(node, self.blocks, self.cell)
        self._blocks += blocks

    def _rule(self, _: LexborNode) -> None:
        self._end_paragraph()
        if not self._in_cell:
            self._blocks.append(RULE)

    def _code_block(self, node: LexborNode) -> None:
        self._end_paragraph()
        if dom.only_text(node) is None:
            dom.spell_out_marks(node)
        code = notation.printable(node.text()).replace("\r", "\n").strip("\n")
        if not code.strip():
            return
        if any(run.kind == "~~" for run in self._runs):
            self._blocks.append(notation.note("The code below is struck out."))
        fence = "`" * max(3, _longest_backticks(code) + 1)
        self._blocks.append(f"{fence}{_language(node)}\n{code}\n{fence}")

    def _run(self, node: LexborNode, kind: str, apply: Callable[[str], str]) -> None:
        run = _Run(kind, apply, len(self._pieces))
        self._runs.append(run)
        self._children(node)
        self._apply(self._runs.pop())

    def _apply(self, run: _Run) -> None:
        if len(self._pieces) > run.start:
            self._pieces[run.start :] = [run.apply("".join(self._pieces[run.start :]))]

    def _marked(self, node: LexborNode, mark: str) -> None:
        is_redundant = self._runs and any(run.kind == mark for run in self._runs)
        if is_redundant or (self._in_heading and mark != "~~"):
            self._children(node)
            return
        pieces, at = self._pieces, len(self._pieces)
        if (text := dom.only_text(node)) is not None and not may_be_markup(text):
            pieces.append(notation.between(mark, text))
        else:
            self._run(node, mark, partial(notation.between, mark))
        # Two neighbours become one, since Markdown cannot tell "**a****b**" apart.
        touches = 0 < at == len(pieces) - 1 and pieces[-2].endswith(mark)
        if touches and pieces[-1].startswith(mark) and _follows_its_like(node, mark):
            pieces[-2:] = [pieces[-2].removesuffix(mark), pieces[-1].removeprefix(mark)]

    def _shifted(self, node: LexborNode) -> None:
        spell = notation.superscript if node.tag == "sup" else _subscript
        self._run(node, "shifted", partial(spell, following=dom.text_after(node)))

    def _code(self, node: LexborNode) -> None:
        """Markdown has no markup inside code, so any that HTML has there goes around it."""
        if (text := dom.only_text(node)) is not None:
            self._code_span(text)
            return
        text = ""
        for child in node.iter(include_text=True):
            if child.tag in _WITHIN_CODE or (child.child and child.css_first(_MARKUP_IN_CODE)):
                self._code_span(text)
                text = ""
                _ELEMENTS.get(child.tag, Writer._children)(self, child)
            else:
                text += child.text() if not child.is_comment_node else ""
        self._code_span(text)

    def _code_span(self, text: str) -> None:
        text, pieces = notation.printable(text), self._pieces
        span, code = self._last_code
        # Two neighbours become one, since Markdown would take "`a``b`" for other code.
        is_in_reach = len(pieces) > (self._runs[-1].start if self._runs else 0)
        if is_in_reach and pieces[-1] is span and span[-1] == "`" and text[:1].strip():
            if len(code) > _LONGEST_JOINED_CODE:
                pieces.append("<!---->")
            else:
                pieces.pop()
                text = code + text
        if text:
            pieces.append(_as_code(text))
            self._last_code = pieces[-1], text

    def _link(self, node: LexborNode) -> None:
        url, shown = self._absolute(node.attrs.get("href") or ""), node.text().strip()
        if not url:
            self._children(node)
        elif shown in (url, "") and not node.css_first("img, s, del, strike"):
            self._pieces.append(f"<{url}>" if _SCHEME.match(url) else url)
        else:
            if self._pieces and self._pieces[-1].endswith("!"):
                self._pieces[-1] = self._pieces[-1][:-1] + "\\!"
            self._run(node, "link", partial(_link_to, url))

    def _picture(self, node: LexborNode) -> None:
        url = self._absolute(dom.attribute(node, "data-image-src", "src"))
        name = escape(dom.attribute(node, "alt", "data-linked-resource-default-alias"))
        if not url:
            self._pieces.append(notation.note(f"picture: {name}" if name else "picture"))
            return
        if "/download/attachments/" in url:
            # An attachment's query string is long and only defeats caches.
            url = url.partition("?")[0] + (_PICTURE_HINT if url.startswith(self._base) else "")
        self._pieces.append(f"![{_balanced(name)}]({url})")

    def _embedded(self, node: LexborNode) -> None:
        source = node if "src" in node.attrs else node.css_first("source[src]") or node
        url = self._absolute(dom.attribute(source, "src", "data"))
        self._pieces.append(notation.note("embedded content") + (f"({url})" if url else ""))

    def _drawing(self, node: LexborNode) -> None:
        if labels := [text for label in node.css("text") if (text := dom.plain_text(label))]:
            self._pieces.append(notation.note(f"drawing: {escape('; '.join(labels))}"))

    def _input(self, node: LexborNode) -> None:
        if node.attrs.get("type") == "checkbox":
            is_done = "checked" in node.attrs
            self._pieces.append(notation.DONE_TASK if is_done else notation.OPEN_TASK)

    def _button(self, node: LexborNode) -> None:
        self._children(node)
        self._pieces.append(" ")

    def _line_break(self, _: LexborNode) -> None:
        self._pieces.append(_BREAK)

    def _absolute(self, url: str) -> str:
        """The address, or "" for one that leads nowhere outside the page."""
        url = url.strip()
        if not url or url[:11].lower().startswith(("#", "javascript:", "data:")):
            return ""
        try:
            url = url if _SCHEME.match(url) else urljoin(self._base, url)
        except ValueError:
            return ""
        return _BREAKS_LINK.sub(lambda mark: "%" + mark[0].encode().hex("%").upper(), url)


def _subscript(text: str, following: str) -> str:
    spelled = notation.subscript(text, following)
    return spelled.replace("_", f"{escaping.UNDECIDED}_", 1)


def _list_item(number: str, blocks: list[str]) -> str:
    # Markdown numbers with digits only, and would take "- ---" for one rule.
    if blocks and blocks[0] == RULE:
        blocks = blocks[1:]
    marker, label = (number, "") if number[:1].isdigit() else ("-", number and f"{number} ")
    text = blocks[0] if blocks else ""
    if len(blocks) > 1:
        text += "".join([("\n" if type(at) is _TightList else "\n\n") + at for at in blocks[1:]])
    if "\n" in text:
        indent = "\n" + " " * (len(marker) + 1)
        text = text.replace("\n", indent).replace(indent + "\n", "\n\n")
    return f"{marker} {label}{text}" if text else f"{marker} {label}".rstrip()


def _follows_its_like(node: LexborNode, mark: str) -> bool:
    """Whether the last thing before the node, through any spans, has the same mark."""
    while not node.prev and node.parent and node.parent.tag == "span":
        node = node.parent
    before = node.prev
    while before and before.tag == "span":
        before = before.last_child
    return bool(before and _MARKS.get(before.tag) == mark)


def _as_code(text: str) -> str:
    if "`" not in text:
        return notation.between("`", text)
    ticks, code = "`" * (_longest_backticks(text) + 1), text.strip()
    return text.replace(code, f"{ticks} {code} {ticks}", 1)


def _longest_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text))) if "`" in text else 0


def _language(pre: LexborNode) -> str:
    code = pre.first_child
    kinds = dom.attribute(code, "class") if code and code.tag == "code" else ""
    if marked := _LANGUAGE_CLASS.search(kinds):
        return marked[1]
    brush = _BRUSH.search(dom.attribute(pre, "data-syntaxhighlighter-params", "class"))
    return brush[1] if brush and brush[1] not in _UNINFORMATIVE_BRUSHES else ""


def _link_to(url: str, text: str) -> str:
    words = text.strip()
    return text.replace(words, f"[{_balanced(words)}]({url})", 1) if words else text


def _balanced(label: str) -> str:
    """Outside code, a link's text may hold brackets only in pairs."""
    if "[" not in label and "]" not in label:
        return label
    brackets = "".join(found[0] for found in _BRACKET.finditer(label) if len(found[0]) == 1)
    if not brackets.replace("[]", ""):
        return label
    return _BRACKET.sub(lambda found: found[0].rjust(2, "\\"), label)


_MARKS: dict[str | None, str] = {
    **dict.fromkeys(["strong", "b"], "**"),
    **dict.fromkeys(["em", "i"], "*"),
    **dict.fromkeys(["s", "del", "strike"], "~~"),
}
_WITHIN_CODE = ("s", "del", "strike", "sup", "sub", "a", "br", "img", "p", "div", "pre")
_MARKUP_IN_CODE = ", ".join(_WITHIN_CODE)
_HANDLERS: dict[str, Callable[[Writer, LexborNode], None]] = {
    "p div li dl dt dd section article aside header footer main nav figure figcaption details"
    " summary address center fieldset legend form option": Writer._paragraph,
    "h1 h2 h3 h4 h5 h6": Writer._heading,
    "ul ol": Writer._list,
    "blockquote": Writer._quote,
    "table": Writer._table,
    "hr": Writer._rule,
    "pre": Writer._code_block,
    "code tt kbd samp": Writer._code,
    "sup sub": Writer._shifted,
    "a": Writer._link,
    "img": Writer._picture,
    "iframe video audio embed object": Writer._embedded,
    "svg": Writer._drawing,
    "input": Writer._input,
    "button label": Writer._button,
    "br": Writer._line_break,
    "style script noscript template title -comment": lambda *_: None,
}
_ELEMENTS: dict[str | None, Callable[[Writer, LexborNode], None]] = {
    **{tag: write for tags, write in _HANDLERS.items() for tag in tags.split()},
    f"{dom.PIN}p": Writer._paragraph,
    **{tag: partial(Writer._marked, mark=mark) for tag, mark in _MARKS.items()},
}
