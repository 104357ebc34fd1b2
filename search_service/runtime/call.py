"""The context of one gRPC call: who asks, by when, at what cost, and what had to be left out."""

import math
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from search_service import errors
from search_service.runtime.room import Memory, Room
from search_service.runtime.slots import Claimant

T = TypeVar("T")

# Work stops this long before the deadline, so that a partial answer can still be sent.
_SECONDS_TO_ANSWER = 0.25
_A_DAY = 24 * 60 * 60


@dataclass(eq=False)
class Call:
    # The caller's own Confluence credentials. An empty header is not the same as none.
    authorization: str | None = field(default=None, repr=False)
    # Tells apart the clients of a gateway, which may all share the stored account.
    client: str = ""
    # On the clock of time.monotonic().
    deadline: float = math.inf
    # The most requests that the call may send to Confluence, retries included.
    request_allowance: float = math.inf
    requests_sent: int = 0
    # What the answer lacks, and why. They go into the response.
    warnings: list[str] = field(default_factory=list)
    # Its requests and jobs yield to those of calls that a person is waiting for.
    is_background: bool = False
    # Confluence's name for the account, once it has signed in.
    user: str = ""
    # Shared by all calls, to bound their bytes in flight.
    memory: Memory | None = field(default=None, repr=False)

    @cached_property
    def claimant(self) -> Claimant:
        """Whose share of each limit the call takes."""
        caller = self.authorization or self.client
        return Claimant(caller, self.is_background, self.deadline - _SECONDS_TO_ANSWER)

    @cached_property
    def room(self) -> Room:
        return Room(self.memory, self.claimant)

    @property
    def time_left(self) -> float:
        """Seconds of work that remain. Always finite, so that it can serve as a timeout."""
        return min(self.deadline - time.monotonic(), _A_DAY) - _SECONDS_TO_ANSWER

    def warn(self, *warnings: str) -> None:
        self.warnings += [text for text in dict.fromkeys(warnings) if text not in self.warnings]

    async def or_else(self, work: Awaitable[T], fallback: T, warning: str) -> T:
        """Awaits a part that the answer is still useful without. Its failure becomes a warning."""
        try:
            return await work
        except errors.CredentialsRefused:
            raise
        except errors.ServiceError as failure:
            self.warn(f"{warning} {failure}")
            return fallback
