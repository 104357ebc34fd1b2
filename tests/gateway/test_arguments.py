"""Arguments as models really send them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confluence_search.v1 import search_service_pb2 as pb
from gateway.errors import CallFailed
from gateway.tools.catalog import SEARCH_CONTENT, TOOLS


@pytest.mark.parametrize(
    ("arguments", "fields"),
    [
        ({"space_key": None, "limit": None, "multi_pass": None, "labels": None}, {}),
        ({"content_type": "", "limit": " "}, {}),
        ({"ancestor_id": 123}, {"ancestor_id": "123"}),
        ({"ancestor_id": 123.0}, {"ancestor_id": "123"}),
        ({"space_keys": '["DEV", 2024]'}, {"space_keys": ["DEV", "2024"]}),
        ({"space_keys": "DEV, ~jdoe,"}, {"space_keys": ["DEV", "~jdoe"]}),
        ({"space_key": "DEV, HR", "space_keys": ["OPS"]}, {"space_keys": ["DEV", "HR", "OPS"]}),
        ({"space_key": 2024}, {"space_keys": ["2024"]}),
        (
            {"score_merge": "true", "multi_pass": "False"},
            {"score_merge": True, "multi_pass": False},
        ),
        (
            {"limit": "5", "score_merge_max_variants": 8.0},
            {"limit": 5, "score_merge_max_variants": 8},
        ),
        ({"limit": "5.0", "labels": "['a', 'b']"}, {"limit": 5, "labels": ["a", "b"]}),
        ({"limit": 5000}, {"limit": 5000}),
        ({"content_type": "BlogPost"}, {"content_types": [pb.CONTENT_TYPE_BLOGPOST]}),
        ({"content_type": "page, blogpost"}, {"content_types": [1, 2]}),
        ({"content_type": ["page", "comment"]}, {"content_types": [1, 3]}),
        ({"alternatives": "leave, unpaid"}, {"alternatives": ["leave, unpaid"]}),
        ({"alternatives": '["a, b", "c"]'}, {"alternatives": ["a, b", "c"]}),
    ],
)
def test_loose_arguments_are_understood(arguments, fields):
    request = SEARCH_CONTENT.request({"query": "x"} | arguments)
    assert request == pb.SearchContentRequest(query="x", **fields)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": None}, "query is required"),
        ({"query": "  "}, "query is required"),
        ({"query": {"text": "x"}}, "query must be text"),
        ({"query": "\ud800"}, "query must be text"),
        ({"query": "x" * 300_000}, "over 256 KiB"),
        ({"limit": 2**31}, "limit must be a whole number"),
        ({"limit": -1}, "limit must be a whole number"),
        ({"limit": 2.5}, "limit must be a whole number"),
        ({"limit": True}, "limit must be a whole number"),
        ({"ancestor_id": 1e30}, "ancestor_id must be text"),
        ({"multi_pass": "maybe"}, "multi_pass must be true or false"),
        ({"labels": '["a"'}, "labels must be a list"),
        ({"labels": "[" * 100_000}, "labels must be a list"),
        ({"labels": [["a"]]}, "labels must be a list"),
        ({"content_type": "pdf"}, "content_type must be one of page, blogpost, comment"),
    ],
)
def test_a_refusal_names_the_argument(arguments, message):
    with pytest.raises(CallFailed, match=message):
        SEARCH_CONTENT.request({"query": "x"} | arguments)


def test_a_tool_without_parameters_ignores_a_dummy_argument():
    assert TOOLS["confluence_health"].request({"random_string": "x"}) == pb.CheckConfluenceRequest()


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
parameters = [(tool, parameter) for tool in TOOLS.values() for parameter in tool.parameters]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(parameters), json_values)
def test_any_json_value_makes_a_request_or_a_short_refusal(tool_and_parameter, value):
    tool, parameter = tool_and_parameter
    required = {each.name: "x" for each in tool.parameters if each.required}
    try:
        outcome = tool.request(required | {parameter.name: value}).DESCRIPTOR.name
    except CallFailed as refusal:
        outcome = str(refusal).split()[0]
    assert outcome in (f"{tool.rpc}Request", parameter.name)
