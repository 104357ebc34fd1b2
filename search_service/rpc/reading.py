"""The reading RPCs: each checks its request, reads as the caller, and builds its response."""

from dataclasses import dataclass

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.client import Confluence
from search_service.reading.reader import Reader, Reading, ReadRequest
from search_service.rpc import arguments, messages
from search_service.runtime.call import Call

LEAST_READ_CHARS, DEFAULT_READ_CHARS, MAX_READ_CHARS = 2000, 20_000, 200_000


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


def _read_request(request: pb.ReadContentRequest) -> ReadRequest:
    max_chars = arguments.limit(request.max_chars, DEFAULT_READ_CHARS, MAX_READ_CHARS, "max_chars")
    return ReadRequest(
        reference=arguments.reference("content_id", request.content_id),
        section=arguments.text("section", request.section, arguments.MAX_QUERY_CHARS),
        query=arguments.text("query", request.query, arguments.MAX_QUERY_CHARS),
        cursor=request.cursor.strip(),
        max_chars=max(max_chars, LEAST_READ_CHARS),
        include_comments=request.include_comments,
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
        )
    response.id, response.type = content.id, content.type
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
    return response
