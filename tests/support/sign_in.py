"""A gateway with sign-in turned on, and the people and applications that sign in to it."""

import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp
from mcp.client.auth import OAuthClientProvider, PKCEParameters
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from yarl import URL

from search_service.demo.oauth import CLIENT_ID, CLIENT_SECRET
from tests.support.gateway import running_gateway
from tests.support.processes import free_port
from tests.support.service import address_of_service

# Nothing listens here. A test reads the redirect and does not follow it.
REDIRECT = "http://127.0.0.1:9/callback"


def sign_in_settings(port):
    return {
        "mcp_port": port,
        "mcp_public_url": f"http://127.0.0.1:{port}",
        "oauth_client_id": CLIENT_ID,
        "oauth_client_secret": CLIENT_SECRET,
        "oauth_encryption_key": "the key of a test, long enough to pass",
    }


def atlassian_at(site):
    """The demo stands in for auth.atlassian.com too."""
    return {"atlassian_auth_url": str(URL(site.url).origin())}


def service_with_sign_in(site, **settings):
    return address_of_service(site, **atlassian_at(site) | settings)


@asynccontextmanager
async def gateway_with_sign_in(site, **settings):
    """The service keeps its stored account, so that a fallback to it would show."""
    async with (
        service_with_sign_in(site) as address,
        running_gateway(address, **sign_in_settings(free_port()) | settings) as gateway,
    ):
        yield gateway


@asynccontextmanager
async def browser():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
        yield Browser(http)


@dataclass
class Browser:
    http: aiohttp.ClientSession

    async def open(self, url, form=None, **options):
        method = "GET" if form is None else "POST"
        async with self.http.request(
            method, url, data=form, allow_redirects=False, **options
        ) as response:
            await response.read()
            return response

    async def follow(self, url, form=None):
        response = await self.open(url, form)
        assert "Location" in response.headers, await response.text()
        return URL(response.headers["Location"], encoded=True)

    async def consent_form(self, consent_url, decision="allow"):
        page = await (await self.open(consent_url)).text()
        return {"form_token": re.search(r'value="(\w+)"', page)[1], "decision": decision}

    async def as_far_as_callback(self, authorize_url, user="bob"):
        consent = await self.follow(authorize_url)
        at_confluence = await self.follow(consent, await self.consent_form(consent))
        return await self.follow(at_confluence, {"user": user})

    async def sign_in(self, authorize_url, user="bob"):
        """The parameters that reach the client."""
        return (await self.follow(await self.as_far_as_callback(authorize_url, user))).query


@dataclass
class App:
    """An OAuth client written out step by step, so that a test can get a step wrong."""

    gateway: object
    registration: dict
    pkce: PKCEParameters = field(default_factory=PKCEParameters.generate)

    @classmethod
    async def register(cls, gateway, **metadata):
        usual = {"redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"}
        response = await gateway.post(usual | metadata, "/register")
        return cls(gateway, await response.json())

    def authorize_url(self, **changes):
        parameters = {
            "response_type": "code",
            "client_id": self.registration["client_id"],
            "redirect_uri": REDIRECT,
            "state": "a b&c=д",
            "code_challenge": self.pkce.code_challenge,
            "code_challenge_method": "S256",
        } | changes
        given = {name: value for name, value in parameters.items() if value is not None}
        return URL(f"{self.gateway.url}/authorize").with_query(given)

    async def code(self, user="bob"):
        async with browser() as person:
            return (await person.sign_in(self.authorize_url(), user))["code"]

    async def redeem(self, code, **changes):
        form = {"code": code, "redirect_uri": REDIRECT, "code_verifier": self.pkce.code_verifier}
        return await self._token(grant_type="authorization_code", **form | changes)

    async def refresh(self, tokens, **changes):
        form = {"refresh_token": tokens["refresh_token"]}
        return await self._token(grant_type="refresh_token", **form | changes)

    async def tokens(self, user="bob"):
        return await self.redeem(await self.code(user))

    async def _token(self, **form):
        own = {k: v for k, v in self.registration.items() if k in ("client_id", "client_secret")}
        return await (await self.gateway.post(None, "/token", data=own | form)).json()


def bearer(tokens):
    return {"Authorization": f"Bearer {tokens['access_token']}"}


class SdkSignIn(OAuthClientProvider):
    """The SDK's OAuth client. `visit` takes the authorization address and gives the outcome."""

    def __init__(self, url, visit, **metadata):
        self.tokens = self.client_info = self._outcome = None
        self.visits = 0

        async def open_browser(authorize_url):
            self.visits += 1
            self._outcome = await visit(authorize_url)

        async def outcome():
            return AuthorizationCodeResult(**self._outcome)

        metadata = OAuthClientMetadata(**{"redirect_uris": [REDIRECT]} | metadata)
        super().__init__(url, metadata, self, open_browser, outcome)

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client_info

    async def set_client_info(self, client_info):
        self.client_info = client_info
