"""Excerpts that say what a read of the page says."""

from collections.abc import Sequence

from search_service.confluence import people
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.convert import markers, restating
from search_service.runtime import cost
from search_service.runtime.workers import Workers


async def spelled_out(site: Site, texts: Sequence[str]) -> list[str]:
    """Texts with `markers` in the common notation, with all their mentions named at once."""
    names = await people.names_of(site, (at for text in texts for at in markers.people_in(text)))
    return [markers.spelled_out(text, lambda at: names.get(at, "")) for text in texts]


async def restate_excerpts(site: Site, workers: Workers, rows: Sequence[Content]) -> None:
    """Corrects Confluence's own excerpts, in the rows that came with their storage."""
    texts = []
    for row in rows:
        text, storage = row.excerpt, row.storage
        if text and storage and restating.may_mislead(storage):
            estimate = cost.of_indexing(storage)
            text = await workers.run(site.call, restating.restated, text, storage, cost=estimate)
        texts.append(text)
    for row, text in zip(rows, await spelled_out(site, texts), strict=True):
        row.excerpt = text
