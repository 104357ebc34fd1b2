"""What is remembered about one set of credentials between calls."""

import math
import time
from dataclasses import dataclass

from search_service.confluence.address import Address
from search_service.confluence.credentials import Credentials
from search_service.errors import CredentialsRefused, Throttled

REFUSAL_PAUSE = 15 * 60
# Data Center counts failed logins until one succeeds, and by default locks at the third.
SECOND_PASSWORD_REFUSAL_PAUSE = 24 * 60 * 60
# For this long after a 429, searches send fewer variants.
THROTTLE_MEMORY = 60
# After siteSearch is refused, `text` stands in for this long.
SITE_SEARCH_PAUSE = 10 * 60


@dataclass(frozen=True)
class Login:
    username: str
    address: Address
    # Whether the site names the user in each reply's headers.
    names_user: bool


@dataclass
class Account:
    credentials: Credentials
    login: Login | None = None
    # When Confluence last showed that it knows these credentials.
    confirmed_at: float = -math.inf
    _throttled_at: float = -math.inf
    _site_search_refused_at: float = -math.inf
    _held_until: float = -math.inf
    _refused_until: float = -math.inf
    _refusal: str = ""

    @property
    def has_password(self) -> bool:
        """A password fails loudly and can lock the account. A token can lapse into anonymity."""
        return self.credentials.is_basic and not (self.login and self.login.address.is_cloud)

    @property
    def is_throttled(self) -> bool:
        return time.monotonic() - self._throttled_at < THROTTLE_MEMORY

    @property
    def has_site_search(self) -> bool:
        return time.monotonic() - self._site_search_refused_at > SITE_SEARCH_PAUSE

    def lacks_site_search(self) -> None:
        self._site_search_refused_at = time.monotonic()

    def check_usable(self) -> None:
        now = time.monotonic()
        if now < self._refused_until:
            minutes = math.ceil((self._refused_until - now) / 60)
            raise CredentialsRefused(
                f"{self._refusal} To keep the account from being locked, they will not be sent"
                f" again for {minutes} minutes."
            )
        if now < self._held_until:
            wait = math.ceil(self._held_until - now)
            raise Throttled(
                f"Confluence is rate-limiting this account (429). Try again in {wait} s.", wait
            )

    def confirm(self, login: Login) -> None:
        self.login, self.confirmed_at = login, time.monotonic()
        self._refusal, self._refused_until = "", -math.inf

    def refuse(self, refusal: CredentialsRefused) -> None:
        now = time.monotonic()
        if now >= self._refused_until:
            again = self._refusal and self.has_password
            self._refused_until = now + (SECOND_PASSWORD_REFUSAL_PAUSE if again else REFUSAL_PAUSE)
        self._refusal, self.confirmed_at = str(refusal), -math.inf

    def throttle(self, hold_for: float) -> None:
        self._throttled_at = time.monotonic()
        self._held_until = max(self._held_until, self._throttled_at + hold_for)
