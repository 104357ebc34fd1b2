"""Keep text from being taken for Markdown, with as few backslashes as that needs.

A model copies what it reads, backslashes included.
"""

import re
from collections.abc import Iterator

# Stands before a `*` or `_` until the whole line shows whether it needs a backslash.
UNDECIDED = "\ufdef"

# A zero-width space is dropped, which may bring two marks together.
may_be_markup = re.compile(r"[\\`*_~<\]&\u200b]").search
# A piece of text may be joined to others, so a mark at either end is taken to be unsafe.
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
_LINE = re.compile(r"(?:[^\n]++|(?<=  )\n)++")
_OPENING_UNDERSCORES = re.compile(r"(?<!\w)_++(?=\S)")
_CLOSING_UNDERSCORES = re.compile(r"(?<=[^\s_])_++(?!\w)")
_UNDERSCORE_IN_WORD = re.compile(rf"(?<=[^\W_]){UNDECIDED}(?=_[^\W_])")
_STAR_BY_WORD = re.compile(r"[^\W_]\*|\*[^\s]")
_TOKEN = re.compile(r"""[^\s(\["'«`][^\s`]*""")
_PATH_SIGN = re.compile(r"\w:?[\\/]|[\\/]\w")
_AFTER_PATH = ".,;:!?)]\"'»"


def escape(text: str) -> str:
    """Text that Markdown will not take for inline markup, once it is `settled`."""
    return _INLINE_MARKUP.sub(_escaped, text) if may_be_markup(text) else text


def _escaped(mark: re.Match[str]) -> str:
    return (UNDECIDED if mark[0] in "*_" else "\\") + mark[0]


def settled(markdown: str) -> str:
    r"""Escapes only the marks that could form a pair: `\_\_init\_\_`, but `_id` and `*.csv`."""
    return _LINE.sub(_settled_line, markdown) if UNDECIDED in markdown else markdown


def _settled_line(found: re.Match[str]) -> str:
    line = found[0]
    if UNDECIDED not in line:
        return line
    bare = line.replace(UNDECIDED, "")
    opening = _OPENING_UNDERSCORES.search(bare)
    is_rule = "___\n" in f"{bare}\n".replace(" ", "")
    if not (is_rule or (opening and _CLOSING_UNDERSCORES.search(bare, opening.end()))):
        line = line.replace(f"{UNDECIDED}_", "_")
    if bare.count("*") == 1 and _STAR_BY_WORD.search(bare):
        line = line.replace(f"{UNDECIDED}*", "*")
    return _UNDERSCORE_IN_WORD.sub("", line).replace(UNDECIDED, "\\")


def fragile_paths(text: str) -> Iterator[tuple[int, int]]:
    """Where the text has a path or URL that escaping would change. Code keeps it as it is."""
    if "/" in text or "\\" in text:
        for token in _TOKEN.finditer(text):
            path = token[0].rstrip(_AFTER_PATH)
            if _PATH_SIGN.search(path) and "<" not in path and _INLINE_MARKUP.search(path):
                yield token.start(), token.start() + len(path)


def escape_line_start(line: str) -> str:
    """A line that Markdown will not take for a heading, list, quote, table or rule."""
    found = _BLOCK_MARKUP.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line
