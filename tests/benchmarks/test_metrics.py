import pytest

from tests.benchmarks.metrics import average, judge, percentile


@pytest.mark.parametrize(
    ("ranked", "gains", "expected"),
    [
        ("abc", {"a": 1}, (1, 1, 0)),
        ("xya", {"a": 1}, (0.5, 0, 0)),
        ("", {"a": 1}, (0, 0, 1)),
        ("0123456789a", {"a": 1}, (0, 0, 1)),
        ("aa", {"a": 1, "b": 1}, (0.6131, 1, 0)),
        ("ba", {"a": 2, "b": 1}, (0.8597, 1, 0)),
        ("0123456789", dict.fromkeys("0123456789ab", 1), (1, 1, 0)),
    ],
)
def test_a_ranking_is_judged_on_its_first_ten(ranked, gains, expected):
    assert judge(list(ranked), gains) == pytest.approx(expected, abs=1e-4)


def test_each_measure_is_averaged_apart():
    assert average([judge(["a"], {"a": 1}), judge(list("xya"), {"a": 1})]) == (0.75, 0.5, 0)


def test_percentile_is_by_nearest_rank():
    assert percentile(range(200, 0, -1), 99) == 198
    assert percentile([3, 1, 2], 99) == 3
