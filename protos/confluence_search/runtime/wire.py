"""Conventions of a call that the .proto files state in words."""

import hmac
from importlib.metadata import version

from pydantic import SecretStr

SERVICE_NAME = "confluence_search.v1.SearchService"
ERROR_DOMAIN = "confluence_search.v1"
CALLER_CREDENTIALS_KEY = "x-confluence-authorization"
CLIENT_KEY = "x-client-id"
REQUEST_ID_KEY = "x-request-id"
MAX_REQUEST_BYTES = 256 * 1024
MAX_RESPONSE_BYTES = 128 * 1024 * 1024
# How long calls in flight may go on after SIGTERM.
DRAIN_SECONDS = 25

VERSION = version("confluence-mcp")  # such as 0.1.dev7+g4e0c48d7f
GIT_COMMIT = VERSION.partition("+g")[2].partition(".")[0] or "unknown"


def presents_token(authorization: str, token: SecretStr) -> bool:
    """Whether an Authorization value holds this bearer token, compared in constant time."""
    scheme, _, offered = authorization.partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(
        offered.strip().encode(errors="replace"), token.get_secret_value().encode()
    )


def host_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
