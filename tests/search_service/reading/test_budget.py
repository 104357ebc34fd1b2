import json
import re
from dataclasses import asdict
from functools import partial
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from search_service.convert.markdown import to_markdown
from search_service.errors import ContentChanged, InvalidArgument, NotFound
from search_service.reading.budget import OutlineEntry, select
from search_service.reading.structure import parse

GUIDE = """Intro.

# Установка

## Шаг 1: ещё раз

First.

```sh
# not a heading
```

> ## In a panel
>
> Quoted.

# Notes

One.

# C++

Plus.

# C\\#

Sharp.

# Deploy [DONE] by @Anna Smith

Shipped.

# Notes

Two."""


def words(text):
    return re.findall(r"\w+", text)


def count_words(query, passages):
    return [sum(word in words(f"{h} {text}") for word in words(query)) for h, text in passages]


def read(markdown, section="", query="", cursor="", budget=20_000, scope="1"):
    asked = {"section": section, "query": query, "cursor": cursor}
    rank = partial(count_words, query)
    return select(parse(markdown), **asked, budget=budget, scope=scope, rank=rank)


def read_all(markdown, budget, **asked):
    portions = [read(markdown, budget=budget, **asked)]
    while portions[-1].next_cursor:
        portions.append(read(markdown, budget=budget, cursor=portions[-1].next_cursor))
    return portions


def cost(portion):
    values = asdict(portion)
    parts = (values[name] for name in ("markdown", "outline", "next_cursor", "warnings"))
    return sum(len(json.dumps(part, ensure_ascii=False, separators=(",", ":"))) for part in parts)


@pytest.mark.parametrize("markdown", [GUIDE, ""])
def test_a_text_that_fits_comes_whole_with_no_outline(markdown):
    portion = read(markdown)
    assert (portion.markdown, portion.outline, portion.next_cursor) == (markdown, [], "")
    assert portion.total_chars == len(markdown)


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("Установка", GUIDE[GUIDE.index("# Уст") : GUIDE.index("\n\n# Notes")]),
        ("шаг 1 - ЕЩЕ раз", "## Шаг 1: ещё раз\n\nFirst.\n\n```sh\n# not a heading\n```"),
        ("## In a  panel", "> ## In a panel\n>\n> Quoted."),
        ("Notes", "# Notes\n\nOne.\n\n[…]\n\n# Notes\n\nTwo."),
        ("c#", "# C\\#\n\nSharp."),
        ("Deploy by", "# Deploy [DONE] by @Anna Smith\n\nShipped."),
    ],
)
def test_sections_are_matched_forgivingly(section, expected):
    assert read(GUIDE, section=section).markdown == expected


LONG_NAME = " ".join(f"word{number}" for number in range(60))


@pytest.mark.parametrize(
    ("heading", "plain"),
    [
        ('<b>Set</b> <code>max_pool_size</code> in <a href="/a_(b)">[app]</a>', None),
        ("1. __init__ &amp; a*b*c &lt;T&gt; #", "1. __init__ & a*b*c <T> #"),
        ("First<br>second", "Firstsecond"),
        ('Plan <span class="status-macro">DONE</span> <time datetime="2026-01-02"/>', "Plan"),
        (LONG_NAME, LONG_NAME[:200]),
        (f'<span class="status-macro">NEW</span> {LONG_NAME}', LONG_NAME[:200]),
    ],
)
@pytest.mark.parametrize("frame", ["{}", "<table><tr><td>a<td>b<tr><td>c<td>{}</table>"])
def test_the_heading_of_a_search_hit_works_as_a_section(heading, plain, frame):
    html = "<h2>Other</h2>" + frame.format(f"<h2>{heading}</h2><p>Answer</p>") + "<h2>Last</h2>"
    markdown = to_markdown(html, "https://wiki.example.com")
    found = read(markdown, section=plain or "Set max_pool_size in [app]").markdown
    assert {"Answer", "Other", "Last"} & set(words(found)) == {"Answer"}


def test_a_guess_between_headings_names_the_others():
    portion = read("# Backup of files\n\nA\n\n# Backup plan\n\nB", section="backup")
    assert portion.markdown == "# Backup plan\n\nB"
    assert "Backup of files" in portion.warnings[0]


