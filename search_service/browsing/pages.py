"""The calls that pass Confluence's own answers on: a page, and the spaces."""

from dataclasses import dataclass

from search_service import errors
from search_service.bodies.view import permitted_view
from search_service.confluence import cursors, links
from search_service.confluence.api import MAX_LISTED
from search_service.confluence.model import Batch, Content, Space
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers


@dataclass(frozen=True)
class Page:
    content: Content
    view: str
    children: list[Content]


async def get_page(site: Site, workers: Workers, reference: str) -> Page:
    with Tasks() as tasks:
        content_id = await links.resolve_page_id(site, reference, "page_id")
        content, listing = await site.content_with(content_id, "page", MAX_LISTED, tasks)
        if content.view is None or content.type == "attachment":
            raise errors.Unreadable(
                f"{content.id} is of type {content.type} and has no page body. Use read_content for"
                " an attachment, and get_page_children for what lies under it."
            )
        view = await permitted_view(site, workers, content)
        children = await site.call.or_else(listing, Batch([]), "The children could not be listed.")
    if children.next:
        site.call.warn(
            f"Only {len(children.items)} children are listed. get_page_children pages through all."
        )
    for child in children.items:
        child.place_in(content.space)
    return Page(content, view, children.items)


async def list_spaces(site: Site, limit: int, cursor: str) -> Batch[Space]:
    spaces = await site.spaces(limit, cursors.position(cursor, "spaces"))
    return Batch(spaces.items, cursors.of(spaces.next, "spaces"))
