"""REST v1 apart from search: contents, spaces and users."""

import re
from dataclasses import replace

from aiohttp import web

from search_service.demo.content.model import USERS, Content, find_user
from search_service.demo.replies import ApiError
from search_service.demo.routes.call import Call, Handler, Json
from search_service.demo.routes.v1_shapes import (
    content_json,
    listing,
    parse_expand,
    site_links,
    space_json,
    user_json,
)


def requested(call: Call) -> Content:
    content = call.site.get(call.get("id"), call.user)
    statuses = {"current", "archived", *call.values("status")}
    if content is None or not (call.site.cloud or statuses & {content.status, "any"}):
        raise ApiError(404, f"No content found with id: ContentId{{id={call.get('id')}}}")
    return content


def _with_site_links(call: Call, row: Json) -> Json:
    return row | {"_links": row["_links"] | site_links(call)}


def _version_with_own_id(call: Call) -> Content | None:
    for page in call.site.contents.values():
        for at, old in enumerate(page.history):
            if old.id == call.get("id") and call.site.may_see(page, call.user):
                return replace(page.versions()[at], id=old.id)
    return None


def _content(call: Call) -> Json:
    expand = parse_expand(call.values("expand") or ["history", "space", "version"])
    if "historical" in call.values("status"):
        content = _version_with_own_id(call) or call.asked_version(requested(call))
    else:
        content = requested(call)
    return _with_site_links(call, content_json(call, content, expand))


def content_list(call: Call, contents: list[Content]) -> Json:
    expand = parse_expand(call.values("expand"))
    cap = 100 if "body" in expand else 200 if expand else 500
    return listing(call, contents, lambda content: content_json(call, content, expand), cap)


def _contents(call: Call) -> Json:
    type_, day = call.get("type") or "page", call.get("postingDay")
    found = call.site.find(call.user, type_, call.get("spaceKey"), call.get("title"))
    return content_list(call, [c for c in found if day in (None, f"{c.modified:%Y-%m-%d}")])


def _children(call: Call) -> Json:
    kind = call.request.match_info["kind"]
    children = call.site.children(requested(call), call.user, kind)
    name = call.get("filename")
    return content_list(call, [child for child in children if name in (None, child.title)])


def _comments(call: Call) -> Json:
    comments = call.site.children(requested(call), call.user, "comment")
    if call.get("depth") == "all":
        comments = [each for root in comments for each in (root, *call.site.subtree(root.id))]
    return content_list(call, comments)


def _properties(call: Call) -> Json:
    """Only mcp-atlassian asks for these, in the benchmarks."""
    requested(call)
    return content_list(call, [])


def _spaces(call: Call) -> Json:
    expand = parse_expand(call.values("expand"))
    keys = [key.upper() for key in call.values("spaceKey")]
    spaces = [space for space in call.spaces() if not keys or space.key.upper() in keys]
    cap = 100 if expand.keys() & {"description", "homepage"} else 500
    return listing(call, spaces, lambda space: space_json(call, space, expand), cap)


def _space(call: Call) -> Json:
    key = call.request.match_info["key"]
    space = call.site.spaces.get(key.upper())
    if space is None or not call.site.may_enter(space, call.user):
        raise ApiError(404, f"No space found with key : {key}")
    return _with_site_links(call, space_json(call, space, parse_expand(call.values("expand"))))


def _space_content(call: Call) -> Json:
    _space(call)
    found = call.site.find(call.user, call.request.match_info["kind"], call.get("key"))
    return content_list(call, [c for c in found if call.get("depth") != "root" or not c.parent])


def _user(call: Call) -> Json:
    identifier = (
        call.get("accountId") if call.site.cloud else call.get("key") or call.get("username")
    )
    if (user := find_user(identifier)) is None:
        raise ApiError(404, f"No user found with key : {identifier}")
    return user_json(user, call.site.cloud)


def _user_search(call: Call) -> Json:
    """Cloud only. Each word of the query must start a word of the name."""
    if not call.site.cloud:
        raise ApiError(404, "null for uri: /rest/api/search/user")
    if not (asked := re.fullmatch(r'user\.fullname ?~ ?"(.+)"', call.get("cql") or "")):
        raise ApiError(400, "Could not parse cql")
    words = asked[1].lower().split()
    found = [
        u for u in USERS.values() if all(f" {w}" in f" {u.display_name.lower()}" for w in words)
    ]
    return listing(
        call, found, lambda user: {"user": user_json(user, True), "entityType": "user"}, 50
    )


def _withdrawn_on_cloud(handler: Handler) -> Handler:
    def guarded(call: Call) -> Json | web.Response:
        if call.site.cloud:
            raise ApiError(410, "This deprecated endpoint has been removed.")
        return handler(call)

    return guarded


_CONTENT_ROUTES: dict[str, Handler] = {
    "/rest/api/content": _contents,
    r"/rest/api/content/{id:(?:att)?\d+}": _content,
    "/rest/api/content/{id}/child/{kind:page|attachment}": _children,
    "/rest/api/content/{id}/child/comment": _comments,
    "/rest/api/content/{id}/property": _properties,
    "/rest/api/space": _spaces,
    "/rest/api/space/{key}": _space,
    "/rest/api/space/{key}/content/{kind:page|blogpost}": _space_content,
}
ROUTES: dict[str, Handler] = {
    **{path: _withdrawn_on_cloud(handler) for path, handler in _CONTENT_ROUTES.items()},
    "/rest/api/user/current": lambda call: user_json(call.user, call.site.cloud),
    "/rest/api/user": _user,
    "/rest/api/search/user": _user_search,
}
