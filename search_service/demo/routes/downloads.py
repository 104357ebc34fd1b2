"""Attachment files: served in place on Data Center, from a second origin on Cloud."""

import hmac
import secrets

from aiohttp import web

from search_service.demo.content.model import Content
from search_service.demo.content.site import Site
from search_service.demo.replies import ApiError, html_response
from search_service.demo.routes.call import Call, Handler

_SIGNING_KEY = secrets.token_bytes()


def _signature(attachment_id: str) -> str:
    return hmac.new(_SIGNING_KEY, attachment_id.encode(), "sha256").hexdigest()


def _file(attachment: Content) -> web.Response:
    return web.Response(body=attachment.data, headers={"Content-Type": attachment.media_type})


def _download(call: Call) -> web.Response:
    if call.site.cloud:
        return html_response("Unauthorized", 401)
    page = call.site.get(call.get("id"), call.user)
    for attachment in call.site.children(page, call.user, "attachment") if page else []:
        if attachment.title == call.get("name"):
            return _file(attachment)
    return html_response("Attachment Not Found", 404)


def _redirect_to_media(call: Call) -> web.Response:
    file = call.site.get(call.get("attachment"), call.user)
    if file is None or (file.type, file.parent) != ("attachment", call.get("id")):
        raise ApiError(404, f"No attachment found with id: {call.get('attachment')}")
    location = f"{call.site.media_origin}/file/{file.id}/binary?token={_signature(file.id)}"
    return web.Response(status=302, headers={"Location": location})


def media_app(site: Site) -> web.Application:
    async def serve(request: web.Request) -> web.Response:
        if "Authorization" in request.headers:
            return web.Response(status=400, text="Only one auth mechanism allowed")
        if request.query.get("token") != _signature(request.match_info["id"]):
            return web.Response(status=401, text="Invalid token")
        return _file(site.contents[request.match_info["id"]])

    app = web.Application()
    app.router.add_get("/file/{id}/binary", serve)
    return app


BROWSER_ROUTES: dict[str, Handler] = {"/download/attachments/{id}/{name}": _download}
CLOUD_ROUTES: dict[str, Handler] = {
    "/rest/api/content/{id}/child/attachment/{attachment}/download": _redirect_to_media
}
