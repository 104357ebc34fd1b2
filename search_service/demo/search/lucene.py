"""The Lucene syntax inside the value of a `~` clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tantivy import Occur, Query, Schema, TextAnalyzer

_TERM = r"""(?:[^\s+\-!():^\[\]"{}~\\/]|\\.)(?:[^\s!():^\[\]"{}~\\/]|\\.)*"""
_TOKEN = re.compile(
    rf"""(?P<joint>(?:AND|OR|&&|\|\|)(?![^\s("]))
      | (?P<blank>\s+|[+!-](?=\s))
      | (?P<sign>[+!-]|NOT(?![^\s("]))
      | (?P<field>{_TERM})\s*:
      | (?P<open>\()
      | (?: (?P<close>\)) | "(?P<phrase>(?:[^"\\]|\\.)*)" | (?P<term>{_TERM})
          | (?P<unsupported>/[^/]*/|[\[{{]\S+\ TO\ [^\s\]}}]+[\]}}]) )
        (?:~(?P<distance>\d{{0,4}})(?:\.\d+)?)? (?:\^(?P<boost>\d+(?:\.\d+)?))?
      | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_SPECIAL = re.compile(r'[*"():~^+-]|\b(?:AND|OR|NOT)\b')
_PROXIMITY_SLOP = 10
Fields = dict[str, float]  # name: boost


class LuceneSyntaxError(ValueError):
    pass


@dataclass
class TextQueries:
    """Builds the text clauses of one search, and notes their terms for highlighting."""

    schema: Schema
    analyzer: TextAnalyzer
    terms: set[str] = field(default_factory=set)

    def site_search(self, text: str, default: Occur) -> Query:
        fields = {"title": 2.1, "body": 1.0}
        try:
            query = self._group(_TOKEN.finditer(text), fields, default)
        except LuceneSyntaxError:
            query = None
        if query is None:
            return Query.empty_query()
        if _SPECIAL.search(text) or len(self.analyzer.analyze(text)) < 2:
            return query
        bonuses = [self._phrase(text, fields, slop) for slop in (0, _PROXIMITY_SLOP)]
        return Query.boolean_query(
            [(Occur.Must, query), *((Occur.Should, b) for b in bonuses if b)]
        )

    def text(self, text: str, fields: Fields) -> Query:
        try:
            query = self._group(_TOKEN.finditer(text), fields, Occur.Must)
        except LuceneSyntaxError:
            query = self._words(text, fields, Occur.Must)
        return query or Query.empty_query()

    def _group(
        self, tokens: Iterator[re.Match[str]], fields: Fields, default: Occur, depth: int = 0
    ) -> Query | None:
        """Read clauses up to the closing bracket. None means nothing but stop words."""
        clauses: list[tuple[Occur, Query | None]] = []
        joint = sign = name = ""
        closing = None
        for token in tokens:
            if token["blank"]:
                continue
            if token["close"]:
                closing = token
                break
            if token["joint"] and clauses and not (joint or sign or name):
                joint = token["joint"]
            elif token["sign"] and not (sign or name):
                sign = token["sign"]
            elif token["field"] and not name:
                name = token["field"]
            else:
                scope = ({name: 1.0} if name in ("title", "body") else {}) if name else fields
                query = (
                    self._group(tokens, scope, default, depth + 1)
                    if token["open"] and depth < 50
                    else _boosted(self._leaf(token, scope, default), token)
                )
                occur = default
                if joint:  # it also binds the clause before it
                    occur = Occur.Must if joint in ("AND", "&&") else Occur.Should
                    if clauses[-1][0] != Occur.MustNot and occur != default:
                        clauses[-1] = (occur, clauses[-1][1])
                if sign:
                    occur = Occur.Must if sign == "+" else Occur.MustNot
                clauses.append((occur, query))
                joint = sign = name = ""
        if joint or sign or name or not clauses or bool(closing) != bool(depth):
            raise LuceneSyntaxError
        kept = [(occur, query) for occur, query in clauses if query]
        group = Query.boolean_query(kept) if kept else None
        return _boosted(group, closing) if closing else group

    def _leaf(self, token: re.Match[str], fields: Fields, default: Occur) -> Query | None:
        distance = token["distance"]
        if token["phrase"] is not None:
            return self._phrase(token["phrase"], fields, int(distance or 0))
        if token["unsupported"]:  # ranges and regular expressions parse, but match nothing here
            return Query.empty_query()
        term = (token["term"] or "").lower().rstrip("?")  # a closing question mark is punctuation
        if not token["term"] or term.startswith(("*", "?")):
            raise LuceneSyntaxError
        if re.search(r"(?<!\\)[*?]", term):
            wildcards = {"*": ".*", "?": "."}
            pattern = "".join(wildcards.get(c, rf"\x{{{ord(c):x}}}") for c in term)
            return _any_field(
                fields, [Query.regex_query(self.schema, name, pattern) for name in fields]
            )
        if distance is not None:
            edits = min(int(distance or 2), 2)
            return _any_field(
                fields, [Query.fuzzy_term_query(self.schema, name, term, edits) for name in fields]
            )
        return self._words(term, fields, default)

    def _words(self, text: str, fields: Fields, occur: Occur) -> Query | None:
        words = self.analyzer.analyze(text)
        self.terms.update(words)
        queries = [
            _any_field(fields, [Query.term_query(self.schema, f, word, "freq") for f in fields])
            for word in words
        ]
        if len(queries) > 1:
            return Query.boolean_query([(occur, query) for query in queries])
        return queries[0] if queries else None

    def _phrase(self, text: str, fields: Fields, slop: int) -> Query | None:
        tokens = self.analyzer.pre_tokenize(text).tokens
        if len(tokens) < 2:
            return self._words(text, fields, Occur.Must)
        self.terms.update(token.text for token in tokens)
        words: list[str | tuple[int, str]] = [(token.position, token.text) for token in tokens]
        return _any_field(fields, [Query.phrase_query(self.schema, f, words, slop) for f in fields])


def _any_field(fields: Fields, queries: list[Query]) -> Query:
    boosted = map(Query.boost_query, queries, fields.values())
    return Query.boolean_query([(Occur.Should, query) for query in boosted])


def _boosted(query: Query | None, token: re.Match[str]) -> Query | None:
    return Query.boost_query(query, float(token["boost"])) if query and token["boost"] else query
