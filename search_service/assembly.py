"""Builds the service from its settings, and closes what it opened."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from search_service.confluence.client import Confluence
from search_service.confluence.oauth import ConfluenceOAuth
from search_service.models.api import ModelApi
from search_service.models.cross_encoder import LocalReranker
from search_service.models.reranker import RemoteReranker, Reranker
from search_service.models.rewriter import Rewriter
from search_service.query.glossary import Glossary
from search_service.query.parser import QueryParser
from search_service.reading.files import Files
from search_service.reading.reader import Reader
from search_service.rpc.browsing import BrowsingCalls
from search_service.rpc.calls import Gate
from search_service.rpc.export import ExportCalls
from search_service.rpc.reading import ReadingCalls
from search_service.rpc.search import SearchCalls
from search_service.rpc.servicer import SearchServicer
from search_service.rpc.sign_in import SignInCalls
from search_service.runtime.http import HttpClient
from search_service.runtime.workers import Workers
from search_service.search.ordering import Ordering
from search_service.search.page_texts import PageTexts
from search_service.search.searcher import Searcher
from search_service.settings import Settings


@asynccontextmanager
async def assembled(settings: Settings) -> AsyncIterator[SearchServicer]:
    glossary = Glossary.load(settings.glossary_file) if settings.glossary_file else Glossary()
    async with (
        HttpClient(settings, client_certificate=True) as to_confluence,
        HttpClient(settings) as to_models,
        Workers() as workers,
    ):
        confluence = Confluence(to_confluence, settings)
        parser = QueryParser(workers, glossary)
        texts = PageTexts(workers, settings.page_cache_mb << 20)
        ordering = Ordering(workers, texts, _reranker(to_models, settings))
        searcher = Searcher(parser, ordering, _rewriter(to_models, settings))
        yield SearchServicer(
            Gate(settings.grpc_auth_token, settings.max_calls),
            confluence,
            SearchCalls(confluence, searcher, settings.score_merge_max_variants),
            ReadingCalls(confluence, Reader(workers, parser, Files(workers))),
            BrowsingCalls(confluence, workers),
            ExportCalls(confluence, workers),
            SignInCalls(ConfluenceOAuth(to_confluence, settings)),
        )


def _rewriter(http: HttpClient, settings: Settings) -> Rewriter | None:
    if not (endpoint := settings.llm_rewrite_endpoint):
        return None
    key, timeout = settings.llm_rewrite_api_key, settings.llm_rewrite_timeout
    api = ModelApi(http, endpoint, "/chat/completions", key, timeout)
    return Rewriter(api, settings.llm_rewrite_model)


def _reranker(http: HttpClient, settings: Settings) -> Reranker | None:
    if endpoint := settings.rerank_endpoint:
        api = ModelApi(http, endpoint, "/rerank", settings.rerank_api_key, settings.rerank_timeout)
        return RemoteReranker(api, settings.rerank_model)
    if settings.rerank_model:
        return LocalReranker(settings.rerank_model, settings.rerank_timeout)
    return None
