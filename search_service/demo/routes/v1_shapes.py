"""The JSON of REST v1: contents, spaces, users and lists, with their expansions."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from search_service.demo.content.model import USERS, Content, Space, User
from search_service.demo.content.site import tiny_link
from search_service.demo.routes.call import BODY_FORMATS, Call, Json

Item = TypeVar("Item")
Expand = dict[str, "Expand"]
_EXPANDED_CHILDREN = 25


def parse_expand(paths: Iterable[str]) -> Expand:
    """`a.b` and `a.c` become {a: {b: {}, c: {}}}."""
    tree: Expand = {}
    for path in paths:
        node = tree
        for name in path.split("."):
            node = node.setdefault(name, {})
    return tree


def _cut(expand: Expand, levels: int | None) -> Expand:
    """The expansion with no more than `levels` of `children` inside one another."""
    if levels is None:
        return expand
    return {
        name: _cut(nested, levels - (name == "children"))
        for name, nested in expand.items()
        if name != "children" or levels
    }


def site_links(call: Call) -> Json:
    return {"base": call.site.url, "context": call.site.context}


def listing(call: Call, items: Sequence[Item], shape: Callable[[Item], Json], cap: int) -> Json:
    start = call.number("start", 0)
    limit = call.behaviour.page_size(min(call.number("limit", 25), cap))
    rows = [shape(item) for item in items[start : start + limit]]
    links = site_links(call)
    if start + limit < len(items):
        url = str(call.request.rel_url.update_query(start=start + limit, limit=limit))
        links["next"] = url[url.index("/rest/") :]
    return {"results": rows, "start": start, "limit": limit, "size": len(rows), "_links": links}


def _embedded(rows: list[Json], limit: int) -> Json:
    return {"results": rows, "start": 0, "limit": limit, "size": len(rows), "_links": {}}


@lru_cache
def user_json(user: User | None, cloud: bool) -> Json:
    if user is None:
        return {"type": "anonymous", "displayName": "Anonymous"}
    identity = (
        {"accountId": user.account_id, "email": user.email, "publicName": user.display_name}
        if cloud
        else {"username": user.username, "userKey": user.user_key}
    )
    return {"type": "known", **identity, "displayName": user.display_name}


def label_json(name: str) -> Json:
    return {"prefix": "global", "name": name, "id": str(sum(name.encode()))}


def space_json(call: Call, space: Space, expand: Expand) -> Json:
    site = call.site
    row: Json = {
        "id": site.space_id(space),
        "key": space.key,
        "name": space.name,
        "type": space.type,
        "status": space.status,
        "_links": {"webui": site.space_link(space)},
    }
    if not call.behaviour.space_status:
        del row["status"]
    if "description" in expand:
        row["description"] = {
            form: {"value": space.description, "representation": form}
            for form in expand["description"]
        }
    if "homepage" in expand and (home := site.get(site.homepage_id(space), call.user)):
        row["homepage"] = content_json(call, home, expand["homepage"])
    return row


def content_json(call: Call, content: Content, expand: Expand) -> Json:
    site, content_id = call.site, call.site.public_id(content)
    row: Json = {
        "id": content_id,
        "type": content.type,
        "status": content.status,
        "title": site.title(content),
        "extensions": _extensions(call, content, expand.get("extensions", {})),
        "_links": {
            "webui": site.link(content),
            "self": f"{site.url}/rest/api/content/{content_id}",
        },
        "_expandable": {} if "space" in expand else {"space": f"/rest/api/space/{content.space}"},
    }
    if content.type == "attachment":
        row["metadata"] = {"mediaType": content.media_type}
        row["_links"]["download"] = site.download_link(content)
    elif content.type != "comment":
        row["_links"]["tinyui"] = tiny_link(content.id)
    for name, nested in _cut(expand, call.behaviour.deepest_expansion).items():
        match name:
            case "space":
                row[name] = space_json(call, site.space_of(content), nested)
            case "version":
                row[name] = version_json(call, content)
            case "history":
                row[name] = history_json(call, content, nested)
            case "ancestors":
                row[name] = [content_json(call, c, nested) for c in site.ancestors(content)]
            case "container" if page := site.container(content):
                row[name] = content_json(call, page, nested)
            case "container":
                row[name] = space_json(call, site.space_of(content), nested)
            case "body":
                row[name] = {f: call.body(content, f) for f in nested if f in BODY_FORMATS}
            case "metadata" if "labels" in nested:
                labels = _embedded([*map(label_json, content.labels)], 200)
                row.setdefault(name, {})["labels"] = labels
            case "children":
                row[name] = {kind: _children(call, content, kind, nested[kind]) for kind in nested}
            case "childTypes" if site.cloud:
                row[name] = {
                    kind: {"value": bool(site.children(content, call.user, kind))}
                    for kind in nested
                }
            case "restrictions" if "read" in nested:
                row[name] = {"read": read_restriction(call, content)}
    return row


def read_restriction(call: Call, content: Content) -> Json:
    """The content's own restriction, without those that it inherits."""
    users = [user_json(USERS["alice"], call.site.cloud)] if content.restricted else []
    return {
        "operation": "read",
        "restrictions": {"user": _embedded(users, 200), "group": _embedded([], 200)},
    }


def history_json(call: Call, content: Content, expand: Expand) -> Json:
    versions = [version_json(call, version) for version in content.versions()]
    row = {"latest": True, "createdBy": versions[0]["by"], "createdDate": versions[0]["when"]}
    if "lastUpdated" in expand:
        row["lastUpdated"] = versions[-1]
    if "previousVersion" in expand and len(versions) > 1:
        row["previousVersion"] = versions[-2]
    return row


def version_json(call: Call, content: Content) -> Json:
    author = user_json(USERS[content.author], call.site.cloud)
    return {
        "by": author,
        "when": call.timestamp(content.modified),
        "number": content.version,
        "message": content.message,
    }


def _children(call: Call, content: Content, kind: str, expand: Expand) -> Json:
    children = call.site.children(content, call.user, kind)
    rows = [content_json(call, child, expand) for child in children[:_EXPANDED_CHILDREN]]
    embedded = _embedded(rows, _EXPANDED_CHILDREN)
    if len(children) > len(rows):
        path = f"/rest/api/content/{content.id}/child/{kind}"
        embedded["_links"]["next"] = f"{path}?limit={len(rows)}&start={len(rows)}"
    return embedded


def comment_location(call: Call, comment: Content) -> str:
    root = [*call.site.ancestors(comment), comment][0]
    return "footer" if root.anchor is None else "inline"


def _extensions(call: Call, content: Content, expand: Expand) -> Json:
    if content.type == "attachment":
        return {"mediaType": content.media_type, "fileSize": len(content.data), "comment": ""}
    if content.type != "comment":
        is_placed = content.type == "page" and content.parent
        return {"position": call.site.positions.get(content.id, "none") if is_placed else "none"}
    extensions: Json = {"location": comment_location(call, content)}
    if "inlineProperties" in expand and content.anchor is not None:
        marker = {"originalSelection": content.anchor, "markerRef": f"marker-{content.id}"}
        extensions["inlineProperties"] = marker
    if "resolution" in expand and (content.anchor is not None or content.resolved):
        extensions["resolution"] = {"status": "resolved" if content.resolved else "open"}
    return extensions
