"""The JSON of REST v1: all of Data Center, and search on Cloud."""

import html
import re
from dataclasses import replace
from datetime import datetime
from typing import Generic, TypeVar
from urllib.parse import parse_qs, unquote, urlsplit

from msgspec import Struct, field

from search_service.confluence.model import ARCHIVED, Content, Ref, Space
from search_service.confluence.transport import decode
from search_service.errors import NotConfluence
from search_service.runtime.http import Reply

T = TypeVar("T")

_LONGEST_PATH = 100
_ENCODED_CYRILLIC = re.compile(r"(?:%D[01]%[89AB][0-9A-F])+")
# A field whose value is null. Text inside a string cannot match, as its quotes are escaped.
_NULL_FIELD = re.compile(rb'(?<=\w)"\s*:\s*null')
# Cloud's excerpts can spell an emoji as the text "\uD83D\uDE00" (unverified).
_ESCAPED_EMOJI = re.compile(r"\\u(D[89AB][0-9A-F]{2})\\u(D[C-F][0-9A-F]{2})", re.IGNORECASE)
_ID_IN_URL = re.compile(r"(?:pageId=|/pages/|/blog/(?:\d{4}/\d\d/\d\d/)?)(\d+)")


def parse(reply: Reply, shape: type[T]) -> T:
    """Any field may be null, and then counts as absent."""
    try:
        return decode(reply, shape)
    except NotConfluence:
        # Renaming each null field makes it an unknown one, which is skipped.
        return decode(replace(reply, body=_NULL_FIELD.sub(b'?":null', reply.body)), shape)


def shown_status(status: str) -> str:
    """Confluence's status as results carry it."""
    return ARCHIVED if status.lower() == ARCHIVED else ""


class Json(Struct, rename="camel", gc=False):
    """Unknown fields are skipped unparsed, which is most of a search reply."""


class Links(Struct, frozen=True):
    webui: str = ""
    download: str = ""
    next: str | None = None

    def parameter_of_next(self, name: str) -> str:
        # A cursor is base64, and its plus signs may come unescaped (unverified).
        return parse_qs(urlsplit(self.next or "").query.replace("+", "%2B")).get(name, [""])[0]

    def path_of(self, kind: str, content_id: str | int) -> str:
        # A percent-encoded Russian title would cost a model more than the excerpt beside it.
        if not self.webui or (len(self.webui) > _LONGEST_PATH and kind in ("page", "blogpost")):
            return f"/pages/viewpage.action?pageId={content_id}"
        if len(self.webui) > _LONGEST_PATH:
            return _ENCODED_CYRILLIC.sub(lambda letters: unquote(letters[0]), self.webui)
        return self.webui


class Listing(Json, Generic[T]):
    results: list[T]
    total_size: int | None = None
    links: Links = field(name="_links", default=Links())


class Titled(Json):
    id: str | int = ""
    title: str = ""
    type: str = ""
    status: str = ""


class SpaceJson(Json):
    key: str
    name: str = ""
    type: str = ""
    id: str | int = ""
    status: str = ""
    homepage: Titled | None = None
    homepage_id: str | None = None  # v2, whose spaces are otherwise alike
    current_active_alias: str = ""  # what links show after the key was renamed (v2 spec)
    links: Links = field(name="_links", default=Links())

    def to_space(self, site_url: str) -> Space:
        path = self.links.webui or f"/display/{self.key}"
        home_id = str(self.homepage.id) if self.homepage else self.homepage_id or ""
        return replace(self.to_brief_space(), type=self.type, url=site_url + path, home_id=home_id)

    def to_brief_space(self) -> Space:
        status, is_known = shown_status(self.status), bool(self.status)
        return Space(self.key, self.name, id=str(self.id), status=status, is_status_known=is_known)


class User(Json):
    display_name: str | None = None
    username: str = ""  # Data Center only
    account_id: str = ""  # Cloud only


class Version(Json):
    number: int = 0
    when: datetime | None = None
    by: User | None = None
    message: str = ""


class Value(Json):
    value: str | None = None


class Body(Json):
    view: Value | None = None
    storage: Value | None = None


