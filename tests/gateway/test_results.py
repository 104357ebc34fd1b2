"""The converter on kinds of field that the service may come to have, from protobuf's own types."""

from google.protobuf import descriptor_pb2, type_pb2
from google.rpc import error_details_pb2

from gateway.tools.results import Layout, ResultShape


def converted(message):
    shape = ResultShape(message.DESCRIPTOR, Layout())
    return shape.to_json(message), shape.schema()["properties"]


def test_an_enum_is_a_word():
    data, schema = converted(type_pb2.Field(kind="TYPE_SINT64", cardinality=77))
    assert data == {"kind": "sint64", "cardinality": "77"}
    assert schema["kind"] == {"type": "string"}


def test_wide_integers_stay_numbers_and_bytes_are_base64():
    option = descriptor_pb2.UninterpretedOption(negative_int_value=-(2**40), string_value=b"\xff")
    data, schema = converted(option)
    assert data == {"negative_int_value": -(2**40), "string_value": "/w=="}
    assert schema["negative_int_value"] == {"type": "integer"}


def test_a_message_may_hold_its_own_kind():
    nested = {"name": "a", "nested_type": [{"name": "b", "nested_type": [{"name": "c"}]}]}
    data, schema = converted(descriptor_pb2.DescriptorProto(**nested))
    assert data == nested
    assert schema["nested_type"] == {"type": "array", "items": {"type": "object"}}


def test_a_map_is_an_object():
    data, schema = converted(error_details_pb2.ErrorInfo(metadata={"a": "b"}))
    assert (data, schema["metadata"]) == ({"metadata": {"a": "b"}}, {"type": "object"})
