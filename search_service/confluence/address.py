"""Where a site's API and its pages for people are."""

import re
from dataclasses import dataclass

from yarl import URL

_CLOUD_DOMAINS = (".atlassian.net", ".jira.com", ".atlassian-us-gov-mod.net")
# People paste the address of whatever page they have open. A bare /pages or /x is a context path.
_BEYOND_THE_ROOT = re.compile(
    r"/(rest/api|display/[^/]+|spaces/[^/]+/(pages|overview|blog|folder))(/.*)?$"
    r"|(/pages(?=/\w*(page|draft))|/spaces(?=/\w*space))?/[^/]+\.action$"
)


@dataclass(frozen=True)
class Address:
    # Both include the context path. They differ for a scoped Cloud token.
    api_root: str
    site_url: str
    is_cloud: bool


def root_of(base_url: str) -> str:
    """The configured address, cut or completed to end with the context path."""
    url = URL(base_url)
    path = _BEYOND_THE_ROOT.sub("", url.raw_path).rstrip("/")
    if (url.host or "").endswith(_CLOUD_DOMAINS):
        path = "/wiki"
    return f"{url.origin()}{path}"
