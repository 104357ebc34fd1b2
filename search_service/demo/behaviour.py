"""How the site is set up and how it misbehaves. Every field may change while it runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

FaultKind = Literal[
    "throttle",  # 429
    "error",  # 500
    "unavailable",  # 503
    "stall",  # never answers
    "reset",  # drops the connection
    "half_body",  # drops it in the middle of the body
    "html",  # 200 with a login page
    "login_redirect",  # 302 to a login page
    "firewall",  # 403 in HTML
    "huge",  # a JSON body without end
    "missing",  # 404: this site has no such route
    "scope",  # 401: the token lacks a scope
]


@dataclass
class Fault:
    kind: FaultKind
    match: str = ""  # a substring of the decoded path and query
    times: int | None = None  # counts down; None strikes for ever
    rate: float = 1.0
    retry_after: float | str | None = None  # the Retry-After header of a 429 or 503


@dataclass(slots=True)
class Behaviour:
    latency: float = 0.0  # seconds a request
    storage_body_latency: float = 0.0  # seconds a body
    view_body_latency: float = 0.0
    # Any word is enough, every word is wanted, the field is refused, or the clause is dropped.
    site_search: Literal["or", "and", "missing", "ignored"] = "or"
    inner_or_works: bool = True  # False: a siteSearch with OR in its value finds nothing
    text_is_ranked: bool = True  # False: `text ~` gives its matches in the order of the index
    # Data Center answers CQL that names an unknown space with 500, and from 9.3.1 with 400
    # (CONFSERVER-101465).
    unknown_space_status: Literal[200, 400, 500] = 200
    anonymous_access: bool = False
    basic_auth: bool = True  # Data Center only, like the next three
    captcha_after: int | None = 3  # failed logins in a row that lock an account
    username_header: bool = True
    omit_next_link: bool = False  # on search replies
    space_status: bool = True  # False: a space does not say whether it is archived, as on old sites
    deepest_expansion: int | None = None  # levels of nested `children` that a reply expands
    revoked: set[str] = field(default_factory=set)  # tokens
    oauth_tokens: dict[str, str] = field(default_factory=dict)  # live access token: user name
    faults: list[Fault] = field(default_factory=list)
    index_lags: bool = False  # search does not see what is put from now on
    page_sizes: Iterator[int] | None = None  # the most rows in each next page of any list

    def page_size(self, asked: int) -> int:
        return min(asked, next(self.page_sizes, asked)) if self.page_sizes else asked
