"""How text spells what a person sees: the same in reads, excerpts and attachments."""

import colorsys
import re
from collections.abc import Mapping

DONE_TASK, OPEN_TASK = "[x] ", "[ ] "
DECISION = "Decision: "
# A merged cell is repeated in later rows, so that each reads on its own, unless it is long.
SAME_AS_LEFT, SAME_AS_ABOVE, MAX_REPEATED_CHARS = "[← merged]", "[↑ merged]", 120
PANEL_LABELS = {"info": "Info", "note": "Note", "warning": "Warning", "tip": "Tip"}
# The style with which the editor strikes text out, besides <s>, <del> and <strike>.
STRUCK_STYLE = "line-through"
# Text pasted from a word processor is raised and lowered by style. The group names the like tag.
SHIFTED_STYLE = re.compile(r"vertical-align: ?(sup|sub)")

# Text runs on across the edges of these elements.
INLINE_TAGS = ("span", "a", "b", "strong", "i", "em", "u", "ins", "font", "small", "big", "code")

EMOTICONS = {
    "tick": "✅",
    "cross": "❌",
    "warning": "⚠️",
    "information": "ℹ️",
    "question": "❓",
    "plus": "➕",
    "minus": "⛔",
    "thumbs-up": "👍",
    "thumbs-down": "👎",
    "smile": "🙂",
    "sad": "🙁",
    "wink": "😉",
    "laugh": "😀",
    "cheeky": "😛",
}
# Each hue's name, with the angle at which it ends.
_HUES = {
    18: "red",
    38: "orange",
    70: "yellow",
    170: "green",
    197: "teal",
    240: "blue",
    320: "purple",
}
_HEX_COLOUR = re.compile(r"#([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB_COLOUR = re.compile(r"rgba?\((\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})")
_BACKGROUND = re.compile(r"background(?:-color)?:([^;]+)|highlight-(#?\w+)")
_NO_COLOUR = ("white", "transparent", "initial", "inherit", "none", "unset")
_ONE_TOKEN = re.compile(r"[-+−]?[^\W_]+|[^\w\s]")
# The last character of a raised part and what follows it, if they would read as one.
_RUNS_ON = re.compile(r"\d[.,]?\d|[^\W\d_]{2}")
_UNPRINTABLE = re.compile(
    "[\0-\b\v\f\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069"
    "\ud800-\udfff\ufdd0-\ufddf\ufeff]"
)


def struck(text: str) -> str:
    return between("~~", text)


def between(mark: str, text: str) -> str:
    """Markdown's marks must touch the words, so spaces at the ends stay outside."""
    words = text.strip()
    opening = f"{mark}\\" if mark == "~~" and words.startswith("~") else mark
    return text.replace(words, f"{opening}{words}{mark}", 1) if words else text


def superscript(text: str, following: str = "") -> str:
    """`10^6`, or `2^(n+1)` where it would not be clear where the raised part ends."""
    return _shifted("^", text, following)


def subscript(text: str, following: str = "") -> str:
    """`H_2O`, or `a_(i+1)`."""
    return _shifted("_", text, following)


def with_shifts_joined(html: str) -> str:
    """Editors cut one exponent into several elements, which would read `10^-^3`."""
    return html.replace("</sup><sup>", "").replace("</sub><sub>", "")


def _shifted(mark: str, text: str, following: str) -> str:
    words = text.strip()
    if not words:
        return text
    is_clear = _ONE_TOKEN.fullmatch(words) and not _RUNS_ON.match(text[-1] + following[:2])
    return text.replace(words, mark + (words if is_clear else f"({words})"), 1)


def mention(name: str) -> str:
    return "@" + (name.removeprefix("@") or "(unknown user)")


def status(title: str, colour: str = "") -> str:
    return f"[{title or colour.lower() or 'grey'}]"


def emoticon(name: str, fallback: str = "", shortname: str = "") -> str:
    """Cloud names every emoji outside the classic set "blue-star", and gives it a fallback."""
    is_escape_sequence = "\\" in fallback
    emoji = shortname if is_escape_sequence else fallback or shortname
    return EMOTICONS.get(name) or emoji or (f":{name}:" if name else "")


def note(text: str) -> str:
    """Stands in the place of what cannot be shown."""
    return f"[{text}]"


def cell_colour(attributes: Mapping[str, str | None]) -> str:
    """A cell's background, in whichever way its tag states it."""
    stated = _BACKGROUND.search(f"{attributes.get('class')} {attributes.get('style')}")
    named = attributes.get("data-highlight-colour") or attributes.get("bgcolor")
    return named or (stated[1] or stated[2] if stated else "")


def coloured_cell(colour: str) -> str:
    """For a cell whose CSS colour is its only content. Empty if that is no colour to speak of."""
    name = _colour_name(colour.strip().lower())
    return note(f"{name} cell") if name else ""


def _colour_name(colour: str) -> str:
    if found := _HEX_COLOUR.search(colour):
        digits = found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1])
        channels = list(bytes.fromhex(digits))
    elif found := _RGB_COLOUR.search(colour):
        channels = [min(int(value), 255) for value in found.groups()]
    else:
        return colour if colour.isalpha() and colour not in _NO_COLOUR else ""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in channels))
    # Atlassian's greys are tinted blue, and more so the darker they are.
    if saturation < 0.03 + 0.5 * (1 - value) * (200 < hue * 360 < 235) or value < 0.15:
        return "" if value > 0.985 else "grey" if value >= 0.15 else "black"
    return next((name for end, name in _HUES.items() if hue * 360 < end), "red")


def printable(text: str) -> str:
    """Without control and invisible characters, halves of surrogate pairs and our `markers`."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda at: " " * at[0].isspace(), text)
