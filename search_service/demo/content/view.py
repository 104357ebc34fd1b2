"""Render storage markup to the HTML of the `view` representation, as one user sees it."""

from dataclasses import dataclass, replace
from html import escape, unescape

from search_service.demo.content.model import Content, User, find_user
from search_service.demo.content.site import Site
from search_service.demo.content.storage import VOID_TAGS, Node, parse

_CLASSES = {"table": "confluenceTable", "th": "confluenceTh", "td": "confluenceTd"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_NOTICES = {"info": "information", "note": "note", "warning": "warning", "tip": "tip"}
_BUILT_IN = {"children", "column", "details", "excerpt", "pagetree", "section"}
_LOZENGES = {"green": "success", "red": "error", "yellow": "current", "blue": "complete"}


def render(site: Site, content: Content, user: User | None, *, export: bool = False) -> str:
    key = (f"{content.id} v{content.version}", user, export)
    if key not in site.views:
        renderer = _Renderer(site, content, user, site.url if export else site.context)
        site.views[key] = renderer.inner(parse(content.storage))
    return site.views[key]


def _tag(name: str, classes: str, inner: str = "", attributes: str = "") -> str:
    return f'<{name} class="{classes}"{attributes and " "}{attributes}>{inner}</{name}>'


def _panel(classes: str, prefix: str, title: str, body: str) -> tuple[str, str, str]:
    header = _tag("div", f"{prefix}Header", f"<b>{title}</b>") if title else ""
    return "div", classes, header + _tag("div", f"{prefix}Content", body)


@dataclass
class _Renderer:
    site: Site
    page: Content
    user: User | None
    base: str
    including: tuple[str, ...] = ()

    def inner(self, *nodes: Node) -> str:
        return "".join(
            child if isinstance(child, str) else self.element(child)
            for node in nodes
            for child in node.children
        )

    def element(self, node: Node) -> str:
        get = node.attributes.get
        match node.tag:
            case "ac:structured-macro":
                return self.macro(node)
            case "ac:link":
                return self.link(node)
            case "ac:image":
                return self.image(node)
            case "ac:task-list":
                return _tag("ul", "inline-task-list", self.inner(node))
            case "ac:task":
                done = self.inner(*node.elements("ac:task-status")).strip() == "complete"
                number = f'data-inline-task-id="{self.inner(*node.elements("ac:task-id"))}"'
                body = self.inner(*node.elements("ac:task-body"))
                text = _tag("span", "placeholder-inline-tasks", body)
                return _tag("li", "checked" if done else "", text, number)
            case "ac:emoticon":
                name = get("ac:name", "")
                emoji = get("ac:emoji-fallback", "")
                return (
                    f'<img class="emoticon emoticon-{name}" data-emoticon-name="{name}" '
                    f'data-emoji-fallback="{emoji}" '
                    f'src="{self.base}/images/icons/emoticons/{name}.svg" alt="({name})" />'
                )
            case "ac:layout":
                return _tag("div", "contentLayout2", self.inner(node))
            case "ac:layout-section":
                layout = get("ac:type", "single").replace("_", "-")
                return _tag("div", f"columnLayout {layout}", self.inner(node))
            case "ac:layout-cell":
                return _tag("div", "cell normal", _tag("div", "innerCell", self.inner(node)))
            case "ac:inline-comment-marker":
                reference = f'data-ref="{get("ac:ref", "")}"'
                return _tag("span", "inline-comment-marker", self.inner(node), reference)
            case "ac:adf-extension":
                return self.inner(*node.elements("ac:adf-fallback"))
            case "ac:placeholder":
                return ""
            case "time":
                day = get("datetime", "")
                return _tag("time", "date-past", day, f'datetime="{day}"')
        return self.inner(node) if ":" in node.tag else self.html(node)

    def html(self, node: Node) -> str:
        attributes = dict(node.attributes)
        if node.tag in _CLASSES:
            attributes["class"] = f"{attributes.get('class', '')} {_CLASSES[node.tag]}".strip()
        elif node.tag in _HEADINGS:
            attributes["id"] = "".join(escape(f"{self.page.title}-{unescape(node.text)}").split())
        elif node.tag == "a" and "://" in attributes.get("href", ""):
            attributes |= {"class": "external-link", "rel": "nofollow"}
        opening = node.tag + "".join(f' {name}="{value}"' for name, value in attributes.items())
        inner = self.inner(node)
        if node.tag in VOID_TAGS or (self.site.cloud and not inner):
            return f"<{opening} />"
        element = f"<{opening}>{inner}</{node.tag}>"
        return _tag("div", "table-wrap", element) if node.tag == "table" else element

    def macro(self, node: Node) -> str:
        name = node.attributes.get("ac:name", "")
        options = {p.attributes.get("ac:name"): p.text for p in node.elements("ac:parameter")}
        title, extra = options.get("title", ""), ""
        body = self.inner(*node.elements("ac:rich-text-body"), *node.elements("ac:plain-text-body"))
        match name:
            case "code":
                brush = f"brush: {options.get('language', 'java')}; gutter: false"
                settings = f'data-syntaxhighlighter-params="{brush}"'
                code = _tag("pre", "syntaxhighlighter-pre", body, settings)
                tag, classes, inner = _panel("code panel pdl", "code", title, code)
            case "noformat":
                code = f"<pre>{body}</pre>"
                tag, classes, inner = _panel("preformatted panel", "preformatted", title, code)
            case "panel":
                tag, classes, inner = _panel("panel", "panel", title, body)
            case "info" | "note" | "warning" | "tip":
                stem = "confluence-information-macro"
                tag, classes = "div", f"{stem} {stem}-{_NOTICES[name]}"
                inner = _tag("p", "title", title) if title else ""
                inner += _tag("span", f"aui-icon {stem}-icon") + _tag("div", f"{stem}-body", body)
            case "expand":
                label = _tag("span", "expand-control-text", title or "Click here to expand...")
                tag, classes, inner = (
                    "div",
                    "expand-container",
                    _tag("div", "expand-control", label),
                )
                inner += _tag("div", "expand-content expand-hidden", body)
            case "status":
                colour = _LOZENGES.get(options.get("colour", "").lower())
                tag, classes, inner = "span", "status-macro aui-lozenge", title
                classes += f" aui-lozenge-{colour}" if colour else ""
            case "jira" if key := options.get("key"):
                tag, classes = "span", "confluence-jim-macro jira-issue"
                extra = f' data-jira-key="{key}"'
                inner = (
                    _tag(
                        "a", "jira-issue-key", key, f'href="https://jira.example.com/browse/{key}"'
                    )
                    + f" - {_tag('span', 'summary', 'Getting issue details...')} "
                    + _tag("span", "aui-lozenge issue-placeholder", "STATUS")
                )
            case "jira":
                tag, classes, inner = "div", "confluence-jim-macro jira-table placeholder", ""
            case "toc":
                tag, classes, inner = "div", "toc-macro client-side-toc-macro", ""
            case "anchor":
                tag, classes, inner = "span", "confluence-anchor-link", ""
                anchor = "".join(f"{escape(self.page.title)}-{options.get('', '')}".split())
                extra = f' id="{anchor}"'
            case "include" | "excerpt-include":
                tag, classes, inner = self.include(node, excerpt=name != "include")
            case "view-file":
                tag, classes = "span", "confluence-embedded-file-wrapper"
                inner = self.file_link(node, "confluence-embedded-file", "")
            case _ if self.site.cloud and name not in _BUILT_IN:
                # An app's macro is a frame that the browser fills.
                tag, classes = "div", "ap-container"
                inner = _tag("div", "ap-content") + "<script>/* opens the frame */</script>"
            case _:
                tag, classes, inner = "div", name, body
        classes += f" conf-macro output-{'block' if tag == 'div' else 'inline'}"
        if macro_id := node.attributes.get("ac:macro-id"):
            extra += f' data-macro-id="{macro_id}"'
        return _tag(tag, classes, inner, f'data-macro-name="{name}"{extra}')

    def include(self, node: Node, *, excerpt: bool) -> tuple[str, str, str]:
        source, chain = self.linked_page(node), (*self.including, self.page.id)
        if source is None or source.id in chain:
            message = "Unable to render {include} The included page could not be found."
            return "div", "error", _tag("span", "error", message)
        renderer, tree = replace(self, page=source, including=chain), parse(source.storage)
        if not excerpt:
            return "div", "include", renderer.inner(tree)
        macros = tree.descendants("ac:structured-macro")
        marked = next((m for m in macros if m.attributes.get("ac:name") == "excerpt"), Node(""))
        body = renderer.inner(*marked.elements("ac:rich-text-body"))
        return _panel("panel", "panel", escape(source.title), body)

    def linked_page(self, node: Node) -> Content | None:
        target = (node.find("ri:page") or Node("")).attributes
        title = unescape(target.get("ri:content-title", ""))
        space = target.get("ri:space-key", self.page.space)
        return next(iter(self.site.find(self.user, "page", space, title)), None)

    def link(self, node: Node) -> str:
        label = self.inner(
            *node.elements("ac:link-body"), *node.elements("ac:plain-text-link-body")
        )
        if mention := node.find("ri:user"):
            user = find_user(next(iter(mention.attributes.values()), None))
            if user is None:
                return "Unknown User"
            identity = (
                f'href="{self.base}/people/{user.account_id}" data-account-id="{user.account_id}"'
                if self.site.cloud
                else f'href="{self.base}/display/~{user.username}" data-username="{user.username}"'
            )
            return _tag("a", "confluence-userlink user-mention", user.display_name, identity)
        if node.find("ri:attachment"):
            return self.file_link(node, "", label)
        if page := self.linked_page(node):
            return (
                f'<a href="{self.base}{self.site.link(page)}" data-linked-resource-id="{page.id}" '
                f'data-linked-resource-type="page">{label or escape(page.title)}</a>'
            )
        title = (node.find("ri:page") or Node("")).attributes.get("ri:content-title", "")
        return _tag("a", "unresolved", label or title, 'href="#"')

    def file(self, node: Node) -> tuple[str, str]:
        """The escaped name and address of the attachment that the node refers to."""
        name = (node.find("ri:attachment") or Node("")).attributes.get("ri:filename", "")
        owner = self.linked_page(node) or self.page
        attachment = Content("0", title=unescape(name), parent=owner.id)
        return name, escape(self.base + self.site.download_link(attachment))

    def file_link(self, node: Node, classes: str, label: str) -> str:
        name, address = self.file(node)
        attributes = (
            f'href="{address}" data-linked-resource-type="attachment" '
            f'data-linked-resource-default-alias="{name}"'
        )
        return _tag("a", classes, label or name, attributes)

    def image(self, node: Node) -> str:
        remote = node.find("ri:url")
        name, address = ("", remote.attributes.get("ri:value", "")) if remote else self.file(node)
        alt = f' alt="{node.attributes["ac:alt"]}"' if "ac:alt" in node.attributes else ""
        image = (
            f'<img class="confluence-embedded-image" src="{address}" data-image-src="{address}" '
            f'data-linked-resource-default-alias="{name}"{alt} />'
        )
        return _tag("span", "confluence-embedded-file-wrapper", image)
