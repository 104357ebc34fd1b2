"""What travels sealed, in the order of a sign-in.

A `client` field is the digest of a client id, which is itself too long to repeat.
"""

import msgspec


class Registration(msgspec.Struct, array_like=True):
    """Sealed, it is the client id."""

    name: str
    redirect_uris: list[str]
    secret: str | None
    grant_types: list[str]


class Application(msgspec.Struct, array_like=True):
    """A client's request for access, on its way to the consent page."""

    client: str
    client_name: str
    redirect_uri: str
    redirect_uri_was_given: bool
    state: str | None
    code_challenge: str


class Consent(msgspec.Struct, array_like=True):
    """Waits in a cookie of the browser that gave it, while the person is at Confluence."""

    application: Application
    confluence_state: str
    confluence_verifier: str


class Code(msgspec.Struct, array_like=True):
    """Our authorization code. It holds Confluence's code unspent, so it too works only once."""

    application: Application
    confluence_code: str
    confluence_verifier: str


class Access(msgspec.Struct, array_like=True):
    client: str
    person: str
    confluence_token: str


class Refresh(msgspec.Struct, array_like=True):
    client: str
    person: str
    confluence_token: str
