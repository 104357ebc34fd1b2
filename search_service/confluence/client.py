"""The way into Confluence: gives each call a `Site` under credentials known to be good."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal

from cachetools import LRUCache

from search_service import errors
from search_service.confluence.allowlist import Allowlist
from search_service.confluence.routes.cloud import Cloud
from search_service.confluence.routes.datacenter import DataCenter
from search_service.confluence.signin.account import Account, Login
from search_service.confluence.signin.credentials import ANONYMOUS, Credentials
from search_service.confluence.signin.login import sign_in
from search_service.confluence.site import Site
from search_service.confluence.transport import Requester, Transport
from search_service.runtime.call import Call
from search_service.runtime.concurrency import SharedFlights, Tasks
from search_service.runtime.http import HttpClient
from search_service.settings import Settings

MAX_ACCOUNTS = 10_000


class Confluence:
    def __init__(self, http: HttpClient, settings: Settings) -> None:
        self._settings = settings
        self._transport = Transport(http, settings)
        self._allowlist = Allowlist(settings.confluence_spaces)
        self._logins: SharedFlights[Login] = SharedFlights()
        self._callers: LRUCache[bytes, Account] = LRUCache(MAX_ACCOUNTS)
        self._stored = Account(ANONYMOUS) if settings.confluence_anonymous else None
        if settings.confluence_api_token and not settings.require_caller_credentials:
            secret = settings.confluence_api_token.get_secret_value()
            self._stored = Account(Credentials.stored(settings.confluence_username, secret))

    @asynccontextmanager
    async def visit(self, call: Call) -> AsyncIterator[Site]:
        """Leaving the block fails if Confluence turns out to have answered as to nobody."""
        requester = Requester(self._transport, self._account(call.authorization), call)
        account = requester.account
        checked = not account.login
        login = account.login or await self._sign_in(requester)
        call.user = login.username
        kind = Cloud if login.address.is_cloud else DataCenter

        with Tasks() as tasks:
            due = account.is_checked_on_every_call and not checked
            check = tasks.start(self._sign_in(requester)) if due else None
            try:
                yield kind(requester, login.address, self._allowlist)
            except (errors.NotFound, errors.Forbidden, errors.CredentialsRefused) as failure:
                if not account.has_token:
                    raise
                await (check or self._sign_in(requester))
                if isinstance(failure, errors.CredentialsRefused):
                    raise errors.ConfluenceUnavailable(
                        "Confluence refused one request, yet still accepts the token. Try again."
                    ) from None
                raise
            if check or (login.names_user and requester.saw_unnamed_reply):
                await (check or self._sign_in(requester))

    async def check(self, call: Call) -> Login | None:
        """Signs in afresh. With no credentials to try, only sees that Confluence answers."""
        if call.authorization is None and not self._stored:
            with suppress(errors.CredentialsRefused, errors.Forbidden):
                await self._sign_in(Requester(self._transport, Account(ANONYMOUS), call))
            return None
        account = self._account(call.authorization)
        login = await self._sign_in(Requester(self._transport, account, call))
        call.user = login.username
        return login

    def stored_password_mode(self) -> Literal["session", "password"] | None:
        """What has been carrying the stored account's requests, if it has a password."""
        if not (self._stored and self._stored.has_password):
            return None
        session = self._stored.sessions.current
        return "session" if session and session.has_worked else "password"

    async def _sign_in(self, requester: Requester) -> Login:
        account = requester.account
        return await self._logins.run(
            account,
            lambda: sign_in(requester.for_sign_in(account), self._settings),
            # Confluence counts a failed login whether or not we stay to hear of it.
            always_finish=account.has_password,
        )

    def _account(self, authorization: str | None) -> Account:
        if authorization is not None:
            credentials = Credentials.of_caller(authorization)
            if not (account := self._callers.get(credentials.identity)):
                account = self._callers[credentials.identity] = Account(credentials)
            return account
        if not self._stored:
            raise errors.CredentialsRefused(
                "This service stores no Confluence credentials. Send your own in the"
                " X-Confluence-Authorization header."
            )
        return self._stored
