"""The `confluence-mcp` command.

The heavy imports sit inside the commands, after the search service has been started, so that the
two processes load at the same time.
"""

import asyncio
import gc
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from confluence_search.runtime.memory import start_lean
from confluence_search.runtime.settings import SettingsError
from confluence_search.runtime.wire import GIT_COMMIT, VERSION
from gateway import process
from gateway.errors import CallFailed
from gateway.lazy_sdk import defer_sdk_packages
from gateway.local_service import LocalService, private_settings, service_command
from gateway.settings import GatewaySettings

demo_option = click.option("--demo", is_flag=True, help="Use the bundled demo wiki.")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SettingsError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except CallFailed as failure:
            raise click.ClickException(str(failure)) from None


@click.group(cls=_Commands, invoke_without_command=True)
@click.version_option(f"{VERSION} ({GIT_COMMIT})", message="confluence-mcp %(version)s")
@demo_option
@click.pass_context
def main(context: click.Context, demo: bool) -> None:
    """Find and read things in Confluence, over MCP.

    With no command, runs the gateway and the search service. Settings come from the environment
    and from .env in the working directory.
    """
    # Imports make little garbage and run faster this way. A server turns collection back on.
    gc.disable()
    start_lean()
    defer_sdk_packages()
    if context.invoked_subcommand == "gateway" and demo:
        raise click.UsageError("The gateway alone has no demo wiki. Run: confluence-mcp --demo")
    if context.invoked_subcommand:
        # `--demo search` means the same as `search --demo`.
        context.default_map = {context.invoked_subcommand: {"demo": demo}}
        return
    settings = GatewaySettings.load()
    with process.bind(settings) as bound, LocalService({}, demo=demo) as child:
        process.import_http_server()
        from gateway.web.app import serve_http

        process.run(partial(serve_http, _ready(settings, child), bound), child)


@main.command()
def gateway() -> None:
    """Run the gateway alone. It calls SEARCH_SERVICE_ADDRESS."""
    settings = GatewaySettings.load()
    with process.bind(settings) as bound:
        process.import_http_server()
        from gateway.web.app import serve_http

        process.run(partial(serve_http, _ready(settings, None), bound), None)


@main.command()
@demo_option
def stdio(demo: bool) -> None:
    """Serve MCP over stdin and stdout, for desktop clients."""
    with _own_or_remote_service(demo=demo) as (settings, child):
        from gateway.transports.stdio import serve_stdio

        process.run(partial(serve_stdio, _ready(settings, child)), child)


@main.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--alternative",
    "--alternatives",
    "-a",
    "alternatives",
    metavar="TEXT",
    multiple=True,
    help="Another wording of the query. Give it up to five times.",
)
@click.option("--space", "space_key", metavar="KEYS", help="Only these spaces: DEV,HR.")
@click.option(
    "--type",
    "content_type",
    metavar="TYPES",
    help="page (the default), blogpost, comment, attachment, space or all. Several: a,b.",
)
@click.option("--limit", type=click.IntRange(1, 100), default=10, help="Most results to show.")
@click.option("--score-merge", is_flag=True, help="Run every query variant and merge by score.")
@click.option("--llm-rewrite", is_flag=True, help="Also search an LLM's paraphrases.")
@click.option("--explain", is_flag=True, help="Show the parts of each score, and the CQL sent.")
@click.option("--json", "as_json", is_flag=True, help="Print what search_content would return.")
@demo_option
def search(query: tuple[str], explain: bool, as_json: bool, demo: bool, **options: object) -> None:
    """Search once and print the results."""
    with _own_or_remote_service(demo=demo, LOG_LEVEL="error") as (settings, child):
        from gateway import terminal

        arguments = {"query": " ".join(query), **options}
        result = asyncio.run(terminal.search(_ready(settings, child), arguments, explain=explain))
        if as_json:
            click.echo(json.dumps(result, ensure_ascii=False, indent=2))
        else:
            terminal.show(result)


@main.command()
@click.option("--space", "space_key", metavar="KEY", help="Export this space.")
@click.option("--ancestor", "ancestor_id", metavar="PAGE", help="Or this page and all below it.")
@click.option("--since", metavar="DATE", help="Only what changed since 2026-03-02, or within 30d.")
@click.option("--ids-only", is_flag=True, help="Leave out the text: ids and versions, quickly.")
@click.option("--cursor", help="Go on after the line that has this cursor.")
@demo_option
def export(demo: bool, **fields: object) -> None:
    """Write pages to standard output as JSON Lines.

    Exits with 3 if the export is complete but some pages could not be read.
    """
    if not (fields["space_key"] or fields["ancestor_id"]):
        raise click.UsageError("Say what to export, with --space or --ancestor.")
    with _own_or_remote_service(demo=demo, LOG_LEVEL="error") as (settings, child):
        from gateway.export import export

        gc.enable()
        progress = asyncio.run(export(_ready(settings, child), fields, sys.stdout.buffer))
    sys.exit(3 if progress.unreadable else 0)


@main.command()
@demo_option
@click.pass_context
def doctor(context: click.Context, demo: bool) -> None:
    """Try the login, search and every kind of read on your site."""
    context.exit(subprocess.call(service_command("--doctor", demo=demo)))


@contextmanager
def _own_or_remote_service(
    *, demo: bool, **overrides: str
) -> Iterator[tuple[GatewaySettings, LocalService | None]]:
    settings = GatewaySettings.load(overrides)
    if settings.search_service_address and not demo:
        yield settings, None
        return
    overrides |= private_settings()
    with LocalService(overrides, demo=demo) as child:
        yield GatewaySettings.load(overrides), child


def _ready(settings: GatewaySettings, child: LocalService | None) -> GatewaySettings:
    """Sets up the logs, waits for the child and returns settings that point at it."""
    from confluence_search.runtime.logs import configure_logs

    configure_logs(settings.log_level, queries=settings.log_queries)
    if child is None:
        return settings
    return settings.model_copy(update={"search_service_address": child.wait_for_address()})
