"""The search index: contents, spaces and users under one site-wide analyser."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any

import tantivy
from tantivy import Filter, Query

from search_service.demo.content.model import USERS, Content, Space, User
from search_service.demo.content.site import Site
from search_service.demo.content.storage import plain_text

_TEXT_FIELDS = ("title", "body", "labels", "fullname")
_KEYWORD_FIELDS = (
    *("id", "type", "space", "space.type", "ancestor", "parent", "container", "label"),
    *("creator", "contributor", "mention", "exact_title", "reader", "archived"),
)
_WORD = re.compile(r"(\w+)")
# Like Lucene's standard tokenizer, it makes a token of each Han or Hiragana character.
_TOKEN = r"[\p{Han}\p{Hiragana}]|[\w&&[^\p{Han}\p{Hiragana}]]+"
_EXCERPT_LENGTH = 320
_EXCERPT_LEAD = 60
ANONYMOUS = "anonymous"


@dataclass
class Entry:
    item: Content | Space | User
    text: str
    first_offsets: dict[str, int] | None = None  # by term; worked out for the first excerpt


class Index:
    def __init__(self, site: Site, language: str) -> None:
        self.site = site
        analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_TOKEN))
        analyzer = analyzer.filter(Filter.lowercase()).filter(Filter.stopword(language))
        self.analyzer = (
            analyzer.filter(Filter.ascii_fold()).filter(Filter.stemmer(language)).build()
        )
        self._term = lru_cache(200_000)(lambda word: "".join(self.analyzer.analyze(word)))
        schema = tantivy.SchemaBuilder()
        for name in _TEXT_FIELDS:
            schema.add_text_field(name, tokenizer_name="site")
        for name in _KEYWORD_FIELDS:
            schema.add_text_field(name, tokenizer_name="raw", index_option="basic")
        for name in ("created", "lastmodified"):
            schema.add_integer_field(name, indexed=True, fast=True)
        schema.add_integer_field("entry", fast=True)
        self.schema = schema.build()
        self._index = tantivy.Index(self.schema)
        self._index.config_reader("manual")
        self._index.register_tokenizer("site", self.analyzer)
        self._entries: list[Entry] = []
        self.update([*site.contents.values(), *site.spaces.values(), *USERS.values()])

    def update(self, items: Iterable[Content | Space | User]) -> None:
        editing = bool(self._entries)
        with self._index.writer(num_threads=1) as writer:
            for item in items:
                if isinstance(item, Content):
                    if editing:
                        writer.delete_documents_by_term("id", item.id)
                    if any(
                        c.status != "current" for c in (item, self.site.container(item) or item)
                    ):
                        continue
                fields = self._fields(item) | {"entry": len(self._entries)}
                self._entries.append(Entry(item, str(fields["body"])))
                writer.add_document(tantivy.Document.from_dict(fields, self.schema))
        self._index.reload()

    def _fields(self, item: Content | Space | User) -> dict[str, Any]:
        if isinstance(item, User):
            names = dict.fromkeys(("title", "fullname"), item.display_name)
            return {"type": "user", **names, "body": "", "reader": [*USERS]}
        site = self.site
        readers = {ANONYMOUS: None, **USERS}
        space = item if isinstance(item, Space) else site.space_of(item)
        fields = {
            "space": space.key.lower(),
            "space.type": space.type,
            "archived": "yes" if space.status == "archived" else "no",
        }
        if isinstance(item, Space):
            return fields | {
                "type": "space",
                "title": item.name,
                "exact_title": item.name.lower(),
                "body": item.description,
                "reader": [name for name, user in readers.items() if site.may_enter(item, user)],
            }
        titles = [] if item.type == "comment" else [item.title]
        if item.type == "attachment" and "_" in item.title:
            titles.append(item.title.replace("_", " "))
        is_text = item.media_type.startswith("text/")
        container = site.container(item)
        authors = [version.author for version in item.versions()]
        return fields | {
            "id": item.id,
            "type": item.type,
            "title": titles,
            "exact_title": item.title.lower(),
            "body": item.data.decode(errors="replace") if is_text else plain_text(item.storage),
            "labels": item.labels,
            "label": [label.lower() for label in item.labels],
            "ancestor": [above.id for above in site.ancestors(item)],
            "parent": [above.id for above in site.ancestors(item)[-1:]],
            "container": container.id if container else str(site.space_id(space)),
            "creator": authors[0],
            "contributor": authors,
            "mention": [user.username for user in USERS.values() if _mentions(item, user)],
            "fullname": USERS[item.author].display_name,
            "created": int(item.versions()[0].modified.timestamp()),
            "lastmodified": int(item.modified.timestamp()),
            "reader": [name for name, user in readers.items() if site.may_see(item, user)],
        }

    def search(self, query: Query, limit: int | None) -> tuple[list[Entry], int]:
        """The best matches (all of them for no limit), and how many there are."""
        searcher, everything = self._index.searcher(), len(self._entries)
        found: Any = searcher.search(query, max(1, min(limit or everything, everything)))
        numbers: list[Any] = searcher.fast_field_values("entry", [hit for _, hit in found.hits])
        return [self._entries[number] for number in numbers], found.count

    def excerpt(self, entry: Entry, terms: set[str]) -> str:
        """The stretch of text in which most of the terms first occur."""
        if entry.first_offsets is None:
            entry.first_offsets = {}
            words = {m[0]: m.start() for m in reversed([*_WORD.finditer(entry.text)])}
            for word, offset in sorted(words.items(), key=lambda pair: pair[1]):
                entry.first_offsets.setdefault(self._term(word), offset)
        offsets = sorted(entry.first_offsets[term] for term in entry.first_offsets.keys() & terms)
        reach = _EXCERPT_LENGTH - _EXCERPT_LEAD
        best = max(offsets, key=lambda a: sum(a <= b < a + reach for b in offsets), default=0)
        start = entry.text.rfind(" ", 0, max(0, best - _EXCERPT_LEAD)) + 1
        start = start if best - start < reach else best
        text = entry.text[start : start + _EXCERPT_LENGTH]
        return text.rsplit(" ", 1)[0] if len(text) == _EXCERPT_LENGTH else text

    def highlight(self, text: str, terms: set[str], *, escaped: bool) -> str:
        parts = _WORD.split(text)
        parts[1::2] = [
            f"@@@hl@@@{word}@@@endhl@@@" if self._term(word) in terms else word
            for word in parts[1::2]
        ]
        return escape("".join(parts)) if escaped else "".join(parts)


def _mentions(content: Content, user: User) -> bool:
    return any(f'"{key}"' in content.storage for key in (user.user_key, user.account_id))
