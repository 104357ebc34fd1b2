"""What the SDK's OAuth handlers ask of a server: its clients, codes and tokens.

The SDK checks the client's secret, the redirect address, PKCE and whose code or token it is.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog
from mcp.server.auth.provider import (
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import DEFAULT_GRANT_TYPES, OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from confluence_search.runtime.settings import is_loopback
from confluence_search.v1.search_service_pb2 import ExchangeGrantResponse
from gateway.callers import digest
from gateway.errors import CallFailed
from gateway.oauth.confluence import ConfluenceSignIn
from gateway.oauth.consent import CONSENT_PATH, SIGN_IN_SECONDS
from gateway.oauth.records import Access, Application, Code, Refresh, Registration
from gateway.oauth.sealing import Sealer
from gateway.settings import MCP_PATHS, public_origin

SCOPE = "read"
ACCESS_SECONDS = 3600
REFRESH_SECONDS = 30 * 24 * 3600
# Our token ends this much before Confluence's, so that a call in flight does not outlive it.
_MARGIN_SECONDS = 120
_MAX_NAME_CHARS = 80
_MAX_CLIENT_ID_CHARS = 2000
# With the consent around it, an application must fit in a cookie of 4,096 bytes.
_MAX_APPLICATION_CHARS = 3600
_S256_CHALLENGE = re.compile(r"[\w-]{43}", re.ASCII)
# Any other scheme is taken for a desktop app's own, such as cursor://.
_BROWSER_SCHEMES = {"about", "blob", "data", "file", "ftp", "javascript", "vbscript", "ws", "wss"}

log = structlog.get_logger()


class _Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """There is one scope. RFC 6749, 3.3, lets a server grant it whatever was asked for."""
        return [SCOPE]

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A loopback address that was registered with no port takes any (RFC 8252, 7.3)."""
        if redirect_uri and is_on_this_computer(redirect_uri):
            portless = re.sub(r"^(http://[^/]+):\d+/", r"\1/", str(redirect_uri))
            if AnyUrl(portless) in (self.redirect_uris or ()):
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class _Code(AuthorizationCode):
    confluence_code: str
    confluence_verifier: str


class _Refresh(RefreshToken):
    confluence_token: str


