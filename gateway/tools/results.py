"""A gRPC reply as JSON data, and the schema of that data. Both follow the proto's descriptors.

An empty field is left out. An enum value is its name in lower case, without the enum's prefix.
Whatever else is particular to one tool's result is declared in its `Layout`.
"""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from confluence_search.v1.content_pb2 import Image

Json = dict[str, Any]
Convert = Callable[[Any], Any]

_JSON_TYPES = {
    FieldDescriptor.CPPTYPE_STRING: "string",
    FieldDescriptor.CPPTYPE_ENUM: "string",
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_FLOAT: "number",
    FieldDescriptor.CPPTYPE_INT32: "integer",
    FieldDescriptor.CPPTYPE_UINT32: "integer",
    FieldDescriptor.CPPTYPE_INT64: "integer",
    FieldDescriptor.CPPTYPE_UINT64: "integer",
}


@dataclass(frozen=True)
class Layout:
    """Fields are named by their path from the response, such as "results.score"."""

    # Present even when empty, because callers index them.
    always: Sequence[str] = ()
    # Left out of the schema, because this tool never fills them.
    unlisted: Sequence[str] = ()
    # Fields of the response that keep the place they have in Confluence's own JSON.
    moved: Mapping[str, str] = field(default_factory=dict)


class ResultShape:
    def __init__(self, descriptor: Any, layout: Layout) -> None:
        self._descriptor = descriptor
        self._always = {_field_at(descriptor, path) for path in layout.always}
        self._unlisted = {_field_at(descriptor, path) for path in layout.unlisted}
        self._moved = {name: place.split(".") for name, place in layout.moved.items()}
        self._plans: dict[Any, dict[Any, tuple[str, Convert | None]]] = {}

    def to_json(self, reply: Any) -> Json:
        """Keys come in the order in which the proto declares them."""
        return self._move(self._object(reply), lambda key, inner: {key: inner})

    def images(self, reply: Any) -> list[Image]:
        """The reply's pictures. MCP sends their bytes beside the JSON, not in it."""
        values = (getattr(reply, one.name) for one in self._image_fields)
        return [image for image in values if image.data]

    def schema(self) -> Json:
        schema = self._object_schema(self._descriptor, ())
        schema["properties"] = self._move(
            schema["properties"], lambda key, inner: {"type": "object", "properties": {key: inner}}
        )
        if "required" in schema:
            schema["required"] = [self._moved.get(name, [name])[0] for name in schema["required"]]
        return schema

    @cached_property
    def _image_fields(self) -> list[Any]:
        return [one for one in self._descriptor.fields if one.message_type is Image.DESCRIPTOR]

    def _object(self, message: Any) -> Json:
        # Not `json_format`: it is slower, and quotes 64-bit integers.
        plan = self._plans.get(message.DESCRIPTOR) or self._plan(message.DESCRIPTOR)
        present = dict(message.ListFields())
        data = {}
        for one, (name, convert) in plan.items():
            if one in present:
                value = present[one]
            elif one in self._always:
                value = getattr(message, name)
            else:
                continue
            data[name] = convert(value) if convert else value
        return data

    def _plan(self, descriptor: Any) -> dict[Any, tuple[str, Convert | None]]:
        is_image = descriptor is Image.DESCRIPTOR
        plan = self._plans[descriptor] = {
            one: (one.name, self._converter(one))
            for one in descriptor.fields
            if not (is_image and one.type == FieldDescriptor.TYPE_BYTES)
        }
        return plan

    def _converter(self, one: Any) -> Convert | None:
        if _is_map(one):
            of_value = self._converter(one.message_type.fields_by_name["value"]) or (lambda x: x)
            return lambda entries: {str(key): of_value(entries[key]) for key in sorted(entries)}
        convert = self._item_converter(one)
        if not one.is_repeated:
            return convert
        return (lambda values: list(map(convert, values))) if convert else list

    def _item_converter(self, one: Any) -> Convert | None:
        if one.message_type:
            return _WELL_KNOWN.get(one.message_type, self._object)
        if one.enum_type:
            words = enum_words(one.enum_type)
            # A newer service may send a value that this gateway has no name for.
            return lambda number: words.get(number, str(number))
        if one.type == FieldDescriptor.TYPE_BYTES:
            return lambda data: base64.b64encode(data).decode()
        return (lambda number: round(number, 4)) if _JSON_TYPES[one.cpp_type] == "number" else None

    def _move(self, data: Json, wrap: Callable[[str, Any], Json]) -> Json:
        if not self._moved:
            return data
        placed = {}
        for name, value in data.items():
            outer, *inner = self._moved.get(name, [name])
            for key in reversed(inner):
                value = wrap(key, value)
            placed[outer] = value
        return placed

    def _object_schema(self, descriptor: Any, above: tuple[Any, ...]) -> Json:
        fields = [one for one in descriptor.fields if one not in self._unlisted]
        properties = {one.name: self._field_schema(one, (*above, descriptor)) for one in fields}
        required = [one.name for one in fields if one in self._always]
        schema = {"type": "object", "properties": properties}
        return {**schema, "required": required} if required else schema

    def _field_schema(self, one: Any, above: tuple[Any, ...]) -> Json:
        """Only the items of a list are spelt out: a model pays for every word of a schema."""
        inner = one.message_type
        if _is_map(one):
            return {"type": "object"}
        if not inner:
            schema: Json = {"type": _JSON_TYPES[one.cpp_type]}
        elif inner is Timestamp.DESCRIPTOR:
            schema = {"type": "string"}
        elif one.is_repeated and inner not in above and inner not in _WELL_KNOWN:
            schema = self._object_schema(inner, above)
        else:
            schema = {"type": "object"}
        return {"type": "array", "items": schema} if one.is_repeated else schema


def enum_words(enum: Any) -> dict[int, str]:
    """By number: CONTENT_TYPE_PAGE is "page"."""
    columns = zip(*(value.name.split("_")[:-1] for value in enum.values), strict=False)
    prefix = "".join(f"{words[0]}_" for words in takewhile(lambda w: len(set(w)) == 1, columns))
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values}


def _field_at(descriptor: Any, path: str) -> Any:
    name, _, rest = path.partition(".")
    found = descriptor.fields_by_name[name]
    return _field_at(found.message_type, rest) if rest else found


def _is_map(one: Any) -> bool:
    return bool(one.message_type and one.message_type.GetOptions().map_entry)


def _whole_numbers(value: Any) -> Any:
    """A Struct holds every number as a float, where Confluence had sent an integer."""
    if isinstance(value, dict):
        return {key: _whole_numbers(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return list(map(_whole_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


_WELL_KNOWN: dict[Any, Convert] = {
    Timestamp.DESCRIPTOR: Timestamp.ToJsonString,
    Struct.DESCRIPTOR: lambda struct: _whole_numbers(json_format.MessageToDict(struct)),
}
