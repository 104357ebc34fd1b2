"""Searches over real gRPC against the demo Confluence."""

import asyncio
from datetime import UTC, datetime

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.demo import Content, DemoConfluence, Fault, Space, Wiki, bundled_wiki
from search_service.runtime import workers
from search_service.search.page_texts import PageTexts
from tests.support.service import failure_of, service_for

FINDS = {
    "КАК ОФОРМИТЬ ЗВОНОК В ДИРЕКТОРАТ": "2001",
    "ПОРЯДОК СОГЛАСОВАНИЯ ДОКУМЕНТОВ": "2002",
    "timeout=30": "3007",
    "D:\\logs\\": "4008",
    'error "no space': "4003",
    "a -> b": "3006",
    "C++": "3010",
    "select AND order": "3009",
    "ORA-01555": "4005",
    "max_pool_size": "3008",
    "max pool size": "3008",
    "getUserId": "3011",
    "get user id": "3011",
    "PROJ-123": "3015",
    "1С": "4007",
    "1C": "4007",
    "учет рабочего времени": "1005",
    "jngecr": "1001",
    "камандировка": "1003",
    "kubernets": "4004",
    "кубернетес": "4004",
    "лгиуктуеуы": "4004",
    "не подключается vpn": "4006",
    "Здравствуйте! Подскажите, пожалуйста, сколько дней отпуска положено?": "1001",
}


def search(service, query, **fields):
    return service.SearchContent(pb.SearchContentRequest(query=query, **fields))


async def ids(service, query, **fields):
    return [hit.id for hit in (await search(service, query, **fields)).results]


def searches(site):
    return [request for request in site.requests if request.path.endswith("/search")]


@pytest.mark.parametrize("site_search", ["or", "and", "missing"])
async def test_queries_as_people_type_them_find_their_page(confluence, service, site_search):
    confluence.behaviour.site_search = site_search
    assert {query: (await ids(service, query))[:1] for query in FINDS} == {
        query: [page] for query, page in FINDS.items()
    }


async def test_they_do_on_a_russian_index_and_under_score_merge():
    async with DemoConfluence(bundled_wiki(), language="russian") as site, service_for(site) as rpc:
        for merge in False, True:
            assert {
                query: (await ids(rpc, query, score_merge=merge))[0] for query in FINDS
            } == FINDS


@pytest.mark.parametrize("site_search", ["or", "missing"])
async def test_one_request_finds_punctuated_queries_too(confluence, service, site_search):
    confluence.behaviour.site_search = site_search
    for query in list(FINDS)[2:9]:
        assert FINDS[query] in await ids(service, query, multi_pass=False), query


async def test_each_mode_sends_what_it_promises(confluence, service):
    async def sent(**fields):
        confluence.requests.clear()
        await search(service, "как быстро оформить срочный звонок в директорат компании", **fields)
        return len(searches(confluence))

    assert await sent(multi_pass=False) == 1
    assert await sent() == 4
    assert await sent() == 3  # the pages' text is now cached
    assert len(confluence.requests) == 3 + (confluence.flavour == "cloud")  # a check of the token
    await sent(score_merge=True)
    assert await sent(score_merge=True) == 12
    assert await sent(score_merge=True, score_merge_max_variants=1) == 4


async def test_a_default_search_takes_two_round_trips_and_renders_nothing(confluence, service):
    confluence.behaviour.latency = 0.05
    await search(service, "оформить отпуск")
    *first, bodies = sorted(searches(confluence), key=lambda request: request.started)
    assert max(request.started for request in first) < min(request.ended for request in first)
    assert "body.storage" in bodies.query["expand"]
    assert not any("body.view" in request.query["expand"] for request in searches(confluence))


async def test_a_hit_shows_the_answer_and_where_it_is(service):
    response = await search(service, "how many replicas can share max_pool_size", explain=True)
    hit = response.results[0]
    assert (hit.id, hit.section, hit.space.key) == ("3008", "Choosing a size", "ENG")
    assert "must stay below 300" in hit.excerpt
    assert hit.breadcrumb
    assert hit.score == pytest.approx(sum(signal.value for signal in hit.signals))
    assert response.searches[0].startswith("siteSearch ~ ")


