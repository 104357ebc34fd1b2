"""Plain HTML pages, so that result links open in a browser."""

from html import escape
from urllib.parse import unquote_plus

from aiohttp import web

from search_service.demo.content import view
from search_service.demo.content.model import CLOUD_ONLY, Content
from search_service.demo.content.site import tiny_link
from search_service.demo.replies import html_response
from search_service.demo.routes.call import Call, Handler


def _show(call: Call, content: Content | None) -> web.Response:
    site, user = call.site, call.user
    if content is None or not site.may_see(content, user):
        return html_response("Page Not Found", 404)
    body = view.render(site, content, user)
    for child in site.children(content, user, "page", *CLOUD_ONLY, "attachment"):
        link = site.download_link(child) if child.type == "attachment" else site.link(child)
        body += f'<p><a href="{site.context}{escape(link)}">{escape(child.title)}</a></p>'
    for root in site.children(content, user, "comment"):
        for comment in (root, *site.subtree(root.id)):
            text = view.render(site, comment, user)
            body += f'<blockquote id="comment-{comment.id}">{text}</blockquote>'
    return html_response(escape(site.title(content)), body=body)


def _by_id(call: Call) -> web.Response:
    content = call.site.get(call.get("pageId"), call.user)
    if content and (number := call.number("pageVersion", 0)):
        content = next((old for old in content.versions() if old.version == number), None)
    return _show(call, content)


def _by_title(call: Call) -> web.Response:
    title = unquote_plus(call.request.rel_url.raw_name)
    type_ = "blogpost" if call.get("day") else "page"
    return _show(call, next(iter(call.site.find(call.user, type_, call.get("key"), title)), None))


def _by_tiny_link(call: Call) -> web.Response:
    path = f"/x/{call.get('code')}"
    contents = call.site.contents.values()
    return _show(call, next((c for c in contents if tiny_link(c.id).rstrip("/") == path), None))


def _homepage(call: Call) -> web.Response:
    space = call.site.spaces.get(call.request.match_info["key"].upper())
    return _show(call, call.site.get(call.site.homepage_id(space), call.user) if space else None)


def _front_page(call: Call) -> web.Response:
    links = "".join(
        f'<p><a href="{call.site.context}{call.site.space_link(s)}">{escape(s.name)}</a></p>'
        for s in call.spaces()
    )
    return html_response("Demo Confluence", body=links)


_KIND = "{kind:pages|blog|folder|whiteboard|database|embed}"
_DAY = r"{day:\d+/\d\d/\d\d}"
ROUTES: dict[str, Handler] = {
    "/": _front_page,
    "/login.action": lambda call: html_response("Log In - Confluence"),
    "/pages/viewpage.action": _by_id,
    "/spaces/{key}/blog/" + _DAY + r"/{pageId:\d+}{slug:(?:/.*)?}": _by_id,
    r"/spaces/{key}/" + _KIND + r"/{pageId:\d+}{slug:(?:/.*)?}": _by_id,
    "/spaces/{key}{overview:(?:/overview)?}": _homepage,
    "/display/{key}": _homepage,
    "/display/{key}/{title}": _by_title,
    "/display/{key}/" + _DAY + "/{title}": _by_title,
    "/x/{code}{slash:/?}": _by_tiny_link,
}
