"""JSON and HTML replies, and refusals in the three shapes that Confluence gives them."""

from http import HTTPStatus
from typing import Any

import msgspec
from aiohttp import web

_EXCEPTIONS = {400: "BadRequestException", 404: "NotFoundException", 410: "GoneException"}


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self, *, cloud: bool, v2: bool) -> web.Response:
        status, message = HTTPStatus(self.status), str(self)
        if v2:
            error = {"status": self.status, "code": status.name, "title": message, "detail": None}
            return json_response({"errors": [error]}, status)
        if cloud and status in _EXCEPTIONS:
            package = "com.atlassian.confluence.api.service.exceptions"
            message = f"{package}.{_EXCEPTIONS[status]}: {message}"
        data = {"authorized": cloud, "valid": True, "errors": [], "successful": False}
        body = {"statusCode": self.status, "data": data, "message": message}
        return json_response(body if cloud else body | {"reason": status.phrase}, status)


def json_response(body: Any, status: int = 200) -> web.Response:
    return web.Response(
        body=msgspec.json.encode(body), status=status, content_type="application/json"
    )


def html_response(title: str, status: int = 200, body: str = "") -> web.Response:
    page = (
        f'<!DOCTYPE html><html><head><meta charset="utf-8"><title>{title}</title><style>'
        "body{font:16px/1.5 sans-serif;max-width:52em;margin:2em auto}"
        "table{border-collapse:collapse}th,td,.panel,.confluence-information-macro"
        f"{{border:1px solid #ccc;padding:.4em}}</style></head><body><h1>{title}</h1>{body}"
        "</body></html>"
    )
    return web.Response(text=page, status=status, content_type="text/html")
