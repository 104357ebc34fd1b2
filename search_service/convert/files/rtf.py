"""Rewrite an RTF file so that anydoc keeps raised, lowered and deleted text."""

import re

from search_service.convert.files.marks import LOWERED, RAISED, Mended

_SHIFTS = {b"super": RAISED, b"sub": LOWERED, b"nosupersub": "", b"plain": ""}
_TOKEN = re.compile(
    rb"(?P<text>(?:[^\\{}\r\n]|\\'..|\\[\\{}]|\\u-?\d+ ?)+)|\\(?P<word>[a-z]+)-?\d* ?|\\.|[{}]"
)
_DELETED = re.compile(rb"(?<!\\)\\deleted(?![a-z])")
# Groups that hold no visible text, or that start afresh as a footnote does.
_OTHER_TEXT = (b"fldinst", b"footnote", b"pict", b"object", b"stylesheet", b"listtable")


def mend(data: bytes) -> Mended:
    shifts = [""]  # One for each open group.

    def with_marks(token: re.Match[bytes]) -> bytes:
        if token["text"] and shifts[-1]:
            mark = b"{\\uc0\\u%d}" % (ord(shifts[-1]) - 0x10000)
            return mark + token[0] + mark
        if token[0] == b"{":
            shifts.append(shifts[-1])
        elif token[0] == b"}" and len(shifts) > 1:
            shifts.pop()
        elif token["word"] in _SHIFTS or token["word"] in _OTHER_TEXT:
            shifts[-1] = _SHIFTS.get(token["word"], "")
        return token[0]

    is_shifted = re.search(rb"\\su(per|b)\b", data)
    # Word shows text that a tracked change deletes as struck out.
    data, deletions = _DELETED.subn(
        rb"\\strike", _TOKEN.sub(with_marks, data) if is_shifted else data
    )
    mended = Mended(data)
    if not data.rstrip(b"\0\r\n ").endswith(b"}"):
        mended.warn("The file is cut short, so its end is missing.")
    if deletions:
        mended.warn("The document has tracked changes. Deleted text is shown struck out.")
    if re.search(rb"\\(header|footer|annotation|formfield|shptxt|v)\b", data):
        mended.warn(
            "In RTF, hidden text is shown. Text boxes, comments, headers and forms are left out."
        )
    return mended
