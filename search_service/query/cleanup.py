"""Takes out of a question what is not part of it: invisible marks, greetings and thanks."""

import re
import unicodedata

from search_service.text.quotes import quoted_spans
from search_service.text.words import WORD

_BEFORE_NORMALISING = str.maketrans(
    # Soft hyphens and zero-width characters come with pasted text, inside words.
    dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    # Normalising would make letters of these, and "İ" would fall apart in lower case.
    | {"™": " ", "℠": " ", "№": " ", "İ": "I"}
)
_STRESS_MARK = "\u0301"

_GREETING = (
    "привет(?:ствую)?|коллеги|(?:hi|hello|hey|dear)(?: (?:there|all|everyone|team|guys|folks"
    "|support))?"
)
_POLITENESS = (
    "здравствуй(?:те)?|всем привет|добр(?:ый|ое|ого) (?:день|дня|вечера?|утр[оа]"
    "|времени(?: суток)?)|(?:заранее |большое )?(?:спасибо|благодарю)|пожалуйста"
    "|(?:под|рас)?скажи(?:те)?|помоги(?:те)?|будьте добры|с уважением|извините|уважаемые коллеги"
    "|good (?:morning|afternoon|evening|day)|(?:many )?thanks?(?: you)?(?: a lot| in advance)?"
    "|please|pls|cheers|(?:best|kind) regards|sorry|(?:can|could) you (?:help|tell)(?: me)?"
)
# Not as a part of "Hi-Fi" or "thanks.html".
_COURTESY = re.compile(
    rf"(?<![\w/@])(?<!\w-)(?:{_POLITENESS}|(?P<greeting>{_GREETING}))(?!\w|[-/@]\w|\.(?-i:[a-z]))",
    re.IGNORECASE,
)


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
        # A greeting opens a clause. After another word it is a name: "Windows Hello".
        is_name = found["greeting"] and before.rstrip()[-1:].isalnum()
        if not (is_name or any(found.start() in span for span in quoted)):
            kept.append(before)
            end = found.end()
    rest = " ".join(" ".join([*kept, text[end:]]).split()).lstrip(",.! ")
    return rest if WORD.search(rest) else text
