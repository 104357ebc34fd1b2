from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.convert import markers, storage_text


def sections_of(storage):
    sections = storage_text.sections_of(storage)
    return [tuple(map(markers.spelled_out, section)) for section in sections]


def macro(name, inner):
    return f'<ac:structured-macro ac:name="{name}">{inner}</ac:structured-macro>'


def test_text_is_split_under_its_headings():
    storage = (
        '<p>Lead</p><h2 id="a">R&amp;D <em>plan</em></h2><p>One</p><ul><li>t<b>w</b>o</li></ul>'
    )
    assert sections_of(storage) == [("", "Lead"), ("R&D plan", "One\n\ntwo")]


def test_code_is_text_and_its_settings_are_not():
    code = macro(
        "code",
        '<ac:parameter ac:name="language">html</ac:parameter><ac:parameter ac:name="empty" />'
        "<ac:plain-text-body><![CDATA[<h1>a &amp; b</h1>]]></ac:plain-text-body>",
    )
    assert sections_of(code) == [("", "<h1>a &amp; b</h1>")]


def test_what_a_reader_sees_of_macros_links_and_tasks_is_kept():
    storage = (
        macro("status", '<ac:parameter ac:name="title">DONE</ac:parameter>')
        + ' <ac:link><ri:page ri:content-title="VPN guide" /></ac:link>'
        + ' <time datetime="2026-03-02" />'
        + " <ac:task><ac:task-id>7</ac:task-id><ac:task-body>Call</ac:task-body></ac:task>"
        + "<ac:adf-extension><ac:adf-node><ac:adf-content><p>Note</p></ac:adf-content>"
        + "</ac:adf-node><ac:adf-fallback>Note</ac:adf-fallback></ac:adf-extension>"
    )
    assert sections_of(storage) == [("", "[DONE] VPN guide 2026-03-02 [ ] Call\n\nNote")]


def test_a_table_row_is_one_line():
    row = "<tr><th><p>Limit</p></th><td><p>15</p><p>minutes</p></td></tr>"
    lines = sections_of(f"<table><tbody>{row}{row}</tbody></table>")[0][1].splitlines()
    assert [" ".join(line.split()) for line in lines] == ["Limit | 15 minutes"] * 2


@settings(derandomize=True)
@given(st.text(st.sampled_from('<>&/![]hp1 "я;')))
def test_escaped_text_comes_back_as_it_was(text):
    assert sections_of(f"<p>{escape(text)}</p>") == [("", text.strip())]


def test_a_soft_hyphen_does_not_split_a_word():
    assert sections_of("<p>от&shy;пуск</p>") == [("", "отпуск")]
