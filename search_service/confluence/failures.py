"""Names what an unwanted reply means. Pure: a reply in, an error out."""

import re
import time
from email.utils import parsedate_to_datetime

import msgspec
from yarl import URL

from search_service import errors
from search_service.runtime.http import Reply

# Confluence says so in JSON, and an SSO app in a Tomcat error page (mindsdb/mindshub #12228).
_BASIC_IS_OFF = re.compile(
    rb"basic[ -]auth\w*[^<.]{0,60}(disabled|turned off|blocked|not (allowed|permitted|enabled))",
    re.IGNORECASE,
)
_LONGEST_ERROR_PAGE = 64 << 10
# Cloud's v1 API answers bad credentials with a 403 that says one of these (seen by markfluence).
_CLOUD_REFUSALS = ("not permitted to use confluence", "cannot access confluence")


class Transient(errors.ConfluenceUnavailable):
    """Worth another attempt."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _V2Error(msgspec.Struct):
    title: str | None = None


class _ErrorBody(msgspec.Struct):
    message: str | None = None
    errors: list[_V2Error] = []


def is_failed_login(reply: Reply) -> bool:
    """Whether Data Center says so itself, which it may do beside any status."""
    reason = reply.headers.get("X-Seraph-LoginReason", "")
    return "AUTHENTICATED_FAILED" in reason or "AUTHENTICATION_DENIED" in reason


def failure_of(reply: Reply, advice: str) -> errors.ServiceError:
    """`advice` says how to fix refused credentials."""
    status, said = reply.status, _explanation(reply)
    # Sources: chauth/confluence_http_authenticator #31; for the CAPTCHA, cristibaluta/Jit #12.
    login_reason = reply.headers.get("X-Seraph-LoginReason", "")
    if "AUTHENTICATION_DENIED" in login_reason or "X-Authentication-Denied-Reason" in reply.headers:
        return errors.CredentialsRefused(
            "Confluence wants a CAPTCHA after failed logins. Sign in once in a browser, or use a"
            f" personal access token. {advice}"
        )
    if status in (401, 403) and _BASIC_IS_OFF.search(reply.body, 0, _LONGEST_ERROR_PAGE):
        return errors.CredentialsRefused(
            "Basic authentication is switched off on this Confluence, so a password cannot work:"
            f" use a personal access token. {advice}"
        )
    if "scope does not match" in said.lower():
        return errors.Forbidden(
            "The API token lacks a scope that this call needs. Create one with the scopes listed"
            " in docs/security.md."
        )
    if (
        status == 401
        or is_failed_login(reply)
        or (status == 403 and any(words in said.lower() for words in _CLOUD_REFUSALS))
    ):
        return errors.CredentialsRefused(f"Confluence refused the credentials ({status}). {advice}")
    if status == 429:
        wait = _retry_after(reply)
        return errors.Throttled(
            f"Confluence is rate-limiting this account (429). Try again in {max(wait, 1):.0f} s.",
            wait,
        )
    if status >= 500:
        return Transient(f"Confluence failed with HTTP {status}. Try again.", _retry_after(reply))
    if status in (404, 410):
        return errors.NotFound("Confluence has no such content, or this account may not see it.")
    if not reply.is_json or status < 400:
        return _reply_from_something_else(reply)
    if status == 403:
        return errors.Forbidden(f"Confluence forbids this call for the account (403). {said}")
    return errors.InvalidArgument(f"Confluence rejected the request ({status}): {said}")


def _reply_from_something_else(reply: Reply) -> errors.ServiceError:
    if 300 <= reply.status < 400:
        try:
            target = URL(reply.headers.get("Location", ""))
            # A login URL's query and path parameters carry tokens.
            place = f"{target.scheme}://{target.host}" if target.host else ""
            place += target.path.partition(";")[0]
        except ValueError:
            place = "a malformed address"
        return errors.NotConfluence(
            f"The API request was redirected to {place[:200]}. If that is a login page (SSO), use a"
            " personal access token or an address that bypasses it; otherwise correct"
            " CONFLUENCE_BASE_URL."
        )
    if reply.status == 403:
        return errors.NotConfluence(
            "A firewall or proxy in front of Confluence blocked the request (403 with a web page)."
            " Ask its admin to let this host and the User-Agent confluence-mcp through."
        )
    if reply.status < 300:
        return errors.NotConfluence(
            "A web page came back instead of JSON, most likely a login page (SSO) or a proxy's."
            " Check CONFLUENCE_BASE_URL, and that /rest/api can be reached with a token."
        )
    return errors.NotConfluence(
        f"A proxy or web server in front of Confluence answered HTTP {reply.status}. Check"
        " CONFLUENCE_BASE_URL and HTTPS_PROXY, and whether the site needs a client certificate or"
        " the request is too long."
    )


def _explanation(reply: Reply) -> str:
    try:
        body = msgspec.json.decode(reply.body, type=_ErrorBody)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return ""
    said = body.message or " ".join(error.title or "" for error in body.errors)
    return said.rpartition("Exception: ")[2][:300]


def _retry_after(reply: Reply) -> float:
    value = reply.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    try:
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return 0
