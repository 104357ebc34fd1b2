"""How text spells what a person sees: the same in reads, excerpts and attachments."""

import colorsys
import re
from collections.abc import Mapping

DONE_TASK, OPEN_TASK = "[x] ", "[ ] "
DECISION = "Decision: "
# A merged cell is repeated in later rows, so that each reads on its own, unless it is long.
SAME_AS_LEFT, SAME_AS_ABOVE, MAX_REPEATED_CHARS = "←", "↑", 120
PANEL_LABELS = {"info": "Info", "note": "Note", "warning": "Warning", "tip": "Tip"}
# The style with which the editor strikes text out, besides <s>, <del> and <strike>.
STRUCK_STYLE = "line-through"
# Text pasted from a word processor is raised and lowered by style. The group names the like tag.
SHIFTED_STYLE = re.compile(r"vertical-align: ?(sup|sub)")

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
_UNPRINTABLE = re.compile("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\xad\ud800-\udfff\ufdd0-\ufddf\ufeff]")

# A piece of text may be joined to others, so a mark at either end is taken to be unsafe.
may_be_markup = re.compile(r"[\\`*_~<\]&]").search
_INLINE_MARKUP = re.compile(
    r"""[\\`*_~<\]&](?:
        (?<=`)
      | (?<=\\)(?![^\W_]|[ ]\S)
      | (?<=\*)(?:(?<!\s.)|(?!\s))
      | (?<=_)(?:(?<![^\W_].)|(?![^\W_]))
      | (?<=~)(?:(?<=~~)|(?![^~]))
      | (?<=<)(?![\s\d=-])
      | (?<=\])(?=\()
      | (?<=&)(?=\#?\w+;)
    )""",
    re.VERBOSE,
)
_BLOCK_MARKUP = re.compile(
    r"\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|[>|]|[-+*](?: |$)|[-=:| ]+$|~~~|\[[^\]]+\]:)"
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


def _shifted(mark: str, text: str, following: str) -> str:
    words = text.strip()
    if not words:
        return text
    seam = text[-1] + following[:1]
    runs_on = len(seam) == 2 and (seam.isdigit() or seam.isalpha())
    is_clear = _ONE_TOKEN.fullmatch(words) and not runs_on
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


def escape(text: str) -> str:
    r"""Text that Markdown will not take for inline markup: `\_\_init\_\_`, but `max_size`."""
    return _INLINE_MARKUP.sub(r"\\\g<0>", text) if may_be_markup(text) else text


def escape_line_start(line: str) -> str:
    """A line that Markdown will not take for a heading, list, quote, table or rule."""
    found = _BLOCK_MARKUP.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def printable(text: str) -> str:
    """Without control characters, soft hyphens, halves of surrogate pairs and our `markers`."""
    return _UNPRINTABLE.sub("", text)
