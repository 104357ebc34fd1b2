"""Whom a request is from: whose credentials it uses, and whose share it takes."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True)
class Caller:
    # An opaque name. Both processes divide their limits between these.
    client: str
    # For Confluence. None means the stored account; malformed or empty ones fail the call.
    credentials: str | None = field(default=None, repr=False)
    # With an OAuth token: the person and the application that it was issued to.
    signed_in_as: str = ""

    def told_apart_by(self, *marks: object) -> Self:
        """Credentials already name a client. Those who share the stored account need more."""
        return self if self.credentials else replace(self, client=digest(self.client, *marks))


class SignInAgain(Exception):
    """Confluence no longer takes the token that is inside the caller's OAuth token."""


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