class Label(Json):
    name: str


class Labels(Json):
    results: list[Label] = []


class Metadata(Json):
    labels: Labels | None = None
    media_type: str = ""


class InlineProperties(Json):
    original_selection: str | None = None


class Resolution(Json):
    status: str = ""


class Extensions(Json):
    media_type: str = ""
    file_size: int = 0
    inline_properties: InlineProperties | None = None
    resolution: Resolution | None = None


class Children(Json):
    page: "Listing[ContentJson] | None" = None
    attachment: "Listing[ContentJson] | None" = None
    comment: Listing[Titled] | None = None


class Flag(Json):
    value: bool = False


class ChildTypes(Json):
    comment: Flag | None = None


class ContentJson(Json):
    id: str | int
    type: str = ""
    status: str = "current"
    title: str = ""
    space: SpaceJson | None = None
    version: Version | None = None
    ancestors: list[Titled] = []
    container: Titled | None = None
    body: Body | None = None
    metadata: Metadata | None = None
    extensions: Extensions | None = None
    children: Children | None = None
    child_types: ChildTypes | None = None  # Cloud only
    links: Links = field(name="_links", default=Links())

    def to_content(self, site_url: str) -> Content:
        url = site_url + self.links.path_of(self.type, self.id)
        content = Content(str(self.id), self.type, self.title, url)
        content.status = shown_status(self.status)
        if self.space:
            content.place_in(self.space.to_brief_space())
        if self.version:
            content.version, content.modified = self.version.number, self.version.when
            content.author = (self.version.by and self.version.by.display_name) or ""
            content.message = self.version.message
        if self.type not in ("comment", "attachment"):
            # A comment's ancestors are other comments, and a page's container is its space.
            content.ancestors = [Ref(str(page.id), page.title) for page in self.ancestors]
        elif self.container:
            content.container = Ref(str(self.container.id), self.container.title)
            content.status = content.status or shown_status(self.container.status)
        if self.body:
            content.view = self.body.view.value if self.body.view else None
            content.storage = self.body.storage.value if self.body.storage else None
        if self.metadata:
            content.media_type = self.metadata.media_type
            if self.metadata.labels:
                content.labels = [label.name for label in self.metadata.labels.results]
        if self.extensions:
            content.media_type = self.extensions.media_type or content.media_type
            content.file_size = self.extensions.file_size
        content.has_comments = self.type in ("page", "blogpost") and self._has_comments()
        content.download_path = self.links.download
        return content

    def _has_comments(self) -> bool:
        if self.children and self.children.comment:
            return bool(self.children.comment.results)
        return bool(
            self.child_types and self.child_types.comment and self.child_types.comment.value
        )


class Container(Json):
    title: str = ""
    display_url: str = ""


class SearchRow(Json):
    content: ContentJson | None = None
    space: SpaceJson | None = None
    entity_type: str = ""
    title: str = ""
    excerpt: str | None = None
    url: str = ""
    result_parent_container: Container | None = None

    def to_content(self, site_url: str) -> Content:
        if self.content:
            content = self.content.to_content(site_url)
        elif self.space:
            content = Content(self.space.key, "space", self.space.name, site_url + self.url)
            content.place_in(self.space.to_brief_space())
        else:
            content = Content("", self.entity_type, plain_text(self.title), site_url + self.url)
        content.excerpt = plain_text(self.excerpt or "")
        parent = self.result_parent_container
        if parent and not content.container and content.type in ("comment", "attachment"):
            found = _ID_IN_URL.search(parent.display_url)
            content.container = Ref(found[1] if found else "", plain_text(parent.title))
        return content


def plain_text(highlighted: str) -> str:
    """A search row's title or excerpt without its highlight marks and escapes (markfluence)."""
    text = html.unescape(highlighted.replace("@@@hl@@@", "").replace("@@@endhl@@@", ""))
    if "\\u" in text:
        text = _ESCAPED_EMOJI.sub(
            lambda pair: bytes.fromhex(pair[1] + pair[2]).decode("utf-16-be"), text
        )
    return text.replace("\n", " ").strip()
