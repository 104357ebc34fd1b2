"""Which words a search row shows: a quick look that reads no page."""

from collections.abc import Iterable

from search_service.confluence.model import Content
from search_service.text import lexicon, words

# Comparing beginnings stands in for stemming: "отпуска" is shown by "отпуск".
_LETTERS_COMPARED = 4


def shown_words(row: Content, asked: Iterable[str]) -> list[str]:
    """Those of the `asked` words, as `words.split` gives them, that are shown and carry a topic."""
    return _words_in(f"{row.title} {row.excerpt} {_context(row)}", asked)


def context_words(row: Content, asked: Iterable[str]) -> list[str]:
    """The same for only its labels and the title of the page that it is attached to."""
    return _words_in(context, asked) if (context := _context(row)) else []


def _context(row: Content) -> str:
    return " ".join([*row.labels, row.container.title] if row.container else row.labels)


def _words_in(text: str, asked: Iterable[str]) -> list[str]:
    text = " ".join(["", *words.split(text)])
    return [
        word
        for word in asked
        if f" {word[:_LETTERS_COMPARED]}" in text and not lexicon.is_function_word(word)
    ]
