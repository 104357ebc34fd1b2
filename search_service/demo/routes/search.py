"""The two CQL routes, with their silent caps and their two kinds of paging."""

from urllib.parse import urlencode

from search_service.demo.content.model import Content, Space
from search_service.demo.replies import ApiError
from search_service.demo.routes.call import Call, Handler, Json, cursor
from search_service.demo.routes.v1_shapes import (
    Expand,
    content_json,
    parse_expand,
    site_links,
    space_json,
    user_json,
)
from search_service.demo.search import cql
from search_service.demo.search.index import Entry
from search_service.demo.search.query import Search


def _search(call: Call, *, bare: bool) -> Json:
    cloud, text = call.site.cloud, call.get("cql")
    if not text:
        raise ApiError(400, "cql query parameter is required")
    expand = parse_expand(call.values("expand"))
    content_expand = expand if bare else expand.get("content", {})
    asked = call.number("limit", 25)
    limit = call.behaviour.page_size(min(asked, _cap(content_expand, cloud)))
    start = call.cursor_offset() if cloud else call.number("start", 0)
    matches = Search(call.index, call.user, call.behaviour).run(
        cql.parse(text, cloud=cloud),
        start + limit,
        content_only=bare,
        archived=call.get("includeArchivedSpaces") == "true",
    )
    rows = [
        content_json(call, entry.item, expand)
        if bare and isinstance(entry.item, Content)
        else _row(call, entry, expand, matches.terms)
        for entry in matches.entries[start : start + limit]
    ]
    links, end = site_links(call), start + len(rows)
    path = "/rest/api/content/search" if bare else "/rest/api/search"
    if end < matches.total and cloud:
        query = {"next": "true", "cursor": cursor(end), "limit": limit, "start": end, "cql": text}
        links["next"] = f"{path}?{urlencode(query)}"
    elif end < matches.total and not call.behaviour.omit_next_link:
        # It jumps by the limit that was asked for, so after a cap it skips rows.
        links["next"] = f"{path}?{urlencode({**call.request.query, 'start': start + asked})}"
    reply = {"results": rows, "start": call.number("start", 0), "limit": limit, "size": len(rows)}
    if not (bare and cloud):
        reply |= {"totalSize": matches.total, "cqlQuery": text, "searchDuration": 1}
    return reply | {"_links": links}


def _cap(expand: Expand, cloud: bool) -> int:
    bodies = expand.get("body", {})
    if cloud:
        return 25 if bodies.keys() & {"export_view", "styled_view"} else 50 if bodies else 250
    return 50 if bodies else 200 if expand else 1000


def _row(call: Call, entry: Entry, expand: Expand, terms: set[str]) -> Json:
    site, item = call.site, entry.item
    row: Json
    if isinstance(item, Content):
        content = content_json(call, item, expand.get("content", {}))
        space, title = site.space_of(item), content["title"]
        row = {
            "content": content,
            "entityType": "content",
            "url": content["_links"]["webui"],
            "resultGlobalContainer": {"title": space.name, "displayUrl": site.space_link(space)},
            "lastModified": call.timestamp(item.modified),
            "friendlyLastModified": f"{item.modified:%b %d, %Y}",
        }
        if page := site.container(item):
            row["resultParentContainer"] = {"title": page.title, "displayUrl": site.link(page)}
    elif isinstance(item, Space):
        title, fields = item.name, space_json(call, item, expand.get("space", {}))
        if site.cloud:
            del fields["id"]
        row = {"space": fields, "entityType": "space", "url": site.space_link(item)}
    else:
        title, url = item.display_name, f"/display/~{item.username}"
        row = {"user": user_json(item, site.cloud), "entityType": "user", "url": url}
    style = call.get("excerpt") or "highlight"
    kind, escaped = style.removesuffix("_unescaped"), not style.endswith("_unescaped")
    terms = terms if kind == "highlight" else set()
    excerpt = entry.text[:50] if kind == "indexed" else ""
    if kind == "highlight":
        excerpt = call.index.excerpt(entry, terms)
    row["title"] = call.index.highlight(title, terms, escaped=escaped)
    row["excerpt"] = call.index.highlight(excerpt, terms, escaped=escaped)
    return row | {"breadcrumbs": [], "score": 0.0} if site.cloud else row


ROUTES: dict[str, Handler] = {
    "/rest/api/search": lambda call: _search(call, bare=False),
    "/rest/api/content/search": lambda call: _search(call, bare=True),
}
