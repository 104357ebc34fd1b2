"""What a search is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from search_service.confluence.cql import Filters
from search_service.confluence.model import Content


@dataclass(frozen=True)
class SearchRequest:
    query: str
    # Other wordings of the query.
    alternatives: tuple[str, ...] = ()
    filters: Filters = field(default_factory=Filters)
    # Confluence leaves archived spaces out unless asked. Naming a space or a page asks.
    includes_archived: bool = False
    limit: int = 10
    multi_pass: bool = True
    # The most variants to send one by one, or 0 to pack them.
    score_merge_variants: int = 0
    llm_rewrite: bool = False

    @property
    def is_ranked(self) -> bool:
        """False for the one-request mode, which keeps Confluence's order."""
        return self.multi_pass or self.score_merge_variants > 0

    def within(self, spaces: Sequence[str]) -> "SearchRequest":
        return replace(self, filters=replace(self.filters, spaces=spaces))


@dataclass
class Hit:
    content: Content
    signals: dict[str, float]
    excerpt: str
    section: str = ""
    section_url: str = ""

    @property
    def score(self) -> float:
        return sum(self.signals.values())


@dataclass
class SearchResult:
    hits: list[Hit] = field(default_factory=list)
    hint: str = ""
    searches: list[str] = field(default_factory=list)
