"""read_content: returns one portion of a page, comment, attachment or diff."""

from dataclasses import dataclass, replace
from functools import partial

from search_service.confluence import links
from search_service.confluence.model import HISTORICAL, Content
from search_service.confluence.site import Site
from search_service.convert.files.result import Converted
from search_service.query.parse import Query
from search_service.query.parser import QueryParser
from search_service.ranking.scoring import score_sections
from search_service.reading import context
from search_service.reading.budget import Portion, cutting_cost, select, whole
from search_service.reading.files import Files
from search_service.reading.history.historian import Historian
from search_service.reading.request import ReadRequest, cursor_with, resumed
from search_service.reading.source import Source, Sources
from search_service.reading.texts import Texts, structure_of
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers


@dataclass
class Reading:
    content: Content
    portion: Portion
    attachments: list[Content]
    # Set for an attachment.
    file: Converted | None = None


@dataclass
class Reader:
    workers: Workers
    parser: QueryParser
    files: Files

    def __post_init__(self) -> None:
        texts = Texts(self.workers)
        self.historian = Historian(self.workers, texts)
        self._sources = Sources(self.workers, texts, self.files)

    async def read(self, site: Site, request: ReadRequest) -> Reading:
        call = site.call
        request, resumes_comments = resumed(request)
        link = links.parse_reference(request.reference, site.url, "content_id")
        if link.is_diff and not request.version:
            source = Source(*await self.historian.linked_diff(site, link))
            if request.include_comments:
                call.warn("A diff has no comments. For them, pass the page's id.")
        else:
            source = await self._sources.open(site, link, request, resumes_comments)
        content = source.content
        if not request.cursor:
            context.shorten_context(call, content, request.max_chars)
        query = await self.parser.parse(call, request.query) if request.query else None
        budget = context.room_for_text(
            call, content, source.attachments, request.max_chars, is_first=not request.cursor
        )
        portion = await self._portion(call, source, request, query, budget)
        if portion.next_cursor:
            is_old = content.status == HISTORICAL and (request.version or not link.is_diff)
            cursor = cursor_with(
                portion.next_cursor,
                comments=source.with_comments,
                version=content.version if is_old else 0,
                encoding=request.encoding if source.file else "",
            )
            portion = replace(portion, next_cursor=cursor)
        if portion.outline_omitted:
            call.warn(f"The outline leaves out {portion.outline_omitted} headings.")
        call.warn(*portion.warnings)
        return Reading(content, portion, source.attachments, source.file)

    async def _portion(
        self, call: Call, source: Source, request: ReadRequest, query: Query | None, budget: int
    ) -> Portion:
        section = source.section or request.section
        if not (section or query or request.cursor) and (
            all_of_it := whole(source.markdown, budget)
        ):
            return all_of_it
        structure = structure_of(source.text)
        job = partial(
            select,
            structure,
            section=section,
            query=request.query,
            cursor=request.cursor,
            budget=budget,
            scope=source.content.id,
            rank=partial(score_sections, query) if query else None,
        )
        if query and not request.cursor:
            return await self.workers.run(call, job, cost=cost.of_converting(structure.text))
        # Sending a long text to a process would cost more than cutting a portion out of it.
        return await self.workers.run_here(call, job, cost=cutting_cost(structure, budget))
