"""Turns a question into weighted terms, and the phrases and identifiers to keep whole."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from search_service.query import lexicon, spelling
from search_service.query.glossary import Glossary
from search_service.query.words import keys_of

# Of a pasted letter or stack trace, this many of the rarest words are searched for.
MAX_WORDS = 48
MAX_SYNONYMS = 8
MAX_LITERALS = 8
# A function word, and a word that the asker did not write, count for this much.
SIDE_WEIGHT = 0.5

_WORD = re.compile(r"[^\W_]+")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_QUOTED = re.compile(r'"([^"]+)"|«([^«»]+)»|[“„]([^“”„]+)[”“]')
_CODE_LIKE = re.compile(r"\w[_=\\/:@]+\w|\w(?:\+\+|#)|\d[-.]\w|\w[-.]\d|\w{3}\.\w|[a-z][A-Z]")
_OPERATOR = re.compile(r"\w+ (?:[-=]>|<-|[<>=!]=|[=<>|&+*]{1,2}) \w+")
_COURTESY = re.compile(
    r"\b(?:здравствуй(?:те)?|привет(?:ствую)?|добр(?:ый|ое|ого) (?:день|дня|вечера?|утр[оа]"
    r"|времени(?: суток)?)|(?:заранее |большое )?(?:спасибо|благодарю)|пожалуйста|коллеги"
    r"|(?:под|рас)?скажи(?:те)?|помоги(?:те)?|будьте добры|с уважением|извините"
    r"|(?:hi|hello|hey|dear)(?: (?:there|all|everyone|team|guys|folks|support))?"
    r"|good (?:morning|afternoon|evening|day)|(?:many )?thanks?(?: you)?(?: a lot| in advance)?"
    r"|please|pls|cheers|(?:best|kind) regards|sorry|(?:can|could) you (?:help|tell)(?: me)?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Term:
    """One word, however it is inflected."""

    word: str
    forms: tuple[str, ...]
    keys: frozenset[int]
    # Before any page is seen: from about 0.05 for "the" to 1 for a rare word.
    weight: float
    is_function_word: bool
    # For a word in no dictionary: the dictionary word that may have been meant, and how jargon
    # that was meant may be spelt.
    correction: str = ""
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Query:
    # The asker's words in order, without greetings. Identifiers are whole.
    words: tuple[str, ...]
    # The terms of those words that carry the topic, in order. Identifiers are split.
    topic: tuple[Term, ...]
    # Every distinct term, those of synonyms and rewrites included.
    terms: tuple[Term, ...]
    # Positions in `terms` of topic words that follow one another.
    neighbours: tuple[tuple[int, int], ...]
    phrases: tuple[str, ...]
    identifiers: tuple[str, ...]
    # The same in other words: synonyms, words run together, words as they were mistyped.
    alternatives: tuple[str, ...]
    # With the layout fixed and greetings gone, for a model to read.
    text: str

    @property
    def literals(self) -> tuple[str, ...]:
        """What a page should have letter for letter."""
        return self.phrases + self.identifiers


def own_words(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A text's words outside quotes, and its quoted phrases, with nothing corrected."""
    text = unicodedata.normalize("NFKC", text)
    return tuple(_QUOTED.sub(" ", text).split()), _phrases(text)


