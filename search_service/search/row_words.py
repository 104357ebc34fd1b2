"""Which words a search row shows in its title and excerpt: a quick look that reads no page."""

from collections.abc import Iterable

from search_service.confluence.model import Content
from search_service.text import lexicon, words

# Comparing beginnings stands in for stemming: "отпуска" is shown by "отпуск".
_LETTERS_COMPARED = 4


def shown_words(row: Content, asked: Iterable[str]) -> list[str]:
    """Those of the `asked` words, as `words.split` gives them, that are shown and carry a topic."""
    text = " ".join(["", *words.split(f"{row.title} {row.excerpt}")])
    return [
        word
        for word in asked
        if f" {word[:_LETTERS_COMPARED]}" in text and not lexicon.is_function_word(word)
    ]
