"""The checks, in the order in which they depend on each other."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing

import click

from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.confluence import cql
from search_service.doctor.access import GatewayListener, who_sees_what
from search_service.models.api import ModelFailed
from search_service.rpc.servicer import SearchServicer
from search_service.runtime.call import Call
from search_service.search import quirks
from search_service.settings import Settings


class Skipped(Exception):
    pass


async def diagnose(service: SearchServicer, settings: Settings) -> bool:
    """Prints a line for each check. Whether all passed."""
    doctor = _Doctor(service, settings)
    passed = [await _report("Connection", doctor.connection)]
    for name, check in [
        ("Login", doctor.login),
        ("Search", doctor.search),
        ("Read", doctor.read),
        ("Password", doctor.password),
    ]:
        passed.append(await _report(name, check if all(passed) else _blocked))
    can_read = all(passed)
    for name, check in [
        ("Browse", doctor.browse),
        ("History", doctor.history),
        ("Export", doctor.export),
    ]:
        passed.append(await _report(name, check if can_read else _blocked))
    passed += [await _report("LLM", doctor.llm), await _report("Reranker", doctor.reranker)]
    click.echo("\nWho can see what")
    for name, sentence in who_sees_what(
        settings, GatewayListener.load(warn=False), doctor.user
    ).items():
        click.echo(f"      {name:<10}  {sentence}")
    return all(passed)


async def _report(name: str, check: Callable[[], Awaitable[str]]) -> bool:
    try:
        verdict, colour, detail = "ok", "green", await check()
    except Skipped as reason:
        verdict, colour, detail = "skip", "yellow", str(reason)
    except errors.ServiceError as failure:
        verdict, colour, detail = "FAIL", "red", str(failure)
    click.echo(f"{click.style(f'{verdict:<4}', colour)}  {name:<10}  {detail}")
    return verdict != "FAIL"


async def _blocked() -> str:
    raise Skipped("Fix the failure above first.")


class _Doctor:
    def __init__(self, service: SearchServicer, settings: Settings) -> None:
        self._confluence, self._searcher = service.confluence, service.search.searcher
        self._service, self._settings = service, settings
        self._login: str | errors.ServiceError = ""
        self._page_id = self._space_key = ""
        self.user = ""

    async def connection(self) -> str:
        """Signs in too, and only once: a second wrong password could lock the account."""
        try:
            if login := await self._confluence.check(Call()):
                self.user = login.username
                kind = "Cloud" if login.address.is_cloud else "Data Center"
                self._login = (
                    f"Signed in to {kind} at {login.address.site_url} as {login.username}."
                )
        except (errors.CredentialsRefused, errors.Forbidden) as refusal:
            self._login = refusal
        url = self._settings.confluence_base_url
        tls = "its TLS certificate is trusted" if url.startswith("https") else "it does not use TLS"
        return f"{url} answers, and {tls}."

    async def login(self) -> str:
        if isinstance(self._login, errors.ServiceError):
            raise self._login
        self._need_credentials()
        return self._login

    async def search(self) -> str:
        self._need_credentials()
        async with self._confluence.visit(Call()) as site:
            for key in site.allowlist.keys:
                await site.home_page_id(key)
            filters = cql.Filters(spaces=site.allowlist.keys)
            pages = await site.first_rows(filters.to_cql(), 1, at_least=1)
            if not pages:
                raise errors.NotFound(
                    "Search finds no page at all. Give the account access to a space, or ask an"
                    " admin whether the search index is built."
                )
            self._page_id, self._space_key = pages[0].id, pages[0].space.key
            return f"Search works. {await quirks.describe(site)}"

    async def read(self) -> str:
        self._need_credentials()
        async with self._confluence.visit(Call()) as site:
            # On Cloud each of these needs a scope of its own.
            page = await site.content(self._page_id)
            await site.children(page.id, 1)
            await site.attachments(page)
            await site.comments(page)
            await site.spaces(1)
        return "Pages, children, attachments, comments and spaces can be listed and read."

    async def browse(self) -> str:
        self._need_credentials()
        browsing = self._service.browsing
        tree = pb.GetPageChildrenRequest(page_id=self._page_id, depth=2, limit=20)
        await browsing.page_children(tree, Call())
        await browsing.changes(pb.ListChangesRequest(since="1y", limit=1), Call())
        return "Trees and recent changes can be listed."

    async def history(self) -> str:
        self._need_credentials()
        request = pb.GetPageHistoryRequest(page_id=self._page_id, since="1", max_chars=2000)
        history = await self._service.reading.page_history(request, Call())
        if history.from_version == history.to_version:
            return f"Versions can be listed. Page {self._page_id} has no earlier one to read."
        return "Versions can be listed, and earlier ones read and compared."

    async def export(self) -> str:
        self._need_credentials()
        request = pb.ExportContentRequest(space_key=self._space_key, ids_only=True)
        async with aclosing(self._service.exporting.export(request, Call())) as pages:
            async for page in pages:
                return " ".join(page.warnings) or "Pages can be listed, with their restrictions."
        raise errors.NotFound(f"Search finds a page in {self._space_key}, but its list has none.")

    async def password(self) -> str:
        self._need_credentials()
        match self._confluence.stored_password_mode():
            case "session":
                return "A session cookie carries the requests, so they go side by side."
            case "password":
                return (
                    "No session cookie was seen to work, so requests may go only two at a time, to"
                    " keep a changed password from locking the account. A personal access token is"
                    " faster."
                )
            case _:
                raise Skipped("None is in use, so nothing can lock the account.")

    async def llm(self) -> str:
        if not self._searcher.rewriter:
            raise Skipped("LLM_REWRITE_ENDPOINT is not set.")
        try:
            rewrites = await self._searcher.rewriter.rewrite("how to request a vacation")
        except ModelFailed as failure:
            raise errors.ServiceError(
                f"No rewrites: {failure}. Check LLM_REWRITE_ENDPOINT, LLM_REWRITE_MODEL,"
                " LLM_REWRITE_API_KEY and LLM_REWRITE_TIMEOUT."
            ) from None
        return f'It gave {len(rewrites)} rewrites, such as "{rewrites[0]}".'

    async def reranker(self) -> str:
        if not self._searcher.reranker:
            raise Skipped("Neither RERANK_MODEL nor RERANK_ENDPOINT is set.")
        try:
            await self._searcher.reranker.score("vacation", ["Taking leave", "Printer set-up"])
        except ModelFailed as failure:
            raise errors.ServiceError(
                f"No scores: {failure}. Check RERANK_ENDPOINT, RERANK_MODEL, RERANK_API_KEY and"
                " RERANK_TIMEOUT."
            ) from None
        return "It scores passages."

    def _need_credentials(self) -> None:
        if not self._login:
            raise Skipped("No credentials are stored (REQUIRE_CALLER_CREDENTIALS).")
