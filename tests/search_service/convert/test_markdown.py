import re
import sys
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from search_service.convert.dom import MAX_DEPTH, MAX_HTML_CHARS
from search_service.convert.markdown import to_markdown
from search_service.errors import TooLarge
from search_service.reading.structure import parse

SITE = "https://wiki.example.com/confluence"


def convert(html):
    return to_markdown(html, SITE)


def code(text, brush="sql"):
    return (
        '<div class="code panel pdl"><div class="codeContent panelContent">'
        f'<pre class="syntaxhighlighter-pre" data-syntaxhighlighter-params="brush: {brush}; '
        f'gutter: false">{escape(text)}</pre></div></div>'
    )


def panel(kind, body, title=""):
    return (
        f'<div class="confluence-information-macro confluence-information-macro-{kind}">'
        + (f'<p class="title">{title}</p>' if title else "")
        + '<span class="aui-icon confluence-information-macro-icon">Icon</span>'
        f'<div class="confluence-information-macro-body">{body}</div></div>'
    )


def expand(title, body):
    return (
        '<div class="expand-container"><div class="expand-control"><button>'
        f'<span class="expand-control-text">{title}</span></button></div>'
        f'<div class="expand-content expand-hidden" style="display:none">{body}</div></div>'
    )


def table(*rows):
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="table-wrap"><table><colgroup><col/></colgroup>{body}</table></div>'


def jira(classes, summary, status):
    return (
        '<span class="confluence-jim-macro jira-issue" data-jira-key="OPS-7">'
        '<a class="jira-issue-key" href="https://jira.example.com/browse/OPS-7">'
        f'<span class="aui-icon {classes}"></span>OPS-7</a> - <span class="summary">{summary}'
        f'</span> <span class="aui-lozenge {classes}">{status}</span></span>'
    )


