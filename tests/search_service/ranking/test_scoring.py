import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.query.glossary import Glossary
from search_service.query.parse import parse
from search_service.ranking import best_run
from search_service.ranking.document import Document
from search_service.ranking.passage import excerpt_at, passage_at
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


def test_a_product_name_does_not_pull_the_passage_away_from_the_answer():
    answer = "Without autovacuum the tables bloat."
    document = Document.of([("Guide", f"PostgreSQL. {FILLER}" * 3 + f"{answer} {FILLER}")])
    query = parse("PostgreSQL tables without autovacuum", Glossary())
    (scored,) = rank(query, [Candidate(document)])
    assert passage_at(document, scored.passage_at, 300).text.startswith(answer)


def test_a_heading_leads_to_the_text_under_it():
    document = Document.of([("Guide", FILLER), ("Refunds", f"Write to us. {FILLER}")])
    (scored,) = rank(parse("refund", Glossary()), [Candidate(document)])
    assert passage_at(document, scored.passage_at, 300).text.startswith("Write to us.")


def test_a_section_with_no_topic_word_scores_nothing():
    scores = score_sections(parse("the refund", Glossary()), [("A", "the end"), ("B", "refunds")])
    assert scores[0] == 0 < scores[1]


def test_a_row_deep_in_a_table_comes_whole_under_its_own_header():
    def table(*rows):
        cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
        return f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>"

    filler = [(f"Item {n}", "Nothing of note.") for n in range(40)]
    answer = ("Laptop", "Ask first. Replaced after theft.")
    storage = table(("City", "Code")) + table(("Device", "Rule"), *filler, answer, *filler)
    document = Document.from_storage("Rules", storage)
    (scored,) = rank(parse("theft", Glossary()), [Candidate(document)])
    excerpt = excerpt_at(document, scored.passage_at, 240).text
    assert excerpt.splitlines()[:3] == ["Device | Rule", "…", " | ".join(answer)]
    assert len(excerpt) <= 241


def test_a_long_query_over_pages_full_of_its_words_takes_little_memory():
    words = " ".join(f"w{n}" for n in range(48))
    query, page = parse(words, Glossary()), Document.of([("A", f"{words} " * 1000)])
    tracemalloc.start()
    rank(query, [Candidate(page)] * 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 << 20


def test_valuing_runs_in_blocks_changes_nothing(monkeypatch):
    sections = [("Disk", "full disk " * 9), ("Full log", f"{FILLER} disk log full"), ("Log", "")]
    pages = [Candidate(Document.of(sections[at:])) for at in range(3)]
    query = parse("disk full log", Glossary())
    at_once = rank(query, pages)
    monkeypatch.setattr(best_run, "_RUNS_AT_ONCE", 3)
    in_blocks = rank(query, pages)
    assert [s.passage_at for s in in_blocks] == [s.passage_at for s in at_once]
    assert [s.score for s in in_blocks] == pytest.approx([s.score for s in at_once])


text = st.lists(st.sampled_from([*'ab я.\n"+_İ😀', " | "]), max_size=200).map("".join)


@settings(derandomize=True, deadline=None)
@given(text, st.lists(st.lists(st.tuples(text, text), min_size=1, max_size=3), max_size=4))
def test_any_pages_get_finite_scores_and_bounded_passages(query, pages):
    documents = [Document.of(page) for page in pages]
    order = rank(parse(query, Glossary()), [Candidate(document) for document in documents])
    assert sorted(scored.index for scored in order) == list(range(len(pages)))
    for scored in order:
        assert 0 <= scored.score < 3
        assert len(excerpt_at(documents[scored.index], scored.passage_at, 100).text) <= 102
