"""All CQL is built here, from values, so that no text of a user's can become syntax."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from yarl import URL

from search_service.confluence.periods import PERIOD
from search_service.errors import InvalidArgument, InvalidCql
from search_service.text.words import MARKS

ALL_TYPES = ("page", "blogpost", "comment", "attachment", "space")

# Inside a `~` value Lucene reads most punctuation as syntax, and no escape is known to survive
# both parsers. The index drops it anyway, apart from dots and apostrophes within a word.
_WORD = rf"\w[\w{MARKS}]{{0,99}}"
_SEARCHABLE = re.compile(rf"{_WORD}(?:[.'’]{_WORD}){{0,8}}")
_MAX_VALUE_BYTES, _MAX_CLAUSES_BYTES = 1500, 1700
# A quoted paragraph would not fit in a value, and its beginning finds the same page.
_MAX_PHRASE_WORDS = 50
# Tomcat takes 8 KB for a request's line and headers. These are sizes in the URL, encoded.
_MAX_CQL_IN_URL, _MAX_FILTERS_IN_URL = 6500, 5600
# What a text clause takes beside its words: its field, its joint and the escapes of its quotes.
_CLAUSE_FRAME = 50
_RAW_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<stray>["'\\])|(?P<bracket>[()])"""
    r"""|(?P<order>(?<![\w.~-])order\s+by\b)|(?P<joint>\b(?:and|or)\b)|(?P<site>\bsiteSearch\b)""",
    re.IGNORECASE | re.DOTALL,
)
_ORDERING = re.compile(r"order\s+by\s+[\w.,\s]+", re.IGNORECASE)


@dataclass(frozen=True)
class Words:
    """What one text clause looks for."""

    words: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    # To match in spite of a typo.
    fuzzy: tuple[str, ...] = ()
    # One of them is enough, even on a site that would want them all.
    any_of: bool = False

    def parts(self) -> list[str]:
        # Lower case also disarms AND, OR and NOT.
        phrases = (_searchable(phrase)[:_MAX_PHRASE_WORDS] for phrase in self.phrases)
        parts = [f'"{" ".join(words)}"' for words in phrases if words]
        parts += [f"{word}~" for word in _searchable(" ".join(self.fuzzy))]
        return parts + _searchable(" ".join(self.words))

    def to_lucene(self, room: int = _MAX_VALUE_BYTES) -> str:
        joint = " OR " if self.any_of else " "
        return _join_what_fits(joint, self.parts(), min(room, _MAX_VALUE_BYTES))


@dataclass(frozen=True)
class Filters:
    types: Sequence[str] = ("page",)
    spaces: Sequence[str] = ()
    labels: Sequence[str] = ()
    ancestor_id: str = ""
    modified_since: str = ""

    def to_cql(self) -> str:
        clauses = [f"type IN ({', '.join(self.types)})"]
        if self.spaces:
            clauses.append(_one_of("space", self.spaces))
        if self.labels:
            clauses.append(_one_of("label", [label.lower() for label in self.labels]))
        if self.ancestor_id:
            clauses.append(f"ancestor = {_number(self.ancestor_id)}")
        if self.modified_since:
            clauses.append(f"lastmodified >= {_moment(self.modified_since)}")
        return " AND ".join(clauses)


def site_search(words: Words, filters: Filters) -> str:
    """Any of the words, as the search box ranks them."""
    scope, room = _scope_and_room(filters)
    # It goes first: Cloud ignores a siteSearch that stands between two other clauses.
    return f"siteSearch ~ {quote(_required(words.to_lucene(room)))} AND {scope}"


def text_search(alternatives: Iterable[Words], filters: Filters) -> str:
    """All the words of at least one alternative."""
    scope, room = _scope_and_room(filters)
    values = [
        value
        for words in alternatives
        for value in (words.parts() if words.any_of else [words.to_lucene(room - _CLAUSE_FRAME)])
    ]
    clauses = [f"text ~ {quote(value)}" for value in dict.fromkeys(values) if value]
    either = _required(_join_what_fits(" OR ", clauses, min(room, _MAX_CLAUSES_BYTES)))
    return f"({either}) AND {scope}"


def with_ids(ids: Iterable[str]) -> str:
    return f"id IN ({', '.join(map(_number, ids))})"


def comments_on(page_id: str) -> str:
    return f"type = comment AND container = {_number(page_id)}"


def within_spaces(raw: str, spaces: Sequence[str]) -> str:
    """A caller's own CQL, narrowed to `spaces`."""
    depth, end = 0, len(raw)
    ends_in_site_search = False
    for token in _RAW_TOKEN.finditer(raw):
        if token.lastgroup == "bracket":
            depth += 1 if token[0] == "(" else -1
        elif token.lastgroup in ("site", "joint"):
            ends_in_site_search = token.lastgroup == "site"
        elif token.lastgroup == "order":
            end = token.start()
            break
        if depth < 0 or token.lastgroup == "stray":
            depth = -1
            break
    ordering = raw[end:].strip()
    if depth or (ordering and not _ORDERING.fullmatch(ordering)):
        raise InvalidCql(
            "The CQL has an unbalanced bracket or quote, or something after its ORDER BY."
        )
    clauses = [f"({raw[:end].strip()})", _one_of("space", spaces)]
    if ends_in_site_search:
        clauses.reverse()  # so that it does not end up in the middle
    return f"{' AND '.join(clauses)} {ordering}".strip()


def quote(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _scope_and_room(filters: Filters) -> tuple[str, int]:
    """The filters as CQL, and the bytes that they leave for words, which encoding can triple."""
    scope = filters.to_cql()
    size = len(URL.build(query={"": scope}).raw_query_string)
    if size > _MAX_FILTERS_IN_URL:
        raise InvalidArgument(
            "The spaces and labels are too long for one request to Confluence. Name fewer in"
            " space_keys and labels."
        )
    return scope, (_MAX_CQL_IN_URL - size) // 3


def _searchable(text: str) -> list[str]:
    return _SEARCHABLE.findall(text.lower())


def _required(text: str) -> str:
    # Cloud answers an empty search with a 500.
    if not text:
        raise InvalidArgument("query has no letters or digits to search for.")
    return text


def _join_what_fits(joint: str, parts: Iterable[str], room: int) -> str:
    kept = []
    for part in parts:
        size = len(f"{joint}{part}".encode())
        if size <= room:
            kept.append(part)
            room -= size
    return joint.join(kept)


def _one_of(field: str, values: Iterable[str]) -> str:
    return f"{field} IN ({', '.join(map(quote, values))})"


def _number(content_id: str) -> str:
    # Cloud prefixes an attachment's id; CQL takes only the number.
    return str(int(content_id.removeprefix("att")))


def _moment(since: str) -> str:
    if period := PERIOD.fullmatch(since.lower()):
        return f'now("-{period[1]}{period[2]}")'
    try:
        return quote(date.fromisoformat(re.split("[T ]", since)[0]).isoformat())
    except ValueError:
        raise InvalidArgument(
            'modified_since must be a day such as "2026-03-02", or a period such as "12h", "30d",'
            ' "2w" or "1y".'
        ) from None
