"""What surrounds every call: the token, the cap on calls, a log line, and errors as statuses."""

import asyncio
import functools
import math
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import grpc
import structlog
from google.protobuf.any_pb2 import Any as AnyMessage
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status
from pydantic import SecretStr

from confluence_search.runtime import wire
from search_service import errors
from search_service.runtime import metrics
from search_service.runtime.call import Call

log = structlog.get_logger()

# gRPC carries a message twice in trailers of at most 8 KB, once percent-encoded.
_LONGEST_MESSAGE_BYTES = 1200

Context = grpc.aio.ServicerContext[Any, Any]
Request = TypeVar("Request")
Response = TypeVar("Response")


@dataclass
class Gate:
    token: SecretStr | None
    max_calls: int
    _calls: int = 0

    async def run(
        self, method: str, context: Context, work: Callable[[Call], Awaitable[Response]]
    ) -> Response:
        metadata = {key: str(value) for key, value in context.invocation_metadata() or ()}
        request_id = metadata.get(wire.REQUEST_ID_KEY, "")[:64] or secrets.token_hex(6)
        structlog.contextvars.bind_contextvars(request_id=request_id)
        started, remaining = time.monotonic(), context.time_remaining()
        call = Call(
            authorization=metadata.get(wire.CALLER_CREDENTIALS_KEY),
            client=metadata.get(wire.CLIENT_KEY, "")[:128],
            deadline=math.inf if remaining is None else started + remaining,
        )
        outcome = "ok"
        self._calls += 1
        try:
            self._admit(metadata.get("authorization", ""))
            with metrics.CALLS_IN_FLIGHT.track_inprogress():
                return await work(call)
        except asyncio.CancelledError:
            outcome = "cancelled"
            raise
        except Exception as error:
            failure = error if isinstance(error, errors.ServiceError) else _internal(request_id)
            outcome = failure.reason.removeprefix("ERROR_REASON_").lower()
        finally:
            self._calls -= 1
            seconds = time.monotonic() - started
            metrics.CALLS.labels(method, outcome).inc()
            metrics.CALL_SECONDS.labels(method).observe(seconds)
            log.info("rpc", method=method, outcome=outcome, ms=round(seconds * 1000))
        await context.abort_with_status(_status(failure))
        raise failure

    def _admit(self, authorization: str) -> None:
        if self.token and not wire.presents_token(authorization, self.token):
            raise errors.ServiceTokenRequired(
                "The search service wants the metadata `authorization: Bearer <GRPC_AUTH_TOKEN>`."
            )
        if self._calls > self.max_calls:
            raise errors.Overloaded(
                f"The search service already has {self.max_calls} calls (MAX_CALLS). Try again in"
                " a moment."
            )


class _Gated(Protocol):
    gate: Gate


Servicer = TypeVar("Servicer", bound=_Gated)


def rpc(
    method: Callable[[Servicer, Request, Call], Awaitable[Response]],
) -> Callable[[Servicer, Request, Context], Awaitable[Response]]:
    @functools.wraps(method)
    async def gated(self: Servicer, request: Request, context: Context) -> Response:
        return await self.gate.run(method.__name__, context, lambda c: method(self, request, c))

    return gated


def _internal(request_id: str) -> errors.ServiceError:
    log.exception("unexpected error")
    return errors.ServiceError(
        f"The search service hit a fault of its own. Its log has request id {request_id}."
    )


def _status(failure: errors.ServiceError) -> grpc.Status:
    info = error_details_pb2.ErrorInfo(reason=failure.reason, domain=wire.ERROR_DOMAIN)
    if isinstance(failure, errors.Throttled):
        info.metadata["retry_after_seconds"] = str(max(math.ceil(failure.retry_after), 1))
    detail = AnyMessage()
    detail.Pack(info)
    message = str(failure).encode(errors="replace")[:_LONGEST_MESSAGE_BYTES].decode(errors="ignore")
    code = grpc.StatusCode[failure.status].value[0]
    return rpc_status.to_status(status_pb2.Status(code=code, message=message, details=[detail]))
