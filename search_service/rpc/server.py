"""The gRPC listener, with health checking and reflection, and the metrics listener."""

import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from confluence_search.runtime import wire
from confluence_search.runtime.settings import SettingsError
from confluence_search.v1 import (
    error_reason_pb2,  # noqa: F401  (so that reflection can describe it)
    search_service_pb2_grpc,
)
from search_service.rpc.servicer import SearchServicer
from search_service.settings import Settings

_OPTIONS = [
    ("grpc.max_receive_message_length", wire.MAX_REQUEST_BYTES),
    # Otherwise a second service would silently share the port, and half the calls.
    ("grpc.so_reuseport", 0),
    # Clients look their DNS name up again when a connection ends, and so find new replicas.
    ("grpc.max_connection_age_ms", 5 * 60_000),
    # A client that freezes in a call is dropped, which frees the responses that wait for it.
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]


@asynccontextmanager
async def listening(servicer: SearchServicer, settings: Settings) -> AsyncIterator[str]:
    """Gives the address. Leaving lets calls in flight finish."""
    server = grpc.aio.server(options=_OPTIONS)
    search_service_pb2_grpc.add_SearchServiceServicer_to_server(servicer, server)  # type: ignore[arg-type]
    serving = health.aio.HealthServicer()
    await serving.set(wire.SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(serving, server)
    services = [wire.SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(services, server)

    port = _bind(server, settings)
    with _serving_metrics(settings):
        await server.start()
        try:
            yield wire.host_port(settings.grpc_host, port)
        finally:
            await serving.enter_graceful_shutdown()
            await server.stop(wire.DRAIN_SECONDS)


@contextmanager
def _serving_metrics(settings: Settings) -> Iterator[None]:
    if settings.metrics_port is None:
        yield
        return
    try:
        server, _ = prometheus_client.start_http_server(settings.metrics_port, settings.grpc_host)
    except OSError as error:
        raise SettingsError(f"METRICS_PORT: {error.strerror}") from None
    with server:
        try:
            yield
        finally:
            server.shutdown()


def _bind(server: grpc.aio.Server, settings: Settings) -> int:
    address = wire.host_port(settings.grpc_host, settings.grpc_port)
    try:
        if credentials := _tls(settings):
            return server.add_secure_port(address, credentials)
        return server.add_insecure_port(address)
    except RuntimeError:
        raise SettingsError(
            f"GRPC_HOST and GRPC_PORT: cannot listen on {address}; is the port in use?"
        ) from None


def _tls(settings: Settings) -> grpc.ServerCredentials | None:
    certificate, key = settings.grpc_tls_cert_file, settings.grpc_tls_key_file
    if not (certificate and key):
        return None
    try:
        # gRPC itself would only say that it cannot listen.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    except OSError:
        raise SettingsError(
            "GRPC_TLS_CERT_FILE and GRPC_TLS_KEY_FILE must be a readable PEM certificate and its"
            " key, without a passphrase"
        ) from None