async def test_an_edit_shows_in_the_next_search(confluence, service):
    for text in "The door code is 1111.", "The door code is 2222.":
        confluence.put(Content("9", space="ENG", title="Door", storage=f"<p>{text}</p>"))
        assert (await search(service, "door code")).results[0].excerpt == text


@pytest.mark.parametrize(
    ("kind", "query", "page"),
    [("comment", "Dragonfly", "3016"), ("attachment", "MTU", "4006")],
)
async def test_comments_and_attachments_name_their_page(service, kind, query, page):
    for content_type in f"CONTENT_TYPE_{kind.upper()}", "CONTENT_TYPE_ALL":
        hits = (await search(service, query, content_type=content_type)).results
        hit = next(hit for hit in hits if hit.type == kind)
        assert hit.container.id == page
        assert hit.container.title


async def test_spaces_and_blog_posts_can_be_searched(service):
    assert await ids(service, "люди и команда", content_type="CONTENT_TYPE_SPACE") == ["HR"]
    posts = await search(service, "the и в our", content_type="CONTENT_TYPE_BLOGPOST")
    assert {hit.type for hit in posts.results} == {"blogpost"}


async def test_filters_narrow_a_search(confluence, service):
    now = datetime.now(UTC)
    for page in [
        Content("91", space="~jdoe", title="Zebra one", labels=["animals"]),
        Content("92", space="2024", title="Zebra two", modified=now),
        Content("93", space="ENG", title="Zebra three", parent="3003"),
    ]:
        confluence.put(page)
    assert sorted(await ids(service, "zebra", space_keys=["~jdoe, 2024"])) == ["91", "92"]
    assert await ids(service, "zebra", labels=["Animals", "other"]) == ["91"]
    assert await ids(service, "zebra", modified_since="2d") == ["92"]
    assert await ids(service, "zebra", ancestor_id=f"{confluence.url}/spaces/ENG") == ["93"]


async def test_a_filter_that_names_nothing_is_not_an_empty_result(service):
    reason, message = await failure_of(search(service, "отпуск", space_keys=["HRR"]))
    assert (reason, '"HRR"' in message) == ("NOT_FOUND", True)
    assert (await failure_of(search(service, "отпуск", ancestor_id="404")))[0] == "NOT_FOUND"
    response = await search(service, "отпуск", space_keys=["HR", "HRR"])
    assert response.results
    assert '"HRR"' in response.warnings[0]


async def test_an_empty_result_says_what_was_searched(service):
    response = await search(service, "how do I zzzzqqq", space_keys=["ENG"])
    assert not response.results
    assert '"how do I zzzzqqq" (type page; spaces ENG). Try' in response.hint


@pytest.mark.parametrize("query", ["", " ", "?!", "_", "x" * 2001])
async def test_a_query_that_cannot_be_searched_is_refused(service, query):
    reason, message = await failure_of(search(service, query))
    assert (reason, message[:5]) == ("INVALID_ARGUMENT", "query")


@pytest.mark.parametrize("multi_pass", [True, False])
async def test_linked_pages_come_first(confluence, service, multi_pass):
    query = f"отпуск, см. {confluence.url}/spaces/OPS/pages/4005/x и ({confluence.url}/display/HR)."
    found = await ids(service, query, multi_pass=multi_pass)
    assert found[:3] == ["4005", "1000", "1001"]
    assert len(set(found)) == len(found)


async def test_a_link_to_another_site_is_only_text(confluence, service):
    response = await search(service, "отпуск https://wiki.example.org/spaces/OPS/pages/4005")
    assert "4005" not in [hit.id for hit in response.results]
    assert "another site" in response.warnings[0]


async def test_a_dead_link_is_an_error_alone_and_a_warning_beside_words(confluence, service):
    link = f"{confluence.url}/pages/viewpage.action?pageId=404"
    assert (await failure_of(search(service, link)))[0] == "NOT_FOUND"
    assert "linked page was skipped" in (await search(service, f"отпуск {link}")).warnings[0]


