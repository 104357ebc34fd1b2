"""Tool parameters: a strict schema to show, and a lenient reading of what models send."""

import difflib
import re
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from gateway.errors import CallFailed

_INT32_MAX = 2**31 - 1
_LONGEST_NAME = 100
# Sharing only one of these does not make two names alike: `sessionId` is not `ancestor_id`.
_VAGUE_WORDS = {"id", "key"}
# What other tools call our filters, and the word that our name for each has.
_SAME_MEANING = {
    **dict.fromkeys(["parent", "root", "subtree"], "ancestor"),
    **dict.fromkeys(["after", "from", "updated", "date"], "since"),
    **dict.fromkeys(["author", "contributor", "creator"], "by"),
    **dict.fromkeys(["offset", "start"], "cursor"),
    **dict.fromkeys(["before", "to"], "until"),
    "tag": "label",
    "heading": "section",
}
# A name made only of these words asks for a filter, even of a tool that has no such filter.
_FILTER_WORDS = {"ancestor", "by", "cql", "created", "filter", "label", "last", "modified"}
_FILTER_WORDS |= {"since", "space", "until"}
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
    # The words that the parameter takes, one or several, each with the value it stands for.
    choices: Mapping[str, object] | None = None
    # The request's repeated field that it adds to, where there is none of its own name.
    adds_to: str | None = None
    # A list of sentences, in which a comma does not start the next entry.
    is_prose: bool = False

    def schema(self) -> dict[str, Any]:
        schema = {
            "type": self.kind,
            "description": self.description or None,
            "items": {"type": "string"} if self.kind == "array" else None,
            "default": self.default,
            "maximum": self.maximum,
        }
        return {key: value for key, value in schema.items() if value is not None}

    def read(self, value: object) -> Any:
        reader, expected = _READERS["array" if self.adds_to else self.kind]
        try:
            if self.choices:
                expected = f"one of {', '.join(self.choices)}, or several of them"
                words = (word for entry in _texts(value) for word in _texts(entry.lower()))
                return [self.choices[word] for word in words]
            if self.is_prose:
                return _texts(value, separator="\n")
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


def unknown_argument_warnings(
    parameters: Sequence[Parameter], arguments: Mapping[str, Any]
) -> list[str]:
    """Clients add arguments of their own, such as `sessionId`, and those are ignored.

    A name that may have been meant as a parameter is refused, so that no filter is dropped.
    """
    names = [parameter.name for parameter in parameters]
    unknown = [name for name in arguments if name not in names]
    # Some clients make up an argument for a tool that takes none.
    if not (names and unknown):
        return []
    for name in unknown:
        if meant := _resembled(name[:_LONGEST_NAME], names):
            raise _invalid(
                f"Unknown argument {reprlib.repr(name)}: did you mean {meant}? This tool takes:"
                f" {', '.join(names)}."
            )
        telling = _telling_words(name[:_LONGEST_NAME])
        # The tools that take a limit are those that return a list, which a filter would narrow.
        if "limit" in names and telling and telling <= _FILTER_WORDS:
            raise _invalid(
                f"Unknown argument {reprlib.repr(name)}: this tool has no such filter. It takes:"
                f" {', '.join(names)}."
            )
    return [f"These arguments are not this tool's, and were ignored: {reprlib.repr(unknown)}."]


def _resembled(name: str, names: Sequence[str]) -> str | None:
    """The parameter that is spelt much like `name`, or shares a telling word with it."""
    words = _words(name)
    by_letters = {"".join(_words(known)): known for known in reversed(names)}
    for close in difflib.get_close_matches("".join(words), by_letters, n=1, cutoff=0.8):
        return by_letters[close]
    telling = {"id"} if words == ["id"] else _telling_words(name)
    return next((known for known in names if not telling.isdisjoint(_words(known))), None)


def _telling_words(name: str) -> set[str]:
    return {_SAME_MEANING.get(word, word) for word in _words(name)} - _VAGUE_WORDS


def _words(name: str) -> list[str]:
    """Of snake_case or camelCase, in the singular."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return [word.lower().removesuffix("s") for word in words]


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


def _texts(value: object, separator: str = ",") -> list[str]:
    if not isinstance(value, list | tuple):
        text = _text(value)
        if text.startswith("['") and '"' not in text:
            text = text.replace("'", '"')  # a list as Python prints it
        is_json = text.startswith("[")
        value = msgspec.json.decode(text, type=list) if is_json else text.split(separator)
    return list(filter(None, map(_text, value)))


_READERS: dict[Kind, tuple[Callable[[object], Any], str]] = {
    "string": (_text, "text"),
    "integer": (_integer, f"a whole number from 0 to {_INT32_MAX}"),
    "boolean": (_boolean, "true or false"),
    "array": (_texts, "a list of texts, or texts separated by commas"),
}
