"""Takes out of a question what is not part of it: invisible marks, greetings and thanks."""

import re
import unicodedata

from search_service.text import lexicon
from search_service.text.quotes import quoted_spans
from search_service.text.words import WORD

_BEFORE_NORMALISING = str.maketrans(
    # Soft hyphens and zero-width characters come with pasted text, inside words.
    dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    # Normalising would make letters of these, and "İ" would fall apart in lower case.
    | {"™": " ", "℠": " ", "№": " ", "İ": "I"}
)
_STRESS_MARK = "\u0301"

# Hardly ever what a page is about.
_REQUEST = (
    "здравствуй(?:те)?|всем привет|приветствую|заранее (?:спасибо|благодарю)|пожалуйста"
    "|(?:под|рас)?скажи(?:те)?|помоги(?:те)?|будьте добры|извините|уважаемые коллеги"
    "|добр(?:ый|ое|ого) (?:день|дня|вечера?|утр[оа]|времени(?: суток)?)"
    "|thanks?(?: you)? in advance|please|pls|(?:can|could) you (?:help|tell)(?: me)?"
)
# These can be the topic too: "hello world example", "thank you letter template".
_GREETING = (
    "привет|коллеги|good (?:morning|afternoon|evening|day)|sorry"
    "|(?:hi|hello|hey|dear)(?: (?:there|all|everyone|team|guys|folks|support))?"
)
_THANKS = (
    "(?:большое )?(?:спасибо|благодарю)(?: большое)?|с уважением"
    "|(?:many )?thanks?(?: you)?(?: a lot| (?:so|very) much)?|cheers|(?:best|kind) regards"
)
# Not as a part of "Hi-Fi" or "thanks.html".
_COURTESY = re.compile(
    rf"(?<![\w/@])(?<!\w-)(?:{_REQUEST}|(?P<greeting>{_GREETING})|(?P<thanks>{_THANKS}))"
    r"(?!\w|[-/@]\w|\.(?-i:[a-z]))",
    re.IGNORECASE,
)
_NEXT_WORD = re.compile(r" *(\w+)")


def normalised(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.translate(_BEFORE_NORMALISING))
    return text.replace(_STRESS_MARK, "")


def without_courtesies(text: str) -> str:
    # In two or three words with no punctuation, "hello" is part of what is asked.
    if len(text.split()) < 4 and not re.search("[,!]", text):
        return text
    quoted = quoted_spans(text)
    kept, end = [], 0
    for found in _COURTESY.finditer(text):
        before = text[end : found.start()]
        if not (_is_topic(found, before) or any(found.start() in span for span in quoted)):
            kept.append(before)
            end = found.end()
    rest = " ".join(" ".join([*kept, text[end:]]).split()).lstrip(",.! ")
    return rest if WORD.search(rest) else text


def _is_topic(courtesy: re.Match[str], before: str) -> bool:
    """Whether a greeting or thanks is part of a phrase, and no clause of its own."""
    if not (courtesy["greeting"] or courtesy["thanks"]):
        return False
    if before.rstrip(" ")[-1:].isalnum():
        return True  # "Windows Hello", "how to say thank you"
    following = _NEXT_WORD.match(courtesy.string, courtesy.end())
    if not following or _COURTESY.match(courtesy.string, following.start(1)):
        return False
    # A question often follows a greeting with no comma: "hi how do I".
    return bool(courtesy["thanks"]) or not lexicon.is_function_word(following[1].lower())
