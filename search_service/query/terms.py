"""A word of a question: the forms to look for, and how much it counts."""

from dataclasses import dataclass, replace
from functools import lru_cache

from search_service.text import compounds, lexicon, spelling
from search_service.text.words import UNSPACED, WORD, keys_of, paired

# Of a pasted letter or stack trace, this many of the rarest words are searched for.
MAX_WORDS = 48
# A function word, and a word that the asker did not write, count for this much.
SIDE_WEIGHT = 0.5
# On the Zipf scale: a word this common would weigh nothing, and one this much rarer weighs 1.
_COMMONEST, _RARER_BY = 7.3, 3.3
_LEAST_WEIGHT = 0.1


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
    # Where a page may put a hyphen in it: ("wi", "fi") for "wifi".
    halves: tuple[tuple[str, str], ...] = ()
    # For a part of a hyphenated word, that word written as one: "wifi" for "wi" and for "fi".
    closed_form: str = ""

    @property
    def has_relatives(self) -> bool:
        """Numbers, codes and pairs of Chinese characters that begin alike are not related."""
        return self.word.isalpha() and not (len(self.word) > 1 and UNSPACED.match(self.word))

    @property
    def identity(self) -> int:
        """The same for two forms of one word."""
        return min(self.keys, default=0)


def terms_in(text: str) -> list[Term]:
    """In order, repeats included."""
    text = text.lower()
    words = paired(WORD.findall(text))
    rarest = set(sorted(dict.fromkeys(words), key=lexicon.frequency)[:MAX_WORDS])
    terms = [_term(word) for word in words if word in rarest]
    closed = compounds.closed_forms(text)
    return [replace(t, closed_form=closed[t.word]) if t.word in closed else t for t in terms]


@lru_cache(maxsize=10_000)
def _term(word: str) -> Term:
    forms = (*lexicon.forms(word), *sorted(spelling.look_alikes(word)))
    correction, spellings = spelling.guesses(word)
    # A typo of a common word is no rarer than that word.
    commonness = max(lexicon.frequency(form) for form in (*forms, correction))
    weight = min(max((_COMMONEST - commonness) / _RARER_BY, _LEAST_WEIGHT), 1)
    if is_function_word := lexicon.is_function_word(word):
        weight *= SIDE_WEIGHT
    keys = keys_of(" ".join(forms))
    halves = () if is_function_word else compounds.halves(word)
    return Term(word, forms, keys, weight, is_function_word, correction, spellings, halves)
