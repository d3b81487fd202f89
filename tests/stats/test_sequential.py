import numpy as np
import pytest
from scipy import stats

from rrbstats.stats.sequential import SequentialDesign


@pytest.mark.parametrize(("cap", "alpha"), [(3, 0.05), (5, 0.05), (12, 0.05), (40, 0.05), (12, 0.01)])
def test_false_alarms_are_spent_as_promised_by_brute_force(cap, alpha):
    design, trials = SequentialDesign(cap), 200_000
    values = np.random.default_rng(cap).normal(size=(cap, trials))
    sums, squares, alarmed = values.cumsum(axis=0), (values**2).cumsum(axis=0), np.zeros(trials, bool)
    for n in range(3, cap + 1):
        t = sums[n - 1] / np.sqrt(n * (squares[n - 1] - sums[n - 1] ** 2 / n) / (n - 1))
        alarmed |= np.abs(t) > stats.t.isf(design.level(n, alpha) / 2, n - 1)
        promised = alpha * (n / cap) ** 2
        assert alarmed.mean() == pytest.approx(promised, abs=4 * np.sqrt(promised / trials))


def test_every_look_is_stricter_than_a_single_test():
    levels = [SequentialDesign(200).level(n, 0.05) for n in range(1, 210)]
    assert 0 < min(levels) <= max(levels) < 0.05


def test_no_look_of_a_long_design_spends_more_than_is_allowed_by_then():
    design = SequentialDesign(100)
    assert all(design.level(n, 0.05) <= 0.05 * (n / 100) ** 2 for n in range(3, 101))
