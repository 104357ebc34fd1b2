import pytest

from confluence_search.v1 import search_service_pb2 as pb
from tests.support.wikis import FLAVOURS, page, serving, walk

MOST_BYTES = 100_000


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_raw_cql_stops_at_a_size_and_its_cursor_gives_each_row_once(flavour, monkeypatch):
    monkeypatch.setattr("search_service.browsing.raw_cql.MOST_BYTES", MOST_BYTES)
    sizes = [10] * 30 + [20_000] * 20 + [120_000] + [10] * 10
    pages = [page(100 + at, storage="x " * (size // 2)) for at, size in enumerate(sizes)]
    async with serving(flavour, *pages) as (_, service):
        request = pb.SearchByCqlRequest(
            cql="parent = 1 ORDER BY id", limit=1000, expand=["body.storage"]
        )
        responses = await walk(service.SearchByCql, request)
    hits = [hit for response in responses for hit in response.results]
    assert [hit.expansions["body"]["storage"]["value"] for hit in hits] == [
        one.storage for one in pages
    ]
    assert [hit.id for hit in hits] == [one.id for one in pages]
    assert max(response.ByteSize() for response in responses) < 2.3 * MOST_BYTES
    assert all("next_cursor" in response.warnings[0] for response in responses[:-1])
    assert not responses[-1].warnings
