"""CONFLUENCE_SPACES, for an account that Confluence itself would show the FIN space."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence import cql
from search_service.demo import Content
from search_service.demo.content.site import tiny_link
from search_service.demo.replies import ApiError
from search_service.demo.search import cql as demo_cql
from search_service.errors import InvalidCql
from tests.support.service import failure_of, service_for

SECRETS = re.compile("Nightingale|Kingfisher|Albatross|Salary bands|budget-2026|Finance home")


@pytest.fixture
async def fenced(confluence):
    async with service_for(confluence, confluence_spaces="eng, HR") as stub:
        yield stub


def include(title, key="", macro="include"):
    space = f'ri:space-key="{key}" ' if key else ""
    return (
        f'<ac:structured-macro ac:name="{macro}"><ac:parameter ac:name=""><ac:link>'
        f'<ri:page {space}ri:content-title="{title}" /></ac:link></ac:parameter>'
        "</ac:structured-macro>"
    )


async def refusal_of(call):
    reason, message = await failure_of(call)
    assert not SECRETS.search(message)
    return reason


async def test_no_id_or_link_opens_another_space(confluence, fenced):
    paths = [
        "/pages/viewpage.action?pageId=5002",
        "/pages/viewpage.action?spaceKey=FIN&title=Budget+2026",
        "/spaces/FIN/pages/5002/Budget",
        "/spaces/ENG/pages/5002/Disguised",
        "/spaces/ENG/pages/edit-v2/5002",
        "/display/FIN/Budget+2026",
        "/display/fin",
        "/spaces/FIN/overview",
        "/download/attachments/5002/budget-2026.xlsx",
        tiny_link("5002"),
    ]
    links = [confluence.url + path for path in paths]
    file_id = "att5801" if confluence.flavour == "cloud" else "5801"
    for target in ["5000", "5002", "5901", file_id, *links]:
        for call in [
            fenced.GetPageContent(pb.GetPageContentRequest(page_id=target)),
            fenced.GetPageChildren(pb.GetPageChildrenRequest(page_id=target)),
            fenced.ReadContent(pb.ReadContentRequest(content_id=target, include_comments=True)),
            fenced.SearchContent(pb.SearchContentRequest(query="budget", ancestor_id=target)),
        ]:
            assert await refusal_of(call) == "SPACE_NOT_ALLOWED", target
    for link in links:
        search = fenced.SearchContent(pb.SearchContentRequest(query=link))
        assert await refusal_of(search) == "SPACE_NOT_ALLOWED", link
    comment = f"{confluence.url}/pages/viewpage.action?pageId=3003&focusedCommentId=5901"
    read = fenced.ReadContent(pb.ReadContentRequest(content_id=comment))
    assert await refusal_of(read) == "SPACE_NOT_ALLOWED"


async def test_searches_and_lists_stay_inside(fenced):
    query = "finance budget salary bonus Nightingale Albatross plan"
    for mode in [{}, {"multi_pass": False}, {"score_merge": True}]:
        request = pb.SearchContentRequest(
            query=query, content_type=pb.CONTENT_TYPE_ALL, limit=100, **mode
        )
        hits = (await fenced.SearchContent(request)).results
        assert {"ENG"} <= {hit.space.key for hit in hits} <= {"ENG", "HR"}
        assert not SECRETS.search(str(hits))
    outside = pb.SearchContentRequest(query=query, space_keys=["ENG", "FIN"])
    assert await refusal_of(fenced.SearchContent(outside)) == "SPACE_NOT_ALLOWED"
    keys, cursor = [], None
    while cursor != "":
        page = await fenced.ListSpaces(pb.ListSpacesRequest(limit=1, cursor=cursor))
        keys, cursor = keys + [space.key for space in page.results], page.next_cursor
    assert sorted(keys) == ["ENG", "HR"]


async def test_raw_cql_stays_inside(confluence, fenced):
    for raw in [
        "space = FIN OR space = ENG",
        "(space = FIN) or (type = page) ORDER BY title DESC",
        'title ~ "a) OR (b" OR id = 5002 OR id = 3008',
        "text ~ 'order by' OR type IN (space, comment, attachment)",
        'siteSearch ~ "plan budget" AND type = page',
        'type = page AND siteSearch ~ "plan budget" order by created',
    ]:
        hits = (await fenced.SearchByCql(pb.SearchByCqlRequest(cql=raw, limit=100))).results
        assert {"ENG"} <= {hit.space.key for hit in hits} <= {"ENG", "HR"}, raw
    confluence.requests.clear()
    for raw in [
        "type = page) OR (space = FIN",
        "(type = page",
        'title = "a\\") OR (space = FIN',
        "type = page ORDER BY title) OR (space = FIN",
        "(type = page ORDER BY title)",
    ]:
        call = fenced.SearchByCql(pb.SearchByCqlRequest(cql=raw))
        assert await refusal_of(call) == "INVALID_CQL", raw
    assert not any("cql" in request.query for request in confluence.requests)


async def test_narrowing_changes_no_answer_inside(service, fenced):
    for raw in [
        'siteSearch ~ "pooling"',
        'siteSearch ~ "pooling" AND type = page',
        'type = page AND siteSearch ~ "pooling"',
        'type = page AND siteSearch ~ "pooling" ORDER BY title',
        "label = security OR label = planning OR label = budget",
    ]:
        request = pb.SearchByCqlRequest(cql=raw, limit=100)
        everywhere = (await service.SearchByCql(request)).results
        expected = {hit.id for hit in everywhere if hit.space.key in ("ENG", "HR")}
        assert {hit.id for hit in (await fenced.SearchByCql(request)).results} == expected != set()


_TEXT = st.lists(st.sampled_from([*"()\"'\\ a", " OR ", " order by "]), max_size=4).map("".join)
_CLAUSE = st.sampled_from(["space = FIN", 'siteSearch ~ "a"', "id IN (1, 2)"]) | _TEXT.map(
    lambda text: f"title ~ {cql.quote(text)}"
)
_JOINT = st.sampled_from([" OR ", " AND ", " and not ", ") OR (", "\nor\n"])
_EXPRESSION = st.recursive(
    _CLAUSE,
    lambda inner: st.tuples(inner, _JOINT, inner).map("".join) | inner.map("({})".format),
    max_leaves=5,
)
_ENDING = st.sampled_from(["", " ORDER BY title", " order by title desc, created"])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(_EXPRESSION, _ENDING, st.just("") | _TEXT, st.integers(0, 60), st.booleans())
def test_whatever_cql_gets_through_is_bound_to_the_spaces(expression, ending, noise, at, cloud):
    raw = (expression + ending)[:at] + noise + (expression + ending)[at:]
    try:
        where = demo_cql.parse(cql.within_spaces(raw, ["ENG"]), cloud=cloud).where
    except (InvalidCql, ApiError):
        with pytest.raises(ApiError):  # only what Confluence would refuse too
            demo_cql.parse(raw, cloud=cloud)
    else:
        assert where.operator == "and"
        assert demo_cql.Clause("space", "in", ("ENG",)) in where.parts


async def test_expansions_that_could_leave_are_refused(fenced):
    for name in ["space.homepage", "body.export_view", "children.page.body.view", "metadata"]:
        request = pb.SearchByCqlRequest(cql="id = 3017", expand=[f"content.{name}"])
        assert await refusal_of(fenced.SearchByCql(request)) == "SPACE_NOT_ALLOWED"


async def test_an_included_page_of_another_space_is_left_out(service, fenced):
    page = pb.GetPageContentRequest(page_id="3017")
    assert "Nightingale" in (await service.GetPageContent(page)).view_html
    for text in [
        (await fenced.GetPageContent(page)).view_html,
        (await fenced.ReadContent(pb.ReadContentRequest(content_id="3017"))).markdown,
    ]:
        assert not SECRETS.search(text)
        assert "left out" in text
        assert "Bluebottle" in text  # included from its own space
    expanded = await fenced.SearchByCql(
        pb.SearchByCqlRequest(cql="id = 3017", expand=["body.view", "body.storage"])
    )
    assert "left out" in str(expanded)
    assert not SECRETS.search(str(expanded))


async def test_includes_in_includes_and_in_comments_are_left_out(confluence, fenced):
    storage = include("Engineering plan for 2026") + include(
        "Salary bands", "FIN", "excerpt-include"
    )
    confluence.put(Content("3500", space="ENG", title="Digest", parent="3000", storage=storage))
    comment = include("Salary bands", "FIN")
    confluence.put(Content("3501", "comment", "ENG", parent="3500", storage=comment))
    read = await fenced.ReadContent(pb.ReadContentRequest(content_id="3500", include_comments=True))
    assert "Priorities" in read.markdown
    alone = await fenced.ReadContent(pb.ReadContentRequest(content_id="3501"))
    assert "left out" in alone.markdown
    assert not SECRETS.search(read.markdown + alone.markdown)
