"""The company's own synonyms and abbreviations, from GLOSSARY_FILE."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from search_service.query.glossary_file import read_groups
from search_service.text import lexicon
from search_service.text.words import split


class Glossary:
    """Groups of phrases that mean the same. Each stands for the others, in any word form."""

    def __init__(self, groups: Iterable[Sequence[str]] = ()) -> None:
        # A phrase's words, the phrase as written, and its group.
        self._by_first_word: dict[str, list[tuple[list[str], str, Sequence[str]]]]
        self._by_first_word = defaultdict(list)
        for group in groups:
            for phrase in group:
                words = split(phrase)
                self._by_first_word[words[0]].append((words, phrase, group))

    @classmethod
    def load(cls, path: Path) -> "Glossary":
        return cls(read_groups(path))

    def synonyms(self, words: Sequence[str], abbreviations: Container[str] = ()) -> list[str]:
        """Other names for whatever these words mention.

        A function word is looked up only if it is among `abbreviations`: "по" is not "ПО".
        """
        if not self._by_first_word:
            return []
        forms = [set(split(" ".join(lexicon.forms(word)))) for word in words]
        found: list[str] = []
        for at, word in enumerate(words):
            shortest = 2 if lexicon.is_function_word(word) and word not in abbreviations else 1
            for first in sorted(forms[at]):
                for wanted, phrase, group in self._by_first_word.get(first, ()):
                    given = forms[at : at + len(wanted)]
                    is_whole = len(given) == len(wanted) >= shortest
                    if is_whole and all(map(set.__contains__, given, wanted)):
                        found += (other for other in group if other != phrase)
        return list(dict.fromkeys(found))
