import pytest

from confluence_search.runtime.settings import SettingsError
from search_service.query.glossary import Glossary
from search_service.query.parse import parse

CLEAN = "ДМС = медицинская страховка\nPTO = отпуск = paid time off\n"


def load(tmp_path, data):
    path = tmp_path / "glossary.txt"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return Glossary.load(path)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1251"),
        "# Термины\n\n  ДМС=медицинская\u00a0страховка  # полис\nPTO => отпуск, paid time off",
        'sep=;\n"ДМС";"медицинская страховка";\nPTO;отпуск;paid time off\n;;\n',
        "ДМС\tмедицинская страховка\nPTO\tотпуск\tpaid time off\n",
        "Глоссарий компании\n\n1. ДМС → медицинская страховка\n2. PTO = отпуск = paid time off",
        'Terms,,\nAs of: May,,\nNo,Term,Synonyms,Owner\n1,ДМС,медицинская страховка,"HR, Legal"\n'
        '2,PTO,"отпуск, paid time off",HR\n3,СЭД,,IT\n',
        'Термин;Синонимы\nДМС;медицинская страховка\nPTO;"отпуск\npaid time off"\n',
        "Термин;Синоним 1;\nДМС;медицинская страховка;\nPTO;отпуск;paid time off\n",
        CLEAN.encode("koi8-r"),
        CLEAN.encode("cp866"),
        'ДМС = медицинская страховка\n"PTO = отпуск, paid time off"\n',
        "| Term | Aliases |\n|---|---|\n| **ДМС** | медицинская страховка |\n"
        "| PTO | отпуск, paid time off |\n",
        "- ДМС — медицинская страховка\n- PTO: отпуск, paid time off\n",
    ],
)
def test_a_glossary_reads_the_same_however_it_was_saved(tmp_path, data):
    glossary = load(tmp_path, data)
    assert glossary.synonyms(["где", "дмс"]) == ["медицинская страховка"]
    assert glossary.synonyms(["pto"]) == ["отпуск", "paid time off"]
    assert glossary.synonyms(["term", "термин", "hr", "1", "may"]) == []


def test_short_utf8_is_never_taken_for_another_encoding(tmp_path):
    assert load(tmp_path, "Т-1 = 0301001").synonyms(["0301001"]) == ["Т-1"]


@pytest.mark.parametrize(
    "data",
    [
        'Term,Definition\nHSE,"Health, safety and environment"\n',
        'Term,Owner,Meaning\r\nHSE,"Ann, Bo","Health, safety\r\nand environment"\r\n',
        "Термин;Расшифровка\nHSE;Health, safety and environment\n",
        "| Term | Definition |\n|---|---|\n| HSE | Health, safety and environment |\n",
        'HSE,"Health, safety and environment"\n',
        'HSE = "Health, safety and environment"\n',
    ],
)
def test_a_definition_or_a_quoted_phrase_is_not_split_at_its_commas(tmp_path, data):
    glossary = load(tmp_path, data)
    assert glossary.synonyms(["hse"]) == ["Health, safety and environment"]
    assert glossary.synonyms(["health", "ann"]) == []


def test_a_phrase_matches_in_any_form_but_only_whole(tmp_path):
    glossary = load(tmp_path, CLEAN)
    assert glossary.synonyms(["медицинской", "страховки"]) == ["ДМС"]
    assert glossary.synonyms(["медицинской", "справки"]) == []


def test_a_first_line_with_equals_signs_is_never_a_header(tmp_path):
    glossary = load(tmp_path, "перевод = платеж = транзакция")
    assert glossary.synonyms(["перевод"]) == ["платеж", "транзакция"]


def test_a_hash_within_a_term_is_not_a_comment(tmp_path):
    assert load(tmp_path, "C# = си шарп").synonyms(["си", "шарп"]) == ["C#"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN + "СЭД\n", "line 3"),
        ("Term,Synonyms\nДМС,\n", "no synonyms"),
        ("Term,Synonyms\n", "no synonyms"),
        ("Term;Description;Owner\nPTO;vacation;Bob\n", "line 1 looks like a header"),
        ("Словарь\n| Термин | Описание | Автор |\n| ДМС | полис | Аня |\n", "line 2 looks like a"),
        ("Term,Owner\nPTO,Bob\n", "line 1 looks like a header"),
        ("Name,Team\nPTO,HR\n", "line 1 looks like a header"),
        ("Name;Owner\nPTO;Bob\n", "line 1 looks like a header"),
        ("As of: May\nТермин\tОтветственный\nДМС\tАня\n", "line 2 looks like a header"),
        ("Term,Definition\nPTO,leave\nHSE,Health, safety\n", "line 3 has more cells"),
        ('Term,Synonym\nPTO,"leave\nHSE,safety\n', "line 2 opens a quote"),
        (CLEAN.encode() + b"a = \xff", "line 3 has a broken character"),
        (b"PK\x03\x04\0\0\xff", "not plain text"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, data, cause):
    with pytest.raises(SettingsError, match=f"GLOSSARY_FILE.*{cause}"):
        load(tmp_path, data)


@pytest.mark.parametrize(
    ("query", "expands"),
    [("лицензии на ПО", True), ("по", True), ("отчёт по отпускам", False), ("ОТЧЁТ ПО НДС", False)],
)
def test_an_abbreviation_is_told_from_the_function_word_it_spells(tmp_path, query, expands):
    glossary = load(tmp_path, "ПО = программное обеспечение")
    assert bool(parse(query, glossary).alternatives) == expands
