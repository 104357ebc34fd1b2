"""A request to /token, put into the one form that the SDK's handler accepts."""

import base64
from contextlib import suppress
from urllib.parse import parse_qsl, unquote


def token_form(body: bytes, authorization: str) -> dict[str, str]:
    form = dict(parse_qsl(body.decode(errors="replace")))
    # There is one scope, and it is granted whatever was asked for, on a refresh too.
    form.pop("scope", None)
    # The SDK looks for a secret only where the registration said. But a client that was given its
    # id by hand never saw the registration, and RFC 6749, 2.3.1, always allows this header.
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            client_id, secret = map(unquote, base64.b64decode(encoded).decode().split(":", 1))
            form = {"client_id": client_id, "client_secret": secret} | form
    return form
