"""Lists of a page's versions: Cloud's, and Data Center's experimental one."""

from search_service.demo.routes import v1, v1_shapes, v2
from search_service.demo.routes.call import Call, Handler, Json


def _experimental_list(call: Call) -> Json:
    versions = v1.requested(call).versions()[::-1]
    return v1_shapes.listing(call, versions, lambda at: v1_shapes.version_json(call, at), 200)


def _cloud_list(call: Call) -> Json:
    versions = v2.requested(call).versions()
    if call.get("sort") != "modified-date":
        versions.reverse()
    return v2.listing(call, versions, lambda at: v2.version_json(call, at))


DATA_CENTER_ROUTES: dict[str, Handler] = {
    "/rest/experimental/content/{id}/version": _experimental_list
}
CLOUD_ROUTES: dict[str, Handler] = {
    "/api/v2/{collection:pages|blogposts}/{id}/versions": _cloud_list
}
