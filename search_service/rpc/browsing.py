"""The browsing RPCs: each checks its request, asks as the caller, and builds its response."""

from dataclasses import dataclass

from confluence_search.v1 import search_service_pb2 as pb
from search_service.browsing import pages
from search_service.confluence.client import Confluence
from search_service.rpc import arguments, messages
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers
from search_service.search.searcher import in_given_order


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
            rows = await pages.search_by_cql(
                site, self.workers, query, limit, expand, request.cursor
            )
        return pb.SearchByCqlResponse(
            results=map(messages.hit, in_given_order(rows.items)),
            next_cursor=rows.next,
            hint="" if rows.items else site.allowlist.notice,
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
        limit = arguments.limit(request.limit, arguments.DEFAULT_LISTED)
        async with self.confluence.visit(call) as site:
            children = await pages.get_children(site, reference, limit, request.cursor)
        return pb.GetPageChildrenResponse(
            results=map(messages.child, children.items), next_cursor=children.next
        )

    async def spaces(self, request: pb.ListSpacesRequest, call: Call) -> pb.ListSpacesResponse:
        limit = arguments.limit(request.limit, arguments.DEFAULT_LISTED)
        async with self.confluence.visit(call) as site:
            spaces = await pages.list_spaces(site, limit, request.cursor)
        return pb.ListSpacesResponse(
            results=map(messages.space, spaces.items), next_cursor=spaces.next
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
