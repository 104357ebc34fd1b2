"""Reads GLOSSARY_FILE: lines such as `ДМС = медицинская страховка`, or a table with a header."""

import csv
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from confluence_search.runtime.settings import SettingsError
from search_service.query.cleanup import normalised
from search_service.text.decoding import decode
from search_service.text.words import split

MAX_BYTES = 5 << 20
_SEPARATOR = r"=>?|->|→|[\t\n;,|]|:\s|\s[-–—]\s"
# A phrase in quotes is whole, as in CSV. Any other ends at a separator.
_PHRASE = re.compile(rf'\s*(?:"((?:[^"]|"")*)" *|(.*?))(?:{_SEPARATOR}|\Z)')
_COMMENT = re.compile(r"(?:^|\s)#(?!\w).*|^\s*#.*")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_HEADER_WITHIN_LINES = 10

# Titles of columns: where a cell is a list of phrases, where it is one phrase, and the others.
_LIST = re.compile(
    r"(?:synonym|abbreviation|acronym|translation|variant)s?|alias(?:es)?"
    r"|синонимы?|сокращени[ея]|аббревиатур[аы]|переводы?|варианты?"
)
_ONE_PHRASE = re.compile(
    r"(?:term|meaning|definition|expansion)s?|full (?:name|form)|english|russian"
    r"|термины?|расшифровка|значение|определение|полное название"
)
_OTHER = re.compile(
    r"(?:owner|author|description|note|comment|source|link)s?|status|category|department|contact"
    r"|владелец|автор|ответственный|описание|примечани[ея]|комментарий|источник|статус|категория"
    r"|name|team|название|отдел"
)


def read_groups(path: Path) -> list[list[str]]:
    """Each line's or row's phrases. Raises SettingsError."""
    lines = _text_of(path).splitlines()
    rows = _table(lines)
    groups = [group for group in (_plain_lines(lines) if rows is None else rows) if len(group) > 1]
    if not groups:
        raise SettingsError("GLOSSARY_FILE has no synonyms: write lines such as `term = synonym`")
    return groups


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SettingsError(f"GLOSSARY_FILE is over {MAX_BYTES >> 20} MB")
        text = decode(path.read_bytes()).text
    except OSError as error:
        raise SettingsError(f"GLOSSARY_FILE cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise SettingsError("GLOSSARY_FILE is not plain text: save it as UTF-8 text or CSV")
    if (at := text.find("\ufffd")) >= 0:
        raise _at_line(text.count("\n", 0, at) + 1, "has a broken character: save it as UTF-8")
    return normalised(text.rstrip("\x1a"))


def _at_line(number: int, problem: str) -> SettingsError:
    return SettingsError(f"GLOSSARY_FILE line {number} {problem}")


def _title(cell: str) -> str:
    """A column's title without its number: "Synonym 2" gives "synonym"."""
    return " ".join(split(cell)).rstrip("0123456789 ")


def _holds_names(title: str) -> bool:
    return bool(_LIST.fullmatch(title) or _ONE_PHRASE.fullmatch(title))


def _table(lines: list[str]) -> list[list[str]] | None:
    """None unless a header titles two columns of names."""
    for at, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in "\t;,|":
            _, cells = next(_rows([line.replace('"', "")], delimiter, at), (0, []))
            titles = list(map(_title, cells))
            if sum(map(_holds_names, titles)) > 1:
                while not titles[-1]:
                    titles.pop()
                rows = _rows(lines[at + 1 :], delimiter, at + 1)
                return [_row_phrases(number, row, titles) for number, row in rows]
    return None


def _rows(lines: list[str], delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Each row, and the line of the file that it starts on."""
    # Only a quote that is never closed runs on into the added last line.
    source = [*("\n" if line.lstrip().startswith("#") else f"{line}\n" for line in lines), "\n"]
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    number = skipped + 1
    try:
        for row in reader:
            if row and reader.line_num == len(source):
                raise _at_line(number, "opens a quote that is never closed")
            yield number, row
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise _at_line(number, f"is not valid CSV: {error}") from None


def _row_phrases(number: int, row: list[str], titles: list[str]) -> list[str]:
    # Further synonyms often run on to the right, under no title.
    if not _LIST.fullmatch(titles[-1]) and any(map(split, row[len(titles) :])):
        raise _at_line(
            number, "has more cells than the header has titles: put quotes round a cell with commas"
        )
    phrases: list[str] = []
    for title, cell in zip_longest(titles[: len(row)], row, fillvalue=titles[-1]):
        if _holds_names(title):
            phrases += re.split(_SEPARATOR, cell) if _LIST.fullmatch(title) else [cell]
    return _cleaned(phrases)


def _plain_lines(lines: list[str]) -> list[list[str]]:
    groups = [_line_phrases(_LIST_MARK.sub("", _COMMENT.sub("", line))) for line in lines]
    # What stands above the first group is a title.
    first = next((at for at, group in enumerate(groups) if len(group) > 1), len(groups))
    for number, group in enumerate(groups[first:], first + 1):
        if len(group) == 1:
            raise _at_line(
                number, "has one term only: write `term = synonym`, or start it with # to skip it"
            )
        # Under "Term,Owner" every owner would become a synonym.
        if number <= _HEADER_WITHIN_LINES and _is_header(
            lines[number - 1], group, number == first + 1
        ):
            raise _at_line(
                number,
                "looks like a header, but does not say which two columns hold synonyms: title them"
                " Term and Synonym. If it is no header, join its words with =",
            )
    return groups


def _is_header(line: str, cells: list[str], is_first: bool) -> bool:
    titles = sum(_holds_names(t) or bool(_OTHER.fullmatch(t)) for t in map(_title, cells))
    return titles >= (1 if is_first else 2) and not re.search("=|->|→", line)


def _line_phrases(line: str) -> list[str]:
    phrases = _cleaned(
        [quoted.replace('""', '"') or bare for quoted, bare in _PHRASE.findall(line)]
    )
    # A spreadsheet with whole lines in its one column puts quotes round some of them.
    return _cleaned(re.split(_SEPARATOR, phrases[0])) if len(phrases) == 1 else phrases


def _cleaned(cells: list[str]) -> list[str]:
    phrases = (" ".join(cell.split()).strip("\"'* ") for cell in cells)
    return [phrase for phrase in phrases if split(phrase)]
