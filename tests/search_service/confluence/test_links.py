import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.confluence.links import Link, links_in, parse_link, parse_reference
from search_service.demo.content.site import tiny_link
from search_service.errors import InvalidArgument

HOST = "https://wiki.example.org"
SITE = f"{HOST}/confluence"
FORMS = {
    "/pages/viewpage.action?pageId=4101&src=menu#top": Link("4101"),
    "/pages/viewpage.action;jsessionid=A1?pageId=4101": Link("4101"),
    "/spaces/OPS/pages/4101": Link("4101"),
    "/spaces/~jdoe/pages/4101/2026+plan": Link("4101"),
    "/display/OPS/C%2B%2B+%D0%B8+Go": Link(space_key="OPS", title="C++ и Go"),
    "/display/OPS/login.action": Link(space_key="OPS", title="login.action"),
    "/display/~jdoe@example.org/Notes": Link(space_key="~jdoe@example.org", title="Notes"),
    "/pages/viewpage.action?spaceKey=OPS&title=A+B": Link(space_key="OPS", title="A B"),
    "/spaces/OPS/overview": Link(space_key="OPS"),
    "/spaces/OPS": Link(space_key="OPS"),
    "/display/OPS/": Link(space_key="OPS"),
    "/spaces/viewspace.action?key=OPS": Link(space_key="OPS"),
    "/x/tu32Cg": Link("183954870"),
    "/x/IR-UAg": Link("47456033"),
    "/x/f5U_B": Link("71210367"),
    "/x/TQBFJ": Link("608501837"),
    "/x/mwD-/": Link("16711835"),
    "/pages/tinyurl.action?urlIdentifier=tu32Cg": Link("183954870"),
    "/spaces/OPS/pages/edit-v2/4101": Link("4101"),
    "/pages/resumedraft.action?draftId=4101": Link("4101"),
    "/pages/editpage.action?pageId=4101": Link("4101"),
    "/spaces/OPS/blog/2026/03/02/4102/Title": Link("4102"),
    "/spaces/OPS/blog/4102": Link("4102"),
    "/display/OPS/2026/03/02/News": Link(space_key="OPS", title="News", posting_day="2026-03-02"),
    "/spaces/OPS/pages/4101/T?focusedCommentId=4200#comment-4200": Link("4101", part_id="4200"),
    "/display/OPS/T?preview=%2F4101%2F43%2Fa+b.pdf": Link(
        "4101", part_id="43", file_name="a b.pdf"
    ),
    "/download/attachments/4101/a%20b.pdf?api=v2": Link("4101", file_name="a b.pdf"),
    "/spaces/OPS/folder/4050": Link("4050"),
    "/spaces/OPS/blog/2026/03": None,
    "/spaces/OPS/blog/2026/03/02": None,
    "/l/cp/Ab12": None,
    "/display/~jdoe": None,
    "/dashboard.action": None,
    "/pages/viewpage.action?pageId=1+OR+1": None,
}


@pytest.mark.parametrize("context", ["", "/wiki", "/a/b", "/x", "/pages", "/spaces"])
def test_every_form_under_any_context_path(context):
    site = HOST + context
    for prefix in (site, context, ""):
        assert {path: parse_link(prefix + path, site) for path in FORMS} == FORMS


@pytest.mark.parametrize(
    "elsewhere",
    [
        "https://other.example.org/confluence",
        "https://wiki.example.org.example.com/confluence",
        "https://wiki.example.org@other.example.org/confluence",
        "https://other.example.org\\@wiki.example.org/confluence",
        "https://wiki.example.org:8443/confluence",
        "https://wiki.example.org/confluence2",
        "https://wiki.example.org",
        "//other.example.org/confluence",
        "ftp://wiki.example.org/confluence",
        "https://[broken/confluence",
    ],
)
def test_another_sites_link_is_not_ours(elsewhere):
    assert {parse_link(elsewhere + path, SITE) for path in FORMS} == {None}


def test_a_site_below_ours_on_the_same_host_is_not_ours():
    assert {parse_link(f"{HOST}/old{path}", HOST) for path in FORMS} == {None}


