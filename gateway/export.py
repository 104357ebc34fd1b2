"""`confluence-mcp export`: the ExportContent stream as JSON Lines, with its progress."""

import secrets
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import click
import msgspec

from confluence_search.v1 import search_service_pb2 as pb
from gateway.search_client import SearchClient
from gateway.settings import GatewaySettings
from gateway.tools.results import Layout, ResultShape

_PAGE = pb.ExportContentResponse.DESCRIPTOR
_WITH_TEXT = ResultShape(_PAGE, Layout(always=("restricted", "markdown")))
_WITHOUT_TEXT = ResultShape(_PAGE, Layout(always=("restricted",)))
# Between updates: a terminal redraws one line, and a log gets a new one each time.
_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 10


@dataclass
class Progress:
    pages: int = 0
    unreadable: int = 0
    total: int = 0
    # Resumes after the last page that was written.
    cursor: str = ""
    _shown_at: float = field(default_factory=time.monotonic)

    def add(self, page: pb.ExportContentResponse) -> None:
        self.pages += 1
        self.unreadable += bool(page.error)
        self.total, self.cursor = page.total, page.cursor
        is_terminal = sys.stderr.isatty()
        if time.monotonic() - self._shown_at >= (
            _TERMINAL_SECONDS if is_terminal else _LOG_SECONDS
        ):
            self._shown_at = time.monotonic()
            of = f" of about {self.total:,}" if self.total >= self.pages else ""
            _say(f"Exported {self.pages:,}{of} pages", is_last=not is_terminal)


async def export(settings: GatewaySettings, fields: dict[str, Any], output: BinaryIO) -> Progress:
    request = pb.ExportContentRequest(**fields)
    progress = Progress(cursor=request.cursor)
    try:
        async with SearchClient(settings) as client:
            page: Any
            async for page in client.stream(
                "ExportContent", request, request_id=secrets.token_hex(8)
            ):
                # An empty `markdown` would tell a consumer that the page is empty.
                shape = _WITHOUT_TEXT if request.ids_only or page.error else _WITH_TEXT
                line = shape.to_json(page)
                line.pop("total", None)
                _write(output, msgspec.json.encode(line) + b"\n")
                progress.add(page)
    except BrokenPipeError:
        # How many lines the reader took is unknown, so the last cursor could skip some.
        raise
    except BaseException:
        if progress.pages:
            _say(f"Stopped after {progress.pages:,} pages. To go on: --cursor {progress.cursor}")
        raise
    unread = f" {progress.unreadable:,} could not be read: see `error` on their lines."
    _say(f"Exported {progress.pages:,} pages.{unread if progress.unreadable else ''}")
    return progress


def _write(output: BinaryIO, line: bytes) -> None:
    try:
        output.write(line)
        output.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        with suppress(OSError):
            output.close()  # or Python would try the same line again as it exits
        raise click.ClickException(
            f"Cannot write the export: {error.strerror}. Its last line may be cut short."
        ) from None


def _say(text: str, *, is_last: bool = True) -> None:
    """On a terminal, writes over the line of progress."""
    click.echo(f"\r{text:<50}" if sys.stderr.isatty() else text, err=True, nl=is_last)