@pytest.mark.parametrize("kind", ["error", "stall"])
async def test_without_page_text_it_ranks_on_excerpts_and_says_so(
    confluence, service, monkeypatch, kind
):
    documents = PageTexts.documents
    monkeypatch.setattr(
        PageTexts, "documents", lambda self, site, rows, _: documents(self, site, rows, 0.05)
    )
    confluence.behaviour.faults.append(Fault(kind, match="body.storage"))
    response = await search(service, "ORA-01555")
    assert response.results[0].id == "4005"
    assert "ranked on excerpts" in response.warnings[0]


async def test_a_stalled_variant_does_not_hold_up_the_rest(confluence, service):
    confluence.behaviour.faults.append(Fault("stall", match="text ~"))
    response = await search(service, "отпуск")
    assert response.results[0].id == "1001"
    assert response.warnings[0].startswith("1 of ")


async def test_a_glossary_bridges_an_abbreviation(confluence, service, tmp_path):
    glossary = tmp_path / "terms.txt"
    glossary.write_text("ДМС = медицинская страховка", encoding="utf-8")
    assert await ids(service, "ДМС") == []
    async with service_for(confluence, glossary_file=glossary) as informed:
        assert (await ids(informed, "как получить ДМС"))[0] == "1004"


@pytest.mark.parametrize("flavour", ["datacenter", "cloud"])
async def test_a_hundred_hits_come_whole_with_a_cache_too_small_for_them(flavour):
    pages = [
        Content(str(n), space="S", title=f"Zebra {n}", storage="word " * 4000)
        for n in range(1, 131)
    ]
    site = DemoConfluence(Wiki([Space("S", "S")], pages), flavour=flavour)
    async with site, service_for(site, page_cache_mb=1) as service:
        for multi_pass in True, False:
            response = await search(service, "zebra", limit=500, multi_pass=multi_pass)
            assert (len({hit.id for hit in response.results}), response.warnings) == (100, [])


async def test_a_page_far_longer_than_usual_still_shows_its_answer():
    storage = (
        "<p>Some <b>words</b> that fill a line.</p>" * 10_000 + "<h2>End</h2><p>Zebra wins.</p>"
    )
    site = DemoConfluence(Wiki([Space("S", "S")], [Content("1", space="S", storage=storage)]))
    async with site, service_for(site) as service:
        hit = (await search(service, "zebra")).results[0]
    assert (hit.section, hit.excerpt) == ("End", "Zebra wins.")


@pytest.mark.parametrize("fault", ["crash", "hang"])
async def test_a_page_that_cannot_be_read_costs_only_its_own_text(
    confluence, service, monkeypatch, fault
):
    async def fail(*_):
        if fault == "hang":
            await asyncio.Event().wait()
        raise errors.Unreadable("The process crashed.")

    def with_no_time_for_91(self, call, page, deadline):
        is_late = fault == "hang" and page.id == "91"
        return document(self, call, page, 0 if is_late else deadline)

    document = PageTexts._document
    monkeypatch.setattr(PageTexts, "_document", with_no_time_for_91)
    monkeypatch.setattr(workers.Processes, "run", fail)
    confluence.put(Content("91", space="ENG", title="Zebra", storage="<p>a</p>" * 11_000))
    confluence.put(Content("92", space="ENG", title="Zebra", storage="<h2>Food</h2>Zebra grass"))
    for link in "", f"{confluence.url}/pages/viewpage.action?pageId=91":
        request = pb.SearchContentRequest(query=f"zebra {link}")
        response = await service.SearchContent(request)
        assert {hit.id: hit.section for hit in response.results} == {"91": "", "92": "Food"}
        assert response.warnings[0].startswith("1 pages were ranked on excerpts")


async def test_a_long_paste_finds_its_page(service):
    paste = "В журнале снова ошибка ORA-01555, snapshot too old. " * 38
    assert (await ids(service, paste))[0] == "4005"


async def test_a_match_beyond_the_text_that_is_read_shows_confluences_own_excerpt():
    storage = "<p>Some words that fill a line.</p>" * 20_000 + "<p>The okapi is here.</p>"
    site = DemoConfluence(Wiki([Space("S", "S")], [Content("1", space="S", storage=storage)]))
    async with site, service_for(site) as service:
        assert "The okapi is here" in (await search(service, "okapi")).results[0].excerpt
