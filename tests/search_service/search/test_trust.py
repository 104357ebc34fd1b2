"""What keeps a list of hits from misleading: hints, obsolete pages and repeated excerpts."""

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.model import Content
from search_service.search.obsolete import is_obsolete
from tests.support.service import service_for
from tests.support.wikis import attachment, page, serving


def search(service, query, **fields):
    return service.SearchContent(pb.SearchContentRequest(query=query, **fields))


async def ids(service, query):
    return [hit.id for hit in (await search(service, query)).results]


@pytest.mark.parametrize("multi_pass", [True, False])
async def test_a_weak_match_names_the_unmatched_words_and_the_next_move(service, multi_pass):
    response = await search(service, "оформить ипотеку на яхту", multi_pass=multi_pass)
    assert response.results
    assert '"ипотеку", "яхту". Try alternatives' in response.hint
    assert 'content_type "all"' in response.hint
    assert "Archived spaces" in response.hint


@pytest.mark.parametrize("multi_pass", [True, False])
@pytest.mark.parametrize("query", ["отпуск", "сколько дней отпуска положено", "ORA-01555"])
async def test_a_good_match_has_no_hint(service, query, multi_pass):
    assert not (await search(service, query, multi_pass=multi_pass)).hint


@pytest.mark.parametrize("query", ["jngecr", "камандировка", "kubernets", "get user id"])
async def test_a_match_after_correction_has_no_hint(service, query):
    assert not (await search(service, query)).hint


async def test_labels_and_an_attachments_page_count_towards_a_match():
    labelled = page(2, "Health insurance", "<p>Restart it.</p>", labels=["runbook", "oncall"])
    listing = attachment(3, "clinics.txt", b"The clinics are in town.")
    async with serving("datacenter", labelled, listing) as (_, service):
        assert not (await search(service, "restart oncall runbook")).hint
        asked = {"content_type": "CONTENT_TYPE_ATTACHMENT"}
        assert not (await search(service, "health insurance clinics", **asked)).hint


async def test_a_match_by_a_glossary_synonym_has_no_hint(confluence, tmp_path):
    glossary = tmp_path / "terms.txt"
    glossary.write_text("ДМС = медицинская страховка", encoding="utf-8")
    async with service_for(confluence, glossary_file=glossary) as service:
        assert not (await search(service, "ДМС")).hint


@pytest.mark.parametrize(
    "title",
    [
        *("[OBSOLETE] VPN", "VPN (deprecated)", "Deprecated: VPN", "VPN - old", "OLD VPN setup"),
        *("VPN (do not use)", "VPN_old", "VPN [archived 2021]", "VPN (superseded by ZTNA)"),
        *("УСТАРЕЛО Настройка VPN", "VPN (архив)", "Архив: VPN", "VPN — не актуально"),
        *("VPN (старая версия)", "[Неактуально] VPN", "VPN (устаревшая инструкция)"),
    ],
)
def test_titles_that_mark_a_page_obsolete(title):
    assert is_obsolete(Content("1", "page", title))


@pytest.mark.parametrize(
    "title",
    [
        *("Old Town office", "Archive policy", "How to remove obsolete packages", "Threshold"),
        *("Архив документов", "Старый офис: как проехать", "Legacy billing", "OLD TOWN OFFICE"),
    ],
)
def test_titles_that_only_use_such_a_word(title):
    assert not is_obsolete(Content("1", "page", title, labels=["archive-policy", "gold"]))


@pytest.mark.parametrize(
    "mark",
    [{"labels": [label]} for label in ("obsolete", "status-deprecated", "устарело", "архив")]
    + [{"title": "VPN setup (outdated)"}],
)
async def test_an_obsolete_page_ranks_below_a_current_one_that_answers_nearly_as_well(mark):
    old = page(2, **{"title": "VPN setup"} | mark, storage="<p>VPN setup: use OpenVPN.</p>")
    current = page(3, "VPN access", "<p>For the setup of the VPN, install WireGuard.</p>")
    passing = page(4, "Laptops", f"<p>{'Keep it charged. ' * 40}It has a VPN.</p>")
    async with serving("datacenter", old, current, passing) as (_, service):
        assert await ids(service, "vpn setup") == ["3", "2", "4"]
        assert (await ids(service, "openvpn setup"))[0] == "2"


async def test_an_obsolete_page_that_is_asked_for_keeps_its_place():
    old = page(2, "Deprecated endpoints", "<p>These endpoints go in May.</p>")
    async with serving("datacenter", old) as (_, service):
        (hit,) = (await search(service, "deprecated endpoints", explain=True)).results
    assert "obsolete" not in [signal.name for signal in hit.signals]


async def test_identical_excerpts_do_not_fill_the_list():
    text = "<p>" + "Send the expense report to finance. " * 30 + "</p>"
    copies = [page(10 + n, f"Trip {'x' * 9 * n}", text) for n in range(15)]
    other = page(2, "Finance", "<p>An expense report is due within ten days of the trip.</p>")
    async with serving("datacenter", *copies, other) as (_, service):
        hits = (await search(service, "expense report")).results
    assert "2" in [hit.id for hit in hits[:4]]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
