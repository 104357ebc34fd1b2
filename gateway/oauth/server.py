"""The OAuth routes on aiohttp, and the check of an access token."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from mcp.server.auth import routes as sdk
from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from starlette.formparsers import MultiPartException
from starlette.routing import Route

from gateway.callers import Caller, digest
from gateway.errors import CallFailed
from gateway.oauth.confluence import CALLBACK_PATH, SIGN_IN_CLIENT, ConfluenceSignIn
from gateway.oauth.consent import CONSENT_PATH, ConsentFlow
from gateway.oauth.provider import SCOPE, Provider
from gateway.oauth.records import Access
from gateway.oauth.sealing import Sealer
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
        for route in self._sdk_routes():
            for method in route.methods or ():
                router.add_route(method, route.path, self._with_body(partial(self._ask_sdk, route)))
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
                error = {"error": "temporarily_unavailable", "error_description": str(failure)}
                return web.json_response(error, status=503, headers={"Retry-After": "5"})

        return serve

    async def _ask_sdk(self, route: Route, request: web.Request, body: bytes) -> web.Response:
        try:
            response = await ask_asgi(route.app, request, body)
        except MultiPartException:
            error = {"error": "invalid_request", "error_description": "The form is malformed."}
            return web.json_response(error, status=400)
        location = response.headers.get("Location")
        if location and not location.startswith(self._url + CONSENT_PATH):
            # RFC 9207: an error that goes back to the client names its issuer too.
            response.headers["Location"] = construct_redirect_uri(location, iss=self._url)
        return response
