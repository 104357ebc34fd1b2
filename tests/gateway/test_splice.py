"""The quick way of writing a result gives what a JSON encoder would."""

import json

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.exchange import SLICE_BYTES, Result
from gateway.transports.splice import spliced

ANSWER = b'{"jsonrpc":"2.0","id":"\\u0000","result":{"content":[],"isError":false}}'


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), st.text() | st.text('\\"\n\x00u')))
def test_any_text_survives_both_as_structure_and_as_text(data):
    result = json.loads(b"".join(spliced(ANSWER, Result(msgspec.json.encode(data)))))["result"]
    [block] = result["content"]
    assert result["structuredContent"] == json.loads(block["text"]) == data
    assert result["isError"] is False


def test_a_large_result_comes_in_slices_that_may_cut_letters_and_escapes():
    data = {"text": 'я"\\\nab' * SLICE_BYTES}
    image = {"type": "image", "data": "A" * 3 * SLICE_BYTES}
    pieces = list(spliced(ANSWER, Result(msgspec.json.encode(data), [msgspec.json.encode(image)])))
    result = json.loads(b"".join(pieces))["result"]
    assert result["structuredContent"] == json.loads(result["content"][0]["text"]) == data
    assert result["content"][1:] == [image]
    assert max(map(len, pieces)) <= 2 * SLICE_BYTES