CASES = {
    "code": (code("SELECT 1\n  FROM t"), "```sql\nSELECT 1\n  FROM t\n```"),
    "code with the default brush": (code("ls -l", "java"), "```\nls -l\n```"),
    "code with a title and no pre": (
        '<div class="code panel"><div class="codeHeader panelHeader"><b>run.py</b></div>'
        '<div class="codeContent"><code class="language-python">if a:\n    b()</code></div></div>',
        "**run.py**\n\n```python\nif a:\n    b()\n```",
    ),
    "no-format": (
        '<div class="preformatted panel"><div class="preformattedContent"><pre>a<br>  b</pre>',
        "```\na\n  b\n```",
    ),
    "info": (panel("information", "<p>Text</p>"), "> **Info**\n>\n> Text"),
    "titled warning": (
        panel("warning", "<p>Text</p><style>p{color:red}</style><script>go()</script>", "Stop"),
        "> **Warning: Stop**\n>\n> Text",
    ),
    "nested panels keep their own titles": (
        panel("note", panel("tip", "<p>Text</p>", "Inner")),
        "> **Note**\n>\n> > **Tip: Inner**\n> >\n> > Text",
    ),
    "panel": (
        '<div class="panel"><div class="panelHeader"><b>Source</b></div>'
        '<div class="panelContent"><p>Text</p></div></div>',
        "> **Source**\n>\n> Text",
    ),
    "cloud note": (
        '<div class="panel" style="background-color: #EAE6FF"><div class="panelContent">Text',
        "> **Note**\n>\n> Text",
    ),
    "expand": (expand("More", "<p>Text</p>"), "> **Expand: More**\n>\n> Text"),
    "status": (
        '<span class="status-macro aui-lozenge">ГОТОВО</span> '
        '<span class="status-macro aui-lozenge aui-lozenge-error"></span>',
        "[ГОТОВО] [red]",
    ),
    "jira issue": (
        jira("", "Disk full", "Open"),
        "[OPS-7](https://jira.example.com/browse/OPS-7) Disk full [Open]",
    ),
    "jira placeholder": (
        jira("issue-placeholder", "Getting issue details...", "STATUS"),
        "[OPS-7](https://jira.example.com/browse/OPS-7)",
    ),
    "empty jira table": (
        '<div class="confluence-jim-macro jira-table"><div class="placeholder"></div></div>',
        "[Jira issues: shown only in a browser]",
    ),
    "contents and anchors": (
        '<div class="toc-macro"></div><h2><a class="confluence-anchor-link"></a><b>A</b></h2>',
        "## A",
    ),
    "include": ('<div data-macro-name="include"><p>Shared</p></div>', "Shared"),
    "tasks": (
        '<ul class="inline-task-list"><li class="checked"><span class="placeholder-inline-tasks">'
        'Done</span><ul class="inline-task-list"><li><p>Open</p></li></ul></li></ul>',
        "- [x] Done\n  - [ ] Open",
    ),
    "decision": ('<ul class="decision-list"><li>Ship</li></ul>', "- Decision: Ship"),
    "mention": ('<a class="confluence-userlink user-mention" href="/u">Анна К</a>', "@Анна К"),
    "emoticons": (
        '<img class="emoticon" data-emoticon-name="tick" alt="(галочка)">'
        '<img class="emoticon" data-emoticon-name="cross" data-emoji-fallback=":cross_mark:">'
        '<img class="emoticon" data-emoticon-name="blue-star" data-emoji-fallback="🚀">'
        '<img class="emoticon" data-emoticon-name="blue-star" data-emoji-shortname=":grin:" '
        'data-emoji-fallback="\\uD83D\\uDE01"><img class="emoticon" data-emoticon-name="heart">',
        "✅❌🚀:grin::heart:",
    ),
    "image": (
        '<img class="confluence-embedded-image" src="/confluence/download/thumbnails/1/a.png" '
        'data-image-src="/confluence/download/attachments/1/a.png?version=1&api=v2" '
        'data-linked-resource-default-alias="a.png"> <img alt="dot" src="data:image/png,A">',
        f'![a.png]({SITE}/download/attachments/1/a.png "read_content shows this picture") '
        "[picture: dot]",
    ),
    "file": (
        '<a class="confluence-embedded-file" href="/confluence/download/attachments/1/a.pdf" '
        'data-linked-resource-default-alias="a.pdf"><img src="/thumb.png"></a>',
        f"[a.pdf]({SITE}/download/attachments/1/a.pdf)",
    ),
    "links": (
        '<a href="/confluence/display/OPS/VPN">VPN</a> <a href="#top">up</a> '
        '<a href="javascript:go()">go</a> <a href="//[bad">bad</a> <a href="mailto:a@b.c">mail</a>',
        f"[VPN]({SITE}/display/OPS/VPN) up go bad [mail](mailto:a@b.c)",
    ),
    "layout": (
        '<div class="contentLayout2"><div class="columnLayout"><div class="cell">One</div>'
        '<div class="cell">Two</div></div></div>',
        "One\n\nTwo",
    ),
    "dates": (
        '<time datetime="2026-03-02">2 мар 2026</time>, <time datetime="2026-03-03"/> then',
        "2 мар 2026 (2026-03-02), 2026-03-03 then",
    ),
    "comment marker": ('a<span class="inline-comment-marker">b</span>c', "abc"),
    "app": (
        '<div class="ap-container" data-macro-name="poll"><script>x()</script></div>',
        "[poll macro: shown only in a browser]",
    ),
    "self-closed tags": ("<ul /><p /><h2>After</h2>", "## After"),
    "identifiers": ("<p>max_pool_size * 10<sup>3</sup></p>", "max_pool_size * 10^3"),
    "merged cells": (
        table(
            '<th>Host</th><th colspan="2">Ports</th>',
            '<td rowspan="2">db</td><td>1</td><td>a|b</td>',
            "<td>2</td>",
        ),
        "| Host | Ports | [← merged] |\n| --- | --- | --- |\n| db | 1 | a\\|b |\n| db | 2 |  |",
    ),
    "table with no header row": (
        table("<th>Owner</th><td>Ops</td>"),
        "|  |  |\n| --- | --- |\n| Owner | Ops |",
    ),
    "lists in a cell": (
        table("<th>Steps</th>", "<td><ol><li><p>a</p><ul><li>b</li></ul></li><li>c</li></ol></td>"),
        "| Steps |\n| --- |\n| 1. a<br>◦ b<br>2. c |",
    ),
    "code in a cell": (
        table("<th>Task</th><th>How</th>", "<td>Count</td><td>" + code("a\n  b") + "</td>"),
        "Task | How\n\n---\n\n**Task:**\n\nCount\n\n**How:**\n\n```sql\na\n  b\n```\n\n---",
    ),
    "table in a table": (
        table("<td>a</td><td>" + table("<th>x</th>", "<td>y</td>") + "</td>"),
        "---\n\na\n\n| x |\n| --- |\n| y |\n\n---",
    ),
    "fence split between spans": ("<p><span>`</span><span>``</span></p>", r"\`\`\`"),
    "markup after a line break in a list": (
        "<ul><li><p>a<br><b>b</b></p><h2>c</h2></li></ul>",
        "- a  \n  **b**\n\n  ## c",
    ),
    "text that looks like a tag": (
        "<p>&lt;your-token&gt; in <code>&lt;x&gt;</code></p>",
        "\\<your-token> in `<x>`",
    ),
    "a heading in a cell, and text that looks like one": (
        table("<th>a</th><th>b</th>", "<td><h2>Real</h2></td><td>&lt;h2&gt;Text&lt;/h2&gt;</td>"),
        "| a | b |\n| --- | --- |\n| <h2>Real</h2> | \\<h2>Text\\</h2> |",
    ),
    "empty": ("", ""),
    "neighbours with one mark": ("<code>a</code><code>b</code> <b>c</b><b>d</b>", "`ab` **cd**"),
    "an empty paragraph": ("<p />", ""),
    "three ways to strike": (
        '<s>a</s> <del>b </del><strike>c</strike> <span style="text-decoration:line-through">d',
        "~~a~~ ~~b~~ ~~c~~ ~~d~~",
    ),
    "struck rows, items and code": (
        table('<th>a</th></tr><tr style="text-decoration: line-through"><td>b</td>')
        + '<ul style="text-decoration: line-through"><li>c</li></ul><code>d <s>e</s></code>',
        "| a |\n| --- |\n| ~~b~~ |\n\n- ~~c~~\n\n`d` ~~e~~",
    ),
    "a struck cell merged downwards": (
        table("<th>a</th><th>b</th>", '<td rowspan="2"><s>5</s></td><td>x</td>', "<td>y</td>"),
        "| a | b |\n| --- | --- |\n| ~~5~~ | x |\n| ~~5~~ | y |",
    ),
    "text that looks like Markdown": (
        r"<p>__init__, *.csv, C:\Users, [a](b), ~5</p>",
        r"\_\_init\_\_, *.csv, C:\Users, [a\](b), ~5",
    ),
    "marks that form no pair": (
        "<p>_id</p><p>MY_VAR_</p><p>max_<span>pool</span>_size</p><p>2*3</p><p>2*3*4</p>",
        "_id\n\nMY_VAR_\n\nmax_pool_size\n\n2*3\n\n2\\*3\\*4",
    ),
    "paths and addresses stay as a person would copy them": (
        r"<p>\\srv\share, C:\Users\_a\*.txt (https://a.example/_b_/c). <b>/x/__y__</b> /a_b</p>",
        r"`\\srv\share`, `C:\Users\_a\*.txt` (`https://a.example/_b_/c`). **`/x/__y__`** /a_b",
    ),
    "subscripts that would read as emphasis": (
        "a <sub>1</sub> b<sub>i+1</sub>",
        r"a \_1 b\_(i+1)",
    ),
    "preformatted text": (
        "<pre>10<sup>6</sup> <s>5<del>0</del>0</s>750</pre>",
        "```\n10^6 ~~500~~750\n```",
    ),
    "a struck address": (
        '<a href="https://a.example"><s>https://a.example</s></a>',
        "[~~https://a.example~~](https://a.example)",
    ),
    "a long column name": (
        table("<th><p>m<sup>2</sup></p><p><s>old</s></p></th>", "<td><pre>a</pre></td>"),
        "m^2\n\n~~old~~\n\n---\n\n**m^2 \\~\\~old\\~\\~:**\n\n```\na\n```\n\n---",
    ),
    "invisible characters": ("<p>\u202a# C:\u200b\\a\u202c</p><p>\u200b</p>", r"\# C:\a"),
    "code beside code, and in a link": (
        '<code>a</code>\u200b<code>`b</code> <a href="https://a.example"><code>c]</code></a>',
        "`` a`b `` [`c]`](https://a.example)",
    ),
    "buttons": ("<button>Linux</button><button>Mac</button>", "Linux Mac"),
    "control characters and half an emoji": ("<p>a\x00\x07&#27;\ud83db</p>", "ab"),
    "numbers of steps": (
        '<ol start="3"><li>a</li><li></li><li value="9">b<ol type="a" start="2"><li>c</li></ol>',
        "3. a\n4.\n9. b\n   - b. c",
    ),
    "a list beside its item": ("<ul><li>a</li><ul><li>b</li></ul></ul>", "- a\n  - b"),
    "a link whose address or text would end it early": (
        '<a href="https://a.example/b (c)">d] e</a> <a href="https://a.example"></a>',
        r"[d\] e](https://a.example/b%20%28c%29) <https://a.example>",
    ),
    "a frame and a drawing": (
        '<iframe src="https://a.example/v"></iframe> <svg><text>A</text><text>B</text></svg>',
        "[embedded content](https://a.example/v) [drawing: A; B]",
    ),
}


