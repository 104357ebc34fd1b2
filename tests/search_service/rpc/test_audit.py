"""Each call leaves one line: who, which tool and which content. Query text only on request."""

import asyncio
import json
import logging

import grpc
import pytest
import structlog

from confluence_search.runtime.logs import configure_logs
from confluence_search.v1 import search_service_pb2 as pb
from search_service.rpc import audit, calls
from search_service.rpc.servicer import SearchServicer
from search_service.search.searcher import Searcher
from tests.support.access import (
    SEARCH,
    as_caller,
    as_client,
    calls_in_flight,
    on_data_center,
    until,
)
from tests.support.service import BOB, failure_of

pytestmark = on_data_center


@pytest.fixture
def logged(capsys, monkeypatch):
    """Call it to set the logs up. What it returns gives the lines so far."""
    monkeypatch.setattr(logging.root, "handlers", [])

    def start(**options):
        configure_logs("debug", **options)
        return lambda: [json.loads(line) for line in capsys.readouterr().err.splitlines()]

    yield start
    structlog.reset_defaults()


async def test_the_line_names_the_person_the_tool_and_the_content(service, logged):
    lines = logged()
    as_bob = as_caller(f"Bearer {BOB.token}") + as_client("laptop")
    found = await service.SearchContent(SEARCH, metadata=as_bob)
    await service.ReadContent(pb.ReadContentRequest(content_id="3008"))
    await failure_of(service.ReadContent(pb.ReadContentRequest(content_id="404404")))
    search, read, missing = lines()
    assert (search["user"], search["account"], search["client"]) == ("bob", "own", "laptop")
    assert (search["tool"], read["tool"]) == ("search_content", "read_content")
    assert search["content_ids"] == [hit.id for hit in found.results]
    assert (read["user"], read["account"], read["content_ids"][0]) == ("alice", "stored", "3008")
    assert (missing["outcome"], missing["content_ids"]) == ("not_found", [])


async def test_a_failed_health_check_is_not_logged_as_ok(service, logged):
    lines = logged()
    await service.CheckConfluence(pb.CheckConfluenceRequest(), metadata=as_caller("Bearer wrong"))
    assert lines()[-1]["outcome"] == "credentials_refused"


@pytest.fixture
def plain_export(monkeypatch):
    """Stands in for the export: pages of 100 KB, as many as the request's cursor says."""

    async def ExportContent(self, request, call):
        assert call.is_background
        for number in range(int(request.cursor)):
            yield pb.ExportContentResponse(id=str(number), markdown="x" * 100_000)

    monkeypatch.setattr(SearchServicer, "ExportContent", calls.streaming_rpc(ExportContent), False)


async def test_a_stream_s_lines_list_every_page(plain_export, service, logged, monkeypatch):
    monkeypatch.setattr(audit, "_IDS_PER_PART", 5)
    lines = logged()
    request = pb.ExportContentRequest(cursor="12")
    exported = [page.id async for page in service.ExportContent(request)]
    written = lines()
    assert [id for line in written for id in line["content_ids"]] == exported
    assert [line["outcome"] for line in written] == ["continues", "continues", "ok"]


async def test_a_stream_that_is_not_read_is_ended(plain_export, service, monkeypatch):
    monkeypatch.setattr(calls, "STREAM_SILENCE_SECONDS", 0.3)
    stream = service.ExportContent(pb.ExportContentRequest(cursor="10000"))
    await stream.read()
    await until(lambda: not calls_in_flight())

    async def read_on():
        while await stream.read():
            pass

    with pytest.raises(grpc.aio.AioRpcError, match="nothing was read"):
        await asyncio.wait_for(read_on(), 20)


@pytest.mark.parametrize("queries", [False, True])
async def test_query_text_is_logged_only_on_request(service, logged, monkeypatch, queries):
    async def crash(*_, **__):
        raise KeyError(SEARCH.query)

    lines = logged(queries=queries)
    await service.SearchContent(SEARCH)
    await failure_of(service.SearchByCql(pb.SearchByCqlRequest(cql=SEARCH.query)))
    monkeypatch.setattr(Searcher, "search", crash)
    await failure_of(service.SearchContent(SEARCH))
    assert [SEARCH.query in str(line) for line in lines()] == [queries] * 4
