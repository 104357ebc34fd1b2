"""The OAuth routes on aiohttp, and the check of an access token."""

import json
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from mcp.server.auth import routes as sdk
from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from pydantic import AnyUrl
from starlette.formparsers import MultiPartException
from starlette.routing import Route

from gateway.callers import Caller, digest
from gateway.errors import CallFailed
from gateway.oauth import pages
from gateway.oauth.confluence import CALLBACK_PATH, SIGN_IN_CLIENT, ConfluenceSignIn
from gateway.oauth.consent import CONSENT_PATH, ConsentFlow
from gateway.oauth.provider import SCOPE, Provider, is_on_this_computer
from gateway.oauth.records import Access
from gateway.oauth.sealing import Sealer
from gateway.oauth.token_form import token_form
from gateway.search_client import SearchClient
from gateway.settings import MCP_PATHS, GatewaySettings
from gateway.traffic import Traffic
from gateway.transports.buffers import Buffers
from gateway.transports.http import ask_asgi, read_body

_SERVER_METADATA_PATH = "/.well-known/oauth-authorization-server"
_RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"

log = structlog.get_logger()


class OAuthServer:
    def __init__(
        self, settings: GatewaySettings, client: SearchClient, traffic: Traffic, buffers: Buffers
    ) -> None:
        assert settings.oauth_encryption_key
        self._url = settings.mcp_public_url
        self._buffers = buffers
        self._sealer = Sealer(settings.oauth_encryption_key.get_secret_value(), self._url)
        confluence = ConfluenceSignIn(settings, client, traffic)
        self._provider: Any = Provider(self._url, self._sealer, confluence)
        self._consent = ConsentFlow(self._url, self._sealer, confluence)

    def add_routes(self, router: web.UrlDispatcher) -> None:
        wrappers = {sdk.AUTHORIZATION_PATH: self._authorize, sdk.TOKEN_PATH: self._token}
        for route in self._sdk_routes():
            handler = self._with_body(partial(wrappers.get(route.path, _ask_sdk), route))
            for method in route.methods or ():
                router.add_route(method, route.path, handler)
        router.add_get(CONSENT_PATH, self._consent.ask)
        router.add_post(CONSENT_PATH, self._with_body(self._consent.decide))
        router.add_get(CALLBACK_PATH, self._consent.callback, allow_head=False)

    def caller(self, authorization: str) -> Caller | None:
        """Whose access token an Authorization value holds, if it holds a good one."""
        scheme, _, token = authorization.partition(" ")
        access = self._sealer.open(token.strip(), Access) if scheme.lower() == "bearer" else None
        if not access:
            return None
        credentials = f"Bearer {access.confluence_token}"
        return Caller(digest(access.person), credentials, digest(access.person, access.client))

    def challenge(self, request: web.Request) -> web.HTTPUnauthorized:
        """Makes a client refresh its token, or else find out how to sign in."""
        path = request.path.rstrip("/").replace("/messages", "/sse")
        error = 'error="invalid_token", ' if "Authorization" in request.headers else ""
        metadata = f"{self._url}{_RESOURCE_METADATA_PATH}{path}"
        return web.HTTPUnauthorized(
            headers={
                "WWW-Authenticate": f'Bearer {error}resource_metadata="{metadata}", scope="{SCOPE}"'
            },
            text="Sign in through Confluence. A client that supports OAuth offers this by itself.",
        )

    def _sdk_routes(self) -> Iterator[Route]:
        # AuthSettings reads an address without adding a slash, and clients compare issuers as text.
        for path in "", *MCP_PATHS:
            urls = AuthSettings.model_validate(
                {
                    "issuer_url": self._url,
                    "resource_server_url": self._url + path,
                    "validate_token_resource": True,
                }
            )
            assert urls.resource_server_url
            yield from sdk.create_protected_resource_routes(
                urls.resource_server_url, [urls.issuer_url], [SCOPE], "Confluence"
            )
        registration = ClientRegistrationOptions(enabled=True)
        for route in sdk.create_auth_routes(self._provider, urls.issuer_url, None, registration):
            if route.path != _SERVER_METADATA_PATH:
                yield route
        metadata = sdk.build_metadata(urls.issuer_url, None, registration, RevocationOptions())
        metadata.scopes_supported = [SCOPE]
        metadata.authorization_response_iss_parameter_supported = True
        methods = ["GET", "OPTIONS"]
        endpoint = sdk.cors_middleware(MetadataHandler(metadata).handle, methods)
        yield Route(_SERVER_METADATA_PATH, endpoint, methods=methods)

    def _with_body(
        self, handler: Callable[[web.Request, bytes], Awaitable[web.Response]]
    ) -> Handler:
        async def serve(request: web.Request) -> web.Response:
            try:
                with self._buffers.connection(request, SIGN_IN_CLIENT) as connection:
                    return await handler(request, await read_body(request, connection))
            except CallFailed as failure:
                log.warning("sign-in failed", cause=str(failure))
                response = _error("temporarily_unavailable", str(failure), 503)
                response.headers["Retry-After"] = "5"
                return response

        return serve

    async def _authorize(self, route: Route, request: web.Request, body: bytes) -> web.Response:
        """Anyone may register any site, so an error leads to none (RFC 9700, 4.11.2)."""
        response = await _ask_sdk(route, request, body)
        location = response.headers.get("Location")
        if not location:
            cause = json.loads(response.text or "")["error_description"]
        elif location.startswith(f"{self._url}{CONSENT_PATH}?application="):
            return response
        elif is_on_this_computer(AnyUrl(location)):
            # RFC 9207: an error that goes back to the client names its issuer too.
            return pages.redirect(construct_redirect_uri(location, iss=self._url))
        else:
            cause = dict(parse_qsl(urlsplit(location).query))["error_description"]
        raise pages.problem(
            web.HTTPBadRequest,
            "The application's request was refused. Remove this server from the application, and"
            " add it again.",
            detail=cause,
        )

    async def _token(self, route: Route, request: web.Request, body: bytes) -> web.Response:
        form = token_form(body, request.headers.get("Authorization", ""))
        if problem := self._provider.problem_with_resource(form.get("resource")):
            return _error("invalid_target", problem)
        return await _ask_sdk(route, request, urlencode(form).encode())


async def _ask_sdk(route: Route, request: web.Request, body: bytes) -> web.Response:
    try:
        return await ask_asgi(route.app, request, body)
    except MultiPartException:
        return _error("invalid_request", "The form is malformed.")


def _error(code: str, description: str, status: int = 400) -> web.Response:
    return web.json_response({"error": code, "error_description": description}, status=status)
