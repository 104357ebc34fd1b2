"""The quick way of writing a result gives what a JSON encoder would."""

import json

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.mcp_server import fill_in_result


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), st.text() | st.text('\\"\n\x00u')))
def test_any_text_survives_both_as_structure_and_as_text(data):
    answer = b'{"jsonrpc":"2.0","id":"a","result":{"content":[],"isError":false}}'
    result = json.loads(fill_in_result(answer, msgspec.json.encode(data)))["result"]
    [block] = result["content"]
    assert result["structuredContent"] == json.loads(block["text"]) == data
    assert result["isError"] is False
