"""read_content: fetches a page, comment or attachment and returns one portion of it."""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeVar

from search_service import errors
from search_service.confluence import links
from search_service.confluence.includes import permitted_view
from search_service.confluence.model import Batch, Comment, Content
from search_service.confluence.site import MAX_LISTED, ROWS_PER_REQUEST, Site
from search_service.convert.markdown import to_markdown
from search_service.query.parse import Query
from search_service.query.parser import QueryParser
from search_service.ranking.scoring import score_sections
from search_service.reading.budget import Portion, select
from search_service.reading.comments import HEADING, all_comments, comments_markdown
from search_service.reading.cutting import json_cost
from search_service.reading.files import Files
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers

T = TypeVar("T")

_PAGE_TYPES = ("page", "blogpost")
# Starts the cursor of a text that has the comments appended.
_WITH_COMMENTS = "c."
# What field names and the note on a cut outline cost as JSON, in the reply and in each attachment.
_FRAME_CHARS, _ATTACHMENT_FRAME_CHARS = 380, 55
_ATTACHMENTS_SHARE, _BREADCRUMB_SHARE, _LABELS_SHARE = 0.2, 0.1, 0.05
_LEAST_BUDGET = 600


@dataclass(frozen=True)
class ReadRequest:
    reference: str
    section: str
    query: str
    cursor: str
    max_chars: int
    include_comments: bool


@dataclass
class Reading:
    content: Content
    portion: Portion
    attachments: list[Content]


@dataclass(frozen=True)
class _Job:
    """What a worker needs to turn a text into a portion."""

    request: ReadRequest
    query: Query | None
    content_id: str
    budget: int

    def from_html(self, view: str, threads: Sequence[Comment] | None, site_url: str) -> Portion:
        markdown = to_markdown(view, site_url)
        if threads is not None:
            markdown = f"{markdown}\n\n{comments_markdown(threads, site_url)}".lstrip()
        return self.from_markdown(markdown)

    def from_markdown(self, markdown: str) -> Portion:
        return select(
            markdown,
            section=self.request.section,
            query=self.request.query,
            cursor=self.request.cursor.removeprefix(_WITH_COMMENTS),
            budget=self.budget,
            scope=self.content_id,
            rank=lambda _, sections: score_sections(self.query, sections) if self.query else [],
        )


@dataclass
class Reader:
    workers: Workers
    parser: QueryParser
    files: Files

    async def read(self, site: Site, request: ReadRequest) -> Reading:
        call = site.call
        with Tasks() as tasks:
            content, listing = await _open(site, request, tasks)
            threads = await self._threads(site, content, request)
            files = await _listed_files(site, content, listing, request) if listing else []
        if not request.cursor:
            _shorten_context(content, request.max_chars, call)

        query = await self.parser.parse(call, request.query) if request.query else None
        spent = _context_cost(content, files, request) + json_cost(call.warnings)
        job = _Job(request, query, content.id, max(request.max_chars - spent, _LEAST_BUDGET))
        if content.type == "attachment":
            text = await self.files.text(site, content)
            portion = await self.workers.run(
                call, job.from_markdown, text, cost=cost.of_converting(text)
            )
        elif content.view is None:
            raise errors.Unreadable(
                f"This {content.type} has no text to read. get_page_children lists a folder."
            )
        else:
            view = await permitted_view(site, self.workers, content)
            comments = (comment.content.view or "" for _, comment in all_comments(threads or []))
            estimate = cost.of_converting(view, *comments)
            portion = await self.workers.run(
                call, job.from_html, view, threads, site.url, cost=estimate
            )
        if portion.next_cursor and threads is not None:
            portion = replace(portion, next_cursor=_WITH_COMMENTS + portion.next_cursor)
        if portion.outline_omitted:
            call.warn(f"The outline leaves out {portion.outline_omitted} headings.")
        call.warn(*portion.warnings)
        return Reading(content, portion, files)

    async def _threads(
        self, site: Site, page: Content, request: ReadRequest
    ) -> list[Comment] | None:
        """None if the text is to have no comments."""
        threads: list[Comment] | None = None
        if request.cursor.startswith(_WITH_COMMENTS):
            threads = await site.comments(page)
        elif not request.include_comments:
            return None
        elif page.type not in _PAGE_TYPES:
            site.call.warn("Comments are read with the page that this belongs to.")
        elif request.cursor or request.section.lower() not in ("", HEADING.lower()):
            site.call.warn(
                f'This part has no comments. For them, ask for the section "{HEADING}" with'
                " include_comments and no cursor."
            )
        elif request.section:
            threads = await site.comments(page)
        else:
            threads = await site.call.or_else(
                site.comments(page), None, "Comments could not be read."
            )
        for _, comment in all_comments(threads or []):
            body = comment.content
            body.view = await permitted_view(site, self.workers, body, trace_sources=False)
        return threads


