"""A call's GET requests to Confluence, with bounded retries. `sending.py` makes each attempt.

While a request is in flight, an identical one waits for its reply and is not sent again.
"""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import msgspec
import tenacity
from yarl import URL

from search_service import errors
from search_service.confluence.failures import Transient
from search_service.confluence.sending import NoRoom, Request, Sender
from search_service.confluence.signin.account import MAX_RETRY_WAIT, Account
from search_service.confluence.signin.current_user import names_user
from search_service.runtime import metrics
from search_service.runtime.call import Call
from search_service.runtime.concurrency import SharedFlights
from search_service.runtime.http import HttpClient, Reply
from search_service.settings import Settings

T = TypeVar("T")
Params = Mapping[str, str | int]

MAX_ATTEMPTS = 4
MAX_REDIRECTS = 5
FIRST_BACKOFF = 0.1
# `Retry-After: 0` has caused endless retry loops (mcp-atlassian PR 1544).
MIN_THROTTLE_WAIT = 0.5
_WORTH_RETRYING = (Transient, errors.Throttled)
# The group is what stays: an escaped backslash, or a whole pair. Then half a pair, escaped or raw.
_SURROGATES = re.compile(
    rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..|\xed[\xa0-\xbf][\x80-\xbf]", re.IGNORECASE
)


class Transport:
    """What all calls share."""

    def __init__(self, http: HttpClient, settings: Settings) -> None:
        self.sender = Sender(http, settings)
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
        reply = await self._fetch(
            Request(URL(url).with_query(params), is_sign_in=not self.is_limited)
        )
        self.saw_unnamed_reply |= not names_user(reply)
        return reply

    async def download(self, url: str, max_bytes: int) -> Reply:
        """Follows redirects. Credentials stop at the first one that leaves the site."""
        target = URL(url)
        home, at_home = target.origin(), True
        for _ in range(MAX_REDIRECTS):
            reply = await self._fetch(Request(target, max_bytes, is_signed=at_home, is_file=True))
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

    async def _fetch(self, request: Request) -> Reply:
        try:
            return await self._with_room(request)
        except _WORTH_RETRYING as failure:
            first_failure = [failure]

        # Tenacity comes in only now, as its bookkeeping would cost time on every request.
        async def attempt() -> Reply:
            if first_failure:
                raise first_failure.pop()
            return await self._with_room(request)

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_WORTH_RETRYING),
            wait=_wait,
            stop=self._gives_up,
            reraise=True,
        )
        return await retrying(attempt)

    def _gives_up(self, state: tenacity.RetryCallState) -> bool:
        return (
            state.attempt_number >= MAX_ATTEMPTS
            or self._is_spent
            or _asked_wait(state) > MAX_RETRY_WAIT
            or (self.is_limited and state.upcoming_sleep >= self.call.time_left)
        )

    async def _with_room(self, request: Request) -> Reply:
        """Each drop moves the call up a class of size, so there are few."""
        if request.is_sign_in:
            return await self._shared_attempt(request)
        while True:
            try:
                reply = await self._shared_attempt(request)
                break
            except NoRoom as dropped:
                size = dropped.size
            # Outside the handler, whose traceback holds the part of the reply that came.
            await self.call.room.reserve(size)
        await self.call.room.receive(len(reply.body))
        return reply

    async def _shared_attempt(self, request: Request) -> Reply:
        """Identical requests share an attempt but retry apart, each within its call's limits."""
        key = (self.account.credentials.identity, request, self.call.is_background)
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
            key, lambda: self.transport.sender.send(request, self.account, self.call)
        )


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


def _asked_wait(state: tenacity.RetryCallState) -> float:
    failure = state.outcome.exception() if state.outcome else None
    if isinstance(failure, errors.Throttled):
        return max(failure.retry_after, MIN_THROTTLE_WAIT)
    return failure.retry_after if isinstance(failure, Transient) else 0


def _wait(state: tenacity.RetryCallState) -> float:
    backoff = FIRST_BACKOFF * 2.0 ** (state.attempt_number - 1)
    return _asked_wait(state) + backoff * random.uniform(0.5, 1.5)
