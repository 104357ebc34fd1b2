"""What dictionaries know of a Russian or English word: its forms, its role and how common it is."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import dawg
import pymorphy3
import Stemmer

from confluence_search.runtime.memory import return_freed_memory
from search_service.text.words import is_russian

# word_lists/build.py says what these files hold.
_LISTS = Path(__file__).with_name("word_lists")
_RUSSIAN = dawg.IntCompletionDAWG().load(str(_LISTS / "ru.dawg"))
_ENGLISH = dawg.IntCompletionDAWG().load(str(_LISTS / "en.dawg"))
_ENGLISH_STEMS = dawg.CompletionDAWG().load(str(_LISTS / "en_stems.dawg"))
# With no cache it never leaves C or the GIL within a call, so threads can share it.
_stem = Stemmer.Stemmer("english", 0).stemWord
_ENGLISH_ENDINGS = ("", "s", "e", "es", "ed", "ing", "y", "ies")

# "стали" is a noun or a verb: a reading at least this likely beside the best one counts too.
_LIKELY_READING = 0.3
_RUSSIAN_FUNCTION_TAGS = frozenset({"PREP", "CONJ", "PRCL", "INTJ", "NPRO", "PRED", "Apro", "Ques"})
_RUSSIAN_AUXILIARIES = ("быть", "мочь", "хотеть")
_ENGLISH_FUNCTION_WORD = re.compile(
    "an?|the|and|or|but|if|so|than|as|of|to|in|into|on|at|by|for|with|from|about"
    "|am|is|are|was|were|be|been|being|do|does|did|doing|have|has|had|having|get"
    "|can|could|shall|should|will|would|may|might|must|not?|(do|does|did|is)n|[stdm]|ll|[rv]e"
    "|i|me|my|we|us|our|you|your|he|she|its?|they|them|their|this|that|these|those|t?here"
    "|what|which|whom?|when|where|why|how|too|very|just|also|any|some"
)
# Of a pair of characters: Japanese writes its grammar in hiragana, and Chinese has particles.
_UNSPACED_FUNCTION_WORD = re.compile("[ぁ-ゖ]+|.?[吗呢をはが].?|的.?|如何|怎么|怎样|什么|哪里|请问")
_RUSSIAN_WORD = re.compile("[а-яё]+")


def frequency(word: str) -> float:
    """Zipf scale: about 7 for "the", 3 for a rare word, and 0 for one rarer than that."""
    table = _RUSSIAN if is_russian(word) else _ENGLISH
    hundredths: int = table.get(word) or table.get(word.replace("ё", "е"), 0)
    return hundredths / 100


def frequencies(*, russian: bool) -> dict[str, float]:
    """A language's whole list on the Zipf scale, from the commonest word down."""
    entries = (_RUSSIAN if russian else _ENGLISH).items()
    return {word: value / 100 for word, value in sorted(entries, key=lambda entry: -entry[1])}


def is_listed(word: str) -> bool:
    if word in _ENGLISH or word in _RUSSIAN:
        return True
    return is_russian(word) and _morphology().word_is_known(word)


def is_known(word: str) -> bool:
    """Listed, or a regular form of an English word that is."""
    return is_listed(word) or bool(_english_words_with(_stem(word)))


@lru_cache(maxsize=10_000)
def is_function_word(word: str) -> bool:
    """A pronoun, preposition, question word or the like, which says little about the topic."""
    if not (readings := _readings(word)):
        return bool(
            _ENGLISH_FUNCTION_WORD.fullmatch(word) or _UNSPACED_FUNCTION_WORD.fullmatch(word)
        )
    best = readings[0]
    return best.is_known and (
        best.normal_form in _RUSSIAN_AUXILIARIES
        or not _RUSSIAN_FUNCTION_TAGS.isdisjoint(best.tag.grammemes)
    )


def noun_lemma(word: str) -> str | None:
    """The dictionary form of a Russian noun. Latin words and codes count as nouns."""
    if is_function_word(word):
        return None
    if not (readings := _readings(word)):
        return word
    return str(readings[0].normal_form) if readings[0].tag.POS == "NOUN" else None


@lru_cache(maxsize=10_000)
def forms(word: str) -> tuple[str, ...]:
    """The word, then its other forms from the commonest down, with both "ё" and "е"."""
    found = {form.word for reading in _readings(word) for form in reading.lexeme}
    found |= {form.replace("ё", "е") for form in found}
    if word.isascii() and word.isalpha():
        stem = _stem(word)
        # Jargon is in no word list, and takes the regular endings.
        bases = (word, stem, stem[:-1])
        regular = {base + ending for base in bases for ending in _ENGLISH_ENDINGS}
        found |= {*_english_words_with(stem), *(one for one in regular if _stem(one) == stem)}
    return (
        word,
        *sorted(
            found - {word}, key=lambda form: (-frequency(form), len(form), form[-1] != "s", form)
        ),
    )


def _english_words_with(stem: str) -> list[str]:
    return [entry.partition(" ")[2] for entry in _ENGLISH_STEMS.keys(f"{stem} ")]


@cache
def _morphology() -> Any:
    """Loaded by the first search, in about 0.1 s: a service that only reads pages saves 20 MB."""
    morphology = pymorphy3.MorphAnalyzer()
    return_freed_memory()
    return morphology


@lru_cache(maxsize=10_000)
def _readings(word: str) -> list[Any]:
    if not _RUSSIAN_WORD.fullmatch(word):
        return []
    readings = _morphology().parse(word)
    return [one for one in readings if one.score >= readings[0].score * _LIKELY_READING]
