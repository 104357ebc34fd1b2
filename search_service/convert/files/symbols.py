"""Text in a symbol font, where the letter "ü" is drawn as a tick and "m" as "μ"."""

import re

_UNKNOWN = "[symbol]"
# Word stores these fonts' characters in Unicode's private area, at this offset.
_PRIVATE_START = 0xF000
PRIVATE = re.compile("[\uf000-\uf0ff]")


def _font(letters: str, drawn: str) -> dict[str, str]:
    return dict(zip(letters, drawn, strict=True))


_UNCHANGED = "0123456789!#%&()+,./:;<=>?[]_{|}°±"
_FONTS = {
    "symbol": _font("abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ")
    | _font("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ")
    | _font("-*~£³¹»º´¸×·¥¬®«\xad¯ÞÛÖå¢²¾¼ÒÓÔ", "−∗∼≤≥≠≈≡×÷⋅•∞←→↔↑↓⇒⇔√∑′″—…®©™")
    | _font(_UNCHANGED, _UNCHANGED),
    "wingdings": _font("üûþýx¨opqrlnu§JKLßàáâçèéêØ(*«", "✓✗☑☒☒☐☐☐☐☐●■◆▪☺😐☹←→↑↓←→↑↓➢☎✉★"),
    "wingdings 2": _font("POQRST£", "✓✗☒☑☒☒☐"),
    "wingdings 3": _font("pq", "▲▼"),
    "webdings": _font("ar", "✓✗"),
    "marlett": _font("abr", "✓✓✗"),
}


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def as_drawn(text: str, font: str) -> str:
    """What a person sees where this text is set in this font."""
    if (symbols := _FONTS.get(font.lower())) is None:
        return text
    letters = PRIVATE.sub(lambda char: chr(ord(char[0]) - _PRIVATE_START), text)
    # A character past the font's 256 is drawn in another font, as itself.
    return "".join(
        char if char.isspace() or char > "\xff" else symbols.get(char, _UNKNOWN) for char in letters
    )


def with_unknown_noted(text: str) -> str:
    """For symbols whose font is not known."""
    return PRIVATE.sub(_UNKNOWN, text)
