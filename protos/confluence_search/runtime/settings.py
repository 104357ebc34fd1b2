"""Reads settings from `.env` and the environment, and holds those that both processes share."""

import functools
import ipaddress
import logging
import os
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from confluence_search.runtime.env_file import parse_env, read_env_file
from confluence_search.runtime.setting_names import (
    KNOWN,
    refuse_near_misses,
    unknown_name_warning,
)
from confluence_search.runtime.setting_names import SettingsError as SettingsError

# compose.yaml sets this and passes the lines of .env on unparsed. Compose's own parser would
# expand the `$` of a password; this way one parser reads the file everywhere.
UNPARSED_MARKER = "ENV_IS_UNPARSED"
# Emptying one of these opens the wiki further.
_CLOSING_SETTINGS = ("CONFLUENCE_SPACES", "REQUIRE_CALLER_CREDENTIALS", "MCP_AUTH_TOKEN")


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return tuple(filter(None, map(str.strip, value.split(","))))
    return value


def _fits_a_header(token: SecretStr) -> SecretStr:
    if not all("!" <= character <= "~" for character in token.get_secret_value()):
        raise ValueError("use Latin letters, digits and punctuation only, with no spaces")
    return token


CommaList = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]
Port = Annotated[int, Field(ge=0, le=65535)]
Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]


class SharedSettings(BaseModel):
    """A field's setting is its name in upper case. An empty value means the default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    grpc_host: Annotated[str, AfterValidator(lambda host: host.strip("[]"))] = "127.0.0.1"
    grpc_port: Port = 50051
    grpc_auth_token: Token | None = None
    oauth_client_id: str = ""
    require_caller_credentials: bool = Field(default=False, validate_default=True)
    private_network: bool = False
    # Set by compose.yaml: a container listens on every address, but is reached through this one.
    container_published_on: str | None = None
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"
    log_queries: bool = False

    @field_validator("require_caller_credentials")
    @classmethod
    def _implied_by_sign_in(cls, required: bool, info: ValidationInfo) -> bool:
        return required or bool(info.data.get("oauth_client_id"))

    @classmethod
    def load(cls, overrides: Mapping[str, str] | None = None, *, warn: bool = True) -> Self:
        """Overrides win over the environment, and the environment over `.env`."""
        in_file, in_environment = read_env_file(), _read_environment()
        refuse_near_misses(_filled(in_file), _filled(in_environment))
        for name in sorted(in_file.keys() - KNOWN) if warn else ():
            _warn_once(unknown_name_warning(name))
        for name in _CLOSING_SETTINGS:
            if in_file.get(name) and in_environment.get(name) == "":
                raise SettingsError(
                    f"{name} is set in .env, but the environment sets it empty, which would lift"
                    " it. Remove one of the two"
                )
        values = in_file | in_environment | dict(overrides or {})
        given = {name: values.get(name.upper(), "") for name in cls.model_fields}
        try:
            return cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]).upper()
            if problem["type"] == "missing":
                raise SettingsError(not_set(name)) from None
            raise SettingsError(f"{name}: {problem['msg'].removeprefix('Value error, ')}") from None

    def refuse_open_listener(self, host_setting: str, token_setting: str) -> None:
        """Stored credentials must not serve whoever can reach the port."""
        if self.container_published_on:
            host_setting, host = "PUBLISH_ADDRESS", self.container_published_on
        else:
            host = getattr(self, host_setting.lower())
        guarded = getattr(self, token_setting.lower()) or self.require_caller_credentials
        if not (guarded or self.private_network or is_loopback(host)):
            raise SettingsError(
                f"{host_setting}={host} would open the wiki to the network: set {token_setting},"
                " or PRIVATE_NETWORK=true if everyone who can reach the port may read it"
            )


def not_set(name: str) -> str:
    return f"{name} is not set: put it in .env (see .env.example) or the environment, or use --demo"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _read_environment() -> dict[str, str]:
    values = {name: value.strip() for name, value in os.environ.items()}
    if UNPARSED_MARKER in values:
        for name in KNOWN & values.keys():
            values |= parse_env(f"{name}={os.environ[name]}", name)
    return values


def _filled(values: Mapping[str, str]) -> list[str]:
    return [name for name, value in values.items() if value]


@functools.cache
def _warn_once(warning: str) -> None:
    # Not structlog, which writes to stdout until it is set up, and stdout may carry MCP.
    logging.getLogger(__name__).warning(warning)
