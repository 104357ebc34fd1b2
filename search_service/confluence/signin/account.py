"""What is remembered about one set of credentials between calls."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import structlog

from search_service.confluence.address import Address
from search_service.confluence.signin.credentials import Credentials
from search_service.confluence.signin.session import Sessions
from search_service.errors import CredentialsRefused, Throttled

# After the first refusal in a row, the second and so on. Data Center counts failed logins until one
# succeeds, and by default locks at the third. A token locks nothing, and its refusal may be stray.
PASSWORD_PAUSES = (15 * 60, 24 * 60 * 60)
TOKEN_PAUSES = (2, 30, 5 * 60)
MAX_RETRY_WAIT, MAX_HOLD = 10, 15 * 60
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


@dataclass(eq=False)
class Account:
    credentials: Credentials
    login: Login | None = None
    is_cloud: bool = False
    sessions: Sessions = field(default_factory=Sessions)
    # The body of a refusal that visitors got as well, so that it may be a proxy's.
    doubted_refusal: bytes | None = None
    _doubted_refusals: int = 0
    _throttled_at: float = -math.inf
    _site_search_refused_at: float = -math.inf
    _held_until: float = -math.inf
    _refused_until: float = -math.inf
    _refusals: int = 0
    _refusal: str = ""

    @property
    def has_password(self) -> bool:
        """A password fails loudly and can lock the account. A token can lapse into anonymity."""
        return self.credentials.is_basic and not self.is_cloud

    @property
    def has_token(self) -> bool:
        return bool(self.credentials.authorization) and not self.has_password

    @property
    def is_checked_on_every_call(self) -> bool:
        """Where replies do not name the user, nothing in them shows that a token has lapsed."""
        return self.has_token and not (self.login and self.login.names_user)

    @property
    def is_throttled(self) -> bool:
        return time.monotonic() - self._throttled_at < THROTTLE_MEMORY

    @property
    def has_site_search(self) -> bool:
        return time.monotonic() - self._site_search_refused_at > SITE_SEARCH_PAUSE

    def note_site_search_refused(self) -> None:
        self._site_search_refused_at = time.monotonic()

    def check_usable(self) -> None:
        now = time.monotonic()
        if self._refused_until == math.inf:
            raise CredentialsRefused(
                f"{self._refusal} They will not be sent again until a restart, to keep the account"
                " from being locked."
            )
        if now < self._refused_until:
            left = math.ceil(self._refused_until - now)
            pause = f"{left} s" if left < 120 else f"{math.ceil(left / 60)} minutes"
            why = ", to keep the account from being locked" if self.has_password else ""
            raise CredentialsRefused(
                f"{self._refusal} They will not be sent again for {pause}{why}."
            )
        if now < self._held_until:
            wait = math.ceil(self._held_until - now)
            raise Throttled(
                f"Confluence is rate-limiting this account (429). Try again in {wait} s.", wait
            )

    def confirm(self, login: Login) -> None:
        self.login, self.is_cloud = login, login.address.is_cloud
        if not self._is_paused:
            self._reset_refusals()

    def accept_password(self, set_cookies: Iterable[str], reply_names_user: bool) -> None:
        # In a pause, this is the late reply to a request from before the password was changed.
        if not self._is_paused:
            self._reset_refusals()
            self.sessions.open(set_cookies, replies_name_user=reply_names_user)

    def refuse(self, refusal: CredentialsRefused) -> None:
        """Refusals within one pause count as one: they are of requests that were sent together."""
        if not self._is_paused:
            self._pause(refusal)

    def note_failed_login(self, refusal: CredentialsRefused) -> None:
        """Each one counts, as it does in Confluence."""
        self.sessions.note_failed_login()
        self._pause(refusal)

    def doubt_refusal(self, body: bytes) -> None:
        self.doubted_refusal = body
        self._doubted_refusals += 1
        self._refusal += (
            " Requests with no credentials get the same reply, so it may be a proxy's. If that"
            " changes, the password is tried again at once."
        )

    def take_back_doubted_refusals(self) -> None:
        """They were a proxy's, so Confluence has not counted them."""
        if self._doubted_refusals:
            self._reset_refusals(self._refusals - self._doubted_refusals)
            if self._refusals < len(PASSWORD_PAUSES):
                self._refused_until = -math.inf

    def _reset_refusals(self, to: int = 0) -> None:
        self._refusals, self._doubted_refusals, self.doubted_refusal = to, 0, None

    @property
    def _is_paused(self) -> bool:
        return time.monotonic() < self._refused_until

    def _pause(self, refusal: CredentialsRefused) -> None:
        pauses = PASSWORD_PAUSES if self.has_password else TOKEN_PAUSES
        pause: float = pauses[min(self._refusals, len(pauses) - 1)]
        self._refusals += 1
        if self.has_password and self._refusals >= len(pauses) and not self.credentials.from_caller:
            # Nobody may be watching, and one more try would lock the account.
            pause = math.inf
        self._refusal, self._refused_until = str(refusal), time.monotonic() + pause
        structlog.get_logger().warning(
            "credentials refused", cause=self._refusal, pause=f"{pause} s"
        )

    def throttle(self, asked_wait: float) -> None:
        """A wait too long to sleep through holds back every call of the account."""
        self._throttled_at = time.monotonic()
        if asked_wait > MAX_RETRY_WAIT:
            self._held_until = self._throttled_at + min(asked_wait, MAX_HOLD)
