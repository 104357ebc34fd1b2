"""Turn a BEIR corpus into a wiki, its Markdown into storage markup."""

import re
from html import escape
from pathlib import Path

import msgspec

from search_service.demo.content.model import Content, Space, Wiki

BEIR_FIRST_ID = 100_000

_BLOCK = re.compile(
    r"^[ ]*```(?P<language>\w*)[ ]*\n(?P<code>(?s:.*?))^[ ]*```[ ]*$"
    r"|^(?P<level>\#{1,6})[ ]+(?P<heading>.+)"
    r"|(?P<table>(?:^[ ]*\|.*\n?)+)"
    r"|(?P<list>(?:^[ ]*[-+*][ ].*\n?)+)"
    r"|(?P<paragraph>^.*\S.*)",
    re.MULTILINE,
)
_TABLE_RULE = re.compile(r"[\s|:-]+")
_INLINE = re.compile(r"`([^`\n]+)`|\*\*([^*\n]+)\*\*")


def beir_wiki(folder: Path) -> Wiki:
    """Line n of corpus.jsonl, counted from 0, becomes the page BEIR_FIRST_ID + n."""
    spaces: dict[str, Space] = {}
    pages = []
    for number, line in enumerate((folder / "corpus.jsonl").read_bytes().splitlines()):
        if not line.strip():
            continue
        document = msgspec.json.decode(line)
        name = str(document.get("space") or (document.get("metadata") or {}).get("space") or "BEIR")
        key = re.sub(r"[^A-Z0-9]", "", name.upper()) or name.encode().hex().upper()
        spaces.setdefault(key, Space(key, name))
        title, storage = document.get("title") or "Untitled", _storage(document["text"])
        pages.append(Content(str(BEIR_FIRST_ID + number), "page", key, title, storage))
    return Wiki(list(spaces.values()), pages)


def _storage(markdown: str) -> str:
    return "".join(map(_block, _BLOCK.finditer(markdown)))


def _block(match: re.Match[str]) -> str:
    if match["code"] is not None:
        code = match["code"].rstrip().replace("]]>", "]]]]><![CDATA[>")
        language = f'<ac:parameter ac:name="language">{match["language"]}</ac:parameter>'
        return (
            f'<ac:structured-macro ac:name="code">{language if match["language"] else ""}'
            f"<ac:plain-text-body><![CDATA[{code}]]></ac:plain-text-body></ac:structured-macro>"
        )
    if match["heading"]:
        return _element(f"h{len(match['level'])}", match["heading"])
    lines = [line.strip() for line in match[0].rstrip("\n").split("\n")]
    if match["table"]:
        rows = [line.strip("|").split("|") for line in lines if not _TABLE_RULE.fullmatch(line)]
        body = "".join(
            f"<tr>{''.join(_element('td' if number else 'th', cell) for cell in row)}</tr>"
            for number, row in enumerate(rows)
        )
        return f"<table><tbody>{body}</tbody></table>"
    if match["list"]:
        return f"<ul>{''.join(_element('li', line[2:]) for line in lines)}</ul>"
    return _element("p", match[0])


def _element(tag: str, text: str) -> str:
    inner = _INLINE.sub(
        lambda m: f"<code>{m[1]}</code>" if m[1] else f"<strong>{m[2]}</strong>",
        escape(text.strip(), quote=False),
    )
    return f"<{tag}>{inner}</{tag}>"
