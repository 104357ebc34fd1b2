"""The diff as a pure function of two versions."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.reading.diff.alignment import changes
from search_service.reading.diff.marks import Marks
from search_service.reading.diff.report import SAME, Side, describe_changes, diff_of
from search_service.reading.structure import parse


def diff(old, new, old_storage="", new_storage=""):
    """Without the first line, which explains the marks."""
    text = describe_changes(Side("T", old, old_storage), Side("T", new, new_storage))
    return text.partition("\n\n")[2]


def macro(name, body="", **settings):
    parameters = (f'<ac:parameter ac:name="{k}">{v}</ac:parameter>' for k, v in settings.items())
    return (
        f'<ac:structured-macro ac:name="{name}">{"".join(parameters)}{body}</ac:structured-macro>'
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The limit is 500.", "The limit is 750.", "The limit is [-500-]{+750+}."),
        ("Pay 1,500.50 now", "Pay 1,500.75 now", "Pay [-1,500.50-]{+1,500.75+} now"),
        ("Cap: 500", "Cap: ~~500~~ 750", "Cap: [-500-]{+~~500~~ 750+}"),
        ("You may park", "You may not park", "You may {+not+} park"),
        ("报销需要十天", "报销需要五天", "报销需要[-十-]{+五+}天"),
        ("Use [-a-z] or 1", "Use [-a-z] or 2", "Use [-a-z] or ⟦-1-⟧⟦+2+⟧"),
        ("One\n\nTwo", "Two\n\nThree", "[-One-]\n\n{+Three+}"),
        ("**Timeout:**\n\n30", "**Timeout:**\n\n60", "**Timeout:**\n\n[-30-]{+60+}"),
        ("1. a\n2. b\n3. c", "1. new\n2. a\n3. b\n4. c", "{+1. new+}\n\n[-1-]{+2+}. a"),
        ("```\nif a:\n  b\n```", "```\nif a:\n    b\n```", "```\nif a:\n[-  b-]{+    b+}\n```"),
        (
            "See [it](http://a/1).",
            "See [it](http://a/2).",
            "See [it]([-http://a/1-]{+http://a/2+}).",
        ),
        ("1. a\n\nOr\n\n10. b", "2. a\n\nOr\n\n20. b", "[-1-]{+2+}. a\n\n[-10-]{+20+}. b"),
        ("- A\n  - 1\n- B\n  - 1", "- A\n  - 1\n- B\n  - 2", "- B\n\n  - [-1-]{+2+}"),
        ("~~a\ncap 1\nb~~", "~~a\ncap 2\nb~~", "[-~~cap 1~~-]{+~~cap 2~~+}"),
        ("**~~a ~ 1~~**", "**~~a ~ 2~~**", "**[-~~a ~ 1~~-]{+~~a ~ 2~~+}**"),
        ("x", "```\nx\n```", "[-x-]\n\n```\n{+x+}\n```"),
        ("```\na\nb\nc\nd\n```", "```\nA\nb\nc\nD\n```", "```\n[-a-]{+A+}\n…\nc\n[-d-]{+D+}\n```"),
    ],
)
def test_changed_words_are_marked(old, new, expected):
    assert diff(old, new) == expected


def test_only_changed_passages_come_under_their_headings():
    page = "Intro\n\n# A\n\nSame\n\n## B\n\nSame too\n\nPort {}\n\n## C\n\nKept\n\n# D\n\nHost {}"
    assert diff(page.format(1, "x"), page.format(2, "y")) == (
        "# A\n\n## B\n\nPort [-1-]{+2+}\n\n# D\n\nHost [-x-]{+y+}"
    )


def test_a_change_is_not_put_under_the_heading_of_the_change_before_it():
    old, new = "# A\n\n## Gone\n\nText\n\n# Z", "# A\n\nNew words\n\n# Z"
    assert diff(old, new) == "# A\n\n## [-Gone-]\n\n[-Text-]\n\n# A\n\n{+New words+}"


def test_a_renamed_heading_is_given_once():
    assert diff("# Old name\n\nCap is 1", "# New name\n\nCap is 2") == (
        "# [-Old-]{+New+} name\n\nCap is [-1-]{+2+}"
    )


def test_rows_come_with_their_column_names():
    head = "| Host | Port |\n| --- | --- |\n"
    old = head + "| web | 80 |\n| db | 5432 |\n| old | 1 |\n| same | 2 |"
    new = head + "| web | 80 |\n| db | 6432 |\n| same | 2 |\n| a\\|b | |"
    assert diff(old, new) == head + (
        "| db | [-5432-]{+6432+} |\n| [-old-] | [-1-] |\n| {+a\\|b+} |  |"
    )


def test_a_new_column_is_marked_in_every_row():
    old = "| Host | Port |\n| --- | --- |\n| db | 1 |"
    new = "| Host | Owner | Port |\n| --- | --- | --- |\n| db | Ann | 1 |"
    assert diff(old, new) == (
        "| Host | {+Owner+} | Port |\n| --- | --- | --- |\n| db | {+Ann+} | 1 |"
    )


def table(names, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ["---"] * len(names), *rows))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers())
def test_every_cell_stands_under_its_own_column(seed):
    """A cell's text starts with the name of its column."""
    random = Random(seed)

    def version():
        names = [name for name in "ABCDE" if random.random() < 0.8] or ["A"]
        kept = [row for row in range(6) if random.random() < 0.8]
        rows = [[f"{name}{row}{'x' * (random.random() < 0.2)}" for name in names] for row in kept]
        return table(names, rows), {cell for row in rows for cell in row}

    (old, before), (new, after) = version(), version()
    found = diff(old, new)
    for cells, dropped in ((before - after, r"\{\+.*?\+\}"), (after - before, r"\[-.*?-\]")):
        side = re.sub(rf"{dropped}|\[-|-\]|\{{\+|\+\}}| ", "", found)
        assert cells <= set(re.findall(r"\w+", side))
        for block in side.split("\n\n"):
            names, *rows = (row.split("|") for row in block.split("\n") if "---" not in row)
            for row in rows:
                assert all(cell[:1] in ("", name) for name, cell in zip(names, row, strict=True))


