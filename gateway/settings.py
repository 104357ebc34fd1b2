"""The gateway's settings."""

import re
import ssl
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from confluence_search.runtime.settings import CommaList, Port, SharedSettings, Token
from confluence_search.runtime.wire import host_port

_HOST_PORT = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):\d{1,5}"
_GRPC_TARGET = re.compile(
    rf"(dns:(//[^/]*/)?)?{_HOST_PORT}|ipv[46]:{_HOST_PORT}(,{_HOST_PORT})*|unix:.+"
)
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _grpc_target(address: str) -> str:
    if not _GRPC_TARGET.fullmatch(address):
        raise ValueError("write host:port, or ipv4:address:port,address:port for several")
    return address


def _certificates(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise ValueError("this is not a readable file of PEM certificates") from None
    return path


def _hosts(hosts: tuple[str, ...]) -> tuple[str, ...]:
    if any("/" in host for host in hosts):
        raise ValueError("write names such as mcp.example.com, with no scheme or path")
    return hosts


def _origins(entries: tuple[str, ...]) -> tuple[str, ...]:
    origins = tuple(entry.removesuffix("/") for entry in entries)
    if not all(re.fullmatch(r"\*|[\w+.-]+://[^/]+", origin) for origin in origins):
        raise ValueError("write origins such as https://chat.example.com, with no path")
    return origins


class GatewaySettings(SharedSettings):
    mcp_host: str = "127.0.0.1"
    mcp_port: Port = 8003
    mcp_auth_token: Token | None = None
    mcp_allowed_hosts: Annotated[CommaList, AfterValidator(_hosts)] = ()
    mcp_allowed_origins: Annotated[CommaList, AfterValidator(_origins)] = ()
    mcp_call_timeout: Annotated[float, Field(gt=0, le=3600)] = 120
    mcp_max_calls: Annotated[int, Field(ge=1)] = 1000
    mcp_max_streams: Annotated[int, Field(ge=1)] = 2000
    search_service_address: Annotated[str, AfterValidator(_grpc_target)] | None = None
    grpc_tls: bool = False
    grpc_tls_ca_file: Annotated[Path, AfterValidator(_certificates)] | None = None
    grpc_tls_server_name: str | None = None

    @property
    def search_target(self) -> str:
        return self.search_service_address or local_address(self.grpc_host, self.grpc_port)


def local_address(host: str, port: int) -> str:
    """Where a client on this machine reaches a listener."""
    host = host.strip("[]")
    return host_port(_LOOPBACK_OF_WILDCARD.get(host, host), port)