@pytest.mark.parametrize(
    ("origin", "site"),
    [
        ("http://WIKI.example.org", HOST),
        (f"{HOST}:443", HOST),
        ("https://вики.example", "https://xn--b1amah.example"),
    ],
)
def test_other_spellings_of_our_host(origin, site):
    assert parse_link(f"{origin}/spaces/OPS/pages/7", site) == Link("7")


@settings(derandomize=True)
@given(st.integers(1, 2**63 - 1))
def test_any_tiny_link_gives_its_id(number):
    assert parse_link(SITE + tiny_link(str(number)), SITE) == Link(str(number))


@settings(derandomize=True)
@given(st.sampled_from(["", "https://", *(SITE + path[:-2] for path in FORMS)]), st.text())
def test_any_text_is_refused_or_gives_ids_safe_in_a_path(start, rest):
    try:
        link = parse_reference(start + rest, SITE, "page_id")
    except InvalidArgument:
        return
    assert link.id or link.space_key
    assert set((link.id + link.part_id).replace("att", "")) <= set("0123456789")


@pytest.mark.parametrize(
    ("reference", "problem"),
    [
        ("VPN guide", "search first"),
        ("https://other.example.org/x/BR", "another site"),
        (f"{SITE}/l/cp/Ab12", "names no page"),
    ],
)
def test_a_bad_reference_says_what_is_wrong(reference, problem):
    with pytest.raises(InvalidArgument, match=f"page_id .*{problem}"):
        parse_reference(reference, SITE, "page_id")


def test_links_in_prose_and_markdown():
    plain, bracketed = f"{SITE}/x/BR", f"{SITE}/display/OPS/VPN+(old)"
    text = f"См. «{plain}», ({bracketed}). And [{plain}]({plain})!"
    assert links_in(text) == [plain, bracketed, plain, plain]


@pytest.mark.parametrize(
    "link",
    [
        "/pages/viewpage.action?pageId=4101",
        "/confluence/spaces/OPS/pages/4101/x",
        "wiki.example.org:8443/confluence/spaces/OPS/pages/4101",
        "wiki.example.org:8443/confluence/x/BR",
    ],
)
def test_a_link_without_its_scheme_or_host_is_found_in_prose(link):
    assert links_in(f"see /var/log/x/a, /x/y and/or ({link}).") == [link]
    assert parse_link(link, "https://wiki.example.org:8443/confluence") == Link("4101")
    assert parse_link(link, "https://wiki.example.com/confluence") in (
        [Link("4101")] if link.startswith("/") else [None]
    )


def test_links_run_together_or_trailing_off_are_told_apart():
    first, second = "https://wiki.example.org/x/BR", "https://wiki.example.org/x/CR"
    assert links_in(f"{first},{second}…") == [first, second]


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/pages/viewpage.action?pageId=7&pageVersion=2", {"version": 2}),
        ("/pages/viewpageversion.action?pageId=7&amp;version=2", {"version": 2}),
        ("/spaces/DOC/pages/7/Title?pageVersion=2#Notes", {"version": 2}),
        ("/spaces/DOC/pages/7/Title?pageVersion=²", {}),
        ("/pages/viewpreviousversions.action?pageId=7", {}),
        ("/spaces/DOC/history/7/Title", {}),
        ("/spaces/DOC/history/7/Title?versions=3&versions=5", {"base_version": 3, "version": 5}),
        (
            "/pages/diffpagesbyversion.action?pageId=7&selectedPageVersions=10"
            "&selectedPageVersions=9",
            {"base_version": 9, "version": 10},
        ),
        ("/pages/diffpagesbyversion.action?pageId=7&originalVersion=4", {"base_version": 4}),
        ("/pages/diffpages.action?pageId=7&originalId=8", {"base_id": "8"}),
        ("/spaces/DOC/whiteboard/7", {"kind": "whiteboard"}),
        ("/spaces/DOC/pages/7#comment-8", {"part_id": "8"}),
    ],
)
def test_links_to_versions_diffs_and_other_kinds(path, fields):
    site = "https://wiki.example.com/wiki"
    assert parse_link(site + path, site) == Link("7", **fields)
