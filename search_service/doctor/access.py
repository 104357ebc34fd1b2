"""Who can see what under the present settings, in plain sentences."""

from pydantic import SecretStr

from confluence_search.runtime.settings import SharedSettings, is_loopback
from search_service.settings import Settings


class GatewayListener(SharedSettings):
    """The gateway's settings that decide who gets in, as this machine has them."""

    mcp_host: str = "127.0.0.1"
    mcp_auth_token: SecretStr | None = None


def who_sees_what(settings: Settings, gateway: GatewayListener, user: str) -> dict[str, str]:
    """A sentence by heading. `user` is the stored account's name, if it could sign in."""
    if keys := settings.confluence_spaces:
        spaces = f"Only {', '.join(keys)}, and within them what the account may see."
    else:
        spaces = "Every space that the account may see: CONFLUENCE_SPACES is not set."
    published = settings.container_published_on
    mcp = _who_gets_in(published or gateway.mcp_host, "MCP_AUTH_TOKEN", gateway.mcp_auth_token)
    grpc = _who_gets_in(
        published or settings.grpc_host, "GRPC_AUTH_TOKEN", settings.grpc_auth_token
    )
    if settings.oauth_client_id:
        mcp += " Each signs in through Confluence."
    return {"MCP": mcp, "gRPC": grpc, "Account": _account(settings, user), "Spaces": spaces}


def _who_gets_in(host: str, token_name: str, token: SecretStr | None) -> str:
    who = "Anyone on this machine" if is_loopback(host) else f"Anyone who can reach {host}"
    return f"{who} may call, with {token_name if token else 'no token'}."


def _account(settings: Settings, user: str) -> str:
    if settings.require_caller_credentials:
        return "Each caller reads with their own rights. Stored credentials are never used."
    reader = "an anonymous visitor" if settings.confluence_anonymous else user
    return (
        f"Callers read all that {reader or 'the stored account'} may read, unless they send"
        " credentials of their own."
    )
