"""One attempt at one request: its turn, its credentials, and what its reply says about them."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import aiohttp
from yarl import URL

from search_service import errors
from search_service.confluence.failures import Transient, failure_of, is_failed_login
from search_service.confluence.signin.account import Account, Login
from search_service.confluence.signin.current_user import CURRENT_USER, is_signed_in, names_user
from search_service.confluence.signin.session import Session
from search_service.runtime import metrics
from search_service.runtime.call import Call
from search_service.runtime.concurrency import overlook_failure
from search_service.runtime.http import HttpClient, Reply, describe_failure
from search_service.runtime.slots import Claimant, FairSlots, Slot
from search_service.settings import Settings

MAX_REPLY_BYTES = 48 << 20
# From this many requests at once, one of them is kept for probes.
_LEAST_TO_KEEP_ONE = 8
_SESSIONS_TRIED = 2
# A small reply is not worth asking for twice, and it may be a refusal that must be heard.
_NEVER_DROPPED_BYTES = 128 << 10
_PROBES = Claimant("probes and the stored account's sign-in")


@dataclass(frozen=True, slots=True)
class Request:
    url: URL
    max_bytes: int = MAX_REPLY_BYTES
    # False once a download has been redirected off the site.
    is_signed: bool = True
    is_file: bool = False
    # Other calls may wait for a sign-in too, so no call's limits apply to it.
    is_sign_in: bool = False


class NoRoom(Exception):
    """A reply was dropped, because waiting for memory would keep a request slot from others."""

    def __init__(self, size: int) -> None:
        self.size = size


class Sender:
    """Holds all calls to one cap on requests in flight."""

    def __init__(self, http: HttpClient, settings: Settings) -> None:
        self.http = http
        self.settings = settings
        cap = settings.confluence_max_concurrency
        keeps_one = cap >= _LEAST_TO_KEEP_ONE
        self._slots = FairSlots(cap - keeps_one)
        self._probe_slots = FairSlots(1) if keeps_one else self._slots

    async def send(self, request: Request, account: Account, call: Call) -> Reply:
        """Gives a wanted reply, or raises what an unwanted one means."""
        is_probe = request.is_sign_in and not account.credentials.from_caller
        slots, claimant = (self._probe_slots, _PROBES) if is_probe else (self._slots, call.claimant)
        with await slots.take(claimant, weight=call.requests_sent):
            attempt = _Attempt(self, request, account, call, claimant)
            if request.is_signed and account.has_password:
                return await attempt.with_session_or_password()
            return attempt.judged(await attempt.with_credentials())


@dataclass(slots=True)
class _Attempt:
    sender: Sender
    request: Request
    account: Account
    call: Call
    claimant: Claimant

    async def with_credentials(self, on_start: Callable[[int], None] | None = None) -> Reply:
        # Asked only now: a refusal may have come while this request waited for its turn.
        self.account.check_usable()
        authorization = self.account.credentials.authorization if self.request.is_signed else ""
        headers = {"Authorization": authorization} if authorization else {}
        return await self._exchange(self.request, headers, on_start)

    async def with_session_or_password(self) -> Reply:
        """Sends the request under the account's session if it can. See session.py."""
        if (doubted := self.account.doubted_refusal) is not None:
            answer = await self._ask_as_visitor()
            if answer and answer.is_json and answer.body != doubted:
                self.account.take_back_doubted_refusals()
        turns = self.account.sessions.password_turns
        for _ in range(_SESSIONS_TRIED):
            session = self._usable_session()
            if not session:
                turn = await turns.take(self.claimant)
                # Whoever had the turn before may have opened one.
                if not (session := self._usable_session()):
                    return await self._with_password(turn)
                turn.release()
            # Where replies name nobody, the password saves the request that checks the session.
            prefers_password = session.is_due_for_renewal or not self._replies_name_user
            if prefers_password and (free_turn := turns.try_take(self.claimant)):
                return await self._with_password(free_turn)
            if reply := await self._under(session):
                return self.judged(reply)
        return await self._with_password(await turns.take(self.claimant))

    @property
    def _replies_name_user(self) -> bool:
        return bool(self.account.login and self.account.login.names_user)

    def _usable_session(self) -> Session | None:
        # A sign-in is meant to try the password itself.
        return None if self.request.is_sign_in else self.account.sessions.current

    async def _with_password(self, turn: Slot) -> Reply:
        """Keeps the turn until Confluence has judged the password, even if the call ends first."""
        accepted = asyncio.get_running_loop().create_future()

        def on_start(status: int) -> None:
            # A long download need not keep the turn. A page of JSON may bring the next session.
            if status == 200 and self.request.is_file:
                turn.release()
                accepted.set_result(None)

        async def send() -> Reply:
            with turn:
                reply = await self.with_credentials(on_start)
                try:
                    self.judged(reply)
                except errors.CredentialsRefused:
                    answer = None if is_failed_login(reply) else await self._ask_as_visitor()
                    if answer and (answer.status, answer.body) == (reply.status, reply.body):
                        self.account.doubt_refusal(reply.body)
                    raise
                if not self.request.is_file:
                    self.account.accept_password(reply.cookies, names_user(reply))
                return reply

        sending = asyncio.create_task(send())
        sending.add_done_callback(overlook_failure)
        try:
            return await asyncio.shield(sending)
        finally:
            accepted.add_done_callback(lambda _: sending.cancel())

    async def _under(self, session: Session) -> Reply | None:
        """None if the session has expired, in which case Confluence answers as to a visitor."""
        self.account.check_usable()
        cookie = {"Cookie": session.cookie}
        reply = await self._exchange(self.request, cookie)
        if _is_passing_fault(reply):
            return reply
        is_live = names_user(reply)
        login = self.account.login
        if not is_live and login and (self.request.is_file or not login.names_user):
            # A session that is live after the reply was live for it.
            self.call.requests_sent += 1
            answer = await self._exchange(_who_am_i(login), cookie)
            if _is_passing_fault(answer):
                return answer
            is_live = is_signed_in(answer)
        if is_live:
            self.account.sessions.confirm(session)
            return reply
        self.account.sessions.drop(session)
        self.call.requests_sent += 1
        return None

    async def _ask_as_visitor(self) -> Reply | None:
        """Shows whether a proxy turns everybody away, and costs no failed login."""
        if not (login := self.account.login):
            return None
        try:
            answer = await self._exchange(_who_am_i(login), {})
        except errors.ServiceError:
            return None
        return None if _is_passing_fault(answer) else answer

    def judged(self, reply: Reply) -> Reply:
        """Gives a wanted reply back. Of any other, notes what it means and raises that."""
        is_file, account = self.request.is_file, self.account
        is_wanted = (reply.status == 200 and (is_file or reply.is_json)) or (
            is_file and 300 <= reply.status < 400
        )
        if is_wanted and not (account.has_password and is_failed_login(reply)):
            return reply
        failure = failure_of(reply, account.credentials.advice)
        if isinstance(failure, errors.Throttled):
            metrics.THROTTLED.inc()
            account.throttle(failure.retry_after)
        elif isinstance(failure, errors.CredentialsRefused):
            is_of_confluence = self.request.is_signed and "X-Seraph-LoginReason" in reply.headers
            if is_file and not is_of_confluence:
                # A file host's 401 says nothing about the account.
                raise errors.Forbidden(f"The download was refused ({reply.status}).")
            if account.has_password:
                account.note_failed_login(failure)
        raise failure

    async def _exchange(
        self,
        request: Request,
        credentials: Mapping[str, str],
        on_start: Callable[[int], None] | None = None,
    ) -> Reply:
        url, settings = request.url, self.sender.settings
        extra = settings.headers_for(url) if request.is_signed else {}
        headers = {"Accept": "*/*" if request.is_file else "application/json"} | extra
        for name, value in credentials.items():
            # An SSO gateway's cookie goes beside the session's.
            headers[name] = f"{extra[name]}; {value}" if name in extra else value
        status, started = "none", time.monotonic()
        try:
            reply = await self.sender.http.send(
                url,
                headers,
                max_bytes=request.max_bytes,
                silence=settings.confluence_timeout,
                on_start=on_start,
                on_size=None if request.is_sign_in else self._check_room,
            )
            status = str(reply.status)
        except TimeoutError:
            raise errors.ConfluenceUnavailable(
                f"Confluence did not answer within {settings.confluence_timeout:g} s"
                " (CONFLUENCE_TIMEOUT). Try again."
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise _unreachable(url, error) from None
        finally:
            metrics.count_request(status, time.monotonic() - started)
        return reply

    def _check_room(self, size: int) -> None:
        if size > _NEVER_DROPPED_BYTES and not self.call.room.try_reserve(size):
            raise NoRoom(size)


def _who_am_i(login: Login) -> Request:
    return Request(URL(login.address.api_root + CURRENT_USER), is_sign_in=True)


def _is_passing_fault(reply: Reply) -> bool:
    """These often come from a proxy, and say nothing about the session."""
    return reply.status == 429 or reply.status >= 500


def _unreachable(url: URL, error: Exception) -> errors.ConfluenceUnavailable:
    lasting = isinstance(error, aiohttp.ClientSSLError | aiohttp.ClientHttpProxyError)
    message = f"Cannot reach Confluence at {url.origin()}: {describe_failure(error)}."
    if url.scheme == "https" and type(error) is aiohttp.ClientConnectionError:
        # Under TLS 1.3 a client without a certificate is simply hung up on.
        message += " If it always does, the site may need CONFLUENCE_CLIENT_CERT_FILE."
    return (errors.ConfluenceUnavailable if lasting else Transient)(message)
