"""Writes a tool's result into the SDK's answer, a slice at a time.

A result goes out twice, as structure and as text. For a page of megabytes, the SDK's encoder would
do that in one step, and hold up every other caller meanwhile.
"""

from collections.abc import Iterable, Iterator

import msgspec

from gateway.exchange import Result

# Compact JSON has no control characters, so this byte can only be a place that we marked.
_PLACE = b"\0"


def spliced(answer: bytes, result: Result) -> Iterator[bytes]:
    """The pieces of the whole JSON-RPC message."""
    message = msgspec.json.decode(answer)
    if "result" not in message:
        yield answer
        return
    text = {"type": "text", "text": msgspec.Raw(b'"%b"' % _PLACE)}
    message["result"]["content"] = [text, *(msgspec.Raw(_PLACE) for _ in result.images)]
    message["result"]["structuredContent"] = msgspec.Raw(_PLACE)
    head, *gaps = msgspec.json.encode(message).split(_PLACE)
    as_text = (part.replace(b"\\", b"\\\\").replace(b'"', b'\\"') for part in result.json)
    fillings: list[Iterable[bytes]] = [as_text, *result.images, result.json]
    yield head
    for filling, gap in zip(fillings, gaps, strict=True):
        yield from filling
        yield gap