def parse(text: str, glossary: Glossary, rewrites: Sequence[str] = ()) -> Query:
    text, mistyped = spelling.fix_layout(unicodedata.normalize("NFKC", text))
    text = _without_courtesies(text)
    words = _rarest(_WORD.findall(text.lower()))
    own = [_term(word) for word in words]
    topic = [term for term in own if not term.is_function_word] or own
    identifiers = _identifiers(text)

    alternatives = glossary.synonyms(words)[:MAX_SYNONYMS] + mistyped[:MAX_SYNONYMS]
    alternatives += [" ".join(parts) for parts in map(_camel_parts, identifiers) if parts]
    if 2 <= len(words) <= 4 and all(map(str.isascii, words)):
        alternatives += ["".join(words), "_".join(words)]

    terms: dict[int, Term] = {}
    runs = [topic]
    for term in own + topic:
        terms[_identity(term)] = term if topic is not own else _as_topic(term)
    for phrase in [*alternatives, *rewrites]:
        run = [_term(word) for word in _rarest(_WORD.findall(phrase.lower()))]
        runs.append([term for term in run if not term.is_function_word])
        for term in runs[-1]:
            terms.setdefault(_identity(term), replace(term, weight=term.weight * SIDE_WEIGHT))
    place = {identity: index for index, identity in enumerate(terms)}
    pairs = {
        (place[_identity(first)], place[_identity(second)])
        for run in runs
        for first, second in pairwise(run)
    }
    kept = set(words)
    return Query(
        words=tuple(w for w in re.findall(r"\w+", text.lower()) if w in kept or "_" in w),
        topic=tuple(topic),
        terms=tuple(terms.values()),
        neighbours=tuple(sorted(pair for pair in pairs if pair[0] != pair[1])),
        phrases=_phrases(text),
        identifiers=identifiers,
        alternatives=tuple(dict.fromkeys(alternatives)),
        text=text,
    )


@lru_cache(maxsize=10_000)
def _term(word: str) -> Term:
    forms = (*lexicon.forms(word), *sorted(spelling.look_alikes(word)))
    correction, spellings = spelling.guesses(word)
    is_function_word = lexicon.is_function_word(word)
    # A typo of a common word is no rarer than that word.
    commonness = max(lexicon.frequency(form) for form in (*forms, correction))
    weight = min(max((7.3 - commonness) / 3.3, 0.1), 1) * (SIDE_WEIGHT if is_function_word else 1)
    keys = keys_of(" ".join(forms))
    return Term(word, forms, keys, weight, is_function_word, correction, spellings)


def _identity(term: Term) -> int:
    return min(term.keys, default=0)


def _as_topic(term: Term) -> Term:
    """In a query of nothing else, such as "IT", function words are the topic."""
    return replace(term, is_function_word=False)


def _without_courtesies(text: str) -> str:
    # In two or three words with no punctuation, "hello" is part of what is asked.
    if len(text.split()) < 4 and not re.search("[,!]", text):
        return text
    quoted = [match.span() for match in _QUOTED.finditer(text)]

    def drop(match: re.Match[str]) -> str:
        is_quoted = any(start < match.start() < end for start, end in quoted)
        return match[0] if is_quoted else " "

    rest = " ".join(_COURTESY.sub(drop, text).split()).lstrip(",.! ")
    return rest if _WORD.search(rest) else text


def _rarest(words: list[str]) -> list[str]:
    kept = set(sorted(dict.fromkeys(words), key=lexicon.frequency)[:MAX_WORDS])
    return [word for word in words if word in kept]


def _phrases(text: str) -> tuple[str, ...]:
    found = (" ".join(match[match.lastindex or 0].split()) for match in _QUOTED.finditer(text))
    return tuple(dict.fromkeys(filter(_WORD.search, found)))[:MAX_LITERALS]


def _identifiers(text: str) -> tuple[str, ...]:
    chunks = (chunk.strip("\"'`«»“”()[]{}<>.,;:!?") for chunk in text.split())
    found = [
        chunk
        for chunk in chunks
        if _CODE_LIKE.search(chunk)
        and not all(map(lexicon.is_function_word, _WORD.findall(chunk.lower())))
    ]
    return tuple(dict.fromkeys(found + _OPERATOR.findall(text)))[:MAX_LITERALS]


def _camel_parts(identifier: str) -> list[str]:
    if not (identifier.isalnum() and identifier.isascii()):
        return []
    return [part.lower() for part in _CAMEL_PART.findall(identifier)]
