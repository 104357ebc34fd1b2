"""CONFLUENCE_SPACES. Whatever cannot be shown to lie inside it is outside."""

import re
from collections.abc import Sequence

from search_service.errors import SpaceNotAllowed

# Expansions that stay within a result's own space, however the result was found.
_SAFE_EXPANSION = re.compile(
    r"(ancestors|container|children\.(page|comment|attachment)|descendants\.(page|comment))"
    r"(\.(space|version))?"
    r"|space|version|history(\.lastUpdated)?|metadata\.labels|extensions|body\.(storage|view)"
)


class Allowlist:
    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = tuple(keys)
        # Confluence ignores the case of a key.
        self._folded = {key.lower() for key in keys}

    def __bool__(self) -> bool:
        return bool(self.keys)

    @property
    def notice(self) -> str:
        """For an empty result, which might otherwise be taken to cover the whole site."""
        return f"Only these spaces can be searched: {', '.join(self.keys)}." if self else ""

    def admits(self, key: str) -> bool:
        return not self or key.lower() in self._folded

    def require(self, key: str) -> None:
        if not self.admits(key):
            raise SpaceNotAllowed(
                "That is outside the spaces this service may read (CONFLUENCE_SPACES):"
                f" {', '.join(self.keys)}."
            )

    def narrow(self, asked: Sequence[str]) -> tuple[str, ...]:
        """The spaces to search. Empty means all."""
        for key in asked:
            self.require(key)
        return tuple(asked) or self.keys

    def require_expansion(self, name: str) -> None:
        if self and not _SAFE_EXPANSION.fullmatch(name):
            raise SpaceNotAllowed(
                f'The expansion "{name}" could reach outside CONFLUENCE_SPACES. Use ancestors,'
                " container, children.page, history, metadata.labels, body.storage or body.view."
            )
