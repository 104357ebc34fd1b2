"""Reads page links. Only links to the configured site mean anything; none is ever fetched."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qs, unquote, unquote_plus, urlsplit

from search_service import errors
from search_service.confluence.site import Site

_ID = re.compile(r"(?:att)?[0-9]{1,19}")
_PREVIEW = re.compile(rf"/({_ID.pattern})/({_ID.pattern})/(.+)")
_VERSION = re.compile(r"[0-9]{1,9}")
_COMMENT_ANCHOR = re.compile(r"comment-(?:thread-)?([0-9]{1,19})")
# A search hit for a space has its key for an id.
_SPACE_KEY = re.compile(r"[A-Z][A-Z0-9]*|~[^\s/]+")
# A link typed without its scheme, or without its host as well, is known by Confluence's own paths.
_BARE_START = (
    r"(?<![^\s(<\"«])(?=(?:[\w-]+[.:][\w.:-]+)?(?:/[\w-]+){0,3}"
    r"/(?:spaces/|display/|pages/\w+\.action)|[\w-]+[.:][\w.:-]+(?:/[\w-]+){0,3}/x/)"
)
_LINK_IN_TEXT = re.compile(
    rf"(?:https?://|{_BARE_START})(?:(?!\]\(|[,;]https?://)[^\s<>\"«»])+", re.IGNORECASE
)
_HOST_FIRST = re.compile(r"[\w-]+(?:(?:\.[\w-]+)+(?::\d+)?|:\d+)/")
_PATHS = [
    re.compile(pattern + "/?")
    for pattern in (
        r"/spaces/[^/]+/(?:pages|folder|history)/(?:edit(?:-v2)?/)?(?P<id>[0-9]+)(?:/.*)?",
        r"/spaces/[^/]+/(?P<kind>whiteboard|database|embed)/(?P<id>[0-9]+)(?:/.*)?",
        r"/spaces/[^/]+/blog/(?:\d{4}/\d\d/\d\d/|edit(?:-v2)?/|(?!\d{4}/\d\d?\b))"
        r"(?P<id>[0-9]+)(?:/[^/]*)?",
        r"/download/(?:attachments|thumbnails)/(?P<id>[0-9]+)/(?P<file>[^/]+)",
        r"/x/(?P<tiny>[\w-]{1,11})",
        r"/display/(?P<key>[^/]+)/(?P<day>\d{4}/\d\d/\d\d)/(?P<title>[^/]+)",
        r"/display/(?P<key>[^/]+)/(?P<title>[^/]+)",
        r"/display/(?P<key>[^/~][^/]*)",
        r"/spaces/(?P<key>[^/.]+|~[^/]+)(?:/overview)?",
        # Not at any depth: another site on this host may lie below the root.
        r"(?:/(?:pages|spaces|plugins)(?:/[^/]+)*)?/(?P<action>[^/]+)\.action",
    )
]


@dataclass(frozen=True)
class Link:
    """A page by id, or by space and title, or a space's home page; and perhaps something on it."""

    id: str = ""
    space_key: str = ""
    title: str = ""
    posting_day: str = ""
    # A comment, or else the attachment of that name.
    part_id: str = ""
    file_name: str = ""
    # "whiteboard", "database" or "embed", where the link says so.
    kind: str = ""
    # The version to show: of the page, or of the attachment. 0 is the current one.
    version: int = 0
    # A link to a diff names the earlier side too, by its number or by that version's own id.
    base_version: int = 0
    base_id: str = ""
    anchor: str = field(default="", compare=False)

    @property
    def is_diff(self) -> bool:
        return bool(self.base_version or self.base_id)


def links_in(text: str) -> list[str]:
    """The URLs in prose, without the punctuation of the sentence around them."""
    urls = []
    for url in _LINK_IN_TEXT.findall(text):
        while url[-1] in ".,;:!?'`*]…" or (url[-1] == ")" and url.count(")") > url.count("(")):
            url = url[:-1]
        urls.append(url)
    return urls


def is_on_site(url: str, site_url: str) -> bool:
    return bool(_paths_on_site(url, site_url))