class Provider:
    """The part of the SDK's OAuthAuthorizationServerProvider that our three routes call."""

    def __init__(self, public_url: str, sealer: Sealer, confluence: ConfluenceSignIn) -> None:
        self._public_url = public_url
        self._sealer = sealer
        self._confluence = confluence

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        """The SDK answers with this same object, so the client gets the id that is set here."""
        redirect_uris = client_info.redirect_uris or []
        if not all(map(_may_receive_codes, redirect_uris)):
            raise RegistrationError(
                "invalid_redirect_uri",
                "A redirect address must use https, http on localhost, or an app's own scheme,"
                " with no fragment or user name.",
            )
        # Unprintable characters include those that reverse the direction of the text around them.
        name = "".join(filter(str.isprintable, client_info.client_name or "")).strip()
        client_info.scope = SCOPE
        client_info.grant_types = [g for g in DEFAULT_GRANT_TYPES if g in client_info.grant_types]
        client_info.client_id = self._sealer.seal(
            Registration(
                name[:_MAX_NAME_CHARS],
                # Read as the SDK reads those of later requests, where an empty path becomes "/".
                [str(AnyUrl(str(uri))) for uri in redirect_uris],
                client_info.client_secret,
                client_info.grant_types,
            )
        )
        if len(client_info.client_id) > _MAX_CLIENT_ID_CHARS:
            raise RegistrationError(
                "invalid_redirect_uri", "Register fewer or shorter redirect addresses."
            )

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        if not (registration := self._sealer.open(client_id, Registration)):
            return None
        return _Client(
            client_id=client_id,
            client_name=registration.name,
            client_secret=registration.secret,
            redirect_uris=registration.redirect_uris,
            # token_form moves a secret from the header into the form.
            token_endpoint_auth_method="client_secret_post" if registration.secret else "none",
            grant_types=registration.grant_types,
        )

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        if problem := self.problem_with_resource(params.resource):
            raise AuthorizeError("invalid_target", problem)
        if not _S256_CHALLENGE.fullmatch(params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge is not an S256 challenge.")
        application = Application(
            digest(client.client_id),
            client.client_name or "",
            str(params.redirect_uri),
            params.redirect_uri_provided_explicitly,
            params.state,
            params.code_challenge,
        )
        sealed = self._sealer.seal(application, SIGN_IN_SECONDS)
        if len(sealed) > _MAX_APPLICATION_CHARS:
            raise AuthorizeError("invalid_request", "state is too long.")
        return f"{self._public_url}{CONSENT_PATH}?application={sealed}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> _Code | None:
        code = self._sealer.open(authorization_code, Code)
        if not code or code.application.client != digest(client.client_id):
            return None
        return _Code(
            code=authorization_code,
            client_id=client.client_id,
            scopes=[SCOPE],
            expires_at=math.inf,  # An expired one does not open.
            code_challenge=code.application.code_challenge,
            redirect_uri=AnyUrl(code.application.redirect_uri),
            redirect_uri_provided_explicitly=code.application.redirect_uri_was_given,
            confluence_code=code.confluence_code,
            confluence_verifier=code.confluence_verifier,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: _Code
    ) -> OAuthToken:
        with _refusal_as_invalid_grant("Confluence refused the code: it is used or expired."):
            tokens = await self._confluence.exchange(
                code=authorization_code.confluence_code,
                code_verifier=authorization_code.confluence_verifier,
            )
        with _refusal_as_invalid_grant("The token does not open this site. Was another chosen?"):
            person = await self._confluence.username(tokens.access_token)
        log.info("signed in", user=person, client=client.client_name)
        return self._issue(client, person, tokens)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> _Refresh | None:
        refresh = self._sealer.open(refresh_token, Refresh)
        if not refresh or refresh.client != digest(client.client_id):
            return None
        return _Refresh(
            token=refresh_token,
            client_id=client.client_id,
            scopes=[SCOPE],
            subject=refresh.person,
            confluence_token=refresh.confluence_token,
        )

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: _Refresh, scopes: list[str]
    ) -> OAuthToken:
        with _refusal_as_invalid_grant("Confluence has ended this access. Sign in again."):
            tokens = await self._confluence.exchange(refresh_token=refresh_token.confluence_token)
        # RFC 6749, 6: without a new refresh token, the old one stays good.
        tokens.refresh_token = tokens.refresh_token or refresh_token.confluence_token
        return self._issue(client, refresh_token.subject or "", tokens)

    def problem_with_resource(self, resource: str | None) -> str | None:
        """Tokens are issued for this server alone (RFC 8707). Older clients name none."""
        with suppress(ValueError):
            if not resource or public_origin(resource) == self._public_url:
                return None
        return f"This server is {self._public_url}{MCP_PATHS[0]}."

    def _issue(
        self, client: OAuthClientInformationFull, person: str, tokens: ExchangeGrantResponse
    ) -> OAuthToken:
        owner, theirs = digest(client.client_id), tokens.expires_in_seconds or ACCESS_SECONDS
        seconds = min(ACCESS_SECONDS, max(theirs - _MARGIN_SECONDS, math.ceil(theirs / 2)))
        issued = OAuthToken(
            access_token=self._sealer.seal(Access(owner, person, tokens.access_token), seconds),
            expires_in=seconds,
            scope=SCOPE,
        )
        if tokens.refresh_token and "refresh_token" in client.grant_types:
            refresh = Refresh(owner, person, tokens.refresh_token)
            issued.refresh_token = self._sealer.seal(refresh, REFRESH_SECONDS)
        return issued


def is_on_this_computer(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and is_loopback(uri.host or "")


def _may_receive_codes(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password:
        return False
    return is_on_this_computer(uri) or uri.scheme not in {"http", *_BROWSER_SCHEMES}


@contextmanager
def _refusal_as_invalid_grant(description: str) -> Iterator[None]:
    """On `invalid_grant` a client drops its tokens, so an outage must not be reported as one."""
    try:
        yield
    except CallFailed as failure:
        if failure.reason != "credentials_refused":
            raise
        log.info("sign-in refused", cause=str(failure))
        raise TokenError("invalid_grant", description) from None
