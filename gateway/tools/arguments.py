"""Tool parameters: a strict schema to show, and a lenient reading of what models send."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from gateway.errors import CallFailed

_INT32_MAX = 2**31 - 1
Kind = Literal["string", "integer", "boolean", "array"]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    description: str = ""
    required: bool = False
    # Shown to the model. The search service applies it, and clamps to the maximum.
    default: object = None
    maximum: int | None = None
    # The words that the parameter takes, each with the value it stands for.
    choices: Mapping[str, object] | None = None
    # The request's repeated field that it adds to, where there is none of its own name.
    adds_to: str | None = None

    def schema(self) -> dict[str, Any]:
        schema = {
            "type": self.kind,
            "description": self.description or None,
            "items": {"type": "string"} if self.kind == "array" else None,
            "enum": list(self.choices) if self.choices else None,
            "default": self.default,
            "maximum": self.maximum,
        }
        return {key: value for key, value in schema.items() if value is not None}

    def read(self, value: object) -> Any:
        reader, expected = _READERS["array" if self.adds_to else self.kind]
        try:
            if self.choices:
                expected = f"one of {', '.join(self.choices)}"
                return self.choices[_text(value).lower()]
            return reader(value)
        except (ValueError, LookupError, RecursionError, msgspec.MsgspecError):
            raise _invalid(f"{self.name} must be {expected}, not {reprlib.repr(value)}.") from None


def input_schema(parameters: Sequence[Parameter]) -> dict[str, Any]:
    required = [parameter.name for parameter in parameters if parameter.required]
    properties = {parameter.name: parameter.schema() for parameter in parameters}
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def read_arguments(parameters: Sequence[Parameter], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the gRPC request. Null and blank text mean that an argument was not given."""
    names = [parameter.name for parameter in parameters]
    # Some clients make up an argument for a tool that takes none.
    if names and (unknown := [name for name in arguments if name not in names]):
        raise _invalid(
            f"Unknown argument {reprlib.repr(unknown[0])}. This tool takes: {', '.join(names)}."
        )
    fields: dict[str, Any] = {}
    for parameter in parameters:
        value = arguments.get(parameter.name)
        if value is None or (isinstance(value, str) and not value.strip()):
            if parameter.required:
                raise _invalid(f"{parameter.name} is required and must not be empty.")
        elif parameter.adds_to or parameter.kind == "array":
            fields.setdefault(parameter.adds_to or parameter.name, []).extend(parameter.read(value))
        else:
            fields[parameter.name] = parameter.read(value)
    return fields


def _invalid(message: str) -> CallFailed:
    return CallFailed("invalid_argument", message)


def _text(value: object) -> str:
    if isinstance(value, str):
        value.encode()  # Protobuf cannot carry a lone surrogate.
        return value.strip()
    # Past 2**53 a float has lost digits, and would name some other page.
    if isinstance(value, float) and abs(value) < 2**53:
        return str(value).removesuffix(".0")
    if type(value) is int:
        return str(value)
    raise ValueError


def _integer(value: object) -> int:
    number = int(_text(value).removesuffix(".0"))
    if not 0 <= number <= _INT32_MAX:
        raise ValueError
    return number


def _boolean(value: object) -> bool:
    return msgspec.convert(value, bool, strict=False)


def _texts(value: object) -> list[str]:
    if not isinstance(value, list):
        text = _text(value)
        if text.startswith("['") and '"' not in text:
            text = text.replace("'", '"')  # a list as Python prints it
        value = msgspec.json.decode(text, type=list) if text.startswith("[") else text.split(",")
    return list(filter(None, map(_text, value)))


_READERS: dict[Kind, tuple[Callable[[object], Any], str]] = {
    "string": (_text, "text"),
    "integer": (_integer, f"a whole number from 0 to {_INT32_MAX}"),
    "boolean": (_boolean, "true or false"),
    "array": (_texts, "a list of texts, or texts separated by commas"),
}
