"""Finds the section that a link's anchor points at: a heading, or an anchor macro's place."""

import html
import re
from collections import Counter
from urllib.parse import unquote

from search_service.confluence.anchors import heading_index, section_url
from search_service.errors import NotFound
from search_service.reading.sections import SectionKey, find_section
from search_service.reading.structure import Structure

_HEADING_OR_ANCHOR = re.compile(
    r"<h[1-6]\b[^<>]*+>(?P<heading>.{0,4000}?)</h[1-6]>"
    r"|<\w++(?=[^<>]*confluence-anchor-link)[^<>]*+>",
    re.DOTALL,
)
_ID = re.compile(r'\sid="([^"]*)"')
_TAG = re.compile(r"<style\b[^<]*+</style>|<[^<>]*+>")
_ONLY_MARKUP = re.compile(r"(?:<[^<>]*+>|\s|&nbsp;)*+")


def anchored_section(
    structure: Structure, anchor: str, title: str, view: str, is_cloud: bool
) -> SectionKey | None:
    names = [heading.name for heading in structure.headings]
    # The site's own form comes first: on the page "API", `API-Errors` is "Errors" to Data Center
    # and "API Errors" to Cloud.
    repeats: Counter[str] = Counter()
    for at, name in enumerate(names):
        if unquote(section_url("", title, name, repeats[name], cloud=is_cloud)) == f"#{anchor}":
            return SectionKey(at)
        repeats[name] += 1
    index = heading_index(anchor, title, names)
    if index is not None:
        return SectionKey(index)
    try:
        name = _heading_at_id(view, anchor, title)
        return find_section(structure, name)[0] if name else None
    except NotFound:
        return None


def _heading_at_id(view: str, anchor: str, title: str) -> str:
    """The heading that has or directly follows the element with this id, else the one above."""
    places = list(_HEADING_OR_ANCHOR.finditer(view))
    ids = [(at, html.unescape(id)) for at, tag in enumerate(places) for id in _ID.findall(tag[0])]
    # An id starts with the page's title, which the anchor of a Cloud link leaves out.
    wanted = (anchor, f"{title}-{anchor}", f"id-{title}-{anchor}")
    matches = (heading_index(spelling, title, [id for _, id in ids]) for spelling in wanted)
    if (match := next((found for found in matches if found is not None), None)) is None:
        return ""
    at = ids[match][0]
    if places[at]["heading"] is None:
        following = next((tag for tag in places[at:] if tag["heading"]), None)
        if following and _ONLY_MARKUP.fullmatch(view, places[at].end(), following.start()):
            return _plain(following["heading"])
    return next((_plain(tag["heading"]) for tag in places[at::-1] if tag["heading"]), "")


def _plain(markup: str) -> str:
    return html.unescape(_TAG.sub("", markup))
