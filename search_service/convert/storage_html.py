"""Write storage as plain HTML in the common notation, with no macro run and nothing fetched.

Mentions and our own notes come as `markers`.
"""

from dataclasses import dataclass
from html import escape
from urllib.parse import quote, quote_plus

from search_service.convert import markers, notation, storage_macros
from search_service.convert.storage_tree import BODY_TAGS, MACRO_TAGS, Element

# The query parameter of /rest/api/user that takes each kind of id.
_USER_IDS = {"ri:account-id": "accountId", "ri:userkey": "key", "ri:username": "username"}
UNSEEN = {
    *("ac:parameter", "ac:placeholder", "ac:adf-attribute", "ac:adf-mark"),
    *("ac:task-id", "ac:task-uuid", "ac:task-status"),
}
_BLOCKS = {"ac:layout-cell": "div", "ac:task-list": "ul", "ac:caption": "div"}
_TARGET_NAMES = ("ri:content-title", "ri:filename", "ri:space-key", "ri:value")


def note(text: str) -> str:
    return markers.unmatched(escape(notation.note(text)))


@dataclass(frozen=True)
class StorageHtml:
    """Without the page's whereabouts, links are only their text and pictures a note."""

    site_url: str = ""
    page_id: str = ""
    space_key: str = ""

    def content(self, element: Element | None) -> str:
        children = element.children if element else []
        return "".join([at if isinstance(at, str) else self._element(at) for at in children])

    def _element(self, element: Element) -> str:
        tag = element.tag
        if tag in UNSEEN:
            return ""
        if tag in MACRO_TAGS:
            return self.macro(element)
        if tag in _BLOCKS:
            return f"<{_BLOCKS[tag]}>{self.content(element)}</{_BLOCKS[tag]}>"
        match tag:
            case "ac:link":
                return self._link(element)
            case "ac:image":
                return self._image(element)
            case "ac:emoticon":
                names, found = ("name", "emoji-fallback", "emoji-shortname"), element.attributes
                emoji = notation.emoticon(*(found.get(f"ac:{name}", "") for name in names))
                return markers.unmatched(escape(emoji))
            case "ac:task":
                state = element.child("ac:task-status")
                is_done = state and state.text.strip() == "complete"
                mark = notation.DONE_TASK if is_done else notation.OPEN_TASK
                return _item(mark, self.content(element))
            case "ac:adf-extension":
                # The fallback repeats the node, for editors that do not know its type.
                has_content = any(element.descendants("ac:adf-content"))
                if not (has_content or element.child("ac:adf-fallback")):
                    return note("app content: shown only in a browser")
                shown = element.child("ac:adf-node" if has_content else "ac:adf-fallback")
                return self._element(shown) if shown else self.content(element)
            case "ac:adf-node":
                return self._editor_node(element)
        return self.content(element)

    def macro(self, macro: Element) -> str:
        name, parameters = macro.name, macro.parameters
        title = storage_macros.first_text(parameters, "title")
        if name in ("toc", "anchor") or storage_macros.is_hidden(parameters):
            return ""
        if name == "status":
            return escape(notation.status(title, storage_macros.first_text(parameters, "colour")))
        if name in ("jira", "jiraissues"):
            key = storage_macros.first_text(parameters, "key")
            return escape(key) or note("Jira issues: shown only in a browser")
        if storage_macros.is_diagram(name):
            return self._diagram(name, parameters)
        body = macro.child(*BODY_TAGS)
        if name in storage_macros.SELF_CONTAINED:
            label = "Expand" if name == "expand" else notation.PANEL_LABELS.get(name, "")
            html = _heading_line(label, title) + self._body(body)
            return f"<blockquote>{html}</blockquote>" if label or name == "panel" else html
        source = "" if body else storage_macros.source_in(parameters)
        if not (body or source):
            return self._bodiless(name, parameters)
        if storage_macros.restricts(name, parameters):
            return note(f"{name} macro: left out, as it may be meant for some readers only")
        title = title or storage_macros.first_text(parameters, "label", "name", "tabname")
        html = self._body(body) if body else f"<pre>{escape(source)}</pre>"
        is_drawn = not body or body.tag == "ac:plain-text-body" or "chart" in name
        lead = f"<p>{note(f'{name} macro, shown as its source')}</p>" if is_drawn else ""
        return lead + _heading_line("", title) + html

    def _body(self, body: Element | None) -> str:
        tag = "pre" if body and body.tag == "ac:plain-text-body" else "div"
        return f"<{tag}>{self.content(body)}</{tag}>"

    def _bodiless(self, name: str, parameters: dict[str, Element]) -> str:
        targets = (at for value in parameters.values() for at in _targets(value))
        if target := next(targets, None):
            return f"{note(f'{name} macro:')} {self._link_to(target, '')}"
        return note(f"{name} macro: not shown here")

    def _diagram(self, macro_name: str, parameters: dict[str, Element]) -> str:
        name = storage_macros.first_text(parameters, "diagramname", "name")
        owner = self.page_id and (storage_macros.first_text(parameters, "pageid") or self.page_id)
        return diagram_note(macro_name, name, owner, self.site_url)

    def _link(self, link: Element) -> str:
        if user := link.child("ri:user"):
            ids = user.attributes
            kind = next((name for name in _USER_IDS if ids.get(name)), "")
            return markers.person(f"{_USER_IDS[kind]}={quote(ids[kind], safe=':')}" if kind else "")
        label = self.content(link.child("ac:link-body", "ac:plain-text-link-body"))
        if target := next((at for at in link.elements if at.tag.startswith("ri:")), None):
            return self._link_to(target, label)
        return label or escape(link.attributes.get("ac:anchor", ""))

    def _link_to(self, target: Element, label: str) -> str:
        names = target.attributes
        label = label or escape(next(filter(None, map(names.get, _TARGET_NAMES)), ""))
        return f'<a href="{escape(self._address(target))}">{label}</a>' if self.page_id else label

    def _address(self, target: Element) -> str:
        names = target.attributes
        if target.tag == "ri:attachment" and not target.elements:
            return f"{self.site_url}/{_attachment_path(self.page_id, names.get('ri:filename', ''))}"
        if target.tag == "ri:page" and (title := names.get("ri:content-title")):
            key = quote(names.get("ri:space-key", self.space_key))
            return f"{self.site_url}/display/{key}/{quote_plus(title)}"
        return names.get("ri:value", "")

    def _image(self, image: Element) -> str:
        target, caption = image.child("ri:attachment", "ri:url"), image.child("ac:caption")
        html = note("picture")
        if target and self.page_id:
            name = image.attributes.get("ac:alt") or target.attributes.get("ri:filename", "")
            html = f'<img src="{escape(self._address(target))}" alt="{escape(name)}">'
        return html + (self._element(caption) if caption else "")

    def _editor_node(self, node: Element) -> str:
        """An element of Cloud's editor that has no macro of its own."""
        settings = {
            at.attributes.get("key"): at.text
            for at in node.elements
            if at.tag == "ac:adf-attribute"
        }
        # Forge keeps what the author set under this key, and ids of its own beside it (unverified).
        parameters = {
            at.attributes.get("key", "").lower(): at
            for group in node.descendants("ac:adf-parameter")
            if group.attributes.get("key") == "guest-params"
            for at in group.elements
        }
        if storage_macros.restricts(settings.get("extension-key", ""), parameters):
            return note("app content: left out, as it may be meant for some readers only")
        html = self.content(node)
        match node.attributes.get("type"):
            case "decision-list":
                return f"<ul>{html}</ul>"
            case "decision-item":
                return _item(notation.DECISION, html)
            case "panel":
                label = notation.PANEL_LABELS.get(settings.get("panel-type", ""), "")
                return f"<blockquote>{_heading_line(label, '')}{html}</blockquote>"
        return f"<div>{html}</div>"


