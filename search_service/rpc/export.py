"""ExportContent: checks the request, and makes a response of each page."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence import cursors
from search_service.confluence.client import Confluence
from search_service.confluence.inventory.source import Place
from search_service.errors import InvalidArgument
from search_service.reading.export.batch import ExportedPage
from search_service.reading.export.stream import Export, ExportRequest
from search_service.reading.history.bounds import parse_bound
from search_service.rpc import arguments, messages
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers


@dataclass
class ExportCalls:
    confluence: Confluence
    workers: Workers

    async def export(
        self, request: pb.ExportContentRequest, call: Call
    ) -> AsyncGenerator[pb.ExportContentResponse, None]:
        key = arguments.text("space_key", request.space_key, arguments.MAX_NAME_CHARS)
        ancestor = arguments.text("ancestor_id", request.ancestor_id, arguments.MAX_REFERENCE_CHARS)
        if not (key or ancestor):
            raise InvalidArgument("Say what to export, with space_key or ancestor_id.")
        scope = f"export {key.lower()} {ancestor}"
        place = _place(cursors.position(request.cursor, scope))
        asked = ExportRequest(key, ancestor, _since(request.since.strip()), request.ids_only, place)
        export = Export(self.confluence, self.workers, call, asked)
        async with aclosing(export.pages()) as pages:
            async for page in pages:
                cursor = cursors.of(msgspec.json.encode(page.place).decode(), scope)
                yield _response(page, cursor, export.total)


def _since(text: str) -> datetime | None:
    with suppress(InvalidArgument):
        bound = parse_bound("since", text, datetime.now(UTC))
        if not isinstance(bound, int):
            return bound
    raise InvalidArgument(
        'since must be a day such as "2026-03-02", a moment such as "2026-03-02T09:00:00Z", or a'
        ' period such as "12h", "30d", "2w" or "1y".'
    )


def _place(position: str) -> Place:
    try:
        return msgspec.json.decode(position, type=Place) if position else Place()
    except msgspec.DecodeError:
        raise InvalidArgument("cursor is not from an export. Start again without it.") from None


def _response(page: ExportedPage, cursor: str, total: int) -> pb.ExportContentResponse:
    content = page.content
    return pb.ExportContentResponse(
        id=content.id,
        type=content.type,
        title=content.title,
        status=content.status,
        url=content.url,
        space=messages.space_of(content),
        version=messages.version(content),
        author=content.author,
        ancestors=map(messages.ref, content.ancestors),
        labels=content.labels,
        restricted=page.restricted,
        error=page.error,
        warnings=page.warnings,
        cursor=cursor,
        total=total,
        markdown=page.markdown,
    )
