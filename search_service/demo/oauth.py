"""Confluence's own OAuth: a Data Center incoming link, or a Cloud 3LO app.

Whoever opens the authorization page picks the demo user to sign in as.
"""

import base64
import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from aiohttp import web
from yarl import URL

from search_service.demo.behaviour import Behaviour
from search_service.demo.content.model import USERS
from search_service.demo.replies import html_response, json_response

CLIENT_ID, CLIENT_SECRET = "demo-client", "demo-secret"


@dataclass(frozen=True)
class _Grant:
    user: str
    # The parameters of the authorization request.
    asked: Mapping[str, str]
    access_token: str = ""


class OAuthProvider:
    def __init__(self, behaviour: Behaviour, *, cloud: bool) -> None:
        self.token_seconds = 3600
        self.is_down = False
        self.token_request_headers: Mapping[str, str] = {}  # of the latest one
        self.codes: dict[str, _Grant] = {}
        self.refresh_tokens: dict[str, _Grant] = {}
        self._behaviour = behaviour
        self._cloud = cloud

    def add_routes(self, router: web.UrlDispatcher, context: str) -> None:
        """On Cloud, the site's origin also stands in for auth.atlassian.com."""
        root = "" if self._cloud else f"{context}/rest/oauth2/latest"
        router.add_get(f"{root}/authorize", self._ask)
        router.add_post(f"{root}/authorize", self._decide)
        router.add_post("/oauth/token" if self._cloud else f"{root}/token", self._token)

    def revoke(self, user: str) -> None:
        """As when a person removes the application in their profile."""
        for token, grant in list(self.refresh_tokens.items()):
            if grant.user == user:
                del self.refresh_tokens[token]
                self._behaviour.oauth_tokens.pop(grant.access_token, None)

    async def _ask(self, request: web.Request) -> web.Response:
        expected = {"client_id": CLIENT_ID, "response_type": "code"}
        if self._cloud:
            expected |= {"audience": "api.atlassian.com", "prompt": "consent"}
        else:
            expected |= {"scope": "READ", "code_challenge_method": "S256"}
        for name, value in expected.items():
            if request.query.get(name) != value:
                return html_response(f"{name} must be {value}", 400)
        buttons = "".join(
            f'<button name="user" value="{name}">Allow as {escape(user.display_name)}</button> '
            for name, user in USERS.items()
        )
        form = f'<form method="post">{buttons}<button>Deny</button></form>'
        return html_response("The demo wiki: allow read access?", body=form)

    async def _decide(self, request: web.Request) -> web.Response:
        user, outcome = str((await request.post()).get("user")), {"error": "access_denied"}
        if user in USERS:
            outcome = {"code": self._secret()}
            self.codes[outcome["code"]] = _Grant(user, dict(request.query))
        back = URL(request.query.get("redirect_uri", ""))
        raise web.HTTPFound(back.update_query(outcome | {"state": request.query.get("state", "")}))

    async def _token(self, request: web.Request) -> web.Response:
        self.token_request_headers = request.headers
        if self.is_down:
            return html_response("Service Unavailable", 503)
        form: Any = await (request.json() if self._cloud else request.post())
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            error = "access_denied" if self._cloud else "invalid_client"
            return json_response({"error": error, "error_description": "Unauthorized"}, 401)
        grant = self._redeem(form)
        if not grant:
            return json_response({"error": "invalid_grant"}, 403 if self._cloud else 400)
        if not self._cloud:
            # A refresh replaces both tokens. Cloud lets the old access token run out.
            self._behaviour.oauth_tokens.pop(grant.access_token, None)
        tokens = {"access_token": self._secret()}
        self._behaviour.oauth_tokens[tokens["access_token"]] = grant.user
        if not self._cloud or "offline_access" in grant.asked.get("scope", "").split():
            tokens["refresh_token"] = self._secret()
            renewal = _Grant(grant.user, grant.asked, tokens["access_token"])
            self.refresh_tokens[tokens["refresh_token"]] = renewal
        return json_response({**tokens, "token_type": "bearer", "expires_in": self.token_seconds})

    def _redeem(self, form: Mapping[str, str]) -> _Grant | None:
        if form.get("grant_type") == "refresh_token":
            return self.refresh_tokens.pop(form.get("refresh_token", ""), None)
        grant = self.codes.pop(form.get("code", ""), None)
        if not grant or form.get("redirect_uri") != grant.asked.get("redirect_uri"):
            return None
        hashed = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        challenge = base64.urlsafe_b64encode(hashed).decode().rstrip("=")
        return grant if self._cloud or challenge == grant.asked.get("code_challenge") else None

    def _secret(self) -> str:
        # Cloud's codes and tokens are JWTs of some kilobytes.
        return secrets.token_urlsafe(2000 if self._cloud else 32)
