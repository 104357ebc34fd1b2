"""Sends GET requests to Confluence under one cap for all calls, with bounded retries.

While a request is in flight, an identical one waits for its reply and is not sent again.
"""

import asyncio
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import aiohttp
import msgspec
import tenacity
from yarl import URL

from search_service import errors
from search_service.confluence.failures import Transient, failure_of
from search_service.confluence.signin.account import MAX_RETRY_WAIT, Account
from search_service.runtime import metrics
from search_service.runtime.call import Call
from search_service.runtime.concurrency import SharedFlights
from search_service.runtime.http import HttpClient, Reply, describe_failure
from search_service.settings import Settings

T = TypeVar("T")
Params = Mapping[str, str | int]

MAX_REPLY_BYTES = 48 << 20
MAX_ATTEMPTS = 4
MAX_REDIRECTS = 5
FIRST_BACKOFF = 0.1
# `Retry-After: 0` is no licence to spin.
MIN_THROTTLE_WAIT = 0.5
# The group is what stays: an escaped backslash, or a whole pair. Then half a pair, escaped or raw.
_SURROGATES = re.compile(
    rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..|\xed[\xa0-\xbf][\x80-\xbf]", re.IGNORECASE
)


class Transport:
    """What all calls share."""

    def __init__(self, http: HttpClient, settings: Settings) -> None:
        self.http = http
        self.timeout = settings.confluence_timeout
        self.slots = asyncio.Semaphore(settings.confluence_max_concurrency)
        self.flights: SharedFlights[Reply] = SharedFlights()


