"""The browsing RPCs: each checks its request, asks as the caller, and builds its response."""

from dataclasses import dataclass

from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.browsing import changes, children, pages, raw_cql
from search_service.confluence.api import MAX_LISTED
from search_service.confluence.client import Confluence
from search_service.rpc import arguments, messages
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers
from search_service.search.searcher import in_given_order

_DEFAULT_SINCE, _DEFAULT_CHANGES = "7d", 25
_MAX_WORD_CHARS = 255


@dataclass
class BrowsingCalls:
    confluence: Confluence
    workers: Workers

    async def search_by_cql(
        self, request: pb.SearchByCqlRequest, call: Call
    ) -> pb.SearchByCqlResponse:
        query = arguments.required("cql", request.cql, arguments.MAX_CQL_CHARS)
        limit = arguments.limit(request.limit, arguments.DEFAULT_HITS)
        expand = arguments.names("expand", request.expand)
        async with self.confluence.visit(call) as site:
            rows = await raw_cql.search_by_cql(
                site, self.workers, query, limit, expand, request.cursor
            )
        return pb.SearchByCqlResponse(
            results=map(messages.hit, in_given_order(rows.items)),
            next_cursor=rows.next,
            hint="" if rows.items else site.allowlist.notice,
            warnings=call.warnings,
        )

    async def page_content(
        self, request: pb.GetPageContentRequest, call: Call
    ) -> pb.GetPageContentResponse:
        reference = arguments.reference("page_id", request.page_id)
        async with self.confluence.visit(call) as site:
            page = await pages.get_page(site, self.workers, reference)
        return _page_response(page, call)

    async def page_children(
        self, request: pb.GetPageChildrenRequest, call: Call
    ) -> pb.GetPageChildrenResponse:
        reference = arguments.reference("page_id", request.page_id)
        depth = arguments.limit(request.depth, 1, children.MAX_DEPTH, "depth")
        limit = arguments.limit(
            request.limit, MAX_LISTED if depth > 1 else arguments.DEFAULT_LISTED
        )
        async with self.confluence.visit(call) as site:
            if depth > 1:
                nodes = await children.outline(site, reference, depth, limit, request.cursor)
                results, cursor = list(map(messages.branch, nodes.items)), nodes.next
            else:
                rows = await children.listed(site, reference, limit, request.cursor)
                results, cursor = list(map(messages.child, rows.items)), rows.next
        return pb.GetPageChildrenResponse(
            results=results, next_cursor=cursor, warnings=call.warnings
        )

    async def changes(self, request: pb.ListChangesRequest, call: Call) -> pb.ListChangesResponse:
        asked = _changes_request(request)
        async with self.confluence.visit(call) as site:
            found = await changes.list_changes(site, self.workers, asked)
        hint = ""
        if not (found.rows.items or found.rows.next or request.cursor):
            hint = f"Nothing changed ({found.scope}). Try an earlier since, or fewer filters."
            if not request.content_types:
                hint += " Comments and attachments are listed only if content_type names them."
        elif asked.by or asked.mentions:
            hint = f"Looked for: {found.scope}."  # says who a part of a name was taken to mean
        return pb.ListChangesResponse(
            results=map(messages.change, found.rows.items),
            next_cursor=found.rows.next,
            warnings=call.warnings,
            hint=hint,
        )

    async def spaces(self, request: pb.ListSpacesRequest, call: Call) -> pb.ListSpacesResponse:
        limit = arguments.limit(request.limit, arguments.DEFAULT_LISTED)
        async with self.confluence.visit(call) as site:
            spaces = await pages.list_spaces(site, limit, request.cursor)
        return pb.ListSpacesResponse(
            results=map(messages.space, spaces.items),
            next_cursor=spaces.next,
            warnings=call.warnings,
        )


def _changes_request(request: pb.ListChangesRequest) -> changes.ChangesRequest:
    types = arguments.content_types(request.content_types, ("page", "blogpost"))
    if types == ("space",):
        raise errors.InvalidArgument(
            "A space has no changes of its own. Put its key in space_keys, and drop content_type."
        )
    return changes.ChangesRequest(
        since=arguments.text("since", request.since, _MAX_WORD_CHARS) or _DEFAULT_SINCE,
        spaces=arguments.names("space_keys", request.space_keys),
        ancestor=arguments.text("ancestor_id", request.ancestor_id, arguments.MAX_REFERENCE_CHARS),
        types=[name for name in types if name != "space"],
        by=arguments.text("by", request.by, _MAX_WORD_CHARS),
        mentions=arguments.text("mentions", request.mentions, _MAX_WORD_CHARS),
        limit=arguments.limit(request.limit, _DEFAULT_CHANGES),
        cursor=request.cursor,
    )


def _page_response(page: pages.Page, call: Call) -> pb.GetPageContentResponse:
    content = page.content
    return pb.GetPageContentResponse(
        id=content.id,
        title=content.title,
        status=content.status,
        url=content.url,
        space=messages.space_of(content),
        version=messages.version(content),
        view_html=page.view,
        ancestors=map(messages.ref, content.ancestors),
        children=map(messages.child, page.children),
        warnings=call.warnings,
    )
