"""Cloud's REST v2: a route a type, cursors, and ids where v1 has names."""

from collections.abc import Callable, Sequence

from search_service.demo.content.model import CLOUD_ONLY, USERS, Content, Space
from search_service.demo.content.site import tiny_link
from search_service.demo.replies import ApiError
from search_service.demo.routes.call import BODY_FORMATS, Call, Handler, Json, cursor
from search_service.demo.routes.v1_shapes import Item, comment_location, label_json

_MAX_LIMIT, _MAX_DEPTH = 250, 10
_IN_TREE = ("page", *CLOUD_ONLY)
_ORDERS: dict[str, Callable[[Content], float]] = {
    "id": lambda content: int(content.id),
    "modified-date": lambda content: content.modified.timestamp(),
}


def _collection(call: Call, content: Content) -> str:
    if content.type == "comment":
        return f"{comment_location(call, content)}-comments"
    return f"{content.type}s"


def requested(call: Call) -> Content:
    collection, content_id = call.request.match_info["collection"], call.get("id")
    content = call.site.get(content_id, call.user)
    if content is None or _collection(call, content) != collection:
        raise ApiError(404, f"Cannot find a {collection[:-1]} with id [{content_id}]")
    return content


def listing(call: Call, items: Sequence[Item], shape: Callable[[Item], Json]) -> Json:
    start, limit = call.cursor_offset(), call.number("limit", 25)
    if not 1 <= limit <= _MAX_LIMIT:
        raise ApiError(400, f"Provided value {{{limit}}} for 'limit' is not in 1..{_MAX_LIMIT}")
    limit, links = call.behaviour.page_size(limit), {"base": call.site.url}
    if start + limit < len(items):
        url = str(call.request.rel_url.update_query(cursor=cursor(start + limit)))
        links["next"] = call.site.context + url[url.index("/api/v2/") :]
    return {"results": [shape(item) for item in items[start : start + limit]], "_links": links}


def _body_format(call: Call, allowed: Sequence[str]) -> str | None:
    form = call.get("body-format")
    if form is not None and form not in allowed:
        raise ApiError(400, f"Provided value {{{form}}} for 'body-format' is not the correct type")
    return form


def version_json(call: Call, content: Content) -> Json:
    return {
        "number": content.version,
        "createdAt": call.timestamp(content.modified),
        "authorId": USERS[content.author].account_id,
        "message": content.message,
    }


def _content_json(call: Call, content: Content, form: str | None) -> Json:
    site, when = call.site, call.timestamp(content.modified)
    author, parent = USERS[content.author].account_id, site.contents.get(content.parent or "")
    row: Json = {
        "id": site.public_id(content),
        "status": content.status,
        "title": site.title(content),
        "version": version_json(call, content),
        "_links": {"webui": site.link(content), "base": site.url},
    }
    if page := site.container(content):
        row["blogPostId" if page.type == "blogpost" else "pageId"] = page.id
    else:
        space_id = str(site.space_id(site.space_of(content)))
        row |= {"spaceId": space_id, "authorId": author, "createdAt": when}
        row["_links"]["tinyui"] = tiny_link(content.id)
    if content.type in _IN_TREE:
        row |= {"parentId": content.parent, "parentType": parent and parent.type}
    if content.type == "folder":
        row["createdAt"] = int(content.modified.timestamp() * 1000)  # unlike the spec
    if content.type in CLOUD_ONLY:
        return row | {"type": content.type}
    if content.type == "attachment":
        row["downloadLink"] = row["_links"]["download"] = site.download_link(content)
        return row | {"mediaType": content.media_type, "fileSize": len(content.data)}
    if parent and parent.type == "comment":
        row["parentCommentId"] = parent.id
    if content.anchor is not None:
        row["resolutionStatus"] = "resolved" if content.resolved else "open"
        marker = f"marker-{content.id}"
        row["properties"] = {"inlineOriginalSelection": content.anchor, "inlineMarkerRef": marker}
    return row | {"body": {form: call.body(content, form)} if form else {}}


def _content(call: Call) -> Json:
    content = call.asked_version(requested(call))
    row = _content_json(call, content, _body_format(call, BODY_FORMATS))
    if call.get("include-labels") == "true":
        labels = [*map(label_json, content.labels[:50])]
        row["labels"] = {"results": labels, "meta": {"hasMore": len(content.labels) > 50}}
    return row


def content_list(call: Call, contents: list[Content]) -> Json:
    form = _body_format(call, ["storage"])
    return listing(call, contents, lambda content: _content_json(call, content, form))


