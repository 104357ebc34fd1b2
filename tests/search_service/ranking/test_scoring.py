import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.query.glossary import Glossary
from search_service.query.parse import parse
from search_service.ranking.document import Document
from search_service.ranking.passage import passage_at
from search_service.ranking.scoring import Candidate, rank, score_sections

FILLER = "Nothing of note happens in this sentence. " * 30


def ranked(query, *pages):
    candidates = [Candidate(Document.of([page])) for page in pages]
    return rank(parse(query, Glossary()), candidates)


@pytest.mark.parametrize(
    ("query", "worse", "better"),
    [
        ("vpn", ("Notes", "about vpn"), ("VPN", "about notes")),
        ("звонки", ("А", "звоните нам"), ("А", "нет звонка")),
        ("люди", ("А", "список столов"), ("А", "список человека")),
        ("монетизировать", ("А", "про рекламу"), ("А", "про монетизацию")),
        ("учёт", ("А", "про отчет"), ("А", "про УЧЕТ")),
        ("disk full", ("A", "full of disk"), ("A", "of disk full")),
        ("C++", ("A", "use C# here"), ("A", "use C++ here")),
        ("PROJ-123", ("A", "proj 123 PROJ-1234"), ("A", "proj 1234 PROJ-123")),
        ("kubernets", ("Docker", "x"), ("Kubernetes", "x")),
        ("subnets", ("A", "sub net"), ("A", "a subnet")),
        ("ARN", ("A", "arm"), ("A", "two ARNs")),
        ("1234567", ("1234599", "1234599"), ("A", "1234567")),
        ("1C", ("2С", "x"), ("1С", "x")),
        ("how to cancel invoice", ("A", "how to how to"), ("A", "an invoice is sent")),
    ],
)
def test_the_better_match_comes_first(query, worse, better):
    assert [scored.index for scored in ranked(query, worse, better)] == [1, 0]


def test_jargon_that_a_page_has_is_not_corrected():
    first, second = ranked("subnet", ("Sunset", "sunset"), ("Subnet", "subnet"))
    assert (first.index, second.has_topic_word) == (1, False)


def test_other_things_equal_more_variants_win():
    page = Document.of([("VPN", "text")])
    order = rank(parse("vpn", Glossary()), [Candidate(page, variants=v) for v in (0.2, 0.6)])
    assert [scored.index for scored in order] == [1, 0]
    assert order[0].score == pytest.approx(sum(order[0].signals.values()))


def test_the_passage_is_the_answer_deep_in_a_page_with_its_heading():
    answer = "The function timeout is at most 900 seconds."
    sections = [("Functions", FILLER), ("Memory", f"A function. {FILLER}")]
    document = Document.of([*sections, ("Quotas", f"{FILLER}{answer} {FILLER}")])
    (scored,) = rank(parse("what is the function timeout?", Glossary()), [Candidate(document)])
    passage = passage_at(document, scored.passage_at, 300)
    assert passage.section == "Quotas"
    assert passage.text.startswith(answer)
    assert passage.text.endswith("sentence.")


def test_a_heading_leads_to_the_text_under_it():
    document = Document.of([("Guide", FILLER), ("Refunds", f"Write to us. {FILLER}")])
    (scored,) = rank(parse("refund", Glossary()), [Candidate(document)])
    assert passage_at(document, scored.passage_at, 300).text.startswith("Write to us.")


def test_a_section_with_no_topic_word_scores_nothing():
    scores = score_sections(parse("the refund", Glossary()), [("A", "the end"), ("B", "refunds")])
    assert scores[0] == 0 < scores[1]


text = st.text(st.sampled_from('ab я.\n"+_İ😀'), max_size=200)


@settings(derandomize=True, deadline=None)
@given(text, st.lists(st.lists(st.tuples(text, text), min_size=1, max_size=3), max_size=4))
def test_any_pages_get_finite_scores_and_bounded_passages(query, pages):
    documents = [Document.of(page) for page in pages]
    order = rank(parse(query, Glossary()), [Candidate(document) for document in documents])
    assert sorted(scored.index for scored in order) == list(range(len(pages)))
    for scored in order:
        assert 0 <= scored.score < 3
        assert len(passage_at(documents[scored.index], scored.passage_at, 100).text) <= 102
