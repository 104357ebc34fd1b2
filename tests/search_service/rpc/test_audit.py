"""Each call leaves one line: who, which tool and which content. Query text only on request."""

import json
import logging

import pytest
import structlog

from confluence_search.runtime.logs import configure_logs
from confluence_search.v1 import search_service_pb2 as pb
from search_service.rpc import audit
from search_service.search.searcher import Searcher
from tests.support.access import SEARCH, as_caller, as_client, on_data_center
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


async def test_a_stream_s_lines_list_every_page(service, logged, monkeypatch):
    monkeypatch.setattr(audit, "_IDS_PER_PART", 5)
    lines = logged()
    request = pb.ExportContentRequest(space_key="ENG")
    exported = [page.id async for page in service.ExportContent(request)]
    *parts, last = written = lines()
    assert [id for line in written for id in line["content_ids"]] == exported
    assert ({part["outcome"] for part in parts}, last["outcome"]) == ({"continues"}, "ok")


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
