"""Text, Markdown and CSV files, which are shown as they are."""

import csv
import re
from dataclasses import replace

from search_service.convert import notation
from search_service.convert.files.grid import MAX_TITLE_ROWS, title_row_count
from search_service.convert.files.result import Converted
from search_service.errors import InvalidArgument, Unreadable
from search_service.text.decoding import decode

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LINE_END = re.compile(r"\r\r?\n?|[\x0b\x0c]")
_SEPARATOR_HINT = re.compile(r'\A"?sep=.?"?[,;]*\n')


def read(data: bytes, encoding: str) -> Converted:
    try:
        text, used = decode(data, encoding)
    except (LookupError, ValueError):
        raise InvalidArgument(
            f'"{encoding}" is not a known text encoding. Use a name such as utf-8, cp1251, cp1252,'
            " koi8-r or shift_jis."
        ) from None
    if "\0" in text:
        raise Unreadable("The file is not text: it holds zero bytes. Open it in a browser.")
    warnings = []
    if unread := text.count("\ufffd"):
        warnings.append(
            f"\ufffd stands for bytes that are not valid {used or 'Unicode'} ({unread:,} in all)."
            " If the text looks wrong, read it again with another `encoding`."
        )
    text = notation.printable(_TERMINAL_COLOUR.sub("", _LINE_END.sub("\n", text)))
    return Converted(text.strip("\n"), warnings, used)


def read_fenced(data: bytes, encoding: str) -> Converted:
    file = read(data, encoding)
    return replace(file, markdown=_fenced(file.markdown))


def read_table(data: bytes, encoding: str, language: str) -> Converted:
    """A `csv` or `tsv` block that starts with the column names. Titles go above it."""
    file = read(data, encoding)
    lines = _SEPARATOR_HINT.sub("", file.markdown).split("\n", MAX_TITLE_ROWS + 1)
    start = [line[:10_000] for line in lines[: MAX_TITLE_ROWS + 1]]
    delimiter = max("\t;,|", key="".join(start).count)
    count = title_row_count([next(csv.reader([line], delimiter=delimiter)) for line in start])
    titles, table = "\n".join(lines[:count]).strip("\n"), "\n".join(lines[count:])
    return replace(file, markdown=f"{_fenced(titles)}\n\n{_fenced(table, language)}".strip())


def _fenced(text: str, language: str = "") -> str:
    """In a fence the text stays as it is, and its `# comments` are not taken for headings."""
    fence = "`" * (max(map(len, re.findall("```+", text)), default=2) + 1)
    return f"{fence}{language}\n{text}\n{fence}" if text.strip() else ""
