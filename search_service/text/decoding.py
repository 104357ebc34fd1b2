"""Bytes to text, for attachments and the glossary."""

import codecs
import re
from typing import NamedTuple

# Offered all that it knows, chardet takes short texts for rare DOS, Mac and Thai code pages.
_CANDIDATES = """
    utf-16 utf-16-le utf-16-be utf-32 cp1251 koi8-r cp866 cp1252 cp1250 cp1253 cp1254 cp1255 cp1256
    iso-8859-2 iso-8859-5 cp932 euc-jp gb18030 big5 cp949
"""
# The lines that tell an encoding. The English lines of a log would outvote its few Russian ones.
_TELLING = re.compile(rb"(?i)[\x80-\xff]|<meta|<\?xml")


class Decoded(NamedTuple):
    text: str
    # Empty for UTF-8, UTF-16 and UTF-32, which leave no doubt.
    encoding: str


def decode(data: bytes, encoding: str = "") -> Decoded:
    """A byte that fits no character becomes U+FFFD. Raises LookupError for an unknown encoding."""
    name = codecs.lookup(encoding or _guess(data)).name
    text = data.decode(name, "replace").removeprefix("\ufeff")
    return Decoded(text, "" if name.startswith("utf-") else name)


def _guess(data: bytes) -> str:
    import chardet

    if b"\0" not in data:  # UTF-16 and UTF-32 have zero bytes.
        # chardet rules UTF-8 out for one stray byte, so ask whether most of it is UTF-8.
        valid = data.decode("utf-8", "ignore")
        stray_bytes = len(data) - len(valid.encode())
        if stray_bytes <= len(valid) - len(valid.encode("ascii", "ignore")):
            return "utf-8"
        data = b"\n".join(filter(_TELLING.search, data.splitlines()))
    found = chardet.detect(data, include_encodings=_CANDIDATES.split(), compat_names=False)
    return found["encoding"] or "utf-8"
