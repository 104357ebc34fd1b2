"""Fetches what a link names and makes its whole text, with the comments if they are wanted."""

from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

from search_service.bodies.view import readable_html
from search_service.confluence import links
from search_service.confluence.model import HISTORICAL, Comment, Content
from search_service.confluence.site import Site
from search_service.convert.files.result import Converted
from search_service.convert.markdown import to_markdown
from search_service.reading import comments, context
from search_service.reading.anchors import anchored_section
from search_service.reading.files import Files
from search_service.reading.opening import PAGE_TYPES, at_version, open_link, without_text
from search_service.reading.request import ReadRequest
from search_service.reading.sections import SectionKey, with_namesakes
from search_service.reading.structure import Structure
from search_service.reading.texts import Texts, structure_of
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers

_NO_COMMENTS_HERE = (
    f'This part has no comments. Ask for the section "{comments.HEADING}", with no cursor.'
)


@dataclass
class Source:
    """The text that portions are cut from, and what it was made of."""

    content: Content
    text: str | Structure
    attachments: list[Content] = field(default_factory=list)
    file: Converted | None = None
    with_comments: bool = False
    # Set where something other than a name has chosen the section.
    section: SectionKey | None = None

    @property
    def markdown(self) -> str:
        return self.text if isinstance(self.text, str) else self.text.text


@dataclass
class Sources:
    workers: Workers
    texts: Texts
    files: Files

    def __post_init__(self) -> None:
        # Entries last as long as `texts` keeps them.
        self._begun: WeakValueDictionary[object, Structure] = WeakValueDictionary()

    async def open(
        self, site: Site, link: links.Link, request: ReadRequest, resumes_comments: bool
    ) -> Source:
        call = site.call
        with Tasks() as tasks:
            content, listing = await open_link(site, link, tasks, with_files=not request.cursor)
            source = Source(await at_version(site, content, request.version, link), "")
            if request.include_comments and content.type not in PAGE_TYPES:
                call.warn("Comments are read with the page that this belongs to.")
            if content.type == "attachment":
                file = source.file = await self.files.read(site, content, request.encoding)
                call.warn(*file.warnings)
                source.text = await self.texts.made(call, str, file.markdown)
            elif content.view is None:
                raise without_text(content.type)
            else:
                await self._add_text(site, source, link, request, resumes_comments)
            if listing:
                source.attachments = await context.listed_files(
                    call, content, listing, request.max_chars
                )
        return source

    async def _add_text(
        self,
        site: Site,
        source: Source,
        link: links.Link,
        request: ReadRequest,
        resumes_comments: bool,
    ) -> None:
        call, page = site.call, source.content
        # Filling in a view's macros is as dear as converting it, so a later portion skips both.
        reading = site.viewer, page.id, page.version, hash(page.view)
        if request.cursor and (begun := self._begun.get(reading)):
            source.text = begun
        else:
            html = await readable_html(site, self.workers, page)
            source.text = await self.texts.made(call, to_markdown, html, site.url)
            if isinstance(source.text, Structure):
                self._begun[reading] = source.text
        if resumes_comments:
            await self._add_comments(site, source, await site.comments(page))
        elif request.cursor and request.include_comments and page.type in PAGE_TYPES:
            call.warn(_NO_COMMENTS_HERE)
        if request.cursor:
            return
        _warn_about_page(call, source, request)
        if link.anchor and not (request.section or request.query or request.include_comments):
            await self._follow_anchor(site, source, link.anchor)
        elif page.type not in PAGE_TYPES:
            return
        elif comments.is_their_heading(request.section):
            await self._open_comments(site, source)
        elif request.include_comments and request.section:
            call.warn(_NO_COMMENTS_HERE)
        elif request.include_comments:
            threads = await call.or_else(site.comments(page), None, "Comments could not be read.")
            if threads is not None:
                await self._add_comments(site, source, threads)

    async def _follow_anchor(self, site: Site, source: Source, anchor: str) -> None:
        call, page = site.call, source.content
        structure = source.text = structure_of(source.text)
        source.section = await self.workers.run(
            call,
            partial(
                anchored_section, structure, anchor, page.title, page.view or "", site.is_cloud
            ),
            cost=cost.of_converting(structure.text),
        )
        if source.section:
            call.warn("This is the section that the link points at. For all, pass the page's id.")
        else:
            call.warn(f'No section has the link\'s anchor "{anchor[:100]}", so this is the page.')

    async def _open_comments(self, site: Site, source: Source) -> None:
        """The page's own sections of that name come first, and do not depend on the threads."""
        structure = source.text = structure_of(source.text)
        own = [i for i, at in enumerate(structure.headings) if comments.is_their_heading(at.name)]
        reading = site.comments(source.content)
        if not own:
            await self._add_comments(site, source, await reading)
        elif threads := await site.call.or_else(reading, None, "Comments could not be read."):
            await self._add_comments(site, source, threads)
            site.call.warn("The page's own section of this name comes first, then the threads.")
        source.section = with_namesakes(own[0] if own else len(structure.headings))

    async def _add_comments(self, site: Site, source: Source, threads: list[Comment]) -> None:
        bodies = [comment.content for _, comment in comments.all_comments(threads)]
        for body in bodies:
            body.view = await readable_html(site, self.workers, body, may_fetch=False)
        estimate = cost.of_converting(*(body.view or "" for body in bodies))
        appendix = await self.workers.run(
            site.call, comments.comments_markdown, threads, site.url, cost=estimate
        )
        source.text = await self.texts.made(site.call, comments.appended, source.markdown, appendix)
        source.with_comments = True
        source.content.has_comments = bool(threads)


def _warn_about_page(call: Call, source: Source, request: ReadRequest) -> None:
    page = source.content
    if page.status == HISTORICAL:
        current = f"; the current one is {page.latest_version}" if page.latest_version else ""
        call.warn(
            f"This is version {page.version}{current}. Its macros, attachments and comments are"
            " today's."
        )
    if not source.markdown and not comments.is_their_heading(request.section):
        call.warn(
            f"This {page.type} is empty: this version has no text. What it stands for may be in"
            " its attachments or in pages under it (get_page_children)."
        )
    if request.encoding:
        call.warn("`encoding` applies only to text files, and was not used.")
