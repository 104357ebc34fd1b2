import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yarl import URL

from search_service.confluence import cql
from search_service.confluence.cql import Filters, Words
from search_service.errors import InvalidArgument

STRING = r'"(?:[^"\\]|\\.)*"'
hostile = st.text(st.sampled_from("\"\\' ()~*?:^+-!/&|<>[]{}=,.\nANDORTaя1_") | st.characters())


def unquote(literal):
    return re.sub(r"\\(.)", r"\1", literal[1:-1], flags=re.DOTALL)


@settings(derandomize=True)
@given(hostile)
def test_a_quoted_value_is_one_string_that_reads_back(value):
    assert re.fullmatch(STRING, cql.quote(value), re.DOTALL)
    assert unquote(cql.quote(value)) == value


@settings(derandomize=True)
@given(hostile, hostile, hostile)
def test_no_text_changes_the_shape_of_a_query(word, phrase, key):
    query = cql.site_search(Words(("a", word), (phrase,)), Filters(spaces=[key], labels=[key]))
    shape = re.sub(STRING, "S", query, flags=re.DOTALL)
    assert shape == "siteSearch ~ S AND type IN (page) AND space IN (S) AND label IN (S)"


@settings(derandomize=True)
@given(hostile)
def test_no_text_becomes_lucene_syntax(text):
    value = Words((text,)).to_lucene()
    assert not re.search(r'[-+&|!(){}\[\]^"~*?:\\/<>]|\b(AND|OR|NOT)\b', value)


def test_every_filter_is_spelt_as_confluence_documents_it():
    filters = Filters(("page", "blogpost"), ["~jdoe", "2024"], ["How-To"], "4101", "2026-03-02")
    assert filters.to_cql() == (
        'type IN (page, blogpost) AND space IN ("~jdoe", "2024") AND label IN ("how-to")'
        ' AND ancestor = 4101 AND lastmodified >= "2026-03-02"'
    )


@pytest.mark.parametrize(
    ("since", "moment"), [("30d", 'now("-30d")'), ("2026-03-02T10:00:00Z", '"2026-03-02"')]
)
def test_modified_since_takes_a_period_or_a_day(since, moment):
    assert Filters(modified_since=since).to_cql().endswith(f"lastmodified >= {moment}")


@pytest.mark.parametrize("since", ["yesterday", "02.03.2026", '1d") OR type = page', "2026-13-01"])
def test_any_other_date_is_refused(since):
    with pytest.raises(InvalidArgument, match="modified_since"):
        Filters(modified_since=since).to_cql()


def test_a_long_query_stays_within_what_a_web_server_takes():
    words = [Words((f"длинноеслово{n}", "ещёодно")) for n in range(500)]
    everything = Words(tuple(word for some in words for word in some.words), any_of=True)
    for query in cql.text_search(words, Filters()), cql.site_search(everything, Filters()):
        assert "длинноеслово0" in query
        assert len(str(URL("/").with_query(cql=query))) < 6000


def test_nothing_to_search_for_is_refused_and_not_sent():
    with pytest.raises(InvalidArgument, match="no letters"):
        cql.site_search(Words(("?!",)), Filters())


@pytest.mark.parametrize("labels", [0, 20, 50])
def test_words_give_way_to_long_filters(labels):
    filters = Filters(labels=[f"очень-длинная-метка-{n}"[-18:] for n in range(labels)])
    words = Words(tuple(f"длинноеслово{'я' * n}" for n in range(80)))
    for query in cql.text_search([words], filters), cql.site_search(words, filters):
        assert "длинноеслово" in query
        assert len(str(URL("/").with_query(cql=query))) < 6600


def test_filters_that_no_request_could_hold_are_refused():
    with pytest.raises(InvalidArgument, match="Name fewer"):
        cql.site_search(Words(("a",)), Filters(labels=["ж" * 200] * 20))
