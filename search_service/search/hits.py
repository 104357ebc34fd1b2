"""Makes a hit of a ranked page, with an excerpt that fits."""

from collections.abc import Sequence
from dataclasses import dataclass

from search_service.bodies.excerpts import spelled_out
from search_service.confluence import anchors
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.convert import markers, notation, restating
from search_service.ranking.document import Document
from search_service.ranking.passage import Passage, excerpt_at, heading_at
from search_service.ranking.scoring import Scored
from search_service.search.request import Hit

# What a hit may take as JSON, so that ten fit in 8,000 characters, and what its field names take.
_HIT_CHARS, _FRAME_CHARS = 790, 200
_SECTION_URL_FRAME_CHARS, _LABEL_FRAME_CHARS = 20, 3
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 200, 521


@dataclass
class _Draft(Hit):
    """A hit whose mentions have no names yet, and whose section has no address."""

    passage: Passage | None = None


def hit_of(row: Content, document: Document, scored: Scored) -> Hit:
    """Pass the hits that are to be returned through `complete`."""
    offset = scored.passage_at
    if document.is_whole and not scored.has_topic_word:
        # Confluence saw a match where we see none: in struck text, or by a rule of its own.
        offset = restating.locate(row.excerpt, document.shown)
    passage = excerpt_at(document, offset, _excerpt_length(row, heading_at(document, offset)))
    text, section = map(markers.spelled_out, (passage.text, passage.section))
    return _Draft(row, scored.signals, text, section, passage=passage)


async def complete(site: Site, hits: Sequence[Hit]) -> None:
    """Names the people in these hits' excerpts, and gives each section its address."""
    for hit in hits:
        hit.excerpt = notation.printable(hit.excerpt)
    drafts = [(hit, hit.passage) for hit in hits if isinstance(hit, _Draft) and hit.passage]
    texts = await spelled_out(site, [part for _, at in drafts for part in (at.text, at.section)])
    for (hit, passage), text, section in zip(drafts, texts[::2], texts[1::2], strict=True):
        hit.excerpt, hit.section = text, section
        page, heading = hit.content, markers.authors_words(passage.section)
        if heading and page.type in ("page", "blogpost"):
            hit.section_url = anchors.section_url(
                page.url, page.title, heading, passage.repeat, cloud=site.is_cloud
            )


def _excerpt_length(row: Content, heading: str) -> int:
    shown = [row.id, row.title, row.url, row.space.key, row.space.name, heading, *row.labels]
    shown += [page.title for page in row.ancestors]
    spent = _FRAME_CHARS + sum(map(len, shown)) + _LABEL_FRAME_CHARS * len(row.labels)
    if heading:
        spent += _SECTION_URL_FRAME_CHARS + len(row.url) + len(row.title) + len(heading)
    return min(max(_HIT_CHARS - spent, _SHORTEST_EXCERPT), _LONGEST_EXCERPT)
