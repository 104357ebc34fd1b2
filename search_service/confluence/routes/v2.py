"""The JSON of Cloud's REST v2, which names people and spaces by id only."""

from datetime import datetime

from msgspec import field

from search_service import errors
from search_service.confluence.model import Comment, Content
from search_service.confluence.routes import v1

ROOT = "/api/v2"
# What a route answers when the id is of another kind, or the token lacks the route's scope.
CLOSED = (errors.NotFound, errors.Forbidden, errors.InvalidArgument)
# The `descendants` routes go no more levels down (v2 spec).
DEEPEST_DESCENDANTS = 10


class Version(v1.Json):
    number: int = 0
    created_at: datetime | None = None
    author_id: str | None = None
    message: str = ""


class Properties(v1.Json):
    inline_original_selection: str | None = None


class Item(v1.Json):
    """A page, blog post, comment or attachment, or one of the CONTAINERS."""

    id: str
    type: str = ""
    status: str = "current"
    title: str = ""
    space_id: str | None = None
    parent_id: str | None = None
    parent_type: str | None = None
    # The place among its siblings: lists of children call it one thing, and the rest another.
    position: int | None = None
    child_position: int | None = None
    depth: int = 0
    page_id: str | None = None
    blog_post_id: str | None = None
    parent_comment_id: str | None = None
    # A folder's is a number of milliseconds, against the spec (ctreminiom/go-atlassian #447).
    created_at: str | float | None = None
    version: Version | None = None
    body: v1.Body | None = None
    labels: v1.Labels | None = None
    media_type: str | None = None
    file_size: int | None = None
    resolution_status: str | None = None
    properties: Properties | None = None
    links: v1.Links = field(name="_links", default=v1.Links())

    @property
    def is_gone(self) -> bool:
        # A trashed page is answered with 200 (markfluence).
        return self.status in ("trashed", "deleted")

    def to_content(self, kind: str, site_url: str) -> Content:
        body = self.body or v1.Body()
        return Content(
            self.id,
            kind,
            self.title,
            site_url + self.links.path_of(kind, self.id),
            version=self.version.number if self.version else 0,
            modified=self.version.created_at if self.version else None,
            status=v1.shown_status(self.status),
            labels=[label.name for label in self.labels.results] if self.labels else [],
            view=body.view.value if body.view else None,
            storage=body.storage.value if body.storage else None,
            media_type=self.media_type or "",
            file_size=self.file_size or 0,
        )

    def to_comment(self, site_url: str) -> Comment:
        return Comment(
            self.to_content("comment", site_url),
            anchor=(self.properties and self.properties.inline_original_selection) or "",
            resolved=self.resolution_status == "resolved",
        )


Items = v1.Listing[Item]
