"""The cursor: what is being read and how far, sealed to one content id and one text."""

import base64
from hashlib import blake2b
from typing import Annotated, TypeVar

import msgspec

from search_service.errors import ContentChanged, InvalidArgument
from search_service.reading.sections import SectionKey

T = TypeVar("T")

_SEAL_BYTES = 4
_MOST_SPANS = 2000
Natural = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Cursor(msgspec.Struct, array_like=True, frozen=True):
    """It holds what the section or query selected, which is shorter than their words."""

    text_digest: bytes
    request_digest: bytes
    section: SectionKey | None
    passages: Annotated[list[tuple[Natural, Natural]], msgspec.Meta(max_length=_MOST_SPANS)]
    """The start and length of each."""
    delivered: Natural = 0
    """Characters of the selection that earlier portions covered."""

    def encode(self, scope: str) -> str:
        return sealed(self, scope)


def request_digest(*arguments: str) -> bytes:
    return _digest("\0".join(arguments).casefold(), 2)


def decode_cursor(token: str, *, scope: str, text_digest: bytes, request: bytes) -> Cursor:
    """Opens a cursor, checking that it continues this very reading. `request` may be empty."""
    cursor = unsealed(token, scope, Cursor)
    if request and cursor.request_digest != request:
        raise other_request("`section` or `query`")
    if cursor.text_digest != text_digest:
        raise ContentChanged(
            "The content has changed since the previous portion. Read it again without `cursor`."
        )
    return cursor


def sealed(value: msgspec.Struct, scope: str) -> str:
    """The seal catches a mistyped or misplaced cursor. It is no secret, and grants nothing."""
    payload = msgspec.msgpack.encode(value)
    return base64.urlsafe_b64encode(_seal(payload, scope) + payload).decode().rstrip("=")


def unsealed(token: str, scope: str, shape: type[T]) -> T:
    try:
        raw = base64.urlsafe_b64decode(token + "==")
        value = msgspec.msgpack.decode(raw[_SEAL_BYTES:], type=shape)
    except (ValueError, msgspec.DecodeError):
        raise foreign_cursor() from None
    if raw[:_SEAL_BYTES] != _seal(raw[_SEAL_BYTES:], scope):
        raise foreign_cursor()
    return value


def foreign_cursor() -> InvalidArgument:
    return InvalidArgument(
        "The cursor is damaged or belongs to other content. "
        "Pass `next_cursor` unchanged with the same id or link, or start without a cursor."
    )


def other_request(arguments: str) -> InvalidArgument:
    return InvalidArgument(
        f"The cursor continues another {arguments}. "
        "Send the cursor alone to go on, or drop it to start anew."
    )


def _digest(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()


def _seal(payload: bytes, scope: str) -> bytes:
    return _digest(f"{scope}\0{payload.hex()}", _SEAL_BYTES)
