"""Bytes to text, for attachments and the glossary."""

import codecs
from typing import NamedTuple

# Offered all that it knows, chardet takes short texts for rare DOS, Mac and Thai code pages.
_CANDIDATES = """
    utf-16 utf-16-le utf-16-be utf-32 cp1251 koi8-r cp866 cp1252 cp1250 cp1253 cp1254 cp1255 cp1256
    iso-8859-2 iso-8859-5 cp932 euc-jp gb18030 big5 cp949
"""


class Decoded(NamedTuple):
    text: str
    # Empty for UTF-8, UTF-16 and UTF-32, which leave no doubt.
    encoding: str


def decode(data: bytes, encoding: str = "") -> Decoded:
    """A byte that fits no character becomes U+FFFD. Raises LookupError for an unknown encoding."""
    if not encoding and not _is_mostly_utf8(data):
        import chardet

        found = chardet.detect(data, include_encodings=_CANDIDATES.split(), compat_names=False)
        encoding = found["encoding"] or ""
    name = codecs.lookup(encoding or "utf-8").name
    text = data.decode(name, "replace").removeprefix("\ufeff")
    return Decoded(text, "" if name.startswith("utf-") else name)


def _is_mostly_utf8(data: bytes) -> bool:
    """Whatever its options, chardet rules UTF-8 out for one stray byte. UTF-16 has zero bytes."""
    valid = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(valid.encode())
    return b"\0" not in data and stray_bytes <= len(valid) - len(valid.encode("ascii", "ignore"))
