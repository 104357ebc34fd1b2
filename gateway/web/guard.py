"""Who may use the MCP routes: the Host and Origin checks, CORS and the tokens."""

import re
from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from confluence_search.runtime.settings import is_loopback
from confluence_search.runtime.wire import CALLER_CREDENTIALS_KEY, presents_token
from gateway.callers import Caller, SignInAgain, digest
from gateway.errors import CallFailed
from gateway.settings import GatewaySettings

if TYPE_CHECKING:
    from gateway.oauth.server import OAuthServer

McpHandler = Callable[[web.Request, Caller], Awaitable[web.StreamResponse]]

_AUTHORITY = r"(?P<name>\[[0-9a-f:.]+\]|[\w.-]+)(:\d+)?"
_HOST = re.compile(_AUTHORITY, re.IGNORECASE | re.ASCII)
_ORIGIN = re.compile(rf"[\w+.-]+://{_AUTHORITY}", re.IGNORECASE | re.ASCII)
# What tells apart the clients that share the stored account, beside their address. A client can
# forge these, so they decide only its share of the limits, never its rights.
_CLIENT_MARKS = ("X-Forwarded-For", "User-Agent", "Mcp-Session-Id")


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
    def __init__(self, settings: GatewaySettings, oauth: "OAuthServer | None") -> None:
        own = [settings.mcp_public_url] if oauth else []
        hosts = [*settings.mcp_allowed_hosts, *(url.partition("://")[2] for url in own)]
        self._hosts = _Allowlist(_HOST, [*hosts, *(f"{host}:*" for host in hosts)])
        self._origins = _Allowlist(_ORIGIN, [*settings.mcp_allowed_origins, *own])
        self._token = settings.mcp_auth_token
        self._oauth = oauth
        self._credential_headers = [CALLER_CREDENTIALS_KEY]
        if settings.require_caller_credentials and not (self._token or oauth):
            # The header is free, and some clients can send no other.
            self._credential_headers.append("Authorization")

    def protect(self, handler: McpHandler) -> Handler:
        async def protected(request: web.Request) -> web.StreamResponse:
            self._check_host_and_origin(request)
            try:
                return await handler(request, self._admit(request))
            except SignInAgain:
                raise self._challenge(request) from None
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
        return self._has_token(request)

    def _admit(self, request: web.Request) -> Caller:
        if (self._token or self._oauth) and not self._has_token(request):
            authorization = request.headers.get("Authorization", "")
            if self._oauth and (signed_in := self._oauth.caller(authorization)):
                return signed_in
            raise self._challenge(request)
        for header in self._credential_headers:
            # An empty or repeated header is kept as it is, and fails the call later.
            if values := request.headers.getall(header, []):
                return Caller(digest(*values), ", ".join(values))
        marks = [request.headers.getall(header, []) for header in _CLIENT_MARKS]
        return Caller(digest(request.remote, *marks))

    def _has_token(self, request: web.Request) -> bool:
        offered = request.headers.get("Authorization", "")
        return self._token is not None and presents_token(offered, self._token)

    def _challenge(self, request: web.Request) -> web.HTTPUnauthorized:
        if self._oauth:
            return self._oauth.challenge(request)
        return web.HTTPUnauthorized(
            headers={"WWW-Authenticate": 'Bearer realm="confluence-mcp"'},
            text="Send the gateway's MCP_AUTH_TOKEN as `Authorization: Bearer <token>`.",
        )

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
