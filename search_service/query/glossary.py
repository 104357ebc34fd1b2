"""The company's own synonyms and abbreviations, from GLOSSARY_FILE."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from confluence_search.runtime.settings import SettingsError
from search_service.query import lexicon
from search_service.query.words import split

MAX_BYTES = 5 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1251"]
_SEPARATOR = re.compile(r"=>?|[\t;,|]|:\s|\s[-–—]\s")

Phrase = tuple[str, ...]


class Glossary:
    """Groups of phrases that mean the same. Each stands for the others, in any word form."""

    def __init__(self, groups: Iterable[Sequence[str]] = ()) -> None:
        self._by_first_word: dict[str, list[tuple[Phrase, Sequence[str]]]] = defaultdict(list)
        for group in groups:
            for phrase in group:
                words = tuple(split(phrase))
                others = [other for other in group if other != phrase]
                self._by_first_word[words[0]].append((words, others))

    @classmethod
    def load(cls, path: Path) -> "Glossary":
        """One group a line: `ДМС = медицинская страховка`, or a spreadsheet's rows."""
        try:
            if path.stat().st_size > MAX_BYTES:
                raise SettingsError(f"GLOSSARY_FILE is over {MAX_BYTES >> 20} MB")
            text = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
        except OSError as error:
            raise SettingsError(f"GLOSSARY_FILE cannot be read: {error.strerror}") from None
        if text is None or "\0" in str(text):
            raise SettingsError("GLOSSARY_FILE is not plain text: save it as UTF-8 text or CSV")
        groups = []
        for number, line in enumerate(str(text).splitlines(), 1):
            group = _phrases(re.split(r"(?:^|\s)#(?!\w)|^\s*#", line)[0])
            if len(group) > 1:
                groups.append(group)
            elif group and not line.lower().startswith("sep="):
                raise SettingsError(
                    f"GLOSSARY_FILE line {number} has one term only: write `term = synonym`, or"
                    " start the line with # to skip it"
                )
        return cls(groups)

    def synonyms(self, words: Sequence[str]) -> list[str]:
        """Other names for whatever these words mention."""
        if not self._by_first_word:
            return []
        forms = [set(split(" ".join(lexicon.forms(word)))) for word in words]
        found: list[str] = []
        for at, first_forms in enumerate(forms):
            for first in sorted(first_forms):
                for phrase, others in self._by_first_word.get(first, ()):
                    rest = forms[at : at + len(phrase)]
                    if len(rest) == len(phrase) and all(map(set.__contains__, rest, phrase)):
                        found += others
        return list(dict.fromkeys(found))


def _phrases(line: str) -> list[str]:
    cells = (" ".join(cell.split()).strip("\"' ") for cell in _SEPARATOR.split(line))
    return [cell for cell in cells if split(cell)]
