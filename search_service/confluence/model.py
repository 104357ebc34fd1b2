"""Confluence's things as the rest of the service sees them, the same on both deployments."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

T = TypeVar("T")

ARCHIVED, HISTORICAL = "archived", "historical"
# Cloud's kinds of content that have no text to read, and can have pages under them.
CONTAINERS = ("folder", "whiteboard", "database", "embed")


@dataclass(frozen=True, slots=True)
class Ref:
    id: str
    title: str


@dataclass(frozen=True, slots=True)
class Space:
    key: str = ""
    name: str = ""
    type: str = ""
    url: str = ""
    id: str = ""
    # "archived", or empty when current.
    status: str = ""
    # False if Confluence sent no status. `Site` finds it out before it returns the space.
    is_status_known: bool = True
    # Set by `Site.space` only. Empty if there is none that the account may see.
    home_id: str = ""


@dataclass(slots=True)
class Content:
    """A page, blog post, comment, attachment or, in search results, a space."""

    id: str
    type: str
    title: str
    url: str = ""
    space: Space = Space()
    version: int = 0
    modified: datetime | None = None
    author: str = ""
    # What the author wrote about this version. Only REST v1 rows have it.
    message: str = ""
    # Set on an earlier version: the number of the current one.
    latest_version: int = 0
    # "archived" (by itself or with its space) or "historical". Empty when current.
    status: str = ""
    ancestors: list[Ref] = field(default_factory=list)
    container: Ref | None = None
    labels: list[str] = field(default_factory=list)
    # False where that is not known.
    has_comments: bool = False
    excerpt: str = ""
    # None where that format was not asked for, or did not come.
    view: str | None = None
    storage: str | None = None
    media_type: str = ""
    file_size: int = 0
    download_path: str = ""
    expansions: dict[str, Any] = field(default_factory=dict)
    # Whole lists of child pages or attachments that came in the same reply, by type.
    known_children: dict[str, list["Content"]] = field(default_factory=dict)

    def place_in(self, space: Space) -> None:
        """Content of an archived space is archived."""
        self.space, self.status = space, self.status or space.status

    def can_hold(self, kind: str) -> bool:
        return self.type == "page" or self.type in (CONTAINERS if kind == "page" else ["blogpost"])


@dataclass(slots=True)
class Comment:
    content: Content
    # The text that an inline comment is attached to.
    anchor: str = ""
    resolved: bool = False
    replies: list["Comment"] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Batch(Generic[T]):
    items: list[T]
    # Where the list goes on, in the deployment's own terms. Empty at its end.
    next: str = ""
    # Bytes of the replies that it came in. Set by searches only.
    size: int = 0
