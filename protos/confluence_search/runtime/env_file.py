"""Reads `.env`. Values are taken as written: `$` is not expanded, and a backslash is itself."""

import re
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream

from confluence_search.runtime.setting_names import KNOWN, SettingsError

ENV_FILE = Path(".env")
_SECRET_ENDINGS = ("_TOKEN", "_KEY", "_SECRET", "_HEADERS")
# Stands in for a backslash while dotenv parses, which would find a bell in "CORP\anna".
_BACKSLASH = "\uffff"


def read_env_file() -> dict[str, str]:
    if not ENV_FILE.is_file():
        return {}
    try:
        return parse_env(ENV_FILE.read_text(encoding="utf-8-sig"), ".env line {line}")
    except UnicodeDecodeError:
        raise SettingsError(".env is not UTF-8 text: save it again as UTF-8") from None
    except OSError as error:
        raise SettingsError(f".env cannot be read: {error.strerror}") from None


def parse_env(text: str, where: str) -> dict[str, str]:
    """The values by upper-case name. `where` names a place in errors, and may hold `{line}`."""
    values = {}
    for binding in parse_stream(StringIO(text.replace("\\", _BACKSLASH))):
        name, value = (binding.key or "").upper(), (binding.value or "").replace(_BACKSLASH, "\\")
        line = binding.original.string.replace(_BACKSLASH, "\\")
        is_secret = name in KNOWN and name.endswith(_SECRET_ENDINGS)
        if is_secret and not binding.error and not _reads_as_written(line, value):
            raise SettingsError(
                f"{name} would not be read as written: put a value with a `#` in quotes, one"
                " with two backslashes in none, and a comment on a line of its own"
            )
        # A quote left open swallows the lines up to the next one, settings included.
        is_unclosed = name in KNOWN and "\n" in value
        if binding.error or is_unclosed or (name and binding.value is None):
            blank_lines = line.removesuffix(line.lstrip()).count("\n")
            place = where.format(line=binding.original.line + blank_lines)
            raise SettingsError(f"{place} is not NAME=value: check its quotes and its `=`")
        if name:
            values[name] = value
    return values


def _reads_as_written(line: str, value: str) -> bool:
    """A password cut at a `#` would cost a failed login. So would a wrong guess at whether two
    backslashes in quotes stand for one."""
    forms = [re.escape(value)] if value else ["", r"#\s.*"]
    if "\\\\" not in value:
        forms.append(rf"""(['"]){re.escape(value)}\1(\s+#.*)?""")
    written = line.partition("=")[2].strip()
    return "\n" not in value and any(re.fullmatch(form, written) for form in forms)
