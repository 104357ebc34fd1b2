"""Storage is not used past a macro that restricts its body."""

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.convert.storage_text import sections_of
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


@pytest.mark.parametrize(("key", "is_shown"), [("guest-params", False), ("context", True)])
def test_only_an_authors_settings_restrict_a_forge_macro(key, is_shown):
    setting = '<ac:adf-parameter key="account-id">7</ac:adf-parameter>'
    storage = (
        '<ac:adf-extension><ac:adf-node type="bodied-extension"><ac:adf-attribute key="parameters">'
        f'<ac:adf-parameter key="{key}">{setting}</ac:adf-parameter></ac:adf-attribute>'
        "<ac:adf-content><p>Rota</p></ac:adf-content></ac:adf-node></ac:adf-extension>"
    )
    assert ("Rota" in str(sections_of(storage))) == is_shown


def test_macros_nested_too_deep_leave_a_note():
    storage = "<p>Rota</p>"
    for _ in range(1000):
        storage = macro("info", storage)
    assert "nested" in str(sections_of(storage))
