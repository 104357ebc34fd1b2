"""`python -m search_service.demo`: print the site URL, then serve until SIGTERM or Ctrl-C."""

import asyncio
from pathlib import Path
from typing import Any

import click

from confluence_search.runtime.signals import on_stop_signal
from search_service.demo import DemoConfluence, beir_wiki, bundled_wiki


@click.command(context_settings={"show_default": True})
@click.option(
    "--beir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Serve this BEIR folder instead of the bundled wiki.",
)
@click.option("--flavour", type=click.Choice(["datacenter", "cloud"]), default="datacenter")
@click.option("--language", type=click.Choice(["english", "russian"]), default="english")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="0 picks a free one.")
def main(beir: Path | None, flavour: Any, language: Any, port: int) -> None:
    """Serve a demo Confluence on 127.0.0.1."""
    try:
        wiki = beir_wiki(beir) if beir else bundled_wiki()
        asyncio.run(_serve(DemoConfluence(wiki, flavour=flavour, language=language, port=port)))
    except OSError as error:
        raise click.ClickException(str(error)) from error


async def _serve(demo: DemoConfluence) -> None:
    stop = asyncio.Event()
    on_stop_signal(stop.set)
    async with demo:
        click.echo(demo.url)
        await stop.wait()


if __name__ == "__main__":
    main()
