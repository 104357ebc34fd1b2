"""Keeps a changed password from locking its account.

Data Center locks an account at the third failed login, and each request that carries a password
is a login. So the password travels in one request at a time, and the session cookie of its reply
carries the rest. That a site honours the cookie over REST is unverified. Where it does not, the
password travels in two requests at a time.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from search_service.runtime.slots import FairSlots

# A session outlives a change of password, so the password is shown again this often.
RENEW_SECONDS = 60
# After this many sessions in a row that never worked, the site is taken to ignore them for a while.
_USELESS_IN_A_ROW = 2
_RETRY_SECONDS = 10 * 60


@dataclass(eq=False)
class Session:
    # All the site's cookies, as one header. A cluster's balancer finds the node by one of them.
    cookie: str = field(repr=False)
    opened_at: float = field(default_factory=time.monotonic)
    has_worked: bool = False

    @property
    def is_due_for_renewal(self) -> bool:
        return time.monotonic() - self.opened_at >= RENEW_SECONDS


class Sessions:
    """One account's current session, and the turns at sending its password."""

    def __init__(self) -> None:
        self.current: Session | None = None
        self.password_turns = FairSlots(1)
        self._useless = 0
        self._retry_at = -math.inf

    def open(self, set_cookies: Iterable[str], *, replies_name_user: bool) -> None:
        """Takes the cookies of a reply to the password."""
        pairs = [header.partition(";")[0].strip() for header in set_cookies]
        cookie = "; ".join(pair for pair in pairs if "=" in pair and pair.isascii())
        needs_one = not self.current or self.current.is_due_for_renewal
        if cookie and needs_one and time.monotonic() >= self._retry_at:
            self.current = Session(cookie)
        self.password_turns.resize(1 if self.current and replies_name_user else 2)

    def confirm(self, session: Session) -> None:
        session.has_worked, self._useless = True, 0

    def drop(self, session: Session) -> None:
        """Confluence did not know the user by this session."""
        if session is not self.current:
            return
        self.current = None
        self._useless += not session.has_worked
        if self._useless >= _USELESS_IN_A_ROW:
            self._retry_at = time.monotonic() + _RETRY_SECONDS

    def note_failed_login(self) -> None:
        self.current = None
        self.password_turns.resize(1)
