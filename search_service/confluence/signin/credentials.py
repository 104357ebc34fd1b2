"""Confluence credentials: the stored ones, or a caller's own."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property

from confluence_search.runtime.settings import SettingsError
from search_service.errors import CredentialsRefused

_HEADER = re.compile(r"(bearer|basic) +([!-~]{1,8192})", re.IGNORECASE)


@dataclass(frozen=True)
class Credentials:
    authorization: str = field(repr=False)
    from_caller: bool = False

    @classmethod
    def stored(cls, username: str, secret: str) -> "Credentials":
        if not username:
            if not _HEADER.fullmatch(f"Bearer {secret}"):
                raise SettingsError(
                    "CONFLUENCE_API_TOKEN is not a personal access token; with a password, set"
                    " CONFLUENCE_USERNAME too"
                )
            return cls(f"Bearer {secret}")
        if ":" in username:
            raise SettingsError("CONFLUENCE_USERNAME must not hold a colon")
        try:
            # Data Center decodes Basic as Latin-1 (Kong/insomnia #1558, of Jira).
            pair = f"{username}:{secret}".encode("latin-1")
        except UnicodeEncodeError:
            raise SettingsError(
                "CONFLUENCE_USERNAME or CONFLUENCE_API_TOKEN has letters outside Latin-1, which"
                " Confluence cannot read: use a personal access token and leave the user name empty"
            ) from None
        return cls(f"Basic {base64.b64encode(pair).decode()}")

    @classmethod
    def of_caller(cls, header: str) -> "Credentials":
        match = _HEADER.fullmatch(header.strip())
        if not match:
            raise CredentialsRefused(
                'X-Confluence-Authorization must be "Bearer <personal access token>" or'
                ' "Basic <base64 of user:password or email:token>".'
            )
        return cls(f"{match[1].capitalize()} {match[2]}", from_caller=True)

    @cached_property
    def identity(self) -> bytes:
        """What caches are keyed by. It covers the secret, so knowing a user name opens nothing."""
        return hashlib.sha256(self.authorization.encode()).digest()

    @property
    def is_basic(self) -> bool:
        return self.authorization.startswith("Basic ")

    @property
    def advice(self) -> str:
        if not self.authorization:
            return "Set CONFLUENCE_API_TOKEN in place of CONFLUENCE_ANONYMOUS."
        if self.from_caller:
            return "Check X-Confluence-Authorization; a personal access token goes as Bearer."
        return (
            "Check CONFLUENCE_USERNAME and CONFLUENCE_API_TOKEN, then restart. With a personal"
            " access token, leave CONFLUENCE_USERNAME empty; on Cloud it is the account's email,"
            " or empty for a service account."
        )


ANONYMOUS = Credentials("")