def test_an_unknown_section_lists_the_nearest():
    with pytest.raises(NotFound, match='nearest are "Установка"'):
        read(GUIDE, section="Устанвка")
    with pytest.raises(NotFound):
        read(GUIDE, section="not a heading")
    with pytest.raises(NotFound, match="no headings"):
        read("Text\n\n    # indented code", section="indented code")


def test_the_outline_drops_deep_levels_first_and_section_reaches_them():
    markdown = "".join(
        f"# Part {part}\n\n" + "".join(f"## Item {part}.{item}\n\nText.\n\n" for item in range(50))
        for part in range(5)
    )
    first, *rest = read_all(markdown, 2000)
    assert [e.heading for e in first.outline if e.level == 1] == [f"Part {n}" for n in range(5)]
    assert len(first.outline) + first.outline_omitted == 255
    assert not any(portion.outline for portion in rest)
    assert all(portion.markdown.startswith("#") for portion in rest)
    assert read(markdown, section="Item 4.49").markdown == "## Item 4.49\n\nText."


def test_cut_code_keeps_its_fence_and_indentation():
    lines = [f"    # line {number}" for number in range(300)]
    markdown = "\n".join(f"> {line}" for line in ["```python", *lines, "```"])
    parsed = [MarkdownIt().parse(portion.markdown) for portion in read_all(markdown, 700)]
    fences = [token.content for tokens in parsed for token in tokens if token.type == "fence"]
    assert len(fences) == len(parsed) > 1
    assert "".join(fences).splitlines() == lines


def test_a_cut_table_stays_a_table_and_its_columns_are_named():
    markdown = "| Host | Port |\n| --- | --- |\n" + "| db | 5432 |\n" * 200
    _, second, *_ = read_all(markdown, 700)
    assert "<td>5432</td>" in MarkdownIt().enable("table").render(second.markdown)
    assert second.warnings == ["The text starts inside a table with the columns | Host | Port |"]


def test_a_word_longer_than_the_budget_is_split():
    assert "".join(portion.markdown for portion in read_all("x" * 3000, 600)) == "x" * 3000
    assert "".join(portion.markdown for portion in read_all("tiny", 0)) == "tiny"


def test_query_gives_the_best_sections_first_and_drops_weak_ones():
    markdown = "# A\n\nred\n\n# B\n\nred green\n\n# C\n\nnone\n\n# D\n\nred green blue"
    found = read(markdown, query="red green blue").markdown
    assert found == "# D\n\nred green blue\n\n[…]\n\n# B\n\nred green"
    assert read(markdown, section="A", query="red green blue").markdown == "# A\n\nred"


def test_a_query_for_a_parent_heading_brings_its_text():
    assert "First." in read(GUIDE, query="Установка").markdown


@pytest.mark.parametrize("heading", ["", "# Huge\n\n"])
def test_query_finds_an_answer_deep_in_a_long_text(heading):
    portion = read(heading + "filler " * 50_000 + "needle " + "filler " * 50_000, query="needle")
    assert "needle" in portion.markdown
    assert portion.markdown.startswith(heading)
    assert len(portion.markdown) < 2000


ROWS = "".join(f"| host{n} | {n} | {'needle' if n in (70, 400) else 'hay'} |\n" for n in range(500))
HEAD = "| Host | Port | Note |\n| --- | --- | --- |\n"


def test_rows_of_a_long_table_come_with_their_column_names():
    found = read(f"# Hosts\n\nIntro\n\n{HEAD}{ROWS}\nAfter", query="needle")
    rows = "| host70 | 70 | needle |\n| host400 | 400 | needle |"
    assert found.markdown == f"# Hosts\n\n[…]\n\n{HEAD}{rows}"
    assert found.warnings == ["Only the table's matching rows are shown."]


def test_the_first_row_stands_for_a_missing_header():
    head = "| | | |\n| --- | --- | --- |\n| Host | Port | Note |\n"
    assert read(head + ROWS, query="host499").markdown == f"{head}| host499 | 499 | hay |"


