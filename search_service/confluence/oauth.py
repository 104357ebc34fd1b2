"""Confluence's own OAuth 2.0 endpoints, used for the gateway's sign-in.

Data Center: https://developer.atlassian.com/server/confluence/confluence-oauth2-provider-api/
Cloud: Atlassian's "OAuth 2.0 (3LO) apps". It is reported to have no PKCE, so none is sent.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import aiohttp
import msgspec
from yarl import URL

from search_service import errors
from search_service.confluence.address import root_of
from search_service.runtime.http import HttpClient, Reply, describe_failure
from search_service.settings import Settings

# docs/security.md says what each is for. Without offline_access there is no refresh token.
CLOUD_SCOPES = (
    "read:confluence-user",
    "search:confluence",
    "read:page:confluence",
    "read:space:confluence",
    "read:content.metadata:confluence",
    "read:hierarchical-content:confluence",
    "read:folder:confluence",
    "read:whiteboard:confluence",
    "read:database:confluence",
    "read:embed:confluence",
    "read:content-details:confluence",
    "read:comment:confluence",
    "read:attachment:confluence",
    "readonly:content.attachment:confluence",
    "offline_access",
)
_DATA_CENTER_PATH = "/rest/oauth2/latest"
_MAX_REPLY_BYTES = 1 << 20
# Anyone who reaches the gateway can cause these requests.
_MAX_AT_ONCE = 4


@dataclass(frozen=True)
class OAuthApp:
    client_id: str
    client_secret: str = field(repr=False)
    redirect_uri: str


class Tokens(msgspec.Struct):
    access_token: str
    refresh_token: str | None = None
    expires_in: Annotated[float, msgspec.Meta(ge=0)] | None = None


class _Refusal(msgspec.Struct):
    # Its description is left out, as it may quote the code or the token.
    error: Annotated[str, msgspec.Meta(pattern=r"^\w{1,40}$")]


class ConfluenceOAuth:
    def __init__(self, http: HttpClient, settings: Settings) -> None:
        self._http = http
        self._settings = settings
        self._site = root_of(settings.confluence_base_url)
        self._site_headers = settings.headers_for(URL(self._site))
        self._turns = asyncio.Semaphore(_MAX_AT_ONCE)
        self._is_known_cloud = False

    async def sign_in_url(self, app: OAuthApp, state: str, code_challenge: str) -> str:
        query = {
            "client_id": app.client_id,
            "redirect_uri": app.redirect_uri,
            "response_type": "code",
            "state": state,
        }
        if await self._is_cloud():
            url = f"{self._settings.atlassian_auth_url}/authorize"
            scope = " ".join(CLOUD_SCOPES)
            query |= {"audience": "api.atlassian.com", "scope": scope, "prompt": "consent"}
        else:
            url = f"{self._site}{_DATA_CENTER_PATH}/authorize"
            pkce = {"code_challenge": code_challenge, "code_challenge_method": "S256"}
            query |= {"scope": "READ", **pkce}
        return str(URL(url).with_query(query))

    async def redeem_code(self, app: OAuthApp, code: str, code_verifier: str) -> Tokens:
        grant = {"grant_type": "authorization_code", "code": code}
        return await self._exchange(app, grant, {"code_verifier": code_verifier})

    async def refresh(self, app: OAuthApp, refresh_token: str) -> Tokens:
        grant = {"grant_type": "refresh_token", "refresh_token": refresh_token}
        return await self._exchange(app, grant, {})

    async def _exchange(self, app: OAuthApp, grant: dict[str, str], pkce: dict[str, str]) -> Tokens:
        """Never retried, since a grant works once."""
        fields = grant | {
            "client_id": app.client_id,
            "client_secret": app.client_secret,
            "redirect_uri": app.redirect_uri,
        }
        if await self._is_cloud():
            url = f"{self._settings.atlassian_auth_url}/oauth/token"
            return _tokens(await self._send(url, {}, json=fields))
        url = f"{self._site}{_DATA_CENTER_PATH}/token"
        return _tokens(await self._send(url, self._site_headers, form=fields | pkce))

    async def _is_cloud(self) -> bool:
        """Cloud may have a company's own domain, so the site is asked. Only Cloud has this route.

        A no is not remembered: it may have come from a proxy's error page.
        """
        site = URL(self._site)
        if not self._is_known_cloud and site.path in ("/", "/wiki"):
            reply = await self._send(f"{site.origin()}/_edge/tenant_info", self._site_headers)
            self._is_known_cloud = reply.is_json and b'"cloudId"' in reply.body
        return self._is_known_cloud

    async def _send(self, url: str, headers: Mapping[str, str], **body: Any) -> Reply:
        headers = {**headers, "Accept": "application/json"}
        try:
            async with self._turns, asyncio.timeout(self._settings.confluence_timeout):
                return await self._http.send(URL(url), headers, max_bytes=_MAX_REPLY_BYTES, **body)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise errors.ConfluenceUnavailable(
                f"The sign-in cannot reach {URL(url).host}: {describe_failure(error)}."
            ) from None


def _tokens(reply: Reply) -> Tokens:
    if reply.status == 429 or reply.status >= 500:
        raise errors.ConfluenceUnavailable(
            f"Confluence's OAuth endpoint answered {reply.status}. Try again shortly."
        )
    try:
        if reply.status == 200:
            return msgspec.json.decode(reply.body, type=Tokens, strict=False)
        error = msgspec.json.decode(reply.body, type=_Refusal).error
    except msgspec.DecodeError:
        raise errors.NotConfluence(
            f"Something other than an OAuth endpoint answered ({reply.status}). Sign-in needs Cloud"
            " or Data Center 7.17 or later; behind an SSO gateway, set CONFLUENCE_HEADERS."
        ) from None
    # RFC 6749, 5.2. Which other codes each deployment gives for a dead grant is unverified.
    if error == "invalid_client" or (reply.status == 401 and error != "invalid_grant"):
        raise errors.Forbidden(
            f"Confluence does not know this application ({error}). The operator must check"
            " OAUTH_CLIENT_ID and OAUTH_CLIENT_SECRET."
        )
    raise errors.CredentialsRefused(f"Confluence refused the code or refresh token ({error}).")
