"""A cross-encoder in this process, for RERANK_MODEL. Needs the extra `rerank`."""

from collections.abc import Sequence

from confluence_search.runtime.settings import SettingsError
from search_service.model_api import ModelFailed


class LocalReranker:
    def __init__(self, name: str, timeout: float) -> None:
        raise SettingsError("todo")

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        raise ModelFailed