@pytest.mark.parametrize(("html", "expected"), CASES.values(), ids=CASES)
def test_confluence_markup_keeps_its_meaning(html, expected):
    assert convert(html) == expected


def test_absurd_spans_do_not_inflate_a_table():
    markdown = convert(table(*['<td colspan="9999" rowspan="9999">word</td>'] * 50))
    assert markdown.count("word") == 50
    assert len(markdown) < 1000


@pytest.mark.parametrize("tag", ["div", "span", "blockquote"])
def test_deep_nesting_is_read_up_to_the_limit_and_refused_past_it(tag):
    usual = sys.getrecursionlimit()
    assert "word" in convert(f"<{tag}>" * MAX_DEPTH + "word")
    with pytest.raises(TooLarge, match="nested"):
        convert(f"<{tag}>" * 50_000 + "word")
    assert sys.getrecursionlimit() == usual


def test_oversized_html_is_refused():
    with pytest.raises(TooLarge, match="characters of HTML"):
        convert("a" * (MAX_HTML_CHARS + 1))


MARKS = [*"\\`*_~<>[]()&#!|-+=.:/1a ", "amp;", "__", "~~", "</span><span>"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(MARKS), max_size=8), st.sampled_from(["p", "h2", "li", "td"]))
def test_any_text_is_rendered_back_as_it_was(pieces, tag):
    inner = "".join(piece if "span" in piece else escape(piece) for piece in pieces)
    html = f"<{tag}><span>{inner}</span></{tag}>"
    html = {"li": f"<ul>{html}</ul>", "td": table(html)}.get(tag, html)
    back = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(convert(html))
    assert LexborHTMLParser(back).text().split() == LexborHTMLParser(html).text().split()


