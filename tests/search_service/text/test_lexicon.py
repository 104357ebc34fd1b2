import pytest

from search_service.text import lexicon


@pytest.mark.parametrize(
    ("word", "zipf"), [("the", 7.73), ("email", 4.68), ("zzyzx", 0), ("", 0), ("и", 7.47)]
)
def test_frequencies_are_those_of_wordfreq(word, zipf):
    assert lexicon.frequency(word) == zipf


def test_the_stored_stems_are_those_of_the_installed_stemmer():
    """If this fails, run word_lists/build.py again."""
    english = filter(str.isalpha, lexicon.frequencies(russian=False))
    assert [w for w in english if w not in lexicon._english_words_with(lexicon._stem(w))] == []
