"""One site's content: its tree, who may see what, and the links to it."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from urllib.parse import quote, quote_plus

from search_service.demo.content.model import CLOUD_ONLY, USERS, Content, Space, User, Wiki

# Data Center puts only such titles in a link; the others go by id.
_LINKABLE_TITLE = re.compile(r"[A-Za-z0-9 ,:-]*[A-Za-z0-9]")


class Site:
    def __init__(self, wiki: Wiki, *, cloud: bool, context: str) -> None:
        self.cloud = cloud
        self.context = context
        self.origin = ""  # both known once the server listens
        self.media_origin = ""
        self.spaces = {space.key.upper(): space for space in wiki.spaces}
        self.contents: dict[str, Content] = {}
        self.views: dict[tuple[str, User | None, bool], str] = {}
        self._space_ids = {key: 9001 + number for number, key in enumerate(self.spaces)}
        self._children: defaultdict[str | None, dict[str, Content]] = defaultdict(dict)
        # Each page's place among its siblings. As on a real site, the numbers have gaps.
        self.positions: dict[str, int] = {}
        self._next_position = count()
        self._homepages: dict[str, str] = {}
        self._folders = {c.id: c for c in wiki.contents if c.type in CLOUD_ONLY}
        for content in wiki.contents:
            self.store(content)

    @property
    def url(self) -> str:
        return self.origin + self.context

    def store(self, content: Content) -> None:
        """Keep a copy of the content, in the form that this deployment gives it."""
        if not content.id.isdecimal():
            raise ValueError(f"A content id is made of digits, unlike {content.id!r}")
        if content.space.upper() not in self.spaces:
            raise ValueError(f"Content {content.id} is in the unknown space {content.space!r}")
        content = replace(content)
        if not self.cloud:
            if content.type in CLOUD_ONLY:
                self._folders[content.id] = content
                return
            while folder := self._folders.get(content.parent or ""):
                content.parent = folder.parent
                content.restricted |= folder.restricted
        content.storage = self._with_user_ids(content.storage)
        content.history = [
            replace(old, storage=self._with_user_ids(old.storage)) for old in content.history
        ]
        if (old := self.contents.get(content.id)) and old.parent != content.parent:
            del self._children[old.parent][old.id]
        if content.id not in self._children[content.parent]:
            self.positions[content.id] = next(self._next_position)
        self.contents[content.id] = self._children[content.parent][content.id] = content
        if content.type == "page":
            self._homepages.setdefault(content.space.upper(), content.id)
        self.views.clear()

    def _with_user_ids(self, storage: str) -> str:
        """A wiki's source mentions people by user name; a site keeps their ids."""
        for user in USERS.values():
            mention = (
                f'account-id="{user.account_id}"' if self.cloud else f'userkey="{user.user_key}"'
            )
            storage = storage.replace(f'userkey="{user.username}"', mention)
        return storage

    def space_of(self, content: Content) -> Space:
        return self.spaces[content.space.upper()]

    def space_id(self, space: Space) -> int:
        return self._space_ids[space.key.upper()]

    def homepage_id(self, space: Space) -> str | None:
        return self._homepages.get(space.key.upper())

    def lineage(self, content: Content) -> list[Content]:
        """Everything above the content, root first."""
        parent = self.contents.get(content.parent or "")
        return [*self.lineage(parent), parent] if parent else []

    def ancestors(self, content: Content) -> list[Content]:
        """A page's pages and folders, or the comments that a reply stands under."""
        if content.type in ("comment", "attachment"):
            return [above for above in self.lineage(content) if above.type == "comment"]
        return self.lineage(content)

    def container(self, content: Content) -> Content | None:
        """The page that a comment or attachment belongs to."""
        if content.type not in ("comment", "attachment"):
            return None
        return next((c for c in reversed(self.lineage(content)) if c.type != "comment"), None)

    def subtree(self, content_id: str) -> Iterator[Content]:
        for child in self._children[content_id].values():
            yield child
            yield from self.subtree(child.id)

    def children(self, content: Content, user: User | None, *types: str) -> list[Content]:
        return [
            child
            for child in self._children[content.id].values()
            if child.type in types and self.is_listed(child) and self.may_see(child, user)
        ]

    def is_listed(self, content: Content) -> bool:
        """Cloud's lists have archived pages too."""
        return content.status == "current" or (self.cloud and content.status == "archived")

    def may_enter(self, space: Space, user: User | None) -> bool:
        if user is None:
            return space.public and not space.restricted
        return user.sees_restricted or not space.restricted

    def may_see(self, content: Content, user: User | None) -> bool:
        if user and user.sees_restricted:
            return True
        return self.may_enter(self.space_of(content), user) and not any(
            each.restricted for each in (content, *self.lineage(content))
        )

    def get(self, content_id: str | None, user: User | None) -> Content | None:
        content = self.contents.get((content_id or "").removeprefix("att"))
        return content if content and self.may_see(content, user) else None

    def find(
        self, user: User | None, type_: str, space: str | None = None, title: str | None = None
    ) -> list[Content]:
        return [
            content
            for content in self.contents.values()
            if content.type == type_
            and self.is_listed(content)
            and (space is None or content.space.upper() == space.upper())
            and (title is None or content.title.lower() == title.lower())
            and self.may_see(content, user)
        ]

    def public_id(self, content: Content) -> str:
        return f"att{content.id}" if self.cloud and content.type == "attachment" else content.id

    def title(self, content: Content) -> str:
        page = self.container(content)
        return f"Re: {page.title}" if page and content.type == "comment" else content.title

    def space_link(self, space: Space) -> str:
        return f"/{'spaces' if self.cloud else 'display'}/{quote(space.key, safe='~@')}"

    def link(self, content: Content) -> str:
        """The browser path, without the context path."""
        if page := self.container(content):
            if content.type == "attachment":
                preview = quote_plus(f"/{page.id}/{content.id}/{content.title}")
                return f"/pages/viewpage.action?pageId={page.id}&preview={preview}"
            path = self.link(page)
            joint = "&" if "?" in path else "?"
            return f"{path}{joint}focusedCommentId={content.id}#comment-{content.id}"
        space = self.space_of(content)
        root = self.space_link(space)
        day = f"/{content.modified:%Y/%m/%d}" if content.type == "blogpost" else ""
        if not self.cloud:
            if _LINKABLE_TITLE.fullmatch(content.title):
                return f"{root}{day}/{quote_plus(content.title)}"
            return f"/pages/viewpage.action?pageId={content.id}"
        if content.id == self.homepage_id(space):
            return f"{root}/overview"
        if content.type in CLOUD_ONLY:
            return f"{root}/{content.type}/{content.id}"
        slug = "+".join(re.findall(r"[A-Za-z0-9.-]+", content.title))
        return f"{root}/{'blog' if day else 'pages'}{day}/{content.id}/{slug}".rstrip("/")

    def download_link(self, attachment: Content) -> str:
        name = quote(attachment.title, safe="")
        return (
            f"/download/attachments/{attachment.parent}/{name}?version={attachment.version}&api=v2"
        )


def tiny_link(content_id: str) -> str:
    code = base64.b64encode(int(content_id).to_bytes(8, "little"), b"_-").decode().rstrip("A=")
    return f"/x/{code}/" if code.endswith(("-", "_")) else f"/x/{code}"
