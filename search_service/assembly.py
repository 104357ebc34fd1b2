"""Builds the service from its settings, and closes what it opened."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from search_service.confluence.client import Confluence
from search_service.http_client import HttpClient
from search_service.model_api import ModelApi
from search_service.query.glossary import Glossary
from search_service.query.llm_rewrite import Rewriter
from search_service.ranking.cross_encoder import LocalReranker
from search_service.ranking.reranker import RemoteReranker, Reranker
from search_service.reading.reader import Reader
from search_service.rpc.calls import Gate
from search_service.rpc.servicer import SearchServicer
from search_service.search.page_texts import PageTexts
from search_service.search.searcher import Searcher
from search_service.settings import Settings
from search_service.workers import Workers


@asynccontextmanager
async def assembled(settings: Settings) -> AsyncIterator[SearchServicer]:
    glossary = Glossary.load(settings.glossary_file) if settings.glossary_file else Glossary()
    async with (
        HttpClient(settings, client_certificate=True) as to_confluence,
        HttpClient(settings) as to_models,
        Workers() as workers,
    ):
        yield SearchServicer(
            Gate(settings.grpc_auth_token, settings.max_calls),
            Confluence(to_confluence, settings),
            Searcher(
                PageTexts(workers, settings.page_cache_mb << 20),
                glossary,
                _rewriter(to_models, settings),
                _reranker(to_models, settings),
            ),
            Reader(workers, glossary),
            workers,
            settings.score_merge_max_variants,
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
