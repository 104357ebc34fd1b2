"""The browser's part: our consent page, the trip to Confluence, and the way back to the client.

Confluence knows the gateway as one application, and may skip its own question for a person who
has approved it before. So the gateway asks about each client itself, and accepts a callback only
from the browser that agreed. Otherwise any registered client could collect a person's code by
sending them a link (the "confused deputy" of MCP's security best practices).
"""

import secrets
from urllib.parse import parse_qsl, urlencode

import msgspec
import structlog
from aiohttp import web

from gateway.errors import CallFailed
from gateway.oauth import pages
from gateway.oauth.confluence import ConfluenceSignIn
from gateway.oauth.records import Application, Code, Consent
from gateway.oauth.sealing import Sealer

CONSENT_PATH = "/oauth/consent"
SIGN_IN_SECONDS = 900
CODE_SECONDS = 120
# Abandoned sign-ins leave cookies, and too many would outgrow a proxy's limit on headers.
_MAX_OPEN_CONSENTS = 3
_START_AGAIN = "Start the sign-in again from your application."

log = structlog.get_logger()


class ConsentFlow:
    def __init__(self, public_url: str, sealer: Sealer, confluence: ConfluenceSignIn) -> None:
        self._public_url = public_url
        self._sealer = sealer
        self._confluence = confluence
        self._is_https = public_url.startswith("https:")
        # A browser takes a __Host- cookie only from this very host, never from a sibling domain.
        prefix = "__Host-" if self._is_https else ""
        self._form_cookie = f"{prefix}mcp-form"
        self._consent_cookie = f"{prefix}mcp-consent-"

    async def ask(self, request: web.Request) -> web.Response:
        application = self._application(request)
        form_token = request.cookies.get(self._form_cookie, "")
        if not (form_token.isascii() and form_token.isalnum()):
            form_token = secrets.token_hex(16)
        response = pages.consent(application, form_token)
        self._set_cookie(response, self._form_cookie, form_token)
        return response

    async def decide(self, request: web.Request, body: bytes) -> web.Response:
        application = self._application(request)
        form = dict(parse_qsl(body.decode(errors="replace")))
        form_token = request.cookies.get(self._form_cookie)
        is_from_our_page = request.headers.get("Origin", self._public_url) == self._public_url
        if not (is_from_our_page and form_token and form.get("form_token") == form_token):
            raise pages.problem(
                web.HTTPForbidden,
                "The answer did not come from this server's own page, or cookies are blocked."
                f" {_START_AGAIN}",
            )
        if form.get("decision") != "allow":
            return self._back_to_client(application, error="access_denied")
        consent = Consent(application, secrets.token_hex(16), secrets.token_urlsafe(32))
        try:
            url = await self._confluence.url(consent.confluence_state, consent.confluence_verifier)
        except CallFailed as failure:
            raise pages.problem(web.HTTPServiceUnavailable, str(failure)) from None
        response = pages.redirect(url)
        # Browsers list cookies oldest first (RFC 6265, 5.4).
        earlier = [name for name in request.cookies if name.startswith(self._consent_cookie)]
        for name in earlier[: 1 - _MAX_OPEN_CONSENTS]:
            self._set_cookie(response, name, "")
        sealed = self._sealer.seal(consent, SIGN_IN_SECONDS)
        self._set_cookie(response, self._consent_cookie + consent.confluence_state, sealed)
        return response

    async def callback(self, request: web.Request) -> web.Response:
        state = request.query.get("state", "")
        cookie = self._consent_cookie + state
        consent = self._sealer.open(request.cookies.get(cookie, ""), Consent)
        if not consent or consent.confluence_state != state:
            raise pages.problem(
                web.HTTPBadRequest,
                f"This sign-in has expired, or was not started in this browser. {_START_AGAIN}",
            )
        application, error = consent.application, request.query.get("error", "")[:100]
        if confluence_code := request.query.get("code"):
            # Without the client's state, which would only lengthen the address.
            stateless = msgspec.structs.replace(application, state=None)
            code = Code(stateless, confluence_code, consent.confluence_verifier)
            response = self._back_to_client(application, code=self._sealer.seal(code, CODE_SECONDS))
        elif error == "access_denied":
            response = self._back_to_client(application, error=error)
        else:
            log.warning("Confluence gave no authorization code", error=error)
            response = self._back_to_client(
                application,
                error="server_error",
                error_description="Confluence gave no code. The gateway's log has its reason.",
            )
        self._set_cookie(response, cookie, "")
        return response

    def _application(self, request: web.Request) -> Application:
        application = self._sealer.open(request.query.get("application", ""), Application)
        if not application:
            raise pages.problem(web.HTTPBadRequest, f"This page has expired. {_START_AGAIN}")
        return application

    def _back_to_client(self, application: Application, **outcome: str) -> web.Response:
        if application.state is not None:
            outcome["state"] = application.state
        # Appended, so that the address's own query stays exactly as it was registered.
        uri, query = application.redirect_uri, urlencode(outcome | {"iss": self._public_url})
        return pages.redirect(f"{uri}{'&' if '?' in uri else '?'}{query}")

    def _set_cookie(self, response: web.Response, name: str, value: str) -> None:
        """An empty value deletes it."""
        response.set_cookie(
            name,
            value,
            max_age=SIGN_IN_SECONDS if value else 0,
            secure=self._is_https,
            httponly=True,
            samesite="Lax",
        )
