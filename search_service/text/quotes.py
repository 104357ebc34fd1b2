"""Finds the parts of a text that stand in quotation marks."""

import re

# A straight quote that touches a word on its outer side is something else: 15" or a mistyped "Э".
QUOTED = re.compile(r'(?<!\w)"[^"]+"(?!\w)|«[^«»]+»|[“„][^“”„]+[”“]|「[^「」]+」')


def quoted_spans(text: str) -> list[range]:
    return [range(*match.span()) for match in QUOTED.finditer(text)]


def outside_quotes(text: str) -> str:
    return QUOTED.sub(" ", text)
