"""SearchContent: checks the request, searches as the caller, and builds the response."""

from dataclasses import dataclass, replace

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence import links
from search_service.confluence.client import Confluence
from search_service.confluence.cql import Filters
from search_service.rpc import arguments, messages
from search_service.runtime.call import Call
from search_service.search.request import SearchRequest
from search_service.search.searcher import Searcher
from search_service.settings import MAX_VARIANTS, MIN_VARIANTS

# Blanks and repeats among them are dropped before the first five are taken.
_MOST_ALTERNATIVES_READ = 50


@dataclass
class SearchCalls:
    confluence: Confluence
    searcher: Searcher
    max_variants: int

    async def search_content(
        self, request: pb.SearchContentRequest, call: Call
    ) -> pb.SearchContentResponse:
        asked = _search_request(request, self.max_variants)
        async with self.confluence.visit(call) as site:
            if request.ancestor_id.strip():
                reference = arguments.reference("ancestor_id", request.ancestor_id)
                ancestor = await links.resolve_page_id(site, reference, "ancestor_id")
                asked = replace(asked, filters=replace(asked.filters, ancestor_id=ancestor))
            result = await self.searcher.search(site, asked)
        return pb.SearchContentResponse(
            results=[messages.hit(found, request.explain) for found in result.hits],
            warnings=call.warnings,
            hint=result.hint,
            searches=result.searches if request.explain else (),
        )


def _search_request(request: pb.SearchContentRequest, configured_variants: int) -> SearchRequest:
    """The ancestor is left out: a link needs Confluence to resolve it."""
    variants = request.score_merge_max_variants or configured_variants
    filters = Filters(
        types=arguments.content_types([request.content_type, *request.content_types], ("page",)),
        spaces=arguments.names("space_keys", request.space_keys),
        labels=arguments.names("labels", request.labels),
        modified_since=request.modified_since.strip(),
    )
    filters.to_cql()  # refuses a malformed date before anything is sent
    return SearchRequest(
        query=arguments.required("query", request.query, arguments.MAX_QUERY_CHARS),
        alternatives=tuple(
            arguments.text("An alternative", text, arguments.MAX_QUERY_CHARS)
            for text in request.alternatives[:_MOST_ALTERNATIVES_READ]
        ),
        filters=filters,
        includes_archived=bool(filters.spaces or request.ancestor_id.strip()),
        limit=arguments.limit(request.limit, arguments.DEFAULT_HITS, arguments.MAX_HITS),
        multi_pass=request.multi_pass or not request.HasField("multi_pass"),
        score_merge_variants=request.score_merge * min(max(variants, MIN_VARIANTS), MAX_VARIANTS),
        llm_rewrite=request.llm_rewrite,
    )
