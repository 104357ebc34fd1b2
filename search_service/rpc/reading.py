"""The reading RPCs: each checks its request, reads as the caller, and builds its response."""

from dataclasses import asdict, dataclass

from confluence_search.v1 import content_pb2
from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.client import Confluence
from search_service.errors import InvalidArgument
from search_service.reading.history.historian import History
from search_service.reading.history.place import HistoryRequest
from search_service.reading.reader import Reader, Reading
from search_service.reading.request import ReadRequest
from search_service.rpc import arguments, messages
from search_service.runtime.call import Call

LEAST_READ_CHARS, DEFAULT_READ_CHARS, MAX_READ_CHARS = 2000, 20_000, 200_000
_MAX_WORD_CHARS = 100


@dataclass
class ReadingCalls:
    confluence: Confluence
    reader: Reader

    async def read_content(
        self, request: pb.ReadContentRequest, call: Call
    ) -> pb.ReadContentResponse:
        asked = _read_request(request)
        async with self.confluence.visit(call) as site:
            reading = await self.reader.read(site, asked)
        return _read_response(reading, call, with_context=not asked.cursor)

    async def page_history(
        self, request: pb.GetPageHistoryRequest, call: Call
    ) -> pb.GetPageHistoryResponse:
        asked = HistoryRequest(
            reference=arguments.reference("page_id", request.page_id),
            since=arguments.text("since", request.since, _MAX_WORD_CHARS),
            until=arguments.text("until", request.until, _MAX_WORD_CHARS),
            cursor=request.cursor.strip(),
            max_chars=_max_chars(request.max_chars),
        )
        async with self.confluence.visit(call) as site:
            history = await self.reader.historian.history(site, asked)
        return _history_response(history, call)


def _max_chars(asked: int) -> int:
    max_chars = arguments.limit(asked, DEFAULT_READ_CHARS, MAX_READ_CHARS, "max_chars")
    return max(max_chars, LEAST_READ_CHARS)


def _read_request(request: pb.ReadContentRequest) -> ReadRequest:
    if request.version < 0:
        raise InvalidArgument("version must not be negative. get_page_history lists the numbers.")
    return ReadRequest(
        reference=arguments.reference("content_id", request.content_id),
        section=arguments.text("section", request.section, arguments.MAX_QUERY_CHARS),
        query=arguments.text("query", request.query, arguments.MAX_QUERY_CHARS),
        cursor=request.cursor.strip(),
        max_chars=_max_chars(request.max_chars),
        include_comments=request.include_comments,
        version=request.version,
        encoding=arguments.text("encoding", request.encoding, _MAX_WORD_CHARS),
    )


def _read_response(reading: Reading, call: Call, with_context: bool) -> pb.ReadContentResponse:
    content, portion = reading.content, reading.portion
    response = pb.ReadContentResponse()
    if with_context:
        response = pb.ReadContentResponse(
            space=messages.space_of(content),
            version=messages.version(content),
            author=content.author,
            breadcrumb=messages.breadcrumb(content),
            container=messages.ref(content.container) if content.container else None,
            labels=content.labels,
            has_comments=content.has_comments,
        )
    response.id, response.type, response.status = content.id, content.type, content.status
    response.title, response.url = content.title, content.url
    response.markdown, response.total_chars = portion.markdown, portion.total_chars
    response.next_cursor = portion.next_cursor
    response.warnings.extend(call.warnings)
    for entry in portion.outline:
        response.outline.add(level=entry.level, heading=entry.heading, chars=entry.chars)
    for file in reading.attachments:
        response.attachments.add(
            id=file.id, title=file.title, media_type=file.media_type, file_size=file.file_size
        )
    if reading.file:
        response.encoding = reading.file.encoding
        if picture := reading.file.image:
            response.image.CopyFrom(content_pb2.Image(**asdict(picture)))
    return response


def _history_response(history: History, call: Call) -> pb.GetPageHistoryResponse:
    page = history.page
    response = pb.GetPageHistoryResponse(
        id=page.id,
        title=page.title,
        status=page.status,
        url=page.url,
        from_version=history.from_version,
        to_version=history.to_version,
        warnings=call.warnings,
        next_cursor=history.next_cursor,
        diff=history.diff,
    )
    for version in history.versions:
        entry = response.versions.add(
            number=version.number, author=version.author, message=version.message
        )
        if version.when:
            entry.when.FromDatetime(version.when)
    return response
