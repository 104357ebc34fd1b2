"""The search service's settings. docs/settings.md describes each."""

import json
import re
from pathlib import Path
from typing import Annotated, Self

import structlog
from pydantic import AfterValidator, BeforeValidator, Field, FilePath, SecretStr, model_validator
from yarl import URL

from confluence_search.runtime.settings import (
    CommaList,
    Port,
    SettingsError,
    SharedSettings,
    Token,
    not_set,
)

MIN_VARIANTS, MAX_VARIANTS = 4, 24
_HEADER_NAME = r"[A-Za-z0-9_-]+"
_OWN_HEADERS = ("Authorization", "Host", "Content-Length", "Transfer-Encoding", "Connection")


def _clamped(name: str, low: float, high: float = float("inf")) -> AfterValidator:
    def clamp(value: float) -> float:
        held = type(value)(min(max(value, low), high))
        if held != value:
            structlog.get_logger().warning("setting is out of range", setting=name, using=held)
        return held

    return AfterValidator(clamp)


def _web_address(url: str) -> str:
    try:
        parts = URL(url)
        well_formed = (parts.host or "").encode("idna") and parts.port and not re.search(r"\s", url)
    except ValueError:
        well_formed = False
    if not well_formed or parts.scheme not in ("http", "https"):
        raise ValueError("must be an address that starts with https:// or http://")
    if parts.user or parts.password:
        raise ValueError("must not hold a user name or password")
    return url.rstrip("/")


def _names_a_space(keys: tuple[str, ...]) -> tuple[str, ...]:
    # A list of nothing must not quietly mean every space.
    if not keys or any(re.search(r"[\s;\"'\[\]]", key) for key in keys):
        raise ValueError("must be space keys separated by commas, such as ENG,HR")
    return keys


def _login_name(name: str) -> str:
    if not name.isprintable():
        raise ValueError("holds a control character; write a backslash as it is, as in CORP\\anna")
    # Some double the backslash of DOMAIN\user out of habit. No login has two.
    return name.replace("\\\\", "\\")


def _headers(written: object) -> object:
    """Takes `Name: value, Other=value`, or a JSON object."""
    if not isinstance(written, str):
        return written
    malformed = ValueError("write `Name: value, Other: value` or a JSON object, in ASCII")
    if written.startswith("{"):
        try:
            pairs = list(json.loads(written).items())
        except ValueError:
            raise malformed from None
    else:
        entries = re.split(rf"\s*[,\n]\s*(?={_HEADER_NAME}\s*[:=])", written.strip(" ,"))
        pairs = [(*re.split(r"\s*[:=]\s*", entry, maxsplit=1), "")[:2] for entry in entries]
    for name, value in pairs:
        is_text = isinstance(value, str) and re.fullmatch(r"[ -~]+", value)
        if not (is_text and re.fullmatch(_HEADER_NAME, name)):
            raise malformed
        if name.title() in _OWN_HEADERS:
            raise ValueError(f"must not hold {name.title()}, which the service sets itself")
    return {name.title(): value for name, value in pairs}


WebAddress = Annotated[str, AfterValidator(_web_address)]
Seconds = Annotated[float, Field(gt=0)]


class Settings(SharedSettings):
    confluence_base_url: WebAddress
    confluence_username: Annotated[str, AfterValidator(_login_name)] = ""
    confluence_api_token: SecretStr | None = None
    confluence_anonymous: bool = False
    confluence_headers: Annotated[dict[str, SecretStr] | None, BeforeValidator(_headers)] = None
    confluence_spaces: Annotated[CommaList, AfterValidator(_names_a_space)] = ()
    confluence_timeout: Annotated[float, _clamped("CONFLUENCE_TIMEOUT", 5)] = 30
    confluence_max_concurrency: Annotated[int, Field(ge=1)] = 16
    confluence_ca_file: FilePath | None = None
    requests_ca_bundle: Path | None = None
    confluence_client_cert_file: FilePath | None = None
    confluence_client_key_file: FilePath | None = None
    atlassian_api_url: WebAddress = "https://api.atlassian.com"
    atlassian_auth_url: WebAddress = "https://auth.atlassian.com"
    https_proxy: SecretStr | None = None
    http_proxy: SecretStr | None = None
    no_proxy: str = ""

    score_merge_max_variants: Annotated[
        int, _clamped("SCORE_MERGE_MAX_VARIANTS", MIN_VARIANTS, MAX_VARIANTS)
    ] = 12
    glossary_file: FilePath | None = None
    page_cache_mb: Annotated[int, Field(ge=1)] = 64

    llm_rewrite_endpoint: WebAddress | None = None
    llm_rewrite_model: str = ""
    llm_rewrite_api_key: Token | None = None
    llm_rewrite_timeout: Seconds = 5

    rerank_model: str = ""
    rerank_endpoint: WebAddress | None = None
    rerank_api_key: Token | None = None
    rerank_timeout: Seconds = 3

    grpc_tls_cert_file: FilePath | None = None
    grpc_tls_key_file: FilePath | None = None
    max_calls: Annotated[int, Field(ge=1)] = 512
    metrics_port: Port | None = None

    @model_validator(mode="after")
    def _check_companions(self) -> Self:
        has_account = self.confluence_api_token or self.require_caller_credentials
        if self.confluence_anonymous and has_account:
            raise SettingsError(
                "CONFLUENCE_ANONYMOUS reads with no account: unset it, or else"
                " CONFLUENCE_API_TOKEN, REQUIRE_CALLER_CREDENTIALS and OAUTH_CLIENT_ID"
            )
        if not (has_account or self.confluence_anonymous):
            raise SettingsError(not_set("CONFLUENCE_API_TOKEN"))
        for given, needed in [
            ("llm_rewrite_endpoint", "llm_rewrite_model"),
            ("confluence_client_key_file", "confluence_client_cert_file"),
            ("grpc_tls_cert_file", "grpc_tls_key_file"),
            ("grpc_tls_key_file", "grpc_tls_cert_file"),
        ]:
            if getattr(self, given) and not getattr(self, needed):
                raise SettingsError(f"{needed.upper()} is not set, and {given.upper()} needs it")
        return self

    def headers_for(self, url: URL) -> dict[str, str]:
        """CONFLUENCE_HEADERS for an address on the site. They are secrets, so no other gets any."""
        if not self.confluence_headers:
            return {}
        site = URL(self.confluence_base_url)
        if (url.scheme, url.host, url.port) != (site.scheme, site.host, site.port):
            return {}
        return {name: value.get_secret_value() for name, value in self.confluence_headers.items()}
