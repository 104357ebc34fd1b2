"""Rewrite Confluence's rendered macros as the plain HTML that means the same."""

import re
from collections.abc import Callable
from html import escape

from selectolax.lexbor import LexborNode

from search_service.convert import dom, notation

_CLASS = re.compile(r"""class=("[^"]*+|'[^']*+|\S++)""")
_STYLE = re.compile(r"""style=("[^"]*+|'[^']*+|\S++)""")
_OTHER_SIGNS = ("<time", "data-highlight-", "bgcolor")
_STATUS_COLOURS = {
    "aui-lozenge-success": "green",
    "aui-lozenge-error": "red",
    "aui-lozenge-current": "yellow",
    "aui-lozenge-moved": "yellow",
    "aui-lozenge-complete": "blue",
    "aui-lozenge-progress": "purple",
}


def rewrite_macros(body: LexborNode, html: str) -> None:
    """`html` is the source of `body`: a look there saves most searches of the tree."""
    others = (sign for sign in _OTHER_SIGNS if sign in html)
    signs = " ".join({*_CLASS.findall(html), *_STYLE.findall(html), *others})
    for sign, selector, rewrite in _REWRITES:
        if sign in signs:
            for node in dom.innermost_first(body, selector):
                rewrite(node)


def _quote(node: LexborNode, kind: str, title: LexborNode | None) -> None:
    """Quotes the node under a bold first line. The title moves into it from where it stood."""
    text = ": ".join(filter(None, (kind, dom.plain_text(title))))
    if title:
        title.decompose()
    quote = dom.element(node, "blockquote")
    if text:
        line, bold = dom.element(node, "p"), dom.element(node, "strong")
        bold.insert_child(text)
        line.insert_child(bold, move=True)
        quote.insert_child(line, move=True)
    node.insert_before(quote, move=True)
    quote.insert_child(node, move=True)


def _part(macro: LexborNode, name: str) -> LexborNode | None:
    """A direct child by class: a deeper one belongs to a nested macro."""
    return next((child for child in macro.iter() if name in dom.classes(child)), None)


def _bare_code(node: LexborNode) -> None:
    if node.parent and node.parent.tag != "pre":
        dom.wrap(node, "pre")


def _struck(node: LexborNode) -> None:
    holds_only_items = node.tag in ("table", "thead", "tbody", "tfoot", "tr")
    if node.tag in ("li", "td", "th") or holds_only_items:
        for part in node.css("td, th") if holds_only_items else [node]:
            dom.wrap_content(part, "s")
    else:
        dom.wrap(node, "s")


def _shifted(node: LexborNode) -> None:
    if found := notation.SHIFTED_STYLE.search(dom.attribute(node, "style")):
        dom.wrap(node, found[1])


def _coloured_cell(node: LexborNode) -> None:
    if not (node.text(strip=True).strip() or node.css_first("img")):
        node.insert_child(notation.coloured_cell(notation.cell_colour(node.attributes)))


def _information_panel(node: LexborNode) -> None:
    kinds = (name.removeprefix("confluence-information-macro-") for name in dom.classes(node))
    labels = filter(None, map(notation.PANEL_LABELS.get, kinds))
    _quote(node, next(labels, notation.PANEL_LABELS["info"]), _part(node, "title"))


def _panel(node: LexborNode) -> None:
    is_cloud_note = "#eae6ff" in dom.attribute(node, "style").lower()
    _quote(node, notation.PANEL_LABELS["note"] if is_cloud_note else "", _part(node, "panelHeader"))


def _expand(node: LexborNode) -> None:
    _quote(node, "Expand", _part(node, "expand-control"))


def _jira_issue(node: LexborNode) -> None:
    link = node.css_first("a.jira-issue-key")
    key = escape(dom.attribute(node, "data-jira-key") or dom.plain_text(link))
    if not key:
        return
    text = f'<a href="{escape(dom.attribute(link, "href"))}">{key}</a>' if link else key
    summary = dom.plain_text(node.css_first(".summary"))
    if summary and not node.css_first(".issue-placeholder"):
        status = dom.plain_text(node.css_first(".aui-lozenge"))
        text += escape(f" {summary} {notation.status(status)}" if status else f" {summary}")
    dom.replace(node, "span", text)


def _jira_table(node: LexborNode) -> None:
    if not node.css_first("td"):
        dom.replace(node, "p", notation.note("Jira issues: shown only in a browser"))


def _status(node: LexborNode) -> None:
    colours = (_STATUS_COLOURS[name] for name in dom.classes(node) if name in _STATUS_COLOURS)
    node.replace_with(notation.status(dom.plain_text(node), next(colours, "")))


def _mention(node: LexborNode) -> None:
    name = dom.plain_text(node)
    node.replace_with(notation.mention(name) if name else "")


def _emoticon(node: LexborNode) -> None:
    names = ("data-emoticon-name", "data-emoji-fallback", "data-emoji-shortname")
    emoji = notation.emoticon(*(dom.attribute(node, name) for name in names))
    node.replace_with(emoji or dom.attribute(node, "alt"))


def _task(item: LexborNode) -> None:
    dom.prefix(item, notation.DONE_TASK if "checked" in dom.classes(item) else notation.OPEN_TASK)


def _date(node: LexborNode) -> None:
    shown, exact = dom.plain_text(node), dom.attribute(node, "datetime")
    node.replace_with(f"{shown} ({exact})" if shown and shown != exact else exact)


def _file(node: LexborNode) -> None:
    if name := dom.attribute(node, "data-linked-resource-default-alias"):
        node.inner_html = escape(name)


_remove = LexborNode.decompose
# A part of a class or style (or one of _OTHER_SIGNS) that calls for a rewrite, what is rewritten,
# and how.
# Order matters: a title is read after its inline macros, and a cell after its emoticons.
_REWRITES: tuple[tuple[str, str, Callable[[LexborNode], None]], ...] = (
    ("hidden", ".hidden", _remove),
    ("none", 'span[style*="display:none"], span[style*="display: none"]', _remove),
    ("toc-macro", ".toc-macro", _remove),
    ("macro-icon", ".confluence-information-macro-icon", _remove),
    ("expand-control", ".expand-control-icon, .expand-control-image", _remove),
    ("waiting-image", ".waiting-image", _remove),
    ("userLogo", ".userLogo", _remove),
    ("codeContent", ".codeContent code, div.code > code", _bare_code),
    ("emoticon", "img.emoticon", _emoticon),
    ("<time", "time[datetime]", _date),
    ("confluence-userlink", "a.confluence-userlink", _mention),
    ("jira-issue", ".jira-issue", _jira_issue),
    ("jira-table", ".jira-table", _jira_table),
    ("status-macro", ".status-macro", _status),
    ("confluence-embedded-file", "a.confluence-embedded-file", _file),
    ("highlight-", "td[data-highlight-colour], td[class*=highlight-]", _coloured_cell),
    ("background", "td[style*=background]", _coloured_cell),
    ("bgcolor", "td[bgcolor]", _coloured_cell),
    (notation.STRUCK_STYLE, f"[style*={notation.STRUCK_STYLE}]", _struck),
    ("vertical-align", "span[style*=vertical-align]", _shifted),
    ("inline-task-list", ".inline-task-list > li", _task),
    ("decision-list", ".decision-list > li", lambda item: dom.prefix(item, notation.DECISION)),
    ("information-macro", ".confluence-information-macro", _information_panel),
    ("panel", "div.panel:not(.code):not(.preformatted)", _panel),
    ("expand-container", ".expand-container", _expand),
)
