"""The one gRPC channel to the search service, and what its failures mean."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from typing import Any, Self

import anyio.lowlevel
import grpc
import tenacity
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc

from confluence_search.runtime import wire
from gateway import replies
from gateway.errors import CallFailed, reason_tag
from gateway.settings import GatewaySettings

_CHANNEL_OPTIONS: list[tuple[str, Any]] = [
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.service_config_disable_resolution", 1),
    *replies.CHANNEL_OPTIONS,
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", wire.MAX_RESPONSE_BYTES),
    # An error message travels as metadata, and a long Russian one outgrows the default 8 KB.
    ("grpc.max_metadata_size", 1024 * 1024),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Despite its name, this is how long one attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 5000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Servers allow a ping every five minutes. Keepalive is on for its timeout, which also bounds
    # unacknowledged writes and so finds a replica that vanished without closing its socket.
    ("grpc.keepalive_time_ms", 360_000),
    ("grpc.keepalive_timeout_ms", 10_000),
]
# What a call gets from a replica that is stopped or killed under it.
_CONNECTION_LOST = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
}
# gRPC servers start to refuse metadata at 8 KB.
_CREDENTIALS = re.compile(r"(bearer|basic) +[!-~]{1,7000}", re.IGNORECASE | re.ASCII)
_HEALTH_SECONDS = 2


class Unreachable(CallFailed):
    """No replica took the call, so another attempt may succeed."""


# The waits add up to more than the reconnect back-off, so the first call after a restart of the
# service gets through.
_with_retries = tenacity.retry(
    retry=tenacity.retry_if_exception_type(Unreachable),
    wait=tenacity.wait_exponential(multiplier=0.1),
    stop=tenacity.stop_after_attempt(5),
    reraise=True,
)


class SearchClient:
    def __init__(
        self, settings: GatewaySettings, before_reading: replies.Pause | None = None
    ) -> None:
        self._settings = settings
        self._channel = _open_channel(settings)
        self._replies = replies.Replies(self._channel, before_reading)
        self._health: Any = health_pb2_grpc.HealthStub(self._channel)
        token = settings.grpc_auth_token
        self._metadata = [("authorization", f"Bearer {token.get_secret_value()}")] if token else []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._channel.close()

    async def call(
        self,
        rpc: str,
        request: Message,
        *,
        request_id: str,
        credentials: str | None = None,
        client: str = "",
        timeout: float | None = None,
        retry: bool = True,
    ) -> Message:
        """Raises CallFailed. Cancelling the caller cancels the RPC."""
        metadata = [*self._metadata, (wire.REQUEST_ID_KEY, request_id)]
        if credentials is not None:
            metadata.append((wire.CALLER_CREDENTIALS_KEY, _checked(credentials)))
        if client:
            metadata.append((wire.CLIENT_KEY, client))
        deadline = time.monotonic() + (timeout or self._settings.mcp_call_timeout)
        try:
            return await self._attempt(rpc, request, client, metadata, deadline)
        except Unreachable:
            if not retry:
                raise
        # Only now, because tenacity's bookkeeping would cost time on every call.
        return await _with_retries(self._attempt)(rpc, request, client, metadata, deadline)

    async def stream(
        self, rpc: str, request: Message, *, request_id: str
    ) -> AsyncIterator[Message]:
        """A server stream, with no deadline or retry. Raises CallFailed."""
        metadata = [*self._metadata, (wire.REQUEST_ID_KEY, request_id)]
        call = getattr(self._replies.streaming, rpc)(request, metadata=metadata)
        try:
            async for message in call:
                yield message
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None
        finally:
            call.cancel()

    async def is_serving(self) -> bool:
        try:
            reply = await self._health.Check(
                health_pb2.HealthCheckRequest(), timeout=_HEALTH_SECONDS
            )
        except grpc.aio.AioRpcError:
            return False
        return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)

    async def _attempt(
        self,
        rpc: str,
        request: Message,
        client: str,
        metadata: list[tuple[str, str]],
        deadline: float,
    ) -> Message:
        try:
            return await self._replies.call(
                rpc, request, client, metadata=metadata, timeout=deadline - time.monotonic()
            )
        except grpc.aio.AioRpcError as error:
            raise self._explain(error) from None
        except asyncio.CancelledError:
            # gRPC replaces the exception with one that the SDK's cancel scope would not know for
            # its own, and that would end the whole session. This raises the original kind again.
            await anyio.lowlevel.checkpoint_if_cancelled()
            raise

    def _explain(self, error: grpc.aio.AioRpcError) -> CallFailed:
        reason, code = _service_reason(error), error.code()
        if reason == "service_token_required":
            return CallFailed(
                reason,
                "The search service refused the gateway's GRPC_AUTH_TOKEN."
                " The operator must give both the same value.",
            )
        if reason:
            return CallFailed(reason, error.details() or reason)
        if code is grpc.StatusCode.DEADLINE_EXCEEDED:
            return CallFailed(
                "deadline",
                f"The call passed its deadline of {self._settings.mcp_call_timeout:g} s"
                " (MCP_CALL_TIMEOUT). Confluence may be slow: retry, or ask for less.",
            )
        if code in _CONNECTION_LOST:
            return Unreachable(
                "service_unreachable",
                f"The search service at {self._settings.search_target} is unreachable"
                f" ({error.details()}). Retry shortly; if it persists, the operator should check"
                " that the service runs, SEARCH_SERVICE_ADDRESS and GRPC_TLS.",
            )
        return CallFailed(
            code.name.lower(), f"The search service failed with {code.name}: {error.details()}"
        )


def _open_channel(settings: GatewaySettings) -> grpc.aio.Channel:
    ca_file, server_name = settings.grpc_tls_ca_file, settings.grpc_tls_server_name
    if not (settings.grpc_tls or ca_file):
        return grpc.aio.insecure_channel(settings.search_target, _CHANNEL_OPTIONS)
    trust = grpc.ssl_channel_credentials(ca_file.read_bytes() if ca_file else None)
    name = [("grpc.ssl_target_name_override", server_name)] if server_name else []
    return grpc.aio.secure_channel(settings.search_target, trust, _CHANNEL_OPTIONS + name)


def _checked(credentials: str) -> str:
    if not _CREDENTIALS.fullmatch(credentials):
        raise CallFailed(
            "credentials_refused",
            "Your Confluence credentials are empty or malformed. Send the header"
            ' X-Confluence-Authorization once, as "Bearer <token>" or "Basic <base64 of'
            ' user:secret>".',
        )
    return credentials


def _service_reason(error: grpc.aio.AioRpcError) -> str | None:
    """The reason that the service itself gave. None if gRPC or a proxy failed the call."""
    trailers = dict(tuple(error.trailing_metadata() or ()))
    status = status_pb2.Status.FromString(trailers.get("grpc-status-details-bin", b""))
    info = error_details_pb2.ErrorInfo()
    for detail in status.details:
        if detail.Unpack(info) and info.domain == wire.ERROR_DOMAIN:
            return reason_tag(info.reason)
    return None
