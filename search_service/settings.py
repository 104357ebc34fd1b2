"""The search service's settings. docs/settings.md describes each."""

import re
from typing import Annotated, Self

import structlog
from pydantic import AfterValidator, Field, FilePath, SecretStr, model_validator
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


WebAddress = Annotated[str, AfterValidator(_web_address)]
Seconds = Annotated[float, Field(gt=0)]


class Settings(SharedSettings):
    confluence_base_url: WebAddress
    confluence_username: str = ""
    confluence_api_token: SecretStr | None = None
    confluence_spaces: Annotated[CommaList, AfterValidator(_names_a_space)] = ()
    confluence_timeout: Annotated[float, _clamped("CONFLUENCE_TIMEOUT", 5)] = 30
    confluence_max_concurrency: Annotated[int, Field(ge=1)] = 16
    confluence_ca_file: FilePath | None = None
    confluence_client_cert_file: FilePath | None = None
    confluence_client_key_file: FilePath | None = None
    atlassian_api_url: WebAddress = "https://api.atlassian.com"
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
        if not (self.confluence_api_token or self.require_caller_credentials):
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