@pytest.mark.parametrize("count", [900, 30_000])
def test_records_of_a_long_csv_come_whole_under_the_first_line(count):
    records = [f'disk{n};5" wide;"two\nlines"\n' for n in range(count)]
    markdown = f"```csv\nName;Size;Note\n{''.join(records)}```"
    found = read(markdown, query=f"disk7 disk{count - 1}").markdown
    assert found == f"```csv\nName;Size;Note\n{records[7]}{records[-1]}```"
    second = read(markdown, cursor=read(markdown).next_cursor)
    assert second.warnings == ["The text starts inside a table with the columns Name;Size;Note"]


def test_as_many_rows_come_as_fit_and_the_rest_are_counted():
    found = read(HEAD + ROWS, query="hay", budget=5000)
    count = found.markdown.count("hay")
    assert (count > 60, found.next_cursor) == (True, "")
    assert found.warnings == [f"These are the best {count} of 498 matching rows."]


def test_rows_are_not_called_matches_for_a_column_name():
    assert read(HEAD + ROWS, query="Port nobody").warnings[0].startswith("No row matches")


def test_struck_text_is_no_match():
    markdown = "# ~~old~~ A\n\nPort ~~old  \n8080~~ new\n\n# B\n\n`~~a~~`\n\n```\n~~b~~\n```"
    assert not read(markdown, query="old 8080").markdown
    assert "~~old  \n8080~~" in read(markdown, query="new").markdown
    assert read(markdown, query="a", section="B").markdown
    assert read(markdown, query="b").markdown
    assert read(markdown, query="absent").outline[0].heading == "~~old~~ A"


def test_a_query_with_no_match_gives_the_outline():
    portion = read("# A\n\nText", query="absent")
    assert (portion.markdown, portion.outline) == ("", [OutlineEntry(1, "A", 9)])
    assert "Nothing here matches" in portion.warnings[0]


def test_a_cursor_is_bound_to_its_content_text_and_request():
    markdown = "# A\n\n" + "word " * 500
    cursor = read(markdown, section="A", budget=600).next_cursor
    assert len(cursor) < 40
    assert read(markdown, section="A", cursor=cursor) == read(markdown, cursor=cursor)
    with pytest.raises(ContentChanged):
        read(markdown + "edit", cursor=cursor)
    with pytest.raises(InvalidArgument, match="other content"):
        read(markdown, cursor=cursor, scope="2")
    with pytest.raises(InvalidArgument, match="another `section`"):
        read(markdown, cursor=cursor, section="B")


@settings(derandomize=True)
@given(st.text(min_size=1).filter(str.strip))
def test_a_garbage_cursor_is_refused(cursor):
    with pytest.raises(InvalidArgument, match="cursor is damaged"):
        read(GUIDE, cursor=cursor)


PIECES = [
    *("\n# Same\n", "\n## Same\n", "\n### W W\n", "\n> ## W\n", "\n```W\n", "\n```\n", "\n> ~~~\n"),
    *("\n| W | W |\n| --- | --- |\n", "| W | W |\n", "| <h2>W</h2> | W |\n", "- W\n", "\n\n"),
    *("W ", "W\n", '"W"\t\\ ', "\x01 W😀 ", "needle ", "| needle | W |\n" * 9, "\n```csv\n"),
]


@st.composite
def documents(draw):
    runs = draw(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(1, 40)), max_size=25))
    numbers = iter(range(10**6))
    text = "# Same\n" + "".join(piece * times for piece, times in runs)
    return re.sub("W", lambda _: f"сло{next(numbers)}", text)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    documents(),
    st.integers(600, 2000),
    st.sampled_from([{}, {"section": "same"}, {"query": "needle"}]),
)
def test_portions_keep_the_budget_and_give_every_word_once(markdown, budget, asked):
    assert max(map(cost, read_all(markdown, budget, **asked))) <= budget
    # Or else a larger budget would pick more rows.
    with patch("search_service.reading.passages._MOST_ROWS", 8):
        whole = read(markdown, budget=10**6, **asked).markdown if asked else markdown
        portions = read_all(markdown, budget, **asked)
    assert [word for portion in portions for word in words(portion.markdown)] == words(whole)
    unique = [word for word in words(whole) if word.startswith("сло")]
    assert len(unique) == len(set(unique))
