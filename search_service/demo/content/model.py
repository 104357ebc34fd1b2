"""What a demo wiki is made of, and who can log in to it."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone

CLOUD_ID = "0d3e0000-1111-4222-8333-444455556666"
# Pages can lie under these. Data Center has none, and shows such pages one level up.
CLOUD_ONLY = ("folder", "whiteboard", "database", "embed")
ACCOUNT_TIME_ZONE = timezone(timedelta(hours=3))


@dataclass(frozen=True)
class User:
    username: str
    display_name: str
    user_key: str
    account_id: str
    sees_restricted: bool

    @property
    def email(self) -> str:
        return f"{self.username}@example.com"

    @property
    def password(self) -> str:
        return f"{self.username}-demo-password"

    @property
    def token(self) -> str:
        """A personal access token on Data Center, an API token on Cloud."""
        return f"{self.username}-demo-token"

    @property
    def scoped_token(self) -> str:
        """A Cloud token that works only under /ex/confluence/{cloudId}."""
        return f"{self.username}-demo-scoped-token"


USERS = {
    "alice": User("alice", "Alice Orlova", "8a7f808a0001", "712020:0a11ce", sees_restricted=True),
    "bob": User("bob", "Bob Miller", "8a7f808a0002", "712020:000b0b", sees_restricted=False),
    "anna": User("anna", "Anna Miller", "8a7f808a0003", "712020:00a22a", sees_restricted=False),
}


def find_user(identifier: str | None) -> User | None:
    """Look a user up by name, key or account id."""
    return next(
        (u for u in USERS.values() if identifier in (u.username, u.user_key, u.account_id)), None
    )


@dataclass
class Space:
    key: str
    name: str
    type: str = "global"
    restricted: bool = False  # alice only
    public: bool = False  # open to anonymous callers, where the site lets them in
    description: str = ""
    status: str = "current"  # or archived


@dataclass
class Version:
    """What a page was before an edit."""

    number: int
    when: datetime
    storage: str
    author: str = "alice"
    message: str = ""
    title: str = ""  # empty if it was the same as now
    id: str = ""  # its own id, which Data Center's links to it carry


@dataclass
class Content:
    """A page, blogpost, comment, attachment or CLOUD_ONLY. A space's first page is its home."""

    id: str  # digits; Cloud shows an attachment's with "att" in front
    type: str = "page"
    space: str = ""
    title: str = ""  # an attachment's file name; a comment's is made from its page's
    storage: str = ""
    parent: str | None = None  # also an attachment's page, and a comment's page or comment
    labels: list[str] = field(default_factory=list)
    author: str = "alice"
    modified: datetime = datetime(2026, 1, 15, 9, tzinfo=UTC)
    version: int = 1
    message: str = ""  # what the author wrote about this version
    history: list[Version] = field(default_factory=list)  # oldest first; numbers may be missing
    restricted: bool = False  # alice only, with everything below it
    status: str = "current"  # or trashed, archived
    anchor: str | None = None  # the text that an inline comment marks
    resolved: bool = False
    media_type: str = "application/octet-stream"
    data: bytes = b""

    def versions(self) -> list["Content"]:
        """Each version as a content of its own, oldest first. The last is this one."""
        earlier = [
            replace(
                self,
                status="historical",
                version=old.number,
                modified=old.when,
                storage=old.storage,
                author=old.author,
                message=old.message,
                title=old.title or self.title,
                history=[],
            )
            for old in self.history
        ]
        return [*earlier, self]

    def as_version(self) -> Version:
        return Version(
            self.version, self.modified, self.storage, self.author, self.message, self.title
        )


@dataclass
class Wiki:
    spaces: list[Space] = field(default_factory=list)
    contents: list[Content] = field(default_factory=list)
