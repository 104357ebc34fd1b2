"""The gateway's settings."""

import re
import ssl
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, model_validator

from confluence_search.runtime.settings import (
    CommaList,
    Port,
    SettingsError,
    SharedSettings,
    Token,
    is_loopback,
)
from confluence_search.runtime.wire import host_port

_HOST_PORT = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):\d{1,5}"
_GRPC_TARGET = re.compile(
    rf"(dns:(//[^/]*/)?)?{_HOST_PORT}|ipv[46]:{_HOST_PORT}(,{_HOST_PORT})*|unix:.+"
)
_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_MIN_KEY_CHARS = 32
_SIGN_IN_SETTINGS = (
    "mcp_public_url",
    "oauth_client_id",
    "oauth_client_secret",
    "oauth_encryption_key",
)
MCP_PATHS = ("/mcp", "/sse")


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


def public_origin(address: str) -> str:
    """The origin of an address that is the gateway's root or one of its MCP endpoints."""
    try:
        url = HttpUrl(address)
    except ValueError:
        raise ValueError("write an address such as https://mcp.example.com") from None
    if url.scheme != "https" and not is_loopback(url.host or ""):
        raise ValueError("OAuth needs https://, except on localhost")
    has_extras = url.username or url.password or url.query or url.fragment
    if has_extras or (url.path or "").rstrip("/") not in ("", *MCP_PATHS):
        raise ValueError("write only the scheme and host: the gateway needs a host of its own")
    is_usual_port = url.port == {"http": 80, "https": 443}[url.scheme]
    return f"{url.scheme}://{url.host}" + ("" if is_usual_port else f":{url.port}")


def _long_enough(key: SecretStr) -> SecretStr:
    if len(key.get_secret_value()) < _MIN_KEY_CHARS:
        raise ValueError(
            f"use at least {_MIN_KEY_CHARS} random characters, as from `openssl rand -hex 32`"
        )
    return key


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
    mcp_public_url: Annotated[str, AfterValidator(public_origin)] = ""
    oauth_client_secret: SecretStr | None = None
    oauth_encryption_key: Annotated[SecretStr, AfterValidator(_long_enough)] | None = None

    @model_validator(mode="after")
    def _check_sign_in(self) -> Self:
        """With only some of its settings, the stored account would serve in place of sign-in."""
        missing = [name.upper() for name in _SIGN_IN_SETTINGS if not getattr(self, name)]
        if 0 < len(missing) < len(_SIGN_IN_SETTINGS):
            raise SettingsError(f"Sign-in through Confluence also needs {', '.join(missing)}")
        return self

    @property
    def search_target(self) -> str:
        return self.search_service_address or local_address(self.grpc_host, self.grpc_port)


def local_address(host: str, port: int) -> str:
    """Where a client on this machine reaches a listener."""
    host = host.strip("[]")
    return host_port(_LOOPBACK_OF_WILDCARD.get(host, host), port)
