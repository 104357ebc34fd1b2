"""Who may use the MCP routes: the Host and Origin checks, CORS and the bearer token."""

import re
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

from confluence_search.runtime.settings import is_loopback
from confluence_search.runtime.wire import presents_token
from gateway.errors import CallFailed
from gateway.settings import GatewaySettings

_AUTHORITY = r"(?P<name>\[[0-9a-f:.]+\]|[\w.-]+)(:\d+)?"
_HOST = re.compile(_AUTHORITY, re.IGNORECASE | re.ASCII)
_ORIGIN = re.compile(rf"[\w+.-]+://{_AUTHORITY}", re.IGNORECASE | re.ASCII)


class _Allowlist:
    """Loopback names always pass. In an entry, `*` stands for anything."""

    def __init__(self, form: re.Pattern[str], entries: Iterable[str]) -> None:
        self._form = form
        self._entries = [
            re.compile(re.escape(entry).replace(r"\*", ".*"), re.IGNORECASE) for entry in entries
        ]

    def __contains__(self, value: str) -> bool:
        parts = self._form.fullmatch(value)
        return parts is not None and (
            is_loopback(parts["name"]) or any(entry.fullmatch(value) for entry in self._entries)
        )


class Guard:
    def __init__(self, settings: GatewaySettings) -> None:
        hosts = settings.mcp_allowed_hosts
        self._hosts = _Allowlist(_HOST, [*hosts, *(f"{host}:*" for host in hosts)])
        self._origins = _Allowlist(_ORIGIN, settings.mcp_allowed_origins)
        self._token = settings.mcp_auth_token

    def protect(self, handler: Handler) -> Handler:
        async def protected(request: web.Request) -> web.StreamResponse:
            self._check_host_and_origin(request)
            if not self._is_authorized(request):
                raise web.HTTPUnauthorized(
                    headers={"WWW-Authenticate": 'Bearer realm="confluence-mcp"'},
                    text="Send the gateway's MCP_AUTH_TOKEN as `Authorization: Bearer <token>`.",
                )
            try:
                return await handler(request)
            except CallFailed as refusal:
                raise web.HTTPServiceUnavailable(
                    headers={"Retry-After": "1"}, text=str(refusal)
                ) from None

        return protected

    async def preflight(self, request: web.Request) -> web.Response:
        """Browsers send this without the token."""
        self._check_host_and_origin(request)
        asked = request.headers.get("Access-Control-Request-Headers", "")
        headers = {
            "Access-Control-Allow-Methods": "GET, POST, DELETE",
            "Access-Control-Allow-Headers": ", ".join(re.findall(r"[\w-]+", asked, re.ASCII)),
            "Access-Control-Max-Age": "600",
        }
        return web.Response(status=204, headers=headers)

    async def add_cors_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        origin = request.headers.get("Origin")
        if origin and origin in self._origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "Mcp-Session-Id, WWW-Authenticate"
            response.headers["Vary"] = "Origin"

    def may_see_details(self, request: web.Request) -> bool:
        """Whether a probe's answer may name the user and the site."""
        return bool(self._token) and self._is_authorized(request)

    def _is_authorized(self, request: web.Request) -> bool:
        offered = request.headers.get("Authorization", "")
        return self._token is None or presents_token(offered, self._token)

    def _check_host_and_origin(self, request: web.Request) -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if host not in self._hosts:
            raise web.HTTPMisdirectedRequest(
                text=f"Host {host[:200]!a} is not allowed. Add it to MCP_ALLOWED_HOSTS."
            )
        if origin is not None and origin not in self._origins:
            raise web.HTTPForbidden(
                text=f"Origin {origin[:200]!a} is not allowed. Add it to MCP_ALLOWED_ORIGINS."
            )
