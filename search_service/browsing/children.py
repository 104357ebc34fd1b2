"""get_page_children: one level as a list, or several as an outline."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from search_service import errors
from search_service.confluence import cursors, links
from search_service.confluence.api import offset
from search_service.confluence.model import Batch, Content
from search_service.confluence.site import Site
from search_service.confluence.trees.cloud import CloudTrees
from search_service.confluence.trees.datacenter import DataCenterTrees
from search_service.confluence.trees.source import Node, TreeSource
from search_service.runtime.concurrency import Tasks

T = TypeVar("T")

# gRPC refuses messages nested 100 deep.
MAX_DEPTH = 50
_KEY_IN_ANY_CASE = re.compile(r"(?!att\d)[A-Za-z0-9_]*[A-Za-z][A-Za-z0-9_]*")
_MOST_ROOTS_NAMED = 5


async def listed(site: Site, reference: str, limit: int, cursor: str) -> Batch[Content]:
    """A space stands for its home page, or for its top-level pages if it has none."""

    async def of_page(page_id: str) -> Batch[Content]:
        children = await site.children(page_id, limit, cursors.position(cursor, page_id))
        return Batch(children.items, cursors.of(children.next, page_id))

    async def of_space(key: str) -> Batch[Content]:
        space = await site.space(key)
        if not space.home_id:
            roots = await outline(site, reference, 0, limit, cursor)
            pages = [Content(at.id, at.type, at.title, status=at.status) for at in roots.items]
            return Batch(pages, roots.next)
        with Tasks() as tasks:
            noting = None if cursor else tasks.start(_note_other_roots(site, space.key))
            children = await of_page(space.home_id)
            if noting:
                await site.call.or_else(noting, None, "Only the home page's children are listed.")
        if not (children.items or cursor):
            site.call.warn(f"The space's home page ({space.home_id}) has no pages under it.")
        return children

    return await _by_reference(site, reference, of_page, of_space)


async def outline(site: Site, reference: str, depth: int, limit: int, cursor: str) -> Batch[Node]:
    """`depth` levels below a page, or below a space's top-level pages.

    Upper levels come first within `limit`. A node that is not whole has more below it. The cursor
    goes on along the top level.
    """
    source = _source(site)
    listing = f"outline of {reference}"
    start = offset(cursors.position(cursor, listing))
    end = start + limit

    async def of_page(page_id: str) -> tuple[str, list[Node], int]:
        page, top = await source.under(page_id, depth, end)
        return page.space.status, top, depth - 1

    async def of_space(key: str) -> tuple[str, list[Node], int]:
        space, top = await source.of_space(key, depth + 1 if depth else 0, end)
        return space.status, sorted(top, key=lambda node: node.id != space.home_id), depth

    status, top, levels_below = await _by_reference(site, reference, of_page, of_space)
    level, room = top[start:end], limit - len(top[start:end])
    while level:
        for node in level:
            node.status = node.status or status
        if not depth:
            break
        level = await _next_level(site, source, level, levels_below, room)
        levels_below, room = levels_below - 1, room - len(level)
    return Batch(top[start:end], cursors.of(str(end) if len(top) > end else "", listing))


async def _next_level(
    site: Site, source: TreeSource, level: list[Node], levels_below: int, room: int
) -> list[Node]:
    """Cuts each node's children down to those that are shown, and returns these."""
    shown = room if levels_below else 0
    # Of a node whose children are not shown, it is enough to know that it has one.
    unsure = [node for node in level if not node.is_whole and (shown or not node.children)]
    await source.fill(unsure, levels_below + 1 if shown else 1, shown)
    below: list[Node] = []
    for node in level:
        kept = node.children[: shown - len(below)]
        if not (node.is_whole or node.children):
            site.call.warn(
                "The tree is too large to look under every page, so has_more is also set where"
                " that is not known."
            )
        elif levels_below and (len(kept) < len(node.children) or not node.is_whole):
            site.call.warn(
                "The outline stops short of the depth where has_more is set. Ask for those pages"
                " by their ids."
            )
        node.is_whole &= len(kept) == len(node.children)
        node.children = kept
        below += kept
    return below


async def _by_reference(
    site: Site,
    reference: str,
    of_page: Callable[[str], Awaitable[T]],
    of_space: Callable[[str], Awaitable[T]],
) -> T:
    if _KEY_IN_ANY_CASE.fullmatch(reference):
        return await of_space(reference)
    link = links.parse_reference(reference, site.url, "page_id")
    if link.space_key and not (link.id or link.title):
        return await of_space(link.space_key)
    try:
        return await of_page(await links.page_id_of(link, site))
    except errors.NotFound:
        if reference.isdecimal():  # a space's key can be all digits too
            with suppress(errors.NotFound, errors.SpaceNotAllowed):
                return await of_space(reference)
        raise


async def _note_other_roots(site: Site, key: str) -> None:
    space, roots = await _source(site).of_space(key, 0, _MOST_ROOTS_NAMED + 1)
    if others := [node for node in roots if node.id != space.home_id]:
        named = ", ".join(f'"{node.title}" ({node.id})' for node in others[:_MOST_ROOTS_NAMED])
        more = " and more" if len(others) > _MOST_ROOTS_NAMED else ""
        site.call.warn(
            f"Only the children of the home page ({space.home_id}) are listed. Outside it the space"
            f" also has {named}{more}. A depth of 2 or more lists everything."
        )


def _source(site: Site) -> TreeSource:
    return CloudTrees(site) if site.is_cloud else DataCenterTrees(site)
