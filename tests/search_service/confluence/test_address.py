import pytest

from search_service.confluence.address import root_of

HOST = "https://wiki.example.org"


@pytest.mark.parametrize("context", ["", "/wiki", "/tools/confluence", "/x", "/pages", "/x/wiki"])
@pytest.mark.parametrize(
    "pasted",
    [
        "",
        "/",
        "/rest/api",
        "/rest/api/content/5",
        "/display/OPS",
        "/display/OPS/VPN+guide",
        "/spaces/OPS/pages/4101/VPN",
        "/spaces/OPS/overview",
        "/spaces/viewspace.action?key=OPS",
        "/pages/viewpage.action?pageId=4101#top",
        "/dashboard.action",
    ],
)
def test_a_pasted_address_is_cut_to_its_context_path(context, pasted):
    assert root_of(HOST + context + pasted) == HOST + context


@pytest.mark.parametrize("path", ["", "/", "/wiki", "/wiki/home", "/wiki/spaces/OPS/overview"])
def test_cloud_always_has_wiki(path):
    assert root_of(f"https://acme.atlassian.net{path}") == "https://acme.atlassian.net/wiki"
