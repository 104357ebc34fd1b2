"""Reads GLOSSARY_FILE: lines such as `ДМС = медицинская страховка`, or a spreadsheet's rows."""

import csv
import re
from itertools import chain, compress, repeat
from pathlib import Path

from charset_normalizer import from_bytes

from confluence_search.runtime.settings import SettingsError
from search_service.query.cleanup import normalised
from search_service.text.words import split

MAX_BYTES = 5 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1251"]
# In a quoted cell too: a spreadsheet quotes a list of synonyms or not, depending on its locale.
_SEPARATOR = re.compile(r"=>?|->|→|[\t\n;,|]|:\s|\s[-–—]\s")
_COMMENT = re.compile(r"(?:^|\s)#(?!\w).*|^\s*#.*")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_HEADER_WITHIN_LINES = 10
_COLUMN_OF_NAMES = re.compile(
    r"(?:term|synonym|abbreviation|acronym|meaning|definition|expansion|translation|variant)s?"
    r"|alias(?:es)?|full (?:name|form)|english|russian|термины?|синонимы?|сокращени[ея]"
    r"|аббревиатур[аы]|расшифровка|значение|определение|перевод|варианты?|полное название"
)


def read_groups(path: Path) -> list[list[str]]:
    """Each line's or row's phrases. Raises SettingsError."""
    lines = _text_of(path).splitlines()
    rows = _table_rows(lines)
    groups = [group for group in (_plain_lines(lines) if rows is None else rows) if len(group) > 1]
    if not groups:
        raise SettingsError("GLOSSARY_FILE has no synonyms: write lines such as `term = synonym`")
    return groups


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SettingsError(f"GLOSSARY_FILE is over {MAX_BYTES >> 20} MB")
        text = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
    except OSError as error:
        raise SettingsError(f"GLOSSARY_FILE cannot be read: {error.strerror}") from None
    if text is None or "\0" in str(text):
        raise SettingsError("GLOSSARY_FILE is not plain text: save it as UTF-8 text or CSV")
    return normalised(str(text))


def _table_rows(lines: list[str]) -> list[list[str]] | None:
    """The rows under a header, if there is one, without columns such as "Owner" or "Notes"."""
    for at, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in "\t;,|":
            titles = [_title(cell) for cell in line.split(delimiter)]
            is_wanted = [bool(_COLUMN_OF_NAMES.fullmatch(title)) for title in titles]
            if sum(is_wanted) > 1:
                # Further synonyms often run on to the right, under no title.
                while not titles[len(is_wanted) - 1]:
                    is_wanted.pop()
                return _columns(lines[at + 1 :], delimiter, is_wanted)
    return None


def _title(cell: str) -> str:
    """A column's title without its number: "Synonym 2" gives "synonym"."""
    return " ".join(split(cell)).rstrip("0123456789 ")


def _columns(lines: list[str], delimiter: str, is_wanted: list[bool]) -> list[list[str]]:
    source = (f"{line}\n" for line in lines if not line.lstrip().startswith("#"))
    groups = []
    try:
        for row in csv.reader(source, delimiter=delimiter, skipinitialspace=True):
            cells = compress(row, chain(is_wanted, repeat(True)))
            groups.append(_phrases("\t".join(cells)))
    except csv.Error as error:
        raise SettingsError(f"GLOSSARY_FILE is not a valid table: {error}") from None
    return groups


def _plain_lines(lines: list[str]) -> list[list[str]]:
    groups = [_phrases(_LIST_MARK.sub("", _COMMENT.sub("", line))) for line in lines]
    # What stands above the first group is a title.
    first = next((at for at, group in enumerate(groups) if len(group) > 1), 0)
    if groups and _is_unclear_header(lines[first], groups[first]):
        raise SettingsError(
            f"GLOSSARY_FILE line {first + 1} looks like a header, but does not say which columns"
            " hold synonyms: title them Term and Synonym. If it is no header, join its words with ="
        )
    for number, group in enumerate(groups[first:], first + 1):
        if len(group) == 1:
            raise SettingsError(
                f"GLOSSARY_FILE line {number} has one term only: write `term = synonym`, or"
                " start the line with # to skip it"
            )
    return groups


def _is_unclear_header(line: str, cells: list[str]) -> bool:
    """Such as "Term;Description;Owner", under which every owner would become a synonym."""
    has_title = any(_COLUMN_OF_NAMES.fullmatch(_title(cell)) for cell in cells)
    return has_title and len(cells) > 2 and "=" not in line


def _phrases(line: str) -> list[str]:
    cells = (" ".join(cell.split()).strip("\"'* ") for cell in _SEPARATOR.split(line))
    return [cell for cell in cells if split(cell)]
