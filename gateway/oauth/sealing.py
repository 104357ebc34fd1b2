"""Encrypts what a server would otherwise store, so that the client can carry it."""

import hmac
import math
import time
from typing import TypeVar

import msgspec
from joserfc import jwe
from joserfc.errors import JoseError
from joserfc.jwk import OctKey

_HEADER = {"alg": "dir", "enc": "A256GCM"}
_REGISTRY = jwe.JWERegistry(algorithms=list(_HEADER.values()))

Record = TypeVar("Record", bound=msgspec.Struct)


class Sealer:
    """Each server address and each type of record has its own key.

    So a token opens on no other server, and a refresh token never passes for an access token.
    Renaming a record's class, or changing its fields, voids those already given out.
    """

    def __init__(self, secret: str, server: str) -> None:
        self._server_key = hmac.digest(secret.encode(), server.encode(), "sha256")

    def seal(self, record: msgspec.Struct, seconds: float = math.inf) -> str:
        plain = msgspec.msgpack.encode((time.time() + seconds, record))
        return jwe.encrypt_compact(
            dict(_HEADER), plain, self._key(type(record)), registry=_REGISTRY
        )

    def open(self, sealed: str, kind: type[Record]) -> Record | None:
        """None if it is altered, expired, of another type or from another server."""
        try:
            plain = jwe.decrypt_compact(sealed, self._key(kind), registry=_REGISTRY).plaintext
        # joserfc lets the built-in errors through when a header has an unexpected shape.
        except (JoseError, ValueError, TypeError, KeyError, RecursionError):
            return None
        expires_at, fields = msgspec.msgpack.decode(plain or b"")
        return msgspec.convert(fields, kind) if time.time() < expires_at else None

    def _key(self, kind: type) -> OctKey:
        return OctKey.import_key(hmac.digest(self._server_key, kind.__name__.encode(), "sha256"))
