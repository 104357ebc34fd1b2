"""Run parsed CQL against the index, for one user."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tantivy import FieldType, Occur, Query

from search_service.demo.behaviour import Behaviour
from search_service.demo.content.model import USERS, Content, User
from search_service.demo.replies import ApiError
from search_service.demo.search.cql import Clause, Cql, Function, Group
from search_service.demo.search.dates import time_span
from search_service.demo.search.index import ANONYMOUS, Entry, Index
from search_service.demo.search.lucene import TextQueries

_EQUALITY = {"=", "!=", "in", "not in"}
_CONTAINS = {"~", "!~"}
_PEOPLE = ("creator", "contributor", "mention")
_OPERATORS = {
    **dict.fromkeys(("type", "space", "space.key", "space.type", "label"), _EQUALITY),
    **dict.fromkeys(("id", "content", "ancestor", "container"), _EQUALITY),
    **dict.fromkeys(_PEOPLE, _EQUALITY),
    **dict.fromkeys(("created", "lastmodified"), frozenset({"=", "!=", ">", ">=", "<", "<="})),
    **dict.fromkeys(("text", "sitesearch", "creator.fullname", "contributor.fullname"), _CONTAINS),
    "user.fullname": _CONTAINS,
    "parent": {"=", "!="},
    "title": _EQUALITY | _CONTAINS,
}
_INDEX_FIELDS = {
    "space.key": "space",
    "content": "id",
    "title": "exact_title",
}
_TEXT_FIELDS = {"text": ("title", "body", "labels"), "title": ("title",)}
_TYPES = {"page", "blogpost", "comment", "attachment", "space", "user"}
_CLOUD_TYPES = _TYPES | {"whiteboard", "database", "embed", "folder", "slide"}
_SORT_KEYS: dict[str, Callable[[Content], Any]] = {
    "created": lambda content: content.versions()[0].modified,
    "lastmodified": lambda content: content.modified,
    "title": lambda content: content.title.lower(),
    "id": lambda content: int(content.id),
    "space": lambda content: content.space,
    "type": lambda content: content.type,
    "creator": lambda content: content.author,
}


@dataclass
class Matches:
    entries: list[Entry]
    total: int
    terms: set[str]


class Search:
    def __init__(self, index: Index, user: User | None, behaviour: Behaviour) -> None:
        self._index = index
        self._user = user
        self._behaviour = behaviour
        self._cloud = index.site.cloud
        self._texts = TextQueries(index.schema, index.analyzer)

    def run(self, cql: Cql, limit: int, *, content_only: bool, archived: bool) -> Matches:
        clauses = [
            (Occur.Must, self._compile(cql.where)),
            (Occur.Must, self._any_of("reader", self._user.username if self._user else ANONYMOUS)),
        ]
        if content_only or self._cloud:
            hidden = ["user", "space"] if content_only else ["user"]
            clauses.append((Occur.MustNot, self._any_of("type", *hidden)))
        if not archived:
            clauses.append((Occur.MustNot, self._any_of("archived", "yes")))
        query = Query.boolean_query(clauses)
        entries, total = self._index.search(query, None if cql.order else limit)
        for field, descending in reversed(cql.order):
            if field not in _SORT_KEYS:
                raise ApiError(400, f"Could not parse cql : cannot order by '{field}'")
            entries.sort(key=_sort_key(field), reverse=descending)
        return Matches(entries[:limit], total, self._texts.terms)

    def _compile(self, node: Clause | Group) -> Query:
        if isinstance(node, Clause):
            query = self._clause(node)
            return _negated(query) if node.negative else query
        if node.operator == "not":
            return _negated(self._compile(node.parts[0]))
        parts = list(node.parts)
        # Cloud silently drops a siteSearch in the middle.
        if self._cloud and node.operator == "and":
            parts[1:-1] = [
                part
                for part in parts[1:-1]
                if not (isinstance(part, Clause) and part.field.lower() == "sitesearch")
            ]
        occur = Occur.Must if node.operator == "and" else Occur.Should
        return Query.boolean_query([(occur, self._compile(part)) for part in parts])

    def _clause(self, clause: Clause) -> Query:
        field, operator = clause.field.lower(), clause.operator
        is_missing = field == "sitesearch" and self._behaviour.site_search == "missing"
        if field not in _OPERATORS or is_missing:
            raise ApiError(400, f"No field exists with the name: '{clause.field}'")
        if operator not in _OPERATORS[field]:
            raise ApiError(400, f"Operator '{operator}' is not supported for field '{field}'")
        if operator in _CONTAINS:
            return self._text(field, str(clause.values[0]))
        if field in ("created", "lastmodified"):
            return self._dates(field, operator, *time_span(clause.values[0]))
        values = [self._keyword(field, value) for value in clause.values]
        if field in ("space", "space.key"):
            self._check_spaces(values)
        if self._cloud and field == "type" and values == ["user"]:
            return Query.const_score_query(Query.all_query(), 0)
        return self._any_of(_INDEX_FIELDS.get(field, field), *values)

    def _text(self, field: str, text: str) -> Query:
        behaviour = self._behaviour
        if field != "sitesearch":
            query = self._texts.text(text, dict.fromkeys(_TEXT_FIELDS.get(field, ["fullname"]), 1))
            return query if behaviour.text_is_ranked else Query.const_score_query(query, 0)
        if self._cloud and not text.strip():
            raise ApiError(500, "java.lang.IllegalArgumentException")
        if behaviour.site_search == "ignored":
            return Query.const_score_query(Query.all_query(), 0)
        if " OR " in text and not behaviour.inner_or_works:
            return Query.empty_query()
        default = Occur.Must if behaviour.site_search == "and" else Occur.Should
        return self._texts.site_search(text, default)

    def _check_spaces(self, keys: list[str]) -> None:
        status = self._behaviour.unknown_space_status
        if status != 200 and set(keys) - {s.key.lower() for s in self._index.site.spaces.values()}:
            raise ApiError(status, "IllegalArgumentException: parameters should not be empty")

    def _dates(self, field: str, operator: str, start: int, end: int) -> Query:
        bounds = {">": (end, None), ">=": (start, None), "<": (None, start), "<=": (None, end)}
        low, high = bounds.get(operator, (start, end))
        low, high = -(2**62) if low is None else low, 2**62 if high is None else high
        query = Query.range_query(self._index.schema, field, FieldType.Integer, low, high - 1)
        return Query.const_score_query(query, 0)

    def _keyword(self, field: str, value: str | Function) -> str:
        if isinstance(value, Function):
            if field in _PEOPLE and value.name.lower() == "currentuser":
                return self._user.username if self._user else ""
            raise ApiError(400, f"Could not parse cql : no function {value.name}() for '{field}'")
        if self._cloud and field in _PEOPLE:
            return next((u.username for u in USERS.values() if u.account_id == value), "")
        if field == "type" and value.lower() not in (_CLOUD_TYPES if self._cloud else _TYPES):
            raise ApiError(400, f"Unsupported value for type, got : {value}")
        if field in ("id", "content", "ancestor", "parent", "container") and not value.isdecimal():
            raise ApiError(400, f"Could not parse cql : '{field}' takes a number, got : {value}")
        return value.lower()

    def _any_of(self, field: str, *values: str) -> Query:
        return Query.const_score_query(Query.term_set_query(self._index.schema, field, values), 0)


def _negated(query: Query) -> Query:
    rest = Query.boolean_query([(Occur.Must, Query.all_query()), (Occur.MustNot, query)])
    return Query.const_score_query(rest, 0)


def _sort_key(field: str) -> Callable[[Entry], tuple[Any, ...]]:
    key = _SORT_KEYS[field]
    return lambda entry: (key(entry.item),) if isinstance(entry.item, Content) else ()