@dataclass
class Requester:
    """One call's requests, under its account, deadline and allowance."""

    transport: Transport
    account: Account
    call: Call
    # False while signing in, which other calls may be waiting for too.
    is_limited: bool = True
    # Whether some reply did not name the user, and so may be an anonymous one.
    saw_unnamed_reply: bool = field(default=False, init=False)

    def for_sign_in(self, account: Account) -> "Requester":
        """Its requests count against this call, but its deadline and allowance stop none."""
        return replace(self, account=account, is_limited=False)

    @property
    def _is_spent(self) -> bool:
        # The last few are kept for checking the credentials, which no allowance may prevent.
        usable = self.call.request_allowance - MAX_ATTEMPTS
        return self.is_limited and self.call.requests_sent >= usable

    async def get_json(self, url: str, params: Params, shape: type[T]) -> T:
        return decode(await self.get(url, params), shape)

    async def get(self, url: str, params: Params) -> Reply:
        reply = await self._retrying(URL(url).with_query(params))
        self.saw_unnamed_reply |= not names_user(reply)
        return reply

    async def download(self, url: str, max_bytes: int) -> Reply:
        """Follows redirects. Credentials stop at the first one that leaves the site."""
        target = URL(url)
        home, at_home = target.origin(), True
        for _ in range(MAX_REDIRECTS):
            reply = await self._retrying(target, max_bytes, signed=at_home, is_file=True)
            if reply.status == 200:
                return reply
            try:
                location = URL(reply.headers.get("Location", ""), encoded=True)
                target = target.join(location).with_user(None)
            except ValueError:
                break
            if target.scheme not in ("https", home.scheme):
                break
            at_home = at_home and target.origin() == home
        raise errors.NotConfluence("The download's redirects do not lead to a file.")

    async def _retrying(
        self, url: URL, max_bytes: int = MAX_REPLY_BYTES, signed: bool = True, is_file: bool = False
    ) -> Reply:
        attempts = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type((Transient, errors.Throttled)),
            wait=_wait,
            stop=self._gives_up,
            reraise=True,
        )
        return await attempts(self._shared_attempt, url, max_bytes, signed, is_file)

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        return (
            state.attempt_number >= MAX_ATTEMPTS
            or self._is_spent
            or _asked_wait(state) > MAX_RETRY_WAIT
            or (self.is_limited and state.upcoming_sleep >= self.call.time_left)
        )

    async def _shared_attempt(self, url: URL, max_bytes: int, signed: bool, is_file: bool) -> Reply:
        """Identical requests share an attempt but retry apart, each within its call's limits."""
        key = (self.account.credentials.identity, str(url), max_bytes, signed, is_file)
        if key in self.transport.flights:
            metrics.SHARED_REQUESTS.inc()
        elif self._is_spent:
            raise errors.ConfluenceUnavailable(
                f"This call has reached its limit of {self.call.request_allowance:g} Confluence"
                " requests. Try again."
            )
        else:
            self.call.requests_sent += 1
        return await self.transport.flights.run(
            key, lambda: self._attempt(url, max_bytes, signed, is_file)
        )

    async def _attempt(self, url: URL, max_bytes: int, signed: bool, is_file: bool) -> Reply:
        credentials = self.account.credentials
        headers = {"Accept": "*/*" if is_file else "application/json"}
        if signed and credentials.authorization:
            headers["Authorization"] = credentials.authorization
        async with self.transport.slots:
            # Asked only now: a refusal may have come while this request waited for its turn.
            self.account.check_usable()
            reply = await self._send(url, headers, max_bytes)
        if (reply.status == 200 and (is_file or reply.is_json)) or (
            is_file and 300 <= reply.status < 400
        ):
            self.account.accepted_at = time.monotonic()
            return reply
        failure = failure_of(reply, credentials.advice)
        if isinstance(failure, errors.Throttled):
            metrics.THROTTLED.inc()
            self.account.throttle(failure.retry_after)
        elif isinstance(failure, errors.CredentialsRefused):
            if is_file:
                # A file host's 401 says nothing about the account.
                raise errors.Forbidden(f"The download was refused ({reply.status}).")
            if self.account.has_password:
                self.account.refuse(failure)
        raise failure

    async def _send(self, url: URL, headers: Mapping[str, str], max_bytes: int) -> Reply:
        status = "none"
        try:
            with metrics.CONFLUENCE_SECONDS.time():
                async with asyncio.timeout(self.transport.timeout):
                    reply = await self.transport.http.send(url, headers, max_bytes=max_bytes)
            status = str(reply.status)
        except TimeoutError:
            raise errors.ConfluenceUnavailable(
                f"Confluence did not answer within {self.transport.timeout:g} s"
                " (CONFLUENCE_TIMEOUT). Try again."
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            lasting = isinstance(error, aiohttp.ClientSSLError | aiohttp.ClientHttpProxyError)
            message = f"Cannot reach Confluence at {url.origin()}: {describe_failure(error)}."
            if url.scheme == "https" and type(error) is aiohttp.ClientConnectionError:
                # Under TLS 1.3 a client without a certificate is simply hung up on.
                message += " If it always does, the site may need CONFLUENCE_CLIENT_CERT_FILE."
            raise (errors.ConfluenceUnavailable if lasting else Transient)(message) from None
        finally:
            metrics.CONFLUENCE_REQUESTS.labels(status).inc()
        return reply


def decode(reply: Reply, shape: type[T]) -> T:
    try:
        try:
            return msgspec.json.decode(reply.body, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Java can cut a text, such as an excerpt, between the two halves of an emoji.
            mended = _SURROGATES.sub(lambda found: found[1] or rb"\ufffd", reply.body)
            return msgspec.json.decode(mended, type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise errors.NotConfluence(
            f"The reply is not the JSON that Confluence's API sends ({error}). Try again, and"
            " check CONFLUENCE_BASE_URL if it goes on."
        ) from None


def names_user(reply: Reply) -> bool:
    """Data Center names the signed-in user in a header, for its access logs."""
    return reply.headers.get("X-AUSERNAME", "") not in ("", "anonymous")


def _asked_wait(state: tenacity.RetryCallState) -> float:
    failure = state.outcome.exception() if state.outcome else None
    if isinstance(failure, errors.Throttled):
        return max(failure.retry_after, MIN_THROTTLE_WAIT)
    return failure.retry_after if isinstance(failure, Transient) else 0


def _wait(state: tenacity.RetryCallState) -> float:
    backoff = FIRST_BACKOFF * 2.0 ** (state.attempt_number - 1)
    return _asked_wait(state) + backoff * random.uniform(0.5, 1.5)
