"""What surrounds every call: the token, the caps on calls, the audit, and errors as statuses."""

import asyncio
import functools
import math
import secrets
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, Protocol, TypeVar

import grpc
import structlog
from google.protobuf.any_pb2 import Any as AnyMessage
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status
from pydantic import SecretStr

from confluence_search.runtime import wire
from search_service import errors
from search_service.rpc.audit import Audit
from search_service.runtime import metrics
from search_service.runtime.call import Call
from search_service.runtime.room import Memory
from search_service.runtime.slots import Claimant, FairSlots

log = structlog.get_logger()

# Probes and streams have caps of their own: probes must get in when all else is full, and a
# stream holds a batch of pages for as long as its reader takes.
MAX_PROBES = 64
MAX_STREAMS = 8
# A stream whose reader takes nothing for this long is ended.
STREAM_SILENCE_SECONDS = 10 * 60
# gRPC carries a message twice in trailers of at most 8 KB, once percent-encoded.
_LONGEST_MESSAGE_BYTES = 1200

Context = grpc.aio.ServicerContext[Any, Any]
T = TypeVar("T")
Request = TypeVar("Request", bound=Message)
Response = TypeVar("Response", bound=Message)


class Gate:
    def __init__(self, token: SecretStr | None, max_calls: int) -> None:
        self._token = token
        self._memory = Memory()
        self._calls = FairSlots(max_calls), "calls (MAX_CALLS)"
        self._probes = FairSlots(MAX_PROBES), "health checks"
        self._streams = FairSlots(MAX_STREAMS, greed=1), "exports"

    async def run(
        self,
        method: str,
        request: Message,
        context: Context,
        work: Callable[[Call, Audit], Awaitable[T]],
        *,
        is_stream: bool = False,
    ) -> T:
        metadata = {key: str(value) for key, value in context.invocation_metadata() or ()}
        request_id = metadata.get(wire.REQUEST_ID_KEY, "")[:64] or secrets.token_hex(6)
        structlog.contextvars.bind_contextvars(request_id=request_id)
        started, remaining = time.monotonic(), context.time_remaining()
        call = Call(
            authorization=metadata.get(wire.CALLER_CREDENTIALS_KEY),
            # A backend that does not name itself is known by its connection.
            client=metadata.get(wire.CLIENT_KEY, "")[:128] or context.peer(),
            deadline=math.inf if remaining is None else started + remaining,
            is_background=is_stream,
            memory=self._memory,
        )
        audit, outcome = Audit(method, request, call, request_id), "cancelled"
        leave = None
        try:
            self._check_token(metadata.get("authorization", ""))
            leave = self._admit(method, call, context, is_stream)
            result = await work(call, audit)
        except asyncio.CancelledError as cancellation:
            _free_locals(cancellation)
            raise
        except Exception as error:
            failure = error if isinstance(error, errors.ServiceError) else _internal(request_id)
            outcome = _outcome(failure.reason)
            status = _status(failure)
            _free_locals(error)
        else:
            outcome = _outcome(audit.reported_failure) or "ok"
            return result
        finally:
            seconds = time.monotonic() - started
            metrics.count_call(method, outcome, seconds)
            audit.write(outcome, ms=round(seconds * 1000))
        if leave:
            # The status may wait behind a message that a stalled reader has not taken.
            leave()
        await context.abort_with_status(status)
        raise failure

    def _check_token(self, authorization: str) -> None:
        if self._token and not wire.presents_token(authorization, self._token):
            raise errors.ServiceTokenRequired(
                "The search service wants the metadata `authorization: Bearer <GRPC_AUTH_TOKEN>`."
            )

    def _admit(
        self, method: str, call: Call, context: Context, is_stream: bool
    ) -> Callable[[], None]:
        """Takes a slot. Gives the function that frees it, which the end of the RPC calls too."""
        is_probe = method == "CheckConfluence"
        slots, kind = self._probes if is_probe else self._streams if is_stream else self._calls
        if not (slot := slots.try_take(Claimant(call.claimant.caller))):
            raise errors.Overloaded(
                f"The search service is busy: it runs at most {slots.size} {kind}, and keeps some"
                " for other callers. Try again in a moment."
            )

        def leave(*_: object) -> None:
            if slot.is_held:
                slot.release()
                call.room.close()
                metrics.CALLS_IN_FLIGHT.dec()

        metrics.CALLS_IN_FLIGHT.inc()
        # Not when the handler returns: a response takes memory until its reader has taken it.
        context.add_done_callback(leave)  # type: ignore[arg-type]
        return leave


class _Gated(Protocol):
    gate: Gate


Servicer = TypeVar("Servicer", bound=_Gated)


def rpc(
    method: Callable[[Servicer, Request, Call], Awaitable[Response]],
) -> Callable[[Servicer, Request, Context], Awaitable[Response]]:
    @functools.wraps(method)
    async def gated(self: Servicer, request: Request, context: Context) -> Response:
        async def work(call: Call, audit: Audit) -> Response:
            response = await method(self, request, call)
            audit.note(response)
            return response

        return await self.gate.run(method.__name__, request, context, work)

    return gated


def streaming_rpc(
    method: Callable[[Servicer, Request, Call], AsyncGenerator[Response, None]],
) -> Callable[[Servicer, Request, Context], Awaitable[None]]:
    """For a server stream, which runs as background work."""

    @functools.wraps(method)
    async def gated(self: Servicer, request: Request, context: Context) -> None:
        async def work(call: Call, audit: Audit) -> None:
            async with aclosing(method(self, request, call)) as responses:
                async for response in responses:
                    audit.note(response)
                    call.room.clear()
                    await _write(context, response)

        await self.gate.run(method.__name__, request, context, work, is_stream=True)

    return gated


async def _write(context: Context, response: Message) -> None:
    try:
        async with asyncio.timeout(STREAM_SILENCE_SECONDS):
            await context.write(response)
    except TimeoutError:
        raise errors.Overloaded(
            f"The stream was ended, as nothing was read from it for {STREAM_SILENCE_SECONDS:g} s."
            " Go on from the last cursor."
        ) from None


def _outcome(reason: str) -> str:
    return reason.removeprefix("ERROR_REASON_").lower()


def _free_locals(error: BaseException | None) -> None:
    """A traceback holds its frames' downloads, in cycles that the collector is slow to come to."""
    while error:
        # Not clear_frames: calls that share a request share its error, and so their frames.
        error.__traceback__ = None
        error = error.__context__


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
