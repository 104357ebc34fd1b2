"""Each RPC checks its request, visits Confluence as the caller, and builds its response."""

from dataclasses import dataclass, replace

from confluence_search.runtime.wire import GIT_COMMIT
from confluence_search.v1 import search_service_pb2 as pb
from search_service import browsing, errors
from search_service.confluence.client import Confluence
from search_service.reading.reader import Reader
from search_service.rpc import arguments, messages
from search_service.rpc.calls import Caller, Gate, rpc
from search_service.search.searcher import Searcher, in_given_order
from search_service.workers import Workers


@dataclass(eq=False)
class SearchServicer:
    gate: Gate
    confluence: Confluence
    searcher: Searcher
    reader: Reader
    workers: Workers
    max_variants: int

    @rpc
    async def SearchContent(
        self, request: pb.SearchContentRequest, caller: Caller
    ) -> pb.SearchContentResponse:
        asked = arguments.search_request(request, self.max_variants)
        async with self.confluence.visit(caller.authorization, caller.deadline) as site:
            if request.ancestor_id.strip():
                reference = arguments.reference("ancestor_id", request.ancestor_id)
                ancestor = await browsing.page_id(site, reference, "ancestor_id")
                asked = replace(asked, filters=replace(asked.filters, ancestor_id=ancestor))
            result = await self.searcher.search(site, asked)
        return messages.search_response(result, request.explain)

    @rpc
    async def SearchByCql(
        self, request: pb.SearchByCqlRequest, caller: Caller
    ) -> pb.SearchByCqlResponse:
        query = arguments.required("cql", request.cql, arguments.MAX_CQL_CHARS)
        limit = arguments.limit(request.limit, arguments.DEFAULT_HITS)
        expand = arguments.names("expand", request.expand)
        async with self.confluence.visit(caller.authorization, caller.deadline) as site:
            rows = await browsing.search_by_cql(
                site, self.workers, query, limit, expand, request.cursor
            )
        return pb.SearchByCqlResponse(
            results=map(messages.hit, in_given_order(rows.items)),
            next_cursor=rows.next,
            hint="" if rows.items else site.allowlist.notice,
        )

    @rpc
    async def GetPageContent(
        self, request: pb.GetPageContentRequest, caller: Caller
    ) -> pb.GetPageContentResponse:
        reference = arguments.reference("page_id", request.page_id)
        async with self.confluence.visit(caller.authorization, caller.deadline) as site:
            page = await browsing.get_page(site, self.workers, reference)
        return messages.page_response(page)

    @rpc
    async def GetPageChildren(
        self, request: pb.GetPageChildrenRequest, caller: Caller
    ) -> pb.GetPageChildrenResponse:
        reference = arguments.reference("page_id", request.page_id)
        limit = arguments.limit(request.limit, arguments.DEFAULT_LISTED)
        async with self.confluence.visit(caller.authorization, caller.deadline) as site:
            children = await browsing.get_children(site, reference, limit, request.cursor)
        return pb.GetPageChildrenResponse(
            results=map(messages.child, children.items), next_cursor=children.next
        )

    @rpc
    async def ListSpaces(
        self, request: pb.ListSpacesRequest, caller: Caller
    ) -> pb.ListSpacesResponse:
        limit = arguments.limit(request.limit, arguments.DEFAULT_LISTED)
        async with self.confluence.visit(caller.authorization, caller.deadline) as site:
            spaces = await browsing.list_spaces(site, limit, request.cursor)
        return pb.ListSpacesResponse(
            results=map(messages.space, spaces.items), next_cursor=spaces.next
        )

    @rpc
    async def ReadContent(
        self, request: pb.ReadContentRequest, caller: Caller
    ) -> pb.ReadContentResponse:
        asked = arguments.read_request(request)
        async with self.confluence.visit(caller.authorization, caller.deadline) as site:
            reading = await self.reader.read(site, asked)
        return messages.read_response(reading, with_context=not asked.cursor)

    @rpc
    async def CheckConfluence(
        self, request: pb.CheckConfluenceRequest, caller: Caller
    ) -> pb.CheckConfluenceResponse:
        try:
            login = await self.confluence.check(caller.authorization, caller.deadline)
        except errors.ServiceError as failure:
            return pb.CheckConfluenceResponse(
                git_commit=GIT_COMMIT, error=str(failure), error_reason=failure.reason
            )
        return pb.CheckConfluenceResponse(
            ok=True, username=login.username if login else "", git_commit=GIT_COMMIT
        )
