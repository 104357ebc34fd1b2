"""Who is calling, and the many ways in which Confluence says that it does not know."""

import base64
import secrets
from collections import Counter

from aiohttp import web

from search_service.demo.behaviour import Behaviour
from search_service.demo.content.model import USERS, User
from search_service.demo.replies import ApiError, html_response, json_response

# A user, None for anonymous, or the reply that turns the caller away.
Login = User | None | web.Response


class Sessions:
    """Data Center's session cookies. That every version honours them over REST is unverified."""

    def __init__(self) -> None:
        self.are_issued = True
        self.are_honoured = True
        self._users: dict[str, str] = {}

    def expire(self) -> None:
        self._users.clear()

    def open(self, request: web.Request, user: str | None, response: web.Response) -> None:
        """Starts a session if the request signed in with a password."""
        has_password = request.headers.get("Authorization", "").lower().startswith("basic ")
        if user and has_password and self.are_issued:
            key = secrets.token_hex(16)
            self._users[key] = user
            response.set_cookie("JSESSIONID", key, httponly=True)

    def login(self, request: web.Request, behaviour: Behaviour) -> Login:
        """A session that has expired is no error: the request goes on as anonymous."""
        name = self._users.get(request.cookies["JSESSIONID"]) if self.are_honoured else None
        return USERS[name] if name else data_center_login("", behaviour, Counter())


def has_credentials(request: web.Request) -> bool:
    return "Authorization" in request.headers or "JSESSIONID" in request.cookies


def data_center_login(header: str, behaviour: Behaviour, failures: Counter[str]) -> Login:
    if header.lower().startswith("basic "):
        return _password_login(*_basic(header, "latin-1"), behaviour, failures)
    # A wrong or revoked token is no error: the request goes on as anonymous.
    user = _bearer(header, behaviour, {user.token: name for name, user in USERS.items()})
    if user is None and not behaviour.anonymous_access:
        raise ApiError(401, "Client must be authenticated to access this resource.")
    return user


def _password_login(
    name: str, password: str, behaviour: Behaviour, failures: Counter[str]
) -> Login:
    if not behaviour.basic_auth:
        message = "Basic Authentication has been disabled on this instance."
        return json_response({"message": message}, 403)
    user = USERS.get(name.lower())
    status, reason = 401, "AUTHENTICATED_FAILED"
    if user:
        if behaviour.captcha_after and failures[user.username] >= behaviour.captcha_after:
            status, reason = 403, "AUTHENTICATION_DENIED"
        elif password == user.password:
            del failures[user.username]
            return user
        failures[user.username] += 1
    response = html_response(f"Basic Authentication Failure - Reason : {reason}", status)
    response.headers["X-Seraph-LoginReason"] = reason
    return response


def cloud_login(header: str, behaviour: Behaviour, *, gateway: bool, v2: bool) -> Login:
    if header.lower().startswith("bearer "):
        # A service account's token works as a scoped one does, but is sent as Bearer.
        tokens = {user.scoped_token: name for name, user in USERS.items()}
        if not gateway:
            return json_response({"error": "Failed to parse Connect Session Auth Token"}, 403)
        refusal = json_response({"code": 401, "message": "Unauthorized"}, 401)
        return _bearer(header, behaviour, tokens) or refusal
    email, token = _basic(header, "utf-8")
    for user in USERS.values():
        if user.email == email and token not in behaviour.revoked:
            if token == user.token or (token == user.scoped_token and gateway):
                return user
            if token == user.scoped_token:
                return html_response("Unauthorized", 401)
    if behaviour.anonymous_access:
        return None
    if v2:
        raise ApiError(404, "Not Found")
    raise ApiError(403, "Current user not permitted to use Confluence")


def _bearer(header: str, behaviour: Behaviour, names: dict[str, str]) -> User | None:
    """The holder of an OAuth token, or of one of the tokens in `names`."""
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer" or token in behaviour.revoked:
        return None
    return USERS.get(names.get(token) or behaviour.oauth_tokens.get(token, ""))


def _basic(header: str, encoding: str) -> tuple[str, str]:
    scheme, _, encoded = header.partition(" ")
    try:
        pair = base64.b64decode(encoded).decode(encoding) if scheme.lower() == "basic" else ""
    except ValueError:
        pair = ""
    name, _, secret = pair.partition(":")
    return name, secret
