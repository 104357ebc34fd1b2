"""A gRPC reply as JSON data, and the schema of that data. Both follow the proto's descriptors."""

from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.timestamp_pb2 import Timestamp

Json = dict[str, Any]

# Fields that a result has even when they are empty. Every other empty field is left out.
_ALWAYS = {"results", "excerpt", "score", "ok", "markdown", "view_html", "ancestors", "children"}
# Fields that keep the place they have in Confluence's own JSON.
_NESTED = {"view_html": ("body", "view", "value"), "children": ("children", "page", "results")}
# Fields that only `confluence-mcp search --explain` asks for.
_EXPLANATIONS = {"signals", "searches"}
# Messages that recur in many results. Spelling them out each time would only cost a model tokens.
_OPAQUE = {"Struct", "Space", "Version", "ContentRef"}
_SCALAR_TYPES = {
    FieldDescriptor.CPPTYPE_STRING: "string",
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_INT32: "integer",
    FieldDescriptor.CPPTYPE_UINT64: "integer",
}


def to_json(message: Any) -> Json:
    """Keys come in the proto's order. `json_format` is slower, and quotes 64-bit integers."""
    data = {}
    for name, always, convert in _plan(message.DESCRIPTOR):
        value = getattr(message, name)
        if always or (message.HasField(name) if hasattr(value, "DESCRIPTOR") else value):
            data[name] = convert(value) if convert else value
    return _nest(data, lambda key, inner: {key: inner})


def output_schema(descriptor: Any) -> Json:
    fields = [field for field in descriptor.fields if field.name not in _EXPLANATIONS]
    properties = _nest(
        {field.name: _field_schema(field) for field in fields},
        lambda key, inner: {"type": "object", "properties": {key: inner}},
    )
    required = [_NESTED.get(f.name, [f.name])[0] for f in fields if f.name in _ALWAYS]
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def _nest(data: Json, wrap: Callable[[str, Any], Json]) -> Json:
    if _NESTED.keys().isdisjoint(data):
        return data
    nested = {}
    for name, value in data.items():
        outer, *inner = _NESTED.get(name, [name])
        for key in reversed(inner):
            value = wrap(key, value)
        nested[outer] = value
    return nested


@cache
def _plan(descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
    return [(field.name, field.name in _ALWAYS, _converter(field)) for field in descriptor.fields]


def _converter(field: Any) -> Callable[[Any], Any] | None:
    convert: Callable[[Any], Any]
    if field.message_type:
        convert = _WELL_KNOWN.get(field.message_type.name, to_json)
    elif field.cpp_type == FieldDescriptor.CPPTYPE_DOUBLE:
        convert = _rounded
    else:
        return list if field.is_repeated else None
    return (lambda values: list(map(convert, values))) if field.is_repeated else convert


def _rounded(number: float) -> float:
    return round(number, 4)


def _whole_numbers(value: Any) -> Any:
    """A Struct holds every number as a float, where Confluence had sent an integer."""
    if isinstance(value, dict):
        return {key: _whole_numbers(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_whole_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


_WELL_KNOWN: dict[str, Callable[[Any], Any]] = {
    "Timestamp": Timestamp.ToJsonString,
    "Struct": lambda struct: _whole_numbers(json_format.MessageToDict(struct)),
}


def _field_schema(field: Any) -> Json:
    if not field.message_type:
        schema = {"type": _SCALAR_TYPES[field.cpp_type]}
    elif field.message_type.name in _OPAQUE and not field.is_repeated:
        schema = {"type": "object"}
    else:
        schema = output_schema(field.message_type)
    return {"type": "array", "items": schema} if field.is_repeated else schema
