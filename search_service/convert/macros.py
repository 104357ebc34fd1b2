"""Rewrite Confluence's rendered macros as the plain HTML that means the same."""

import re
from collections.abc import Callable
from html import escape

from selectolax.lexbor import LexborNode

from search_service.convert import dom

_NOISE = (
    "style, script, noscript, template, svg, colgroup, input[type=hidden], .hidden,"
    ".toc-macro, .confluence-anchor-link:empty, .confluence-information-macro-icon,"
    ".expand-control-icon, .expand-control-image, .waiting-image, .userLogo"
)
_PANEL_KINDS = {"information": "Info", "note": "Note", "warning": "Warning", "tip": "Tip"}
_EMOTICONS = {
    "tick": "✅",
    "cross": "❌",
    "warning": "⚠️",
    "information": "ℹ️",
    "question": "❓",
    "plus": "➕",
    "minus": "⛔",
    "thumbs-up": "👍",
    "thumbs-down": "👎",
    "smile": "🙂",
    "sad": "🙁",
    "wink": "😉",
    "laugh": "😀",
    "cheeky": "😛",
}
_STATUS_COLOURS = {
    "aui-lozenge-success": "green",
    "aui-lozenge-error": "red",
    "aui-lozenge-current": "yellow",
    "aui-lozenge-moved": "yellow",
    "aui-lozenge-complete": "blue",
    "aui-lozenge-progress": "purple",
}
_BRUSH = re.compile(r"brush:\s*([\w+#-]+)")
# A code macro with no language is rendered as Java, so that brush says nothing.
_UNINFORMATIVE_BRUSHES = {"java", "text", "plain", "none"}


def rewrite_macros(body: LexborNode) -> None:
    for selector, rewrite in _REWRITES:
        for node in dom.innermost_first(body, selector):
            rewrite(node)


def _label(kind: str, title: LexborNode | None = None) -> str:
    """A bold first line. The title moves into it from where it stood."""
    text = ": ".join(filter(None, (kind, dom.plain_text(title))))
    if title:
        title.decompose()
    return f"<p><strong>{escape(text)}</strong></p>" if text else ""


def _part(macro: LexborNode, name: str) -> LexborNode | None:
    """A direct child by class: a deeper one belongs to a nested macro."""
    return next((child for child in macro.iter() if name in dom.classes(child)), None)


def _app_frame(node: LexborNode) -> None:
    name = dom.attribute(node, "data-macro-name") or "app"
    node.insert_child(f" [{name} macro: shown only in a browser]")


def _bare_code(node: LexborNode) -> None:
    if node.parent and node.parent.tag != "pre":
        dom.wrap(node, "pre", "")


def _code(pre: LexborNode) -> None:
    for line_break in dom.innermost_first(pre, "br"):
        line_break.replace_with("\n")
    brush = _BRUSH.search(dom.attribute(pre, "data-syntaxhighlighter-params"))
    language = brush[1] if brush and brush[1] not in _UNINFORMATIVE_BRUSHES else ""
    if marked := pre.css_first("code[class*=language-]"):
        language = dom.attribute(marked, "class").partition("language-")[2].partition(" ")[0]
    language_class = f' class="language-{escape(language)}"' if language else ""
    dom.replace(pre, "pre", f"<code{language_class}>{escape(pre.text(), quote=False)}</code>")


def _information_panel(node: LexborNode) -> None:
    suffixes = (name.removeprefix("confluence-information-macro-") for name in dom.classes(node))
    kind = next((_PANEL_KINDS[suffix] for suffix in suffixes if suffix in _PANEL_KINDS), "Info")
    dom.wrap(node, "blockquote", _label(kind, _part(node, "title")))


def _panel(node: LexborNode) -> None:
    is_cloud_note = "#eae6ff" in dom.attribute(node, "style").lower()
    dom.wrap(
        node, "blockquote", _label("Note" if is_cloud_note else "", _part(node, "panelHeader"))
    )


def _expand(node: LexborNode) -> None:
    if content := _part(node, "expand-content"):
        content.attrs["style"] = ""
    dom.wrap(node, "blockquote", _label("Expand", _part(node, "expand-control")))


def _jira_issue(node: LexborNode) -> None:
    link = node.css_first("a.jira-issue-key")
    key = escape(dom.attribute(node, "data-jira-key") or dom.plain_text(link))
    if not key:
        return
    text = f'<a href="{escape(dom.attribute(link, "href"))}">{key}</a>' if link else key
    summary = dom.plain_text(node.css_first(".summary"))
    if summary and not node.css_first(".issue-placeholder"):
        status = dom.plain_text(node.css_first(".aui-lozenge"))
        text += escape(f" {summary} [{status}]" if status else f" {summary}")
    dom.replace(node, "span", text)


def _jira_table(node: LexborNode) -> None:
    if not node.css_first("td"):
        dom.replace(node, "p", "[Jira issues: shown only in a browser]")


def _status(node: LexborNode) -> None:
    colours = (_STATUS_COLOURS[name] for name in dom.classes(node) if name in _STATUS_COLOURS)
    node.replace_with(f"[{dom.plain_text(node) or next(colours, 'grey')}]")


def _mention(node: LexborNode) -> None:
    name = dom.plain_text(node).removeprefix("@")
    node.replace_with(f"@{name}" if name else "")


def _emoticon(node: LexborNode) -> None:
    name = dom.attribute(node, "data-emoticon-name")
    # Cloud names every emoji outside the classic set "blue-star".
    emoji = dom.attribute(node, "data-emoji-fallback", "data-emoji-shortname")
    if "\\" in emoji:  # The character is spelled as an escape sequence.
        emoji = dom.attribute(node, "data-emoji-shortname")
    described = f":{name}:" if name else dom.attribute(node, "alt")
    node.replace_with(_EMOTICONS.get(name) or emoji or described)


def _date(node: LexborNode) -> None:
    shown, exact = dom.plain_text(node), dom.attribute(node, "datetime")
    node.replace_with(f"{shown} ({exact})" if shown and shown != exact else exact)


def _file(node: LexborNode) -> None:
    if name := dom.attribute(node, "data-linked-resource-default-alias"):
        node.inner_html = escape(name)


# Order matters: code becomes plain text first, and titles are read after their inline macros.
_REWRITES: tuple[tuple[str, Callable[[LexborNode], None]], ...] = (
    (_NOISE, LexborNode.decompose),
    (".codeContent code, div.code > code", _bare_code),
    ("pre", _code),
    ("img.emoticon", _emoticon),
    ("time[datetime]", _date),
    ("a.confluence-userlink", _mention),
    (".jira-issue", _jira_issue),
    (".jira-table", _jira_table),
    (".status-macro", _status),
    ("a.confluence-embedded-file", _file),
    (".ap-container", _app_frame),
    (".inline-task-list > li.checked", lambda item: dom.prefix(item, "[x] ")),
    (".inline-task-list > li:not(.checked)", lambda item: dom.prefix(item, "[ ] ")),
    (".decision-list > li", lambda item: dom.prefix(item, "Decision: ")),
    (".confluence-information-macro", _information_panel),
    ("div.panel:not(.code):not(.preformatted)", _panel),
    (".expand-container", _expand),
)
