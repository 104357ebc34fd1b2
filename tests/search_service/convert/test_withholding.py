"""Storage is not used past a macro that restricts its body."""

from confluence_search.v1 import search_service_pb2 as pb
from search_service.convert.withholding import without_restricted
from tests.search_service.convert.markup import macro, serving_view

RESTRICTED = macro("show-if", "<p>Secret</p>", group="hr")


def test_only_restricted_content_is_taken_out():
    storage = macro("tab", f"<p>Open</p>{RESTRICTED}") + macro("secure", content="Secret")
    assert without_restricted(storage) == storage.replace("<p>Secret</p>", "").replace("Secret", "")


async def test_an_excerpt_of_a_cql_search_leaves_a_restricted_body_out():
    async with serving_view("datacenter", "<p>Rota</p>", f"<p>Rota</p>{RESTRICTED}") as (
        _,
        service,
    ):
        (hit,) = (await service.SearchByCql(pb.SearchByCqlRequest(cql='text ~ "rota"'))).results
    assert "Rota" in hit.excerpt
    assert "Secret" not in hit.excerpt
