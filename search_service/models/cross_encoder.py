"""A cross-encoder in this process, for RERANK_MODEL. Needs the extra `rerank`."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import structlog

from confluence_search.runtime.settings import SettingsError
from search_service.models.api import ModelFailed

_MAX_TOKENS = 256
# Passages of like length go together, so that little of a batch is padding.
_BATCH = 4


class LocalReranker:
    def __init__(self, name: str, timeout: float) -> None:
        """`name` is a Hugging Face model or a folder."""
        try:
            import torch
            import transformers
        except ImportError:
            raise SettingsError(
                'RERANK_MODEL needs the extra "rerank": run with `uv run --extra rerank`, or'
                " `pip install '.[rerank]'`"
            ) from None
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0][:200]
            raise SettingsError(f"RERANK_MODEL cannot be loaded: {reason}") from None
        # Three times as fast on a processor that has these instructions, and far slower elsewhere.
        has_bfloat16 = any(
            present for flag, present in torch.cpu.get_capabilities().items() if "bf16" in flag
        )
        precision = torch.bfloat16 if has_bfloat16 else torch.float32
        self._model = model.to(precision).eval().requires_grad_(False)
        self._timeout = timeout
        # One search at a time: each already uses every core.
        self._thread = ThreadPoolExecutor(1)

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        deadline = time.monotonic() + self._timeout
        job = self._thread.submit(self._score, query, passages, deadline)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(job), self._timeout)
        except TimeoutError:
            raise ModelFailed("it did not answer in time") from None
        except (RuntimeError, ValueError, IndexError):
            structlog.get_logger().exception("the reranker failed")
            raise ModelFailed("the model failed; the service's log says how") from None

    def _score(self, query: str, passages: Sequence[str], deadline: float) -> list[float]:
        order = sorted(range(len(passages)), key=lambda index: len(passages[index]))
        scores: dict[int, float] = {}
        for start in range(0, len(order), _BATCH):
            if time.monotonic() > deadline:
                raise TimeoutError
            batch = order[start : start + _BATCH]
            pairs = self._tokenizer(
                [query] * len(batch),
                [passages[index] for index in batch],
                padding=True,
                truncation=True,
                max_length=_MAX_TOKENS,
                return_tensors="pt",
            )
            scores.update(zip(batch, self._model(**pairs).logits[:, -1].tolist(), strict=True))
        return [scores[index] for index in range(len(passages))]