def test_a_row_that_moved_is_shown_in_both_tables():
    def version(first, second):
        return f"Prod:\n\n{table('H', first)}\n\nTest:\n\n{table('H', second)}"

    assert diff(version("ab", "c"), version("a", "bc")) == version([["[-b-]"]], [["{+b+}"]])


def test_text_that_moved_to_the_next_section_is_shown():
    old, new = "# Yes\n\nCats\n\nDogs\n\n# No\n\nRats", "# Yes\n\nCats\n\n# No\n\nDogs\n\nRats"
    assert diff(old, new) == "# Yes\n\n[-Dogs-]\n\n# No\n\n{+Dogs+}"
    assert diff(new, old) == "# Yes\n\n{+Dogs+}\n\n# No\n\n[-Dogs-]"


def test_the_first_row_names_the_columns_of_a_table_without_a_header():
    table = "| | |\n| --- | --- |\n| **Host** | **Port** |\n| web | 80 |\n| db | {} |"
    assert diff(table.format(1), table.format(2)).endswith(
        "| **Host** | **Port** |\n| db | [-1-]{+2+} |"
    )


def test_a_long_line_is_shortened_without_reviving_struck_text():
    line = "word " * 5000 + "~~" + "dead " * 100 + "end~~ cap {} " + "word " * 5000
    found = diff(line.format(1), line.format(2))
    assert found.startswith("… cap [-1-]{+2+} word")
    assert len(found) < 200


def test_a_changed_title_is_told():
    found = describe_changes(Side("Rota 2025", "Text"), Side("Rota 2026", "Text"))
    assert found.endswith("Title: [-Rota 2025-]{+Rota 2026+}")


