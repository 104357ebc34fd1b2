"""How a reply shows whom Confluence took its sender for."""

import msgspec

from search_service.runtime.http import Reply

CURRENT_USER = "/rest/api/user/current"


class _Kind(msgspec.Struct):
    type: str


def names_user(reply: Reply) -> bool:
    """Data Center names the signed-in user in a header (Atlassian KB 223216846).

    That REST replies have it is unverified, so each sign-in looks whether they do.
    """
    return reply.headers.get("X-AUSERNAME", "") not in ("", "anonymous")


def is_signed_in(current_user: Reply) -> bool:
    try:
        return msgspec.json.decode(current_user.body, type=_Kind).type == "known"
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
