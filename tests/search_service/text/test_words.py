import doctest
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.query.glossary import Glossary
from search_service.query.parse import parse
from search_service.ranking import best_run, matches
from search_service.ranking.scoring import score_sections
from search_service.search import variants
from search_service.text import words

AWKWARD = ["\ud83d", "\0", "\u0306", "\u00ad", "İ", "ß", "ﬁ", "𠮷", "ｶ", "报销", "-", "‑", '"', " "]
TEXTS = st.lists(
    st.one_of(st.characters(), st.sampled_from([*AWKWARD, "wifi", "wi-fi", "и", "2.4.1", "v"])),
    max_size=20,
).map("".join)


@pytest.mark.parametrize("module", [matches, best_run])
def test_the_worked_examples_are_true(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS)
def test_each_word_is_where_it_is_said_to_be(text):
    keys, offsets = words.keyed(text)
    assert [words.keyed(text[at:])[0][0] for at in offsets] == keys.tolist()
    assert words.keys_of(text) <= set(keys.tolist())
    assert offsets.tolist() == sorted(set(offsets.tolist()))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS, TEXTS)
def test_any_query_is_matched_against_any_page(text, page):
    query = parse(text, Glossary([["ДМС", "полис"]]))
    assert all(0 < term.weight <= 1 for term in query.terms)
    for variant in variants.strict_variants(query):
        variant.words.to_lucene().encode()  # a lone surrogate would not reach Confluence
    variants.word_forms(query).to_lucene().encode()
    assert min(score_sections(query, [(page, text), (text, page), ("", "")])) >= 0


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("ёмкий", unicodedata.normalize("NFD", "Ёмкий")),
        ("найм", unicodedata.normalize("NFD", "найм")),
        ("resume", unicodedata.normalize("NFD", "résumé")),
        ("отпуск", "от\u00adпу\u0301ск"),
        ("vpn", "ＶＰＮ"),
        ("vpn", "连接VPN之前"),
        ("vpn", "\ud83dvpn\udc00"),
        ("税", "增值税"),
        ("税", "缴纳税款"),
        ("経費精算について", "出張の経費は十日以内に精算します。"),
        ("パスワード", "初期パスワードを変更する"),
        ("emails", "Send e-mail"),
        ("email", "Send e‑mails"),
        ("login", "Log in here"),
        ("utf8", "UTF-8"),
        ("sha-256", "SHA256"),
        ("вайфай", "вай-фай"),
    ],
)
def test_a_word_matches_however_the_page_encodes_or_hyphenates_it(asked, written):
    assert score_sections(parse(asked, Glossary()), [("", written)])[0] > 0


@pytest.mark.parametrize(
    ("asked", "written"),
    [("报销", "报告"), ("apart", "a part"), ("wifi", "wi. Fi"), ("wifi", "wi")],
)
def test_a_chance_likeness_is_no_match(asked, written):
    assert score_sections(parse(asked, Glossary()), [("", written), ("fi", "")])[0] == 0
