"""A model that scores passages against a query, and the client for one on another server."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Protocol

import msgspec

from search_service.models.api import ModelApi, ModelFailed, ModelRefused


class Reranker(Protocol):
    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Higher is better. Raises ModelFailed."""


class _Result(msgspec.Struct):
    index: int
    relevance_score: float


class _Results(msgspec.Struct):
    results: list[_Result]


class _TeiRank(msgspec.Struct):
    index: int
    score: float


# What TEI answers to the other API: it has no /v1/rerank, and its /rerank misses the field `texts`.
_WRONG_API = (HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)


class RemoteReranker:
    """The /rerank API of vLLM, llama.cpp and Jina, or that of Text Embeddings Inference (TEI).

    One request cannot serve both, as a strict server refuses fields that it does not know. So the
    other API is tried after a refusal, and the one that worked goes first from then on.
    """

    def __init__(self, api: ModelApi, model: str) -> None:
        self._api = api
        self._model = {"model": model} if model else {}
        self._askers = (self._ask_like_jina, self._ask_like_tei)

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        first, second = self._askers
        try:
            scores = await first(query, passages)
        except ModelRefused as refusal:
            if refusal.status not in _WRONG_API:
                raise
            scores = await second(query, passages)
            self._askers = (second, first)
        if sorted(scores) != list(range(len(passages))):
            raise ModelFailed("its reply did not score every passage")
        return [scores[index] for index in range(len(passages))]

    async def _ask_like_jina(self, query: str, passages: Sequence[str]) -> dict[int, float]:
        request = {**self._model, "query": query, "documents": passages, "top_n": len(passages)}
        results = (await self._api.post(request, _Results)).results
        return {result.index: result.relevance_score for result in results}

    async def _ask_like_tei(self, query: str, passages: Sequence[str]) -> dict[int, float]:
        # Source: router/src/http/types.rs in huggingface/text-embeddings-inference.
        request = {"query": query, "texts": passages, "truncate": True, "raw_scores": True}
        ranks = await self._api.post(request, list[_TeiRank], base="")
        return {rank.index: rank.score for rank in ranks}
