import itertools
import math
import random

import pytest

from simbench.report.statistics import kappa, pass_at_k, rate_of, skewness


# Newcombe, "Two-sided confidence intervals for the single proportion" (1998): the score method's examples.
@pytest.mark.parametrize(
    ("passed", "n", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_one_sample_each_gives_wilsons_interval(passed, n, low, high):
    rate = rate_of([1] * passed + [0] * (n - passed))
    assert (rate.value, rate.low, rate.high, rate.n) == pytest.approx((passed / n, low, high, n), abs=5e-5)


def test_each_bound_is_where_the_score_test_just_rejects():
    rate = rate_of([0.25, 1, 0, 0.5, 0.75, 0, 0.1])
    for bound in (rate.low, rate.high):
        assert abs(2.6 / 7 - bound) / math.sqrt(bound * (1 - bound) / 7) == pytest.approx(1.959964)


def test_the_ends_are_exact_and_nothing_has_no_rate():
    assert (rate_of([0] * 7).low, rate_of([1] * 7).high, rate_of([])) == (0, 1, None)


def test_the_interval_covers_the_truth_when_samples_of_an_instance_agree():
    """Most instances are always or never solved. Pooling their samples would give far too narrow a range."""
    chance, covered, covered_if_pooled = random.Random(1), 0, 0
    for _ in range(500):
        difficulties = [chance.betavariate(0.1, 0.3) for _ in range(40)]  # whose mean is 0.25
        samples = [[chance.random() < each for _ in range(10)] for each in difficulties]
        rate = rate_of([sum(each) / 10 for each in samples])
        pooled = rate_of([sample for each in samples for sample in each])
        covered += rate.low <= 0.25 <= rate.high
        covered_if_pooled += pooled.low <= 0.25 <= pooled.high
    assert covered >= 475 and covered_if_pooled < 300


def test_pass_at_k_is_the_share_of_all_draws_that_hold_a_pass():
    for n in range(1, 8):
        for passed, k in itertools.product(range(n + 1), range(1, n + 1)):
            draws = list(itertools.combinations([True] * passed + [False] * (n - passed), k))
            assert pass_at_k(n, passed, k) == pytest.approx(sum(map(any, draws)) / len(draws))
    assert pass_at_k(5000, 1, 2500) == 0.5


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ((20, 5, 10, 15), 0.4),  # agreement 0.70, by chance 0.50
        ((45, 15, 25, 15), 0.06 / 0.46),  # agreement 0.60, by chance 0.54
        ((3, 0, 0, 4), 1),
        ((0, 2, 2, 0), -1),
        ((5, 0, 5, 0), 0),
        ((9, 0, 0, 0), None),
        ((0, 0, 0, 0), None),
    ],
)
def test_kappa(matrix, expected):
    assert kappa(*matrix) == pytest.approx(expected)


def test_skewness():
    # The central moments are 12.5 and 45, and the adjustment for four values is sqrt(12) / 2.
    assert skewness([1, 2, 3, 10]) == pytest.approx(45 / 12.5**1.5 * math.sqrt(12) / 2)
    assert [skewness(each) for each in ([1, 2, 3], [1, 2], [4, 4, 4])] == [0, None, None]