@pytest.mark.parametrize("texts", [("Same", "Same"), ("Cap 1", "Cap 2"), ("OPS", "ENG")])
@pytest.mark.parametrize(
    ("storage", "expected"),
    [
        (macro("jira", jql="project = {}"), 'Settings of `jira` under "Bugs": jql: project = '),
        (macro("include", page='<ri:page ri:content-title="{}"/>'), "page: "),
        (macro("excerpt", "<ac:rich-text-body><p>Call {}</p></ac:rich-text-body>"), "Call "),
        (macro("sql", "<ac:plain-text-body><![CDATA[a\nfrom {}]]></ac:plain-text-body>"), "from "),
    ],
)
def test_a_change_inside_a_macro_is_shown(texts, storage, expected):
    sources = (f"<h2>Bugs</h2>{storage.format(word)}" for word in ("OPS", "ENG"))
    assert expected + "[-OPS-]{+ENG+}" in diff(*texts, *sources)


def test_what_a_macro_shows_is_not_told_twice():
    status = macro("status", title="{}")
    sources = status.format("OPEN"), status.format("DONE")
    assert "macro" not in diff("[OPEN]", "[DONE]", *sources)


def test_a_change_of_markup_alone_is_not_taken_for_no_change():
    cell = '<p style="color: {}">Risk</p>'
    assert '[-red">Risk-]' in diff("Risk", "Risk", cell.format("red"), cell.format("green"))
    ids = (f'<p local-id="{number}">Risk</p>' for number in (1, 2))
    assert describe_changes(*(Side("T", "Risk", storage) for storage in ids)) == SAME


@pytest.mark.parametrize("distinct", [3, 500, 10**9])
def test_long_sequences_are_aligned_closely(distinct):
    random = Random(distinct)
    old = [random.randrange(distinct) for _ in range(30_000)]
    new = list(old)
    for _ in range(20):
        at = random.randrange(len(new))
        new[at : at + random.randrange(3)] = [-1] * random.randrange(3)
    found = changes(old, new)
    assert sum(len(gone) + len(come) for gone, come in found) <= 100
    for gone, come in reversed(found):
        old[gone.start : gone.stop] = new[come.start : come.stop]
    assert old == new


PHRASES = st.lists(st.sampled_from(["a", "b,", "cap", "5.1", "~~x y~~", "十", "<br>"]), max_size=9)


@settings(derandomize=True)
@given(PHRASES, PHRASES)
def test_either_line_can_be_read_back_from_the_marks(old, new):
    marked = Marks().words(" ".join(old), " ".join(new))
    for words, dropped in ((old, r"\{\+.*?\+\}"), (new, r"\[-.*?-\]")):
        assert re.sub(rf"{dropped}|\[-|-\]|\{{\+|\+\}}| ", "", marked) == "".join(words).replace(
            " ", ""
        )


TEMPLATES = [
    *("# H{}", "## Sub {}", "Text {}", "- item {}", "> Label {}:", "```\n# code\nline {}\n```"),
    "| A | B{} |\n| --- | --- |\n| x | y |",
    "| A | B |\n| --- | --- |\n| x | {} |\n| z | z |",
]
BLOCKS = st.lists(
    st.builds(str.format, st.sampled_from(TEMPLATES), st.integers(0, 2)), max_size=8
).map("\n\n".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(BLOCKS, BLOCKS)
def test_no_new_or_lost_word_goes_unmarked(old, new):
    found = diff(old, new)
    assert bool(found) == (old != new)
    before, after = (set(re.findall(r"\w+", text)) for text in (old, new))
    for words, marked in ((before - after, r"\[-(.*?)-\]"), (after - before, r"\{\+(.*?)\+\}")):
        assert words <= set(re.findall(r"\w+", " ".join(re.findall(marked, found))))
    assert not any("code" in heading.name for heading in parse(found).headings)


def test_a_body_meant_for_some_readers_is_not_told():
    body = "<ac:rich-text-body><p>Salary {}</p></ac:rich-text-body>"
    old, new = (macro("show-if", body.format(pay), group="hr") for pay in (500, 750))
    assert diff_of("", "T", "<p>Open</p>", old, "T", "<p>Open</p>", new) == SAME
