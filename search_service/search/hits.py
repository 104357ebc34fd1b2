"""Makes a hit of a ranked page, with an excerpt that fits."""

from search_service.confluence.model import Content
from search_service.ranking.document import Document
from search_service.ranking.passage import excerpt_at, heading_at
from search_service.ranking.scoring import Scored
from search_service.search.request import Hit

# What a hit may take as JSON, so that ten fit in 8,000 characters, and what its field names take.
_HIT_CHARS, _FRAME_CHARS = 790, 200
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 240, 521


def hit_of(row: Content, document: Document, scored: Scored) -> Hit:
    shown = [row.id, row.title, row.url, row.space.key, row.space.name]
    shown += [heading_at(document, scored.passage_at), *(page.title for page in row.ancestors)]
    room = _HIT_CHARS - _FRAME_CHARS - sum(map(len, shown))
    length = min(max(room, _SHORTEST_EXCERPT), _LONGEST_EXCERPT)
    if row.excerpt and not scored.has_topic_word:
        # Confluence saw a match where we see none, as in a script without spaces.
        return Hit(row, scored.signals, row.excerpt[:length])
    passage = excerpt_at(document, scored.passage_at, length)
    return Hit(row, scored.signals, passage.text or row.excerpt, passage.section)
