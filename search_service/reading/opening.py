"""Finds the content that an id or a link names, at the version that is asked for."""

from collections.abc import Awaitable
from contextlib import suppress

from search_service import errors
from search_service.confluence import links
from search_service.confluence.api import MAX_LISTED, ROWS_PER_REQUEST
from search_service.confluence.model import Batch, Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks

PAGE_TYPES = ("page", "blogpost")


def without_text(kind: str) -> errors.Unreadable:
    if kind == "folder":
        return errors.Unreadable("This folder has no text to read. get_page_children lists it.")
    return errors.Unreadable(
        f"This {kind} cannot be read: Confluence's API does not give its content. Open it in a"
        " browser. get_page_children lists any pages under it."
    )


async def open_link(
    site: Site, link: links.Link, tasks: Tasks, *, with_files: bool
) -> tuple[Content, Awaitable[Batch[Content]] | None]:
    """The content as it is now and, `with_files`, its attachments."""
    if link.kind:
        raise without_text(link.kind)
    if link.part_id:
        # A link outlives the comment that it points at, and a file can be uploaded anew.
        with suppress(errors.NotFound):
            return await site.content(link.part_id), None
    content_id = await links.find_page_id(link, site)
    if link.file_name:
        return await _file_named(site, content_id, link.file_name, tasks), None
    if not with_files:
        return await site.content(content_id), None
    return await site.content_with(content_id, "attachment", ROWS_PER_REQUEST, tasks)


async def at_version(site: Site, content: Content, asked: int, link: links.Link) -> Content:
    """`asked` comes before the version that the link names."""
    if content.type in PAGE_TYPES:
        number = asked or link.version
        return await site.at_version(content, number) if number else content
    if asked not in (0, content.version):
        raise errors.InvalidArgument(
            f"Only pages and blog posts can be read at an earlier version. This {content.type} is"
            f" at version {content.version}: read it without `version`."
        )
    if link.file_name and link.version not in (0, content.version):
        site.call.warn(
            f"The link names version {link.version} of this file, but this is the current one,"
            f" version {content.version}. Earlier ones open only in a browser."
        )
    return content


async def _file_named(site: Site, page_id: str, name: str, tasks: Tasks) -> Content:
    _, listing = await site.content_with(page_id, "attachment", MAX_LISTED, tasks)
    ids = {file.title: file.id for file in (await listing).items}
    if file_id := ids.get(name) or ids.get(name.replace("+", " ")):
        return await site.content(file_id)
    raise errors.NotFound(
        f'Page {page_id} has no attachment named "{name}". Read the page to see its attachments.'
    )
