"""Asks an OpenAI-compatible model for other ways to put a query."""

import re
from collections.abc import Iterator

import msgspec

from search_service.models.api import ModelApi, ModelFailed

MAX_REWRITES = 5
# A longer line is the model answering the query, or thinking aloud.
_LONGEST_REWRITE, _MOST_WORDS_ADDED = 200, 8
_INSTRUCTION = (
    "You help to search a company wiki. Rewrite the user's query in 3 to 5 different ways, with"
    " the synonyms and terms that a wiki page on the subject would use. Keep each rewrite short"
    " and in the language of the query. Do not answer the query. Reply with the rewrites only, one"
    " on each line."
)
# Some servers put the opening tag in the prompt, and a long thought is cut off before its end.
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_LIST_MARK = re.compile(r"\s*(?:\d+[.)]|[-*•–—→])\s+")


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class Rewriter:
    def __init__(self, api: ModelApi, model: str) -> None:
        self._api = api
        self._model = model

    async def rewrite(self, query: str) -> list[str]:
        """Raises ModelFailed."""
        messages = [{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": query}]
        # No sampling options: newer models refuse some of them.
        completion = await self._api.post({"model": self._model, "messages": messages}, _Completion)
        reply = completion.choices[0].message.content if completion.choices else None
        if rewrites := parse_rewrites(reply or "", query):
            return rewrites
        raise ModelFailed("its reply held no rewrites")


def parse_rewrites(reply: str, query: str) -> list[str]:
    reply = _THOUGHTS.sub("", reply)
    lines = [line for line in reply.splitlines() if not line.strip().startswith("```")]
    # Around a list there is often a sentence or two of chat.
    listed = [line[mark.end() :] for line in lines if (mark := _LIST_MARK.match(line))]
    rewrites: dict[str, str] = {}
    for line in _json_strings(reply) or listed or lines:
        line = " ".join(line.replace("**", "").split()).strip("\"'`*«»“”,[] ")
        added = len(line.split()) - len(query.split())
        is_short = len(line) <= _LONGEST_REWRITE and added <= _MOST_WORDS_ADDED
        if is_short and re.search(r"[^\W_]", line) and not line.endswith(":"):
            rewrites.setdefault(line.lower(), line)
    rewrites.pop(query.lower(), None)
    return list(rewrites.values())[:MAX_REWRITES]


def _json_strings(reply: str) -> list[str]:
    start, end = re.search(r"[\[{]", reply), max(reply.rfind("]"), reply.rfind("}"))
    try:
        return list(_strings(msgspec.json.decode(reply[start.start() : end + 1]))) if start else []
    except (msgspec.DecodeError, RecursionError):
        return []


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
