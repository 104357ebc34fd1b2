"""The cursor: what is being read and how far, sealed to one content id and one text."""

import base64
from hashlib import blake2b
from typing import Annotated

import msgspec

from search_service.errors import ContentChanged, InvalidArgument
from search_service.reading.sections import MAX_PASSAGES, SectionKey

_SEAL_BYTES = 4
_Offset = Annotated[int, msgspec.Meta(ge=0)]


class Cursor(msgspec.Struct, array_like=True, frozen=True):
    """It holds what the section or query selected, which is shorter than their words."""

    text_digest: bytes
    request_digest: bytes
    section: SectionKey | None
    passages: Annotated[list[tuple[_Offset, _Offset]], msgspec.Meta(max_length=2 * MAX_PASSAGES)]
    delivered: _Offset = 0
    """Characters of the selection that earlier portions covered."""

    def encode(self, scope: str) -> str:
        payload = msgspec.msgpack.encode(self)
        return base64.urlsafe_b64encode(_seal(payload, scope) + payload).decode().rstrip("=")


def text_digest(text: str) -> bytes:
    return _digest(text, 6)


def request_digest(section: str, query: str) -> bytes:
    return _digest(f"{section}\0{query}", 2)


def decode_cursor(token: str, *, scope: str, text: str, section: str, query: str) -> Cursor:
    """Open a cursor, checking that it continues this very reading."""
    try:
        raw = base64.urlsafe_b64decode(token + "==")
        cursor = msgspec.msgpack.decode(raw[_SEAL_BYTES:], type=Cursor)
    except (ValueError, msgspec.DecodeError):
        raise foreign_cursor() from None
    if raw[:_SEAL_BYTES] != _seal(raw[_SEAL_BYTES:], scope):
        raise foreign_cursor()
    if (section or query) and cursor.request_digest != request_digest(section, query):
        raise InvalidArgument(
            "The cursor continues another `section` or `query`. "
            "Send the cursor alone to go on, or drop it to start anew."
        )
    if cursor.text_digest != text_digest(text):
        raise ContentChanged(
            "The content has changed since the previous portion. Read it again without `cursor`."
        )
    return cursor


def foreign_cursor() -> InvalidArgument:
    return InvalidArgument(
        "The cursor is damaged or belongs to other content. "
        "Pass `next_cursor` unchanged with the same `content_id`, or start without a cursor."
    )


def _digest(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()


def _seal(payload: bytes, scope: str) -> bytes:
    return _digest(f"{scope}\0{payload.hex()}", _SEAL_BYTES)
