import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.models.rewriter import MAX_REWRITES, parse_rewrites


@pytest.mark.parametrize(
    "reply",
    [
        "принять звонок\nперевести вызов",
        "Вот варианты:\n\n1. принять звонок\n2) **перевести вызов**\n\nНадеюсь, это поможет!",
        '- "принять звонок"\r\n* «перевести вызов»\r\n- Принять звонок\r\n- звонок',
        '["принять звонок", "перевести вызов"]',
        'Sure!\n```json\n{"queries": ["принять звонок", "перевести вызов"]}\n```',
        '[{"query": "принять звонок"}, {"query": "перевести вызов"}]',
        '[\n  "принять звонок",\n  "перевести вызов",',
        "```\nпринять звонок\nперевести вызов\n```",
        '<think>\n1. maybe ["x"]\n</think>\nпринять звонок\nперевести вызов',
        "the user wants\n- ideas\n</think>принять звонок\nперевести вызов",
    ],
)
def test_rewrites_are_found_in_whatever_a_model_wraps_them(reply):
    assert parse_rewrites(reply, "Звонок") == ["принять звонок", "перевести вызов"]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "<think>and so\non without end",
        "---\n```\n```",
        "1. **Call**: Pick up the phone, dial the number and wait for the answer.",
    ],
)
def test_a_reply_without_rewrites_gives_none(reply):
    assert parse_rewrites(reply, "звонок") == []


@settings(derandomize=True)
@given(st.text(st.sampled_from('[]{}",:\n 1.-`<>/thinkая')))
def test_any_reply_gives_a_few_single_lines(reply):
    rewrites = parse_rewrites(reply, "q")
    assert len(rewrites) <= MAX_REWRITES
    assert all(rewrite and "\n" not in rewrite for rewrite in rewrites)
