"""Pages that a query links to."""

import re
from dataclasses import dataclass, field

from search_service import errors
from search_service.confluence import links
from search_service.confluence.model import Content
from search_service.confluence.site import HIT_FIELDS, Site
from search_service.runtime.concurrency import all_of

MAX_LINKS = 10
_FIELDS = (*HIT_FIELDS, "body.storage")


@dataclass
class QueryLinks:
    # The query without its links to the site. Any other link stays, as words.
    text: str
    ours: list[links.Link] = field(default_factory=list)


def take_links(site: Site, query: str) -> QueryLinks:
    taken = QueryLinks(query)
    for url in sorted(set(links.links_in(query)), key=len, reverse=True):
        if links.parse_link(url, site.url):
            taken.text = taken.text.replace(url, " ")
        elif links.is_on_site(url, site.url):
            site.call.warn("A link in the query names no page, so it was searched as text.")
        else:
            site.call.warn("A link to another site was not opened, only searched as text.")
    parsed = (links.parse_link(url, site.url) for url in links.links_in(query))
    taken.ours = list(dict.fromkeys(filter(None, parsed)))
    if len(taken.ours) > MAX_LINKS:
        raise errors.InvalidArgument(f"query has more than {MAX_LINKS} page links. Send fewer.")
    taken.text = re.sub(r"https?://", " ", taken.text)
    return taken


def without_page_links(site: Site, alternative: str) -> str:
    """Searched as words, a page's address would find other pages, by its host and its numbers."""
    for url in sorted(set(links.links_in(alternative)), key=len, reverse=True):
        if links.parse_link(url, site.url):
            site.call.warn("A page link in alternatives was skipped. To open it, put it in query.")
            alternative = alternative.replace(url, " ")
    return alternative


async def linked_pages(
    site: Site, wanted: list[links.Link]
) -> tuple[list[Content], list[errors.ServiceError]]:
    """The pages in the order linked, and why any could not be had."""
    failures: list[errors.ServiceError] = []

    async def attempt(link: links.Link, indexed: dict[str, Content]) -> Content | None:
        try:
            page_id = await links.page_id_of(link, site)
            if not link.id:
                indexed = await site.by_ids([page_id], _FIELDS)
            # The index lacks what is archived or was saved a moment ago.
            page = indexed.get(page_id) or await site.content(page_id)
            if page.storage is None and page.type in ("page", "blogpost", "comment"):
                page.storage = await site.storage_of(page)
            return page
        except errors.CredentialsRefused:
            raise
        except errors.ServiceError as failure:
            failures.append(failure)
            return None

    try:
        indexed = await site.by_ids([link.id for link in wanted if link.id], _FIELDS)
    except (errors.InvalidCql, errors.ConfluenceUnavailable, errors.TooLarge):
        indexed = {}
    pages = await all_of(*(attempt(link, indexed) for link in wanted))
    return list({page.id: page for page in pages if page}.values()), failures
