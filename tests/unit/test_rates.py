import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wayfix_udfs.rates import rate_interval


def test_a_hand_worked_interval():
    # Rates without each group: 0.7, 0.5, 0.3, so the variance is 2 * 0.08 / 3 and 0.25 / that = 4.6875 trials count.
    # With t(2) = 4.30265 Wilson's margin is 0.5 * sqrt(s / (1 + s)), s = 18.51282 / 4.6875.
    assert rate_interval([1, 5, 9], [10, 10, 10], 0.95) == pytest.approx((0.05336, 0.94664), abs=1e-5)


def test_one_group_gives_no_interval():
    assert rate_interval([500, 0], [1000, 0], 0.95) == (None, None)


def test_all_hits_are_not_taken_for_certainty():
    assert rate_interval([1000] * 5, [1000] * 5, 0.95) == pytest.approx((5 / (5 + 2.77645**2), 1), abs=1e-5)


@pytest.mark.parametrize("n_groups", [5, 12, 40])
def test_the_interval_holds_the_rate_of_correlated_trials(n_groups):
    random = np.random.default_rng(n_groups)
    held = 0
    for _ in range(1000):
        totals = random.integers(50, 1500, n_groups)
        low, high = rate_interval(random.binomial(totals, random.beta(2, 4, n_groups)), totals, 0.95)
        held += low <= 1 / 3 <= high
    assert 930 <= held <= 985


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 50)), min_size=2, max_size=20))
def test_the_interval_surrounds_the_observed_rate(groups):
    hits, totals = [min(group) for group in groups], [total for _, total in groups]
    low, high = rate_interval(hits, totals, 0.95)
    assert 0 <= low <= sum(hits) / sum(totals) <= high <= 1
    assert low < high
