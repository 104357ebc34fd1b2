"""A word of a question: the forms to look for, and how much it counts."""

from dataclasses import dataclass
from functools import lru_cache

from search_service.text import lexicon, spelling
from search_service.text.words import WORD, keys_of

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

    @property
    def identity(self) -> int:
        """The same for two forms of one word."""
        return min(self.keys, default=0)


def terms_in(text: str) -> list[Term]:
    """In order, repeats included."""
    words = WORD.findall(text.lower())
    rarest = set(sorted(dict.fromkeys(words), key=lexicon.frequency)[:MAX_WORDS])
    return [_term(word) for word in words if word in rarest]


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
    return Term(word, forms, keys, weight, is_function_word, correction, spellings)
