"""A model that scores passages against a query, and the client for one on another server."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from search_service.models.api import ModelApi, ModelFailed


class Reranker(Protocol):
    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Higher is better. Raises ModelFailed."""


class _Result(msgspec.Struct):
    index: int
    relevance_score: float


class _Results(msgspec.Struct):
    results: list[_Result]


class RemoteReranker:
    """The /rerank API that vLLM, llama.cpp and Jina share."""

    def __init__(self, api: ModelApi, model: str) -> None:
        self._api = api
        self._model = {"model": model} if model else {}

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        request = {**self._model, "query": query, "documents": passages, "top_n": len(passages)}
        results = (await self._api.post(request, _Results)).results
        scores = {result.index: result.relevance_score for result in results}
        if sorted(scores) != list(range(len(passages))):
            raise ModelFailed("its reply did not score every passage")
        return [scores[index] for index in range(len(passages))]
