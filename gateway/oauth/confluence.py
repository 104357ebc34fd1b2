"""Confluence's side of a sign-in. The search service makes the requests."""

import base64
import hashlib
import secrets
from typing import cast

from google.protobuf.message import Message

from confluence_search.v1 import search_service_pb2 as pb
from gateway.errors import CallFailed, reason_tag
from gateway.search_client import SearchClient
from gateway.settings import GatewaySettings
from gateway.traffic import Traffic

CALLBACK_PATH = "/oauth/callback"
# Anyone can start a sign-in, so all of them together get one client's share.
SIGN_IN_CLIENT = "sign-in"


class ConfluenceSignIn:
    """Each method raises CallFailed."""

    def __init__(self, settings: GatewaySettings, client: SearchClient, traffic: Traffic) -> None:
        assert settings.oauth_client_secret
        self._client = client
        self._traffic = traffic
        self._app = pb.OAuthApp(
            client_id=settings.oauth_client_id,
            client_secret=settings.oauth_client_secret.get_secret_value(),
            redirect_uri=settings.mcp_public_url + CALLBACK_PATH,
        )

    async def url(self, state: str, verifier: str) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        request = pb.GetSignInUrlRequest(
            app=self._app, state=state, code_challenge=challenge.decode().rstrip("=")
        )
        return cast(pb.GetSignInUrlResponse, await self._call("GetSignInUrl", request)).url

    async def exchange(self, **grant: str) -> pb.ExchangeGrantResponse:
        request = pb.ExchangeGrantRequest(app=self._app, **grant)
        return cast(pb.ExchangeGrantResponse, await self._call("ExchangeGrant", request))

    async def username(self, access_token: str) -> str:
        """Also proves that the token opens this site: on Cloud, a person may pick another."""
        request, credentials = pb.CheckConfluenceRequest(), f"Bearer {access_token}"
        reply = cast(
            pb.CheckConfluenceResponse, await self._call("CheckConfluence", request, credentials)
        )
        if not reply.ok:
            raise CallFailed(reason_tag(reply.error_reason), reply.error)
        return reply.username

    async def _call(self, rpc: str, request: Message, credentials: str | None = None) -> Message:
        self._traffic.admit_call(SIGN_IN_CLIENT)
        return await self._client.call(
            rpc,
            request,
            request_id=secrets.token_hex(8),
            credentials=credentials,
            client=SIGN_IN_CLIENT,
            # A grant works once, so a second attempt would look like a refusal.
            retry=rpc != "ExchangeGrant",
        )
