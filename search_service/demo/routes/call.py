"""One request, as the route handlers see it."""

import base64
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from search_service.demo.behaviour import Behaviour
from search_service.demo.content import view
from search_service.demo.content.model import ACCOUNT_TIME_ZONE, Content, Space, User
from search_service.demo.content.site import Site
from search_service.demo.replies import ApiError
from search_service.demo.search.index import Index

Json = dict[str, Any]
BODY_FORMATS = ("storage", "view", "export_view", "styled_view")


@dataclass
class Call:
    request: web.Request
    site: Site
    index: Index
    behaviour: Behaviour
    user: User | None
    bodies: Counter[str] = field(default_factory=Counter)  # served: storage, view

    def get(self, name: str) -> str | None:
        """A path or query parameter."""
        return self.request.match_info.get(name) or self.request.query.get(name)

    def values(self, name: str) -> list[str]:
        """A query parameter that is repeated or holds a comma-separated list."""
        listed = ",".join(self.request.query.getall(name, []))
        return [value.strip() for value in listed.split(",") if value]

    def number(self, name: str, default: int) -> int:
        value = self.get(name) or str(default)
        if not value.removeprefix("-").isdecimal():
            raise web.HTTPNotFound(text="")
        if int(value) < 0:
            raise ApiError(400, f"{name} cannot be less than zero")
        return int(value)

    def cursor_offset(self) -> int:
        try:
            return int(base64.b64decode(self.get("cursor") or "").removeprefix(b">>>at:") or 0)
        except ValueError as error:
            raise ApiError(400, "Invalid cursor") from error

    def spaces_open(self) -> list[Space]:
        return [s for s in self.site.spaces.values() if self.site.may_enter(s, self.user)]

    def spaces(self) -> list[Space]:
        """The spaces that the user may enter, narrowed by `type` and `status`."""
        return [
            space
            for space in self.spaces_open()
            if self.get("type") in (None, space.type) and self.get("status") in (None, space.status)
        ]

    def asked_version(self, content: Content) -> Content:
        number = self.number("version", content.version)
        for version in content.versions():
            if version.version == number:
                return version
        raise ApiError(404, f"No content found with id {content.id} and version {number}")

    def body(self, content: Content, form: str) -> Json:
        self.bodies["storage" if form == "storage" else "view"] += 1
        if form == "storage":
            return {"value": content.storage, "representation": form}
        html = view.render(self.site, content, self.user, export=form != "view")
        return {"value": html, "representation": form}

    def timestamp(self, moment: datetime) -> str:
        local = moment.astimezone(UTC if self.site.cloud else ACCOUNT_TIME_ZONE)
        return local.isoformat(timespec="milliseconds").replace("+00:00", "Z")


Handler = Callable[[Call], Json | web.Response]


def cursor(offset: int) -> str:
    """Opaque, and like a real one it has characters that a URL must escape."""
    return base64.b64encode(b">>>at:%d" % offset).decode()