def _contents(call: Call) -> Json:
    site, ids, spaces = call.site, call.values("id"), call.values("space-id")
    type_ = call.request.match_info["collection"][:-1]
    found = [
        content
        for content in site.find(call.user, type_, title=call.get("title"))
        if (not ids or content.id in ids)
        and (not spaces or str(site.space_id(site.space_of(content))) in spaces)
    ]
    return content_list(call, found)


def _space_contents(call: Call) -> Json:
    space = next(
        (s for s in call.spaces_open() if str(call.site.space_id(s)) == call.get("id")), None
    )
    if space is None:
        raise ApiError(404, f"Cannot find a space with id [{call.get('id')}]")
    found = call.site.find(call.user, call.request.match_info["collection"][:-1], space.key)
    statuses = call.values("status") or ["current", "archived"]
    found = [
        c for c in found if c.status in statuses and not (call.get("depth") == "root" and c.parent)
    ]
    if order := _ORDERS.get((call.get("sort") or "").removeprefix("-")):
        found.sort(key=order, reverse=call.request.query["sort"].startswith("-"))
    return content_list(call, found)


def _descendants(call: Call) -> Json:
    depth = call.number("depth", 2)
    if not 1 <= depth <= _MAX_DEPTH:
        raise ApiError(400, f"Provided value {{{depth}}} for 'depth' is not in 1..{_MAX_DEPTH}")
    rows: list[Json] = []
    level = [requested(call)]
    for number in range(1, depth + 1):
        below = [
            placed
            for parent in level
            for placed in enumerate(call.site.children(parent, call.user, *_IN_TREE))
        ]
        rows += [_child_json(c, at) | {"parentId": c.parent, "depth": number} for at, c in below]
        level = [child for _, child in below]
    return listing(call, rows, dict)


def _child_json(child: Content, position: int) -> Json:
    names = {"id": child.id, "type": child.type, "title": child.title}
    return names | {"status": child.status, "childPosition": position}


def _ancestors(call: Call) -> Json:
    return listing(
        call, call.site.ancestors(requested(call)), lambda c: {"id": c.id, "type": c.type}
    )


def _children(call: Call, *types: str) -> Json:
    children = call.site.children(requested(call), call.user, *types)
    return listing(call, [_child_json(child, at) for at, child in enumerate(children)], dict)


def _attached(call: Call) -> Json:
    """A page's comments or attachments, or a comment's replies."""
    children = call.site.children(requested(call), call.user, "comment", "attachment")
    wanted, name = call.get("part") or call.get("collection"), call.get("filename")
    return content_list(
        call, [c for c in children if _collection(call, c) == wanted and name in (None, c.title)]
    )


def _space_json(call: Call, space: Space) -> Json:
    form = call.get("description-format")
    return {
        "id": str(call.site.space_id(space)),
        "key": space.key,
        "name": space.name,
        "type": space.type,
        "status": space.status,
        "homepageId": call.site.homepage_id(space),
        "description": form and {form: {"value": space.description, "representation": form}},
        "_links": {"webui": call.site.space_link(space)},
    }


def _spaces(call: Call) -> Json:
    keys, ids = [key.upper() for key in call.values("keys")], call.values("ids")
    spaces = [
        space
        for space in call.spaces()
        if (not keys or space.key.upper() in keys)
        and (not ids or str(call.site.space_id(space)) in ids)
    ]
    return listing(call, spaces, lambda space: _space_json(call, space))


_POSTS = "/api/v2/{collection:pages|blogposts}"
_NODE = "/api/v2/{collection:pages|folders|whiteboards|databases|embeds}/{id}"
_COMMENT = "/api/v2/{collection:footer-comments|inline-comments}/{id}"
ROUTES: dict[str, Handler] = {
    _POSTS: _contents,
    _NODE: _content,
    "/api/v2/{collection:blogposts|attachments}/{id}": _content,
    _POSTS + "/{id}/{part:footer-comments|inline-comments|attachments}": _attached,
    _NODE + "/ancestors": _ancestors,
    _NODE + "/direct-children": lambda call: _children(call, *_IN_TREE),
    _NODE + "/descendants": _descendants,
    "/api/v2/{collection:pages}/{id}/children": lambda call: _children(call, "page"),
    _COMMENT: _content,
    _COMMENT + "/children": _attached,
    "/api/v2/spaces": _spaces,
    "/api/v2/spaces/{id}/{collection:pages|blogposts}": _space_contents,
}
