"""The gRPC service: each RPC passes the gate, and goes to the handler of its use case."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from confluence_search.runtime.wire import GIT_COMMIT
from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.confluence.client import Confluence
from search_service.rpc.browsing import BrowsingCalls
from search_service.rpc.calls import Gate, rpc, streaming_rpc
from search_service.rpc.export import ExportCalls
from search_service.rpc.reading import ReadingCalls
from search_service.rpc.search import SearchCalls
from search_service.rpc.sign_in import SignInCalls
from search_service.runtime.call import Call


@dataclass(eq=False)
class SearchServicer:
    gate: Gate
    confluence: Confluence
    search: SearchCalls
    reading: ReadingCalls
    browsing: BrowsingCalls
    exporting: ExportCalls
    sign_in: SignInCalls

    @rpc
    async def SearchContent(
        self, request: pb.SearchContentRequest, call: Call
    ) -> pb.SearchContentResponse:
        return await self.search.search_content(request, call)

    @rpc
    async def SearchByCql(
        self, request: pb.SearchByCqlRequest, call: Call
    ) -> pb.SearchByCqlResponse:
        return await self.browsing.search_by_cql(request, call)

    @rpc
    async def GetPageContent(
        self, request: pb.GetPageContentRequest, call: Call
    ) -> pb.GetPageContentResponse:
        return await self.browsing.page_content(request, call)

    @rpc
    async def GetPageChildren(
        self, request: pb.GetPageChildrenRequest, call: Call
    ) -> pb.GetPageChildrenResponse:
        return await self.browsing.page_children(request, call)

    @rpc
    async def ListSpaces(self, request: pb.ListSpacesRequest, call: Call) -> pb.ListSpacesResponse:
        return await self.browsing.spaces(request, call)

    @rpc
    async def ReadContent(
        self, request: pb.ReadContentRequest, call: Call
    ) -> pb.ReadContentResponse:
        return await self.reading.read_content(request, call)

    @rpc
    async def ListChanges(
        self, request: pb.ListChangesRequest, call: Call
    ) -> pb.ListChangesResponse:
        return await self.browsing.changes(request, call)

    @rpc
    async def GetPageHistory(
        self, request: pb.GetPageHistoryRequest, call: Call
    ) -> pb.GetPageHistoryResponse:
        return await self.reading.page_history(request, call)

    @streaming_rpc
    def ExportContent(
        self, request: pb.ExportContentRequest, call: Call
    ) -> AsyncGenerator[pb.ExportContentResponse, None]:
        return self.exporting.export(request, call)

    @rpc
    async def GetSignInUrl(
        self, request: pb.GetSignInUrlRequest, call: Call
    ) -> pb.GetSignInUrlResponse:
        return await self.sign_in.url(request)

    @rpc
    async def ExchangeGrant(
        self, request: pb.ExchangeGrantRequest, call: Call
    ) -> pb.ExchangeGrantResponse:
        return await self.sign_in.exchange(request)

    @rpc
    async def CheckConfluence(
        self, request: pb.CheckConfluenceRequest, call: Call
    ) -> pb.CheckConfluenceResponse:
        try:
            login = await self.confluence.check(call)
        except errors.ServiceError as failure:
            return pb.CheckConfluenceResponse(
                git_commit=GIT_COMMIT, error=str(failure), error_reason=failure.reason
            )
        return pb.CheckConfluenceResponse(
            ok=True, username=login.username if login else "", git_commit=GIT_COMMIT
        )
