"""The audit line: who called which tool, and which content they were given."""

import functools
import re

import structlog
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from search_service.runtime.call import Call

log = structlog.get_logger()

# The lists of a response that hold content. Ancestors and containers are only context.
_LISTS = ("results", "children", "attachments")
_QUERY_FIELDS = ("query", "alternatives", "cql")
# Log shippers split or drop very long lines, so a long stream is listed in parts.
_IDS_PER_PART = 1000


class Audit:
    def __init__(self, method: str, request: Message, call: Call, request_id: str) -> None:
        self._method, self._request, self._call = method, request, call
        self._request_id = request_id
        self._ids: list[str] = []
        # A health check reports its failure inside a response.
        self.reported_failure = ""

    def note(self, response: Message) -> None:
        if len(self._ids) >= _IDS_PER_PART:
            self.write("continues")
            self._ids = []
        _collect_ids(response, self._ids)
        self.reported_failure = getattr(response, "error_reason", "")

    def write(self, outcome: str, **more: object) -> None:
        request = self._request
        # The logs drop this field unless LOG_QUERIES is set.
        if names := _fields(request.DESCRIPTOR, _QUERY_FIELDS):
            texts = [getattr(request, name) for name in names]
            more["query"] = " | ".join(
                t if isinstance(t, str) else " | ".join(t) for t in texts if t
            )
        log.info(
            "rpc",
            request_id=self._request_id,
            method=self._method,
            tool=_tool(self._method),
            user=self._call.user,
            account="stored" if self._call.authorization is None else "own",
            client=self._call.client,
            content_ids=self._ids,
            outcome=outcome,
            **more,
        )


def _collect_ids(message: Message, ids: list[str]) -> None:
    if content_id := getattr(message, "id", ""):
        ids.append(content_id)
    for name in _fields(message.DESCRIPTOR, _LISTS):
        for item in getattr(message, name):
            _collect_ids(item, ids)


@functools.cache
def _fields(kind: Descriptor, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name in kind.fields_by_name]


@functools.cache
def _tool(method: str) -> str:
    if method == "CheckConfluence":
        return "confluence_health"
    return re.sub(r"\B(?=[A-Z])", "_", method).lower()
