"""Writes a tool's result into the SDK's answer, a slice at a time.

A result goes out twice, as structure and as text. For a page of megabytes, the SDK's encoder would
do that in one step, and hold up every other caller meanwhile.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator

import msgspec

SLICE_BYTES = 256 * 1024
# Compact JSON has no control characters, so this byte can only be a place that we marked.
_PLACE = b"\0"


def spliced(answer: bytes, result_json: bytes) -> bytes | AsyncIterator[bytes]:
    """The body of the HTTP response: whole if it is small."""
    pieces = _pieces(answer, result_json)
    return b"".join(pieces) if len(result_json) <= SLICE_BYTES else _taking_turns(pieces)


def _pieces(answer: bytes, result_json: bytes) -> Iterator[bytes]:
    message = msgspec.json.decode(answer)
    if "result" not in message:
        yield answer
        return
    message["result"]["content"] = [{"type": "text", "text": msgspec.Raw(b'"%b"' % _PLACE)}]
    message["result"]["structuredContent"] = msgspec.Raw(_PLACE)
    head, middle, tail = msgspec.json.encode(message).split(_PLACE)
    starts = range(0, len(result_json), SLICE_BYTES)
    yield head
    for at in starts:
        yield result_json[at : at + SLICE_BYTES].replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    yield middle
    for at in starts:
        yield result_json[at : at + SLICE_BYTES]
    yield tail


async def _taking_turns(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    for piece in pieces:
        yield piece
        await asyncio.sleep(0)
