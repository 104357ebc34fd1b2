"""A cross-encoder in this process, on ONNX Runtime, for RERANK_MODEL. Needs the extra `rerank`."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import structlog

from confluence_search.runtime.settings import SettingsError
from search_service.models.api import ModelFailed
from search_service.models.onnx_files import locate

_MAX_TOKENS = 256
_MAX_THREADS = 8
_MAX_CLASSES = 3
_ERRORS_ONLY = 3  # one of ONNX Runtime's log levels


class LocalReranker:
    """Scores each passage by itself on one thread, and several passages at once.

    Unlike a batch, that wastes no work on padding, and an int8 model's score for a passage does not
    depend on the others.
    """

    def __init__(self, name: str, timeout: float) -> None:
        """`name` is a Hugging Face model or a folder. Raises SettingsError."""
        # Both report to their makers by default. ONNX Runtime's Privacy.md wants this set first.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise SettingsError(
                'RERANK_MODEL needs the extra "rerank": run with `uv run --extra rerank`, or'
                " `pip install '.[rerank]'`"
            ) from None
        files = locate(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
        self._truncation = Truncation(_MAX_TOKENS)
        try:
            self._tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(
                files.model, options, providers=["CPUExecutionProvider"]
            )
            self._inputs = {wanted.name for wanted in self._session.get_inputs()}
            self._score("a question", "an answer")
        except Exception as error:  # neither library has a base class of its own
            reason = " ".join(str(error).split())[:300]
            raise SettingsError(f'RERANK_MODEL "{name}" cannot be loaded: {reason}') from None
        self._timeout = timeout
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        jobs = [self._threads.submit(self._score, query, passage) for passage in passages]
        try:
            async with asyncio.timeout(self._timeout):
                return await asyncio.gather(*map(asyncio.wrap_future, jobs))
        except TimeoutError:
            raise ModelFailed("it did not answer in time") from None
        except Exception:
            structlog.get_logger().exception("the reranker failed")
            raise ModelFailed("the model failed; the service's log says how") from None
        finally:
            for job in jobs:
                job.cancel()  # so that the next search does not queue behind abandoned work

    def _score(self, query: str, passage: str) -> float:
        # A lone surrogate is no text to the tokenizer, and "</s>" in a page is only text.
        pair = [text.encode(errors="replace").decode() for text in (query, passage)]
        tokens = self._tokenizer.encode(
            pair, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {n: np.array([ids], np.int64) for n, ids in offered.items() if n in self._inputs}
        logits = self._session.run(None, inputs)[0].squeeze(0)
        if logits.ndim > 1 or logits.size > _MAX_CLASSES:
            raise ValueError("it gives vectors, not a score. Name a cross-encoder.")
        # Where a model has several classes, the last one means "relevant".
        return float(logits.flat[-1])
