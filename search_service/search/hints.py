"""Says when a search found nothing, or nothing that looks like an answer, and what to try next."""

from collections.abc import Sequence

from search_service.confluence.model import Content
from search_service.ranking.coverage import Coverage
from search_service.search.request import SearchRequest
from search_service.search.row_words import context_words, shown_words
from search_service.text import lexicon, words

HITS_JUDGED = 5
# A match is weak unless one of the first hits shows enough of a wording's weight. An alternative is
# short and a guess, so this much of it must be shown.
ENOUGH_OF_ALTERNATIVE = 0.62
# For a query of the usual weight, about four topic words. A longer one has more beside the point.
ENOUGH_OF_QUERY, _USUAL_WEIGHT, _EASING_WITH_LENGTH = 0.44, 12, 0.4
# With no page text to go by, the share of a wording's topic words in one title and excerpt.
ENOUGH_OF_WORDS = 0.35
_MOST_WORDS_NAMED = 8


def for_no_hits(request: SearchRequest) -> str:
    filters = request.filters
    scope = [f"type {', '.join(filters.types)}"]
    scope += [f"spaces {', '.join(filters.spaces)}"] if filters.spaces else []
    scope += [f"labels {', '.join(filters.labels)}"] if filters.labels else []
    scope += [f"under page {filters.ancestor_id}"] if filters.ancestor_id else []
    scope += [f"modified since {filters.modified_since}"] if filters.modified_since else []
    asked = f'"{request.query[:200]}"' + (" or its alternatives" if request.alternatives else "")
    return f"Nothing matched {asked} ({'; '.join(scope)}). {_next_move(request)}"


def for_ranked_hits(
    request: SearchRequest, coverages: Sequence[Coverage], rows: Sequence[Content], hits: list[int]
) -> str:
    """Empty unless the match is weak. `hits` are places in `rows`, best first."""
    judged = hits[:HITS_JUDGED]
    coverages = [
        coverage.crediting({at: context_words(rows[at], coverage.words) for at in judged})
        for coverage in coverages
    ]
    brevity = _USUAL_WEIGHT / (coverages[0].asked_weight or 1)
    enough = min(ENOUGH_OF_QUERY * brevity**_EASING_WITH_LENGTH, ENOUGH_OF_ALTERNATIVE)
    of_query, *of_alternatives = (coverage.shares()[judged].max() for coverage in coverages)
    if of_query >= enough or max(of_alternatives, default=0) >= ENOUGH_OF_ALTERNATIVE:
        return ""
    if missing := coverages[0].missing_everywhere():
        return _weak_match(request, "None of the pages found has", missing)
    return _weak_match(request, "The best passage lacks", coverages[0].missing_from(judged[0]))


def for_rows(request: SearchRequest, rows: Sequence[Content]) -> str:
    """The same for `multi_pass=false`, which reads no page."""
    missing: list[str] = []
    for wording in (request.query, *request.alternatives):
        asked = [w for w in dict.fromkeys(words.split(wording)) if not lexicon.is_function_word(w)]
        most: list[str] = []
        for row in rows[:HITS_JUDGED]:
            most = max(most, shown_words(row, asked), key=len)
            if len(most) >= ENOUGH_OF_WORDS * len(asked):
                return ""
        missing = missing or [word for word in asked if word not in most]
    return _weak_match(request, "The best excerpt lacks", missing)


def _weak_match(request: SearchRequest, lack: str, missing: Sequence[str]) -> str:
    named = ", ".join(f'"{word[:40]}"' for word in missing[:_MOST_WORDS_NAMED])
    cause = f"{lack} {named}." if missing else "The hits have only words that resemble the query's."
    return f"Weak match: these hits may not answer the question. {cause} {_next_move(request)}"


def _next_move(request: SearchRequest) -> str:
    filters = request.filters
    other = "other " if request.alternatives else ""
    moves = [f"{other}alternatives (the likely title, the formal term, the other language)"]
    if filters.spaces or filters.labels or filters.ancestor_id or filters.modified_since:
        moves.append("fewer filters")
    if "attachment" not in filters.types or "page" not in filters.types:
        moves.append('content_type "all"')
    if not request.is_ranked:
        moves.append("multi_pass true")
    archived = "" if request.includes_archived else " Archived spaces are searched only if named."
    return f"Try {', or '.join(moves)}.{archived}"