async def _open(
    site: Site, request: ReadRequest, tasks: Tasks
) -> tuple[Content, Awaitable[Batch[Content]] | None]:
    """The content and, for its first portion, its attachments."""
    link = links.parse_reference(request.reference, site.url, "content_id")
    if link.part_id:
        # A link outlives the comment that it points at, and a file can be uploaded anew.
        with suppress(errors.NotFound):
            return await site.content(link.part_id), None
    content_id = await links.page_id_of(link, site)
    if link.file_name:
        return await _file_named(site, content_id, link.file_name, tasks), None
    if request.cursor:
        return await site.content(content_id), None
    return await site.content_with(content_id, "attachment", ROWS_PER_REQUEST, tasks)


async def _file_named(site: Site, page_id: str, name: str, tasks: Tasks) -> Content:
    _, listing = await site.content_with(page_id, "attachment", MAX_LISTED, tasks)
    ids = {file.title: file.id for file in (await listing).items}
    if file_id := ids.get(name) or ids.get(name.replace("+", " ")):
        return await site.content(file_id)
    raise errors.NotFound(
        f'Page {page_id} has no attachment named "{name}". Read the page to see its attachments.'
    )


async def _listed_files(
    site: Site, page: Content, listing: Awaitable[Batch[Content]], request: ReadRequest
) -> list[Content]:
    """As many of the page's attachments as their share of the budget holds."""
    files = await site.call.or_else(listing, Batch([]), "The attachments could not be listed.")
    shown = _fitting(files.items, _file_cost, request.max_chars * _ATTACHMENTS_SHARE)
    if files.next or len(shown) < len(files.items):
        site.call.warn(
            f"{len(shown)} of {'over ' if files.next else ''}{len(files.items)} attachments are"
            f" listed. For all, use search_by_cql with type = attachment AND container = {page.id}."
        )
    return shown


def _shorten_context(content: Content, max_chars: int, call: Call) -> None:
    labels = _fitting(content.labels, json_cost, max_chars * _LABELS_SHARE)
    nearest = _fitting(
        content.ancestors[::-1], lambda ref: json_cost(ref.title), max_chars * _BREADCRUMB_SHARE
    )
    if len(labels) < len(content.labels) or len(nearest) < len(content.ancestors):
        call.warn("The breadcrumb or labels were cut to fit max_chars.")
    content.labels, content.ancestors = labels, nearest[::-1]


def _fitting(items: list[T], size_of: Callable[[T], int], room: float) -> list[T]:
    return items[: bisect_right(list(accumulate(map(size_of, items))), room)]


def _file_cost(file: Content) -> int:
    return json_cost([file.id, file.title, file.media_type]) + _ATTACHMENT_FRAME_CHARS


def _context_cost(content: Content, files: Sequence[Content], request: ReadRequest) -> int:
    shown = [content.id, content.title, content.url]
    if not request.cursor:
        shown += [content.space.key, content.space.name, content.author, *content.labels]
        shown += [ref.title for ref in (*content.ancestors, content.container) if ref]
    return _FRAME_CHARS + json_cost(shown) + sum(map(_file_cost, files))
