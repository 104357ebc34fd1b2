"""The v1 routes that an export uses: Data Center's scan, and who may see a page."""

from search_service.demo.replies import ApiError
from search_service.demo.routes.call import Call, Handler, Json
from search_service.demo.routes.v1 import requested
from search_service.demo.routes.v1_shapes import (
    content_json,
    parse_expand,
    read_restriction,
    site_links,
)

_MOST_SCANNED = 200


def _scan(call: Call) -> Json:
    """In the order of ids. A cursor names the last id, so deleting a page shifts nothing."""
    if call.site.cloud:
        raise ApiError(404, "No content found with id: scan")
    after = int((call.get("cursor") or "0").rpartition(":")[2])
    found = call.site.find(call.user, call.get("type") or "page", call.get("spaceKey"))
    rest = sorted((one for one in found if int(one.id) > after), key=lambda one: int(one.id))
    limit = call.behaviour.page_size(min(call.number("limit", 25), _MOST_SCANNED))
    expand, links = parse_expand(call.values("expand")), site_links(call)
    if len(rest) > limit:
        url = str(call.request.rel_url.update_query(cursor=f"content:false:{rest[limit - 1].id}"))
        links["next"] = url[url.index("/rest/api/") :]
    rows = [content_json(call, one, expand) for one in rest[:limit]]
    return {"results": rows, "limit": limit, "size": len(rows), "_links": links}


ROUTES: dict[str, Handler] = {
    "/rest/api/content/scan": _scan,
    "/rest/api/content/{id}/restriction/byOperation/read": lambda call: read_restriction(
        call, requested(call)
    ),
}
