"""Reads settings from `.env` and the environment, and holds those that both processes share."""

import ipaddress
import os
import re
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Annotated, Literal, Self

from dotenv.parser import Binding, parse_stream
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
)

ENV_FILE = Path(".env")
# compose.yaml sets this and passes the lines of .env on unparsed. Compose's own parser would
# expand the `$` of a password; this way one parser reads the file everywhere.
UNPARSED_MARKER = "ENV_IS_UNPARSED"
_SECRET_ENDINGS = ("_TOKEN", "_API_KEY")


class SettingsError(Exception):
    """One line that names the setting, and never its value."""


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
    require_caller_credentials: bool = False
    private_network: bool = False
    # Set by compose.yaml: a container listens on every address, but is reached through this one.
    container_published_on: str | None = None
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"

    @classmethod
    def load(cls, overrides: Mapping[str, str] | None = None) -> Self:
        """Overrides win over the environment, and the environment over `.env`."""
        values = _read_env_file() | _read_environment(cls) | dict(overrides or {})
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


def _read_env_file() -> dict[str, str]:
    if not ENV_FILE.is_file():
        return {}
    try:
        return _parse(ENV_FILE.read_text(encoding="utf-8-sig"), ".env line {line}")
    except UnicodeDecodeError:
        raise SettingsError(".env is not UTF-8 text: save it again as UTF-8") from None
    except OSError as error:
        raise SettingsError(f".env cannot be read: {error.strerror}") from None


def _read_environment(settings: type[SharedSettings]) -> dict[str, str]:
    names = [name for name in map(str.upper, settings.model_fields) if name in os.environ]
    if UNPARSED_MARKER not in os.environ:
        return {name: os.environ[name].strip() for name in names}
    return {name: _parse(f"{name}={os.environ[name]}", name)[name] for name in names}


def _parse(text: str, where: str) -> dict[str, str]:
    """Values are taken literally: `$` is never expanded."""
    values = {}
    for binding in parse_stream(StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            place = where.format(line=binding.original.line)
            raise SettingsError(f"{place} is not NAME=value: check its quotes and its `=`")
        if binding.key:
            name = binding.key.upper()
            if name.endswith(_SECRET_ENDINGS) and not _reads_as_written(binding):
                raise SettingsError(
                    f"{name} would not be read as written: put a value with a `#` in quotes, one"
                    " with a backslash in none, and a comment on a line of its own"
                )
            values[name] = binding.value or ""
    return values


def _reads_as_written(binding: Binding) -> bool:
    """A password cut at a `#`, or with an escape decoded, would cost a failed login."""
    written, value = binding.original.string.partition("=")[2].strip(), binding.value or ""
    quoted = rf"""(['"]){re.escape(value)}\1(\s+#.*)?"""
    forms = [re.escape(value), quoted] if value else ["", quoted, r"#\s.*"]
    return "\n" not in value and any(re.fullmatch(form, written) for form in forms)