def diagram_note(macro_name: str, name: str, page_id: str, site_url: str = "") -> str:
    """draw.io and Gliffy keep a diagram in an attachment of the same name (unverified)."""
    if not name:
        return note(f"{macro_name} diagram: read_content reads it among the page's attachments")
    lead = markers.unmatched(f"[{escape(macro_name)} diagram")
    if not page_id:
        return f"{lead} {escape(name)}]"
    address = f"{site_url}/{_attachment_path(page_id, name)}".lstrip("/")
    link = f'<a href="{escape(address)}">attachment</a>'
    return f"{lead} {escape(name)}: read_content reads its {link}]"


def _attachment_path(page_id: str, name: str) -> str:
    return f"download/attachments/{quote(page_id, safe='')}/{quote(name, safe='')}"


def _targets(parameter: Element) -> list[Element]:
    return list(parameter.descendants("ri:page", "ri:blog-post", "ri:attachment", "ri:url"))


def _heading_line(label: str, title: str) -> str:
    text = ": ".join(filter(None, (markers.unmatched(label), escape(title))))
    return f"<p><strong>{text}</strong></p>" if text else ""


def _item(mark: str, html: str) -> str:
    """A list item whose first line starts with the mark."""
    html, lead = html.strip(), f"{markers.unmatched(mark.strip())} "
    is_paragraph = html.startswith(("<p>", "<p "))
    return f"<li>{html.replace('>', f'>{lead}', 1) if is_paragraph else lead + html}</li>"
