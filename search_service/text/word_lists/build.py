"""Makes the word lists in this folder from wordfreq's data. NOTICE has their licence and sources.

    uv run --with wordfreq==3.1.1 python search_service/text/word_lists/build.py

They are DAWGs, like pymorphy3's dictionary: a file is used as it is read, with no parsing, and
takes a tenth of the memory of a dict.
"""

import math
from importlib import import_module
from pathlib import Path

import dawg  # type: ignore[import-not-found,unused-ignore]
import Stemmer


def build(folder: Path) -> None:
    wordfreq = import_module("wordfreq")  # not a dependency of the project
    for language in ("en", "ru"):
        shares = wordfreq.get_frequency_dict(language, "small")
        # wordfreq rounds to hundredths on the Zipf scale, so these integers lose nothing.
        zipf = {word: round(100 * (math.log10(share) + 9)) for word, share in shares.items()}
        dawg.IntCompletionDAWG(zipf).save(str(folder / f"{language}.dawg"))

    stem = Stemmer.Stemmer("english").stemWord
    english = filter(str.isalpha, wordfreq.get_frequency_dict("en", "small"))
    stems = [f"{stem(word)} {word}" for word in english]
    dawg.CompletionDAWG(stems).save(str(folder / "en_stems.dawg"))


if __name__ == "__main__":
    build(Path(__file__).parent)