def parse_link(url: str, site_url: str) -> Link | None:
    """None for another site's link, and for one that names no page."""
    matches = (form.fullmatch(path) for path in _paths_on_site(url, site_url) for form in _PATHS)
    if not (match := next(filter(None, matches), None)):
        return None
    parts = match.groupdict()
    # A link copied out of HTML or a feed keeps its escapes.
    address = urlsplit(url.replace("&amp;", "&"))
    parameters = parse_qs(address.query)
    query = {name: values[0] for name, values in parameters.items()}
    page_id, key, title = parts.get("id", ""), unquote(parts.get("key", "")), ""
    tiny = parts.get("tiny")
    if "action" in parts:
        page_id = query.get("pageId") or query.get("draftId", "")
        tiny = query.get("urlIdentifier")
        key = query.get("spaceKey") or (query.get("key", "") if "space" in parts["action"] else "")
        title = query.get("title", "")
    if tiny:
        page_id = _tiny_id(tiny)
    if not (_ID.fullmatch(page_id) if page_id else key):
        return None
    if preview := _PREVIEW.fullmatch(query.get("preview", "")):
        # The file may be shown on a page other than its own.
        return Link(preview[1], part_id=preview[2], file_name=preview[3])
    # Browsers append a text fragment, which names no heading.
    anchor = unquote(address.fragment.partition(":~:")[0])
    comment_id = query.get("focusedCommentId", "")
    if comment := _COMMENT_ANCHOR.fullmatch(anchor):
        comment_id, anchor = comment_id or comment[1], ""
    base_version, version = _versions(parameters)
    base_id = query.get("originalId", "")
    return Link(
        page_id,
        key,
        title or unquote_plus(parts.get("title", "")),
        parts.get("day", "").replace("/", "-"),
        comment_id if _ID.fullmatch(comment_id) else "",
        unquote(parts.get("file", "")),
        kind=parts.get("kind", ""),
        version=version,
        base_version=base_version,
        base_id=base_id if _ID.fullmatch(base_id) else "",
        anchor=anchor,
    )


def _versions(parameters: dict[str, list[str]]) -> tuple[int, int]:
    """The earlier side of a diff, and the version to show. 0 where the link names none.

    Atlassian documents none of these names. `versions` (Cloud's history page) and `version` on a
    page are unverified; the others are seen in links to public sites.
    """

    def numbers(*names: str) -> list[int]:
        values = (v for name in names for text in parameters.get(name, ()) for v in text.split(","))
        return sorted(int(value) for value in values if _VERSION.fullmatch(value))

    if sides := numbers("selectedPageVersions", "originalVersion", "revisedVersion", "versions"):
        if len(sides) > 1:
            return sides[0], sides[-1]
        if "revisedVersion" in parameters:
            return max(sides[0] - 1, 0), sides[0]
        return sides[0], 0
    return 0, max(numbers("pageVersion", "version"), default=0)


def parse_reference(reference: str, site_url: str, field: str) -> Link:
    """What a caller gave in `field`: an id or a link."""
    reference = reference.strip().strip("<>")
    if _ID.fullmatch(reference):
        return Link(reference)
    if _SPACE_KEY.fullmatch(reference):
        return Link(space_key=reference)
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
    """For a use that shows the page as it is now. Warns if the link asks for more than that."""
    if link.is_diff:
        site.call.warn(
            "The link compares two versions, but this is the current page. For the changes, pass"
            " the link to get_page_history."
        )
    elif link.version and not link.file_name:
        site.call.warn(
            f"The link names version {link.version}, but this is the current page. For that"
            " version, pass the link to read_content."
        )
    return await find_page_id(link, site)


async def find_page_id(link: Link, site: Site) -> str:
    if link.id:
        return link.id
    if link.title:
        return await site.id_by_title(link.space_key, link.title, link.posting_day)
    if home := await site.home_page_id(link.space_key):
        return home
    raise errors.NotFound(f"Space {link.space_key} has no home page. Search in it instead.")


def _paths_on_site(url: str, site_url: str) -> list[str]:
    """What the path may be without the context path. Nothing if the URL is somewhere else."""
    site = urlsplit(site_url)
    try:
        link = urlsplit(f"https://{url}" if _HOST_FIRST.match(url) else url)
        is_relative = url.startswith("/") and not link.netloc
        if not is_relative and (link.scheme not in ("http", "https") or _host(link) != _host(site)):
            return []
    except ValueError:
        return []
    path = link.path.partition(";jsessionid=")[0]
    inside = [path[len(site.path) :]] if f"{path}/".startswith(f"{site.path}/") else []
    # Links in bodies have the context path; those in the API's replies do not.
    return [*inside, path] if is_relative else inside


def _host(url: SplitResult) -> tuple[bytes, int | None]:
    # To a browser, a backslash ends the host.
    name = b"" if "\\" in url.netloc else (url.hostname or "").encode("idna")
    # Old links often say http:// for a site that has since moved to https://.
    return name, None if url.port in (80, 443) else url.port


def _tiny_id(code: str) -> str:
    """The id is eight little-endian bytes in a base64 of Confluence's own."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,11}", code := code.rstrip("/")):
        return ""
    padded = code.replace("-", "/").replace("_", "+").ljust(11, "A") + "="
    return str(int.from_bytes(base64.b64decode(padded), "little"))


async def resolve_page_id(site: Site, reference: str, field: str) -> str:
    """The id that an argument names, as an id or a link. `field` is its name, for errors."""
    return await page_id_of(parse_reference(reference, site.url, field), site)
