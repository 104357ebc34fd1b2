"""Reads page links. Only links to the configured site mean anything; none is ever fetched."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qs, unquote, unquote_plus, urlsplit

from search_service import errors
from search_service.confluence.site import Site

_ID = re.compile(r"(?:att)?[0-9]{1,19}")
_LINK_IN_TEXT = re.compile(r"https?://[^\s<>\"«»]+", re.IGNORECASE)
_PATHS = [
    re.compile(pattern + "/?")
    for pattern in (
        r"/spaces/[^/]+/(?:pages|folder)/(?:edit(?:-v2)?/)?(?P<id>[0-9]+)(?:/.*)?",
        r"/spaces/[^/]+/blog/(?:\d{4}/\d\d/\d\d/|edit(?:-v2)?/)?(?P<id>[0-9]+)(?:/[^/]*)?",
        r"/download/(?:attachments|thumbnails)/(?P<id>[0-9]+)/(?P<file>[^/]+)",
        r"/x/(?P<tiny>[\w-]{1,11})",
        r"/display/(?P<key>[^/]+)/(?P<day>\d{4}/\d\d/\d\d)/(?P<title>[^/]+)",
        r"/display/(?P<key>[^/]+)/(?P<title>[^/]+)",
        r"/display/(?P<key>[^/~][^/]*)",
        r"/spaces/(?P<key>[^/.]+|~[^/]+)(?:/overview)?",
    )
]


@dataclass(frozen=True)
class Link:
    """A page by id, or by space and title, or a space's home page; and perhaps something on it."""

    id: str = ""
    space_key: str = ""
    title: str = ""
    posting_day: str = ""
    comment_id: str = ""
    file_name: str = ""


def links_in(text: str) -> list[str]:
    """The URLs in prose, without the punctuation of the sentence around them."""
    urls = []
    for url in _LINK_IN_TEXT.findall(text):
        while url[-1] in ".,;:!?'`*]" or (url[-1] == ")" and url.count(")") > url.count("(")):
            url = url[:-1]
        urls.append(url)
    return urls


def is_on_site(url: str, site_url: str) -> bool:
    return _path_on_site(url, site_url) is not None


def parse_link(url: str, site_url: str) -> Link | None:
    """None for another site's link, and for one that names no page."""
    path = _path_on_site(url, site_url)
    if path is None:
        return None
    query = {name: values[0] for name, values in parse_qs(urlsplit(url).query).items()}
    parts = next((m.groupdict() for pattern in _PATHS if (m := pattern.fullmatch(path))), {})
    page_id, key, title = parts.get("id", ""), unquote(parts.get("key", "")), ""
    tiny = parts.get("tiny")
    if path.endswith(".action") and not parts:
        page_id = query.get("pageId") or query.get("draftId", "")
        tiny = query.get("urlIdentifier")
        key, title = query.get("spaceKey", ""), query.get("title", "")
    if tiny:
        page_id = _tiny_id(tiny)
    if not (_ID.fullmatch(page_id) if page_id else key):
        return None
    comment_id = query.get("focusedCommentId", "")
    preview = re.fullmatch(r"/\d+/\d+/(.+)", query.get("preview", ""))
    return Link(
        page_id,
        key,
        title or unquote_plus(parts.get("title", "")),
        parts.get("day", "").replace("/", "-"),
        comment_id if _ID.fullmatch(comment_id) else "",
        preview[1] if preview else unquote(parts.get("file", "")),
    )


def parse_reference(reference: str, site_url: str, field: str) -> Link:
    """What a caller gave in `field`: an id or a link."""
    reference = reference.strip().strip("<>")
    if _ID.fullmatch(reference):
        return Link(reference)
    if link := parse_link(reference, site_url):
        return link
    if not reference:
        problem = "is required"
    elif is_on_site(reference, site_url):
        problem = "is a link that names no page; open it and copy the address that it leads to"
    elif _LINK_IN_TEXT.match(reference):
        problem = f"is a link to another site, and only {site_url} can be read"
    else:
        problem = "is neither a numeric id nor a page link; to go by title, search first"
    raise errors.InvalidArgument(f"{field} {problem}.")


async def page_id_of(link: Link, site: Site) -> str:
    if link.id:
        return link.id
    if link.title:
        return await site.id_by_title(link.space_key, link.title, link.posting_day)
    if home := await site.home_page_id(link.space_key):
        return home
    raise errors.NotFound(f"Space {link.space_key} has no home page. Search in it instead.")


def _path_on_site(url: str, site_url: str) -> str | None:
    """The path after the context path, or None if the URL is somewhere else."""
    site = urlsplit(site_url)
    try:
        link = urlsplit(url)
        if url.startswith("/") and not link.netloc:
            return link.path.removeprefix(site.path)
        if link.scheme not in ("http", "https") or _host(link) != _host(site):
            return None
    except ValueError:
        return None
    return link.path[len(site.path) :] if f"{link.path}/".startswith(f"{site.path}/") else None


def _host(url: SplitResult) -> tuple[str | None, int | None]:
    # Old links often say http:// for a site that has since moved to https://.
    return url.hostname, None if url.port in (80, 443) else url.port


def _tiny_id(code: str) -> str:
    """The id is eight little-endian bytes in a base64 of Confluence's own."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,11}", code := code.rstrip("/")):
        return ""
    padded = code.replace("-", "/").replace("_", "+").ljust(11, "A") + "="
    return str(int.from_bytes(base64.b64decode(padded), "little"))
