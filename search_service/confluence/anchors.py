"""The part of a link, after its `#`, that opens a heading.

Data Center writes `PageTitle-HeadingText`, with `id-` in front unless that starts with a Latin
letter (seen in pages of apache/cxf-site and querypie/querypie-docs). Cloud's browser writes
`Heading-Text` (recorded by markfluence). Both number a repeated heading `.1`, `.2` (unverified).
"""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

# Letters of other scripts stay as they are: browsers take them, and encoded they are six times as
# long.
_TO_ENCODE = re.compile(r"[^\w.~-]+")
_REPEAT = re.compile(r"(.+)\.(\d{1,4})")


def section_url(page_url: str, title: str, heading: str, repeat: int = 0, *, cloud: bool) -> str:
    """`repeat` is how many earlier headings of the page have the same text."""
    if cloud:
        anchor = "-".join(heading.split())
    else:
        anchor = "".join(f"{title}-{heading}".split())
        anchor = anchor if anchor[0].isascii() and anchor[0].isalpha() else f"id-{anchor}"
    anchor = _TO_ENCODE.sub(lambda marks: quote(marks[0], safe=""), anchor)
    return f"{page_url.partition('#')[0]}#{anchor}{f'.{repeat}' if repeat else ''}"


def heading_index(fragment: str, title: str, headings: Sequence[str]) -> int | None:
    """Which of the page's headings a link's fragment names, in either deployment's form."""
    anchor = unquote(fragment)
    readings = [(anchor, 0)]
    if repeated := _REPEAT.fullmatch(anchor):
        readings.append((repeated[1], int(repeated[2])))
    # The looser spelling comes second, since it takes "C++" for "C#".
    for spelling in (_without_gaps, _letters):
        names = [spelling(heading) for heading in headings]
        prefixes = ("", spelling(title), spelling(f"id-{title}"))
        for text, repeat in readings:
            wanted = spelling(text)
            for prefix in filter(wanted.startswith, prefixes):
                found = [at for at, name in enumerate(names) if name and prefix + name == wanted]
                if repeat < len(found):
                    return found[repeat]
    return None


def _without_gaps(text: str) -> str:
    return re.sub(r"[\s-]+", "", text)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
