import pytest

from search_service.query.glossary import Glossary
from search_service.query.parse import parse
from search_service.query.terms import MAX_WORDS
from search_service.search import variants


def parsed(text):
    return parse(text, Glossary())


def topic(text):
    return [term.word for term in parsed(text).topic]


@pytest.mark.parametrize(
    ("text", "nouns"),
    [
        ("ПОРЯДОК СОГЛАСОВАНИЯ ДОКУМЕНТОВ", "порядок согласование документ"),
        ("КАК ОФОРМИТЬ ЗВОНОК В ДИРЕКТОРАТ", "звонок директорат"),
        ("как настроить VPN на ноутбуке", "vpn ноутбук"),
    ],
)
def test_the_noun_pass_keeps_nouns_as_lemmas(text, nouns):
    assert " ".join(variants.nouns(parsed(text))) == nouns


def test_variants_carry_the_weights_of_their_kind():
    found = variants.strict_variants(parsed("как оформить срочный звонок в директорат"))
    weights = {variant.words.to_lucene(): variant.weight for variant in found}
    assert weights["оформить срочный звонок директорат"] == 3.0
    assert weights["оформить срочный звонок"] == 2.5
    assert weights["звонок директорат"] == 2.0
    assert weights["директорат"] == 1.0


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Добрый день, коллеги! Подскажите, пожалуйста, где пропуск? Спасибо", ["пропуск"]),
        ("Hi team, could you help me reset my password? Thanks in advance", ["reset", "password"]),
        ("hello world", ["hello", "world"]),
        ("hello world example in Go", ["hello", "world", "example", "go"]),
        ("thank you letter template", ["thank", "letter", "template"]),
        ("Hi, where is the thank you page? Thank you!", ["thank", "page"]),
        ("how to say sorry to a customer", ["say", "sorry", "customer"]),
        ("best regards signature for email", ["best", "regards", "signature", "email"]),
        ("good morning message in Slack", ["good", "morning", "message", "slack"]),
        ("привет мир на языке Go", ["привет", "мир", "языке", "go"]),
        ("hi how do I reset a password", ["reset", "password"]),
        ("出差报销VPN", ["出差", "差报", "报销", "vpn"]),
        ('what does "thank you" mean here', ["thank", "mean"]),
        ("подарок на день рождения", ["подарок", "день", "рождения"]),
        ("IT", ["it"]),
        ("Hi-Fi звук в переговорной", ["hi", "fi", "звук", "переговорной"]),
        ("where is the thanks.html page", ["thanks", "html", "page"]),
        ("Hello, how to reset Windows Hello", ["reset", "windows", "hello"]),
        ("Добрый день коллеги как заменить коллеги пропуск", ["заменить", "коллеги", "пропуск"]),
    ],
)
def test_greetings_and_function_words_are_not_the_topic(text, kept):
    assert topic(text) == kept


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("jngecr", "отпуск"),
        ("rfr gjkexbnm ljcneg d cbcntve", "как получить доступ в систему"),
        (",.l;tn jnltkf", "бюджет отдела"),
        ("настройка зфыыцщкв", "настройка password"),
        ("kubectl get pods", "kubectl get pods"),
        ("JVM, TLS. 10 Gbps .csv", "JVM, TLS. 10 Gbps .csv"),
        (",fpf lfyys[", "база данных"),
        ("see ...] ...} ....", "see ...] ...} ...."),
        ('jngecr "ntcn"', 'отпуск "ntcn"'),
        ("nginx d.conf e.g. rds", "nginx d.conf e.g. rds"),
    ],
)
def test_the_wrong_keyboard_layout_is_retyped(typed, meant):
    assert parsed(typed).text == meant


@pytest.mark.parametrize(
    ("typo", "meant"), [("камандировка", "командировка"), ("pasword", "password"), ("vpn", "")]
)
def test_a_typo_gets_a_correction(typo, meant):
    assert parsed(typo).topic[0].correction == meant


@pytest.mark.parametrize(
    ("text", "literals"),
    [
        ('error "disk  full" and «нет места»', ("disk full", "нет места")),
        ("why (max_pool_size), getUserId or PROJ-123?", ("max_pool_size", "getUserId", "PROJ-123")),
        ("who had (#10452), or 89c1552's 2.4.1?", ("10452", "89c1552", "2.4.1")),
        ("服务器10.20.1.5的密码", ("10.20.1.5",)),
        ("C++ and a -> b", ("C++", "a -> b")),
        ('15" monitor or 17" laptop', ()),
        ("что-то про e-mail and/or почту", ()),
    ],
)
def test_phrases_and_identifiers_are_kept_whole(text, literals):
    assert parsed(text).literals == literals


def test_identifiers_are_sent_whole_and_split():
    sent = variants.word_forms(parsed("max_pool_size getUserId")).parts()
    assert {"max_pool_size", "pool", "getuserid", "user"} <= set(sent)


def test_both_spellings_of_yo_are_sent():
    assert {"учет", "учёт"} <= set(variants.word_forms(parsed("учет")).parts())


def test_a_pasted_text_is_cut_to_its_rarest_words():
    query = parsed("the " * 50 + " ".join(f"code{n}" for n in range(200)))
    assert len(query.terms) == MAX_WORDS
    assert "the" not in query.words


@pytest.mark.parametrize(
    ("pasted", "kept"),
    [
        ("от\u00adпуск за\u200bявка догово\u0301р", ["отпуск", "заявка", "договор"]),
        ("Acme™ №5", ["acme", "5"]),
        ("İstanbul 🚀", ["istanbul"]),
        ("छुट्टी नीति", ["छुट्टी", "नीति"]),
    ],
)
def test_marks_and_signs_neither_split_nor_join_words(pasted, kept):
    assert topic(pasted) == variants.full_phrase(parsed(pasted)).parts() == kept
