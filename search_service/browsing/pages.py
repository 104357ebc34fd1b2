"""The calls that pass Confluence's own answers on: raw CQL, a page, its children, the spaces."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from search_service import errors
from search_service.confluence import cql, links
from search_service.confluence.includes import permitted_view
from search_service.confluence.model import Batch, Content, Space
from search_service.confluence.site import HIT_FIELDS, MAX_LISTED, Site, collect
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers

_EXPANSION = re.compile(r"[A-Za-z_]+(\.[A-Za-z_-]+){0,5}")


@dataclass(frozen=True)
class Page:
    content: Content
    view: str
    children: list[Content]


async def search_by_cql(
    site: Site, workers: Workers, query: str, limit: int, expand: Sequence[str], cursor: str
) -> Batch[Content]:
    asked = [name.removeprefix("content.") for name in expand]
    for name in asked:
        if not _EXPANSION.fullmatch(name):
            raise errors.InvalidArgument(
                f'expand has "{name[:50]}", which is not a field such as "metadata.labels".'
            )
        site.allowlist.require_expansion(name)
    if site.allowlist:
        query = cql.within_spaces(query, site.allowlist.keys)
    fields = list(dict.fromkeys([*HIT_FIELDS, *asked]))
    keep = sorted({name.partition(".")[0] for name in asked if name not in ("space", "version")})
    rows = await collect(
        lambda position, wanted: site.search(query, wanted, fields, position, keep=keep),
        limit,
        _position(cursor, query),
    )
    for row in rows.items:
        if row.view and "body" in row.expansions:
            view = await permitted_view(site, workers, row, trace_sources=False)
            row.expansions["body"]["view"]["value"] = view
    return Batch(rows.items, _cursor(rows.next, query))


async def get_page(site: Site, workers: Workers, reference: str) -> Page:
    with Tasks() as tasks:
        content_id = await links.resolve_page_id(site, reference, "page_id")
        content, listing = await site.content_with(content_id, "page", MAX_LISTED, tasks)
        if content.view is None or content.type == "attachment":
            raise errors.Unreadable(
                f"{content.id} is of type {content.type} and has no page body. Use read_content for"
                " an attachment, and get_page_children for a folder."
            )
        view = await permitted_view(site, workers, content)
        children = await site.call.or_else(listing, Batch([]), "The children could not be listed.")
    if children.next:
        site.call.warn(
            f"Only {len(children.items)} children are listed. get_page_children pages through all."
        )
    return Page(content, view, children.items)


async def get_children(site: Site, reference: str, limit: int, cursor: str) -> Batch[Content]:
    parent = await links.resolve_page_id(site, reference, "page_id")
    children = await site.children(parent, limit, _position(cursor, parent))
    return Batch(children.items, _cursor(children.next, parent))


async def list_spaces(site: Site, limit: int, cursor: str) -> Batch[Space]:
    spaces = await site.spaces(limit, _position(cursor, "spaces"))
    return Batch(spaces.items, _cursor(spaces.next, "spaces"))


def _cursor(position: str, listing: str) -> str:
    """Confluence's position, marked with the list that it is in."""
    marked = f"{crc32((listing + position).encode()):x} {position}"
    return base64.urlsafe_b64encode(marked.encode()).decode().rstrip("=") if position else ""


def _position(cursor: str, listing: str) -> str:
    cursor = cursor.strip()
    try:
        position = base64.urlsafe_b64decode(cursor + "==").decode().partition(" ")[2]
    except ValueError:
        position = ""
    if _cursor(position, listing) != cursor:
        raise errors.InvalidArgument(
            "cursor is damaged or belongs to another list. Pass next_cursor unchanged with the"
            " same arguments, or start without it."
        )
    return position
