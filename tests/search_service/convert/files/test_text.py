"""Text, CSV, HTML and e-mail files, and their encodings."""

from email.message import EmailMessage

import pytest

from search_service.convert.markdown import to_markdown
from search_service.errors import InvalidArgument
from tests.support.files import converted, markdown_of

RUSSIAN = {
    "prose": "# Настройка сервера\n  порт: 80, ещё раз",
    "rows": "имя;сумма\nИванов;12,5",
    "log": "2026-03-02 INFO started\n2026-03-02 ERROR Ошибка при запуске\n" * 400 + ".",
    "codes": " ".join(f"код{number}x{number}" for number in range(2000)),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251", "koi8-r", "cp866"])
@pytest.mark.parametrize("name", RUSSIAN)
def test_russian_is_decoded_and_a_guessed_encoding_is_named(name, encoding):
    file = converted(RUSSIAN[name].replace("\n", "\r\n").encode(encoding), "a.txt")
    assert file.markdown == f"```\n{RUSSIAN[name]}\n```"
    assert (file.encoding, file.warnings) == ("" if "utf" in encoding else encoding, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Müller", "cp1252"),
        ("Name;Price\nCoffee;3 €", "cp1252"),
        ("INFO ok\n" * 40_000 + "Ошибка", "utf-8"),
        ("It’s done – see the café", "cp1252"),
        ("Zażółć gęślą jaźń, Łódź", "cp1250"),
        ("部门,电话\n财务部,204", "gb18030"),
        ("부서,전화\n경리부,204", "cp949"),
        ("Да", "cp1251"),
        ("Т-1 = 0301001", "utf-8"),
        ("~{ab~} +AGE-", "ascii"),
        ("Exported with no byte order mark", "utf-16-le"),
    ],
    ids=lambda text: text[:20],
)
def test_other_texts_are_decoded(text, encoding):
    assert markdown_of(text.encode(encoding), "a.md") == text


@pytest.mark.parametrize("text", ["Сервер перезапущен", "INFO ok\n" * 500 + "Müller"])
def test_one_stray_byte_spoils_one_character(text):
    file = converted(text.encode() + b"\xff ok", "a.md")
    assert (file.markdown, file.encoding) == (f"{text}\ufffd ok", "")
    assert "(1 in all)" in file.warnings[0]


def test_a_given_encoding_overrides_the_guess():
    file = converted("Müller".encode("cp1252"), "a.md", "Windows-1251")
    assert (file.markdown, file.encoding) == ("Mьller", "cp1251")


@pytest.mark.parametrize("encoding", ["klingon", "base64", "rot13", "idna", "a\0b"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(InvalidArgument, match="not a known text encoding"):
        converted(b"text", "a.txt", encoding)


def test_a_fence_in_text_stays_text_and_colour_codes_go():
    assert markdown_of("```\n\x1b[31mERROR\x1b[0m\x07", "a.log") == "````\n```\nERROR\n````"


@pytest.mark.parametrize(
    ("name", "text", "markdown"),
    [
        ("a.csv", 'a,b\r\n1,"x, y"\r\n', '```csv\na,b\n1,"x, y"\n```'),
        ("a.tsv", "a\tb\n1\t2", "```tsv\na\tb\n1\t2\n```"),
        ("a.csv", "\ufeffsep=;\r\na;b\r\n1;2", "```csv\na;b\n1;2\n```"),
        ("a.csv", "Rota;\n\na;b\n1;2", "```\nRota;\n```\n\n```csv\na;b\n1;2\n```"),
        ("a.csv", "name\nAnn", "```csv\nname\nAnn\n```"),
    ],
)
def test_a_table_starts_with_its_column_names(name, text, markdown):
    assert markdown_of(text, name) == markdown


def test_html_is_read_as_a_page():
    body = '<h1>Цены</h1><p><del>5</del> <a href="next.html">дальше</a></p>'
    html = f"<!DOCTYPE html><html><head><script>x=1</script><style>p{{}}</style></head><body>{body}"
    file = converted(html.encode("cp1251"), "a.htm")
    assert (file.markdown, file.encoding) == ("# Цены\n\n~~5~~ [дальше](next.html)", "cp1251")


def test_an_email_has_its_headers_its_richest_body_and_the_names_of_its_files():
    earlier, message = EmailMessage(), EmailMessage()
    earlier.set_content("Сколько стоит?", charset="koi8-r")
    message["From"], message["Subject"] = "ann@example.com", "Цена"
    message.set_content("500750")
    message.add_alternative("<p><s>500</s>750</p>", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="offer.pdf")
    message.add_attachment(earlier)
    assert markdown_of(bytes(message), "a.eml") == to_markdown(
        "<p>From: ann@example.com<br>Subject: Цена</p><p><s>500</s>750</p>"
        "<p>[Attached, not read: offer.pdf]</p><blockquote><pre>Сколько стоит?</pre></blockquote>",
        "",
    )


def test_an_email_with_an_unknown_charset_is_still_read():
    data = "Content-Type: text/plain; charset=unknown-8bit\n\nСервер перезапущен".encode("cp1251")
    assert "Сервер перезапущен" in markdown_of(data, "a.eml")


def test_html_is_read_in_the_encoding_that_it_declares():
    html = '<meta charset="iso-8859-2">\n<p>Miloš</p>'
    assert markdown_of(html.encode("iso-8859-2"), "a.html") == "Miloš"