CONTAINERS = [
    lambda body: panel("note", body),
    lambda body: expand("More", body),
    lambda body: f"<ul><li>{body}</li></ul>",
    lambda body: f"<ol><li><p>item</p>{body}</li></ol>",
    lambda body: table("<th>A</th><th>B</th>", f"<td>cell</td><td>{body}</td>"),
    lambda body: table(f"<td>{body}</td>"),
]
LOOKALIKES = [
    "# ",
    "## ",
    "```",
    "~~~",
    "---",
    "===",
    "> ",
    "- ",
    "1. ",
    "|",
    " ",
    "word",
    "a_b",
    "* ",
    "+ ",
    "1) ",
    "\xa0",
    "\t",
    "#",
]
lookalike_lines = st.lists(
    st.lists(st.sampled_from(LOOKALIKES), min_size=1, max_size=4).map("".join), max_size=4
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(lookalike_lines, lookalike_lines, st.lists(st.sampled_from(CONTAINERS), max_size=3))
def test_only_real_headings_and_code_come_out_as_such(prose, source, containers):
    source = "\n".join(["first", "    indented", *source, "last"])
    html = f"<p>{'<br>'.join(map(escape, prose))}</p><h2>Real</h2>{code(source)}"
    for container in containers:
        html = container(html)
    markdown = convert(html + "<h1>End</h1>")

    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h2", "h1"]
    assert [token.content for token in tokens if token.type == "fence"] == [source + "\n"]
    assert [heading.name for heading in parse(markdown).headings] == ["Real", "End"]
    assert len(re.findall("word", markdown)) >= html.count("word")
