"""Cloud's look-up of many users at once."""

from search_service.demo.content.model import find_user
from search_service.demo.routes.call import Call, Handler, Json
from search_service.demo.routes.v1_shapes import user_json


def _users_in_bulk(call: Call) -> Json:
    users = filter(None, map(find_user, call.values("accountId")[:100]))
    results = [user_json(user, call.site.cloud) for user in users]
    return {"results": results, "start": 0, "limit": 100, "size": len(results), "_links": {}}


ROUTES: dict[str, Handler] = {"/rest/api/user/bulk": _users_in_bulk}
