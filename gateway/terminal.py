"""One search, shown in a terminal."""

import re
import secrets
import shutil
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import click

from gateway.search_client import SearchClient
from gateway.settings import GatewaySettings
from gateway.tools.catalog import SEARCH_CONTENT
from gateway.tools.results import Json

_INDENT = "    "
_MAX_WIDTH = 100
# A page's text must not be able to steer the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


async def search(settings: GatewaySettings, arguments: Mapping[str, Any], *, explain: bool) -> Json:
    request = SEARCH_CONTENT.request(arguments, explain=explain)
    async with SearchClient(settings) as client:
        reply = await client.call(SEARCH_CONTENT.rpc, request, request_id=secrets.token_hex(8))
    return SEARCH_CONTENT.result.to_json(reply)


def show(result: Json) -> None:
    for position, hit in enumerate(result["results"], 1):
        click.echo("\n".join(_hit_lines(position, hit)) + "\n")
    if "hint" in result or not result["results"]:
        click.echo(_plain(result.get("hint", "Nothing found.")))
    if "searches" in result:
        click.secho("CQL sent:", bold=True)
        for cql in result["searches"]:
            click.echo(_INDENT + _plain(cql))
    for warning in result.get("warnings", []):
        click.secho(f"Warning: {_plain(warning)}", fg="yellow", err=True)


def _hit_lines(position: int, hit: Json) -> Iterator[str]:
    title = " › ".join(filter(None, [hit.get("title"), hit.get("section")]))
    about = [
        hit.get("space", {}).get("key"),
        f"{hit.get('type', '')} {hit.get('id', '')}",
        f"on {hit['container'].get('title', 'a page')}" if "container" in hit else None,
        hit.get("version", {}).get("when", "")[:10],
        hit.get("status"),
    ]
    yield (
        click.style(f"{position:>2}. {_plain(title)}", bold=True)
        + click.style(f"  ({_plain(', '.join(filter(None, about)))})", dim=True)
    )
    yield _INDENT + click.style(_plain(hit.get("section_url") or hit.get("url", "")), fg="cyan")
    for line in hit["excerpt"].splitlines():
        yield from _wrapped(line)
    if "signals" in hit:
        parts = (f"{signal['name']} {signal.get('value', 0):+.3f}" for signal in hit["signals"])
        for line in _wrapped(f"score {hit['score']:.3f}: {', '.join(parts)}"):
            yield click.style(line, fg="green")


def _wrapped(text: str) -> list[str]:
    width = min(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MAX_WIDTH)
    return textwrap.wrap(_plain(text), width, initial_indent=_INDENT, subsequent_indent=_INDENT)


def _plain(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(" ", text)
