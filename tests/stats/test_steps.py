"""Steps and drift in one series."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import trends
from rrbstats import trend
from rrbstats.stats.steps.candidates import optimal_cuts
from rrbstats.stats.steps.levels import Level
from rrbstats.stats.steps.noise import normal_scores
from rrbstats.stats.steps.pruning import _student_t


def noisy(levels, lengths, seed=0, deviation=0.02):
    truth = np.repeat(levels, lengths)
    return truth * np.random.default_rng(seed).lognormal(0, deviation, len(truth))


def places(values, **options):
    return [step.index for step in trend(values, **options).steps]


@given(st.lists(st.integers(0, 20), min_size=3, max_size=13), st.integers(1, 40))
def test_the_cuts_are_those_of_brute_force(numbers, penalty):
    values = np.array(numbers, dtype=float)

    def cost(cuts):
        pieces = np.split(values, cuts)
        return sum(piece.var() * len(piece) for piece in pieces) + penalty * len(cuts)

    every = [cuts for size in range(4) for cuts in combinations(range(1, len(values)), size)]
    allowed = [cuts for cuts in every if all(end - start >= 3 for start, end in pairwise([0, *cuts, len(values)]))]
    assert cost(optimal_cuts(values, penalty)) == pytest.approx(min(map(cost, allowed)))


def test_scores_tests_and_lines_are_scipys():
    values = np.array([3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])
    assert normal_scores(values) == pytest.approx(stats.norm.ppf(stats.rankdata(values) / 13))
    assert _student_t(values[:5], values[5:]) == pytest.approx(abs(stats.ttest_ind(values[:5], values[5:]).statistic))
    wavy = np.arange(12) + np.sin(np.arange(12))
    line, reference = Level.through(wavy, 0, 12, sloping=True), stats.linregress(np.arange(12), wavy)
    assert (line.slope, line.slope_variance) == pytest.approx((reference.slope, reference.stderr**2))


@given(st.lists(st.floats(0, 1e12) | st.integers(0, 3), min_size=1, max_size=40))
def test_any_series_gives_steps_that_are_consistent(values):
    for step in trend(values).steps:
        assert 0 < step.earliest <= step.index <= step.latest < len(values)
        assert step.change_low <= step.change <= step.change_high


@given(st.integers(0, 1000), st.sampled_from([1e-9, 1e-3, 1e6]))
def test_the_unit_does_not_matter(seed, unit):
    values = noisy([1, 1.05, 0.8], [20, 15, 10], seed)
    assert places(values * unit) == places(values)


def test_a_step_has_its_place_size_and_direction():
    up, down = trend(noisy([100, 130, 104], [30, 20, 30]), better="lower").steps
    assert [(each.index, each.direction, each.verdict) for each in (up, down)] == [
        (30, "up", "regressed"),
        (50, "down", "improved"),
    ]
    assert up.change_low < 0.3 < up.change_high < 0.34
    assert -0.22 < down.change_low < -0.2 < down.change_high
    assert (up.last_good, up.first_bad, up.range) == ("29", "30", ("29", "30"))


@pytest.mark.parametrize("lengths", [(3, 3), (4, 3), (17, 3), (3, 17), (400, 3)])
def test_a_doubling_is_found_at_either_end_of_any_history(lengths):
    assert all(lengths[0] in places(noisy([1, 2], lengths, seed)) for seed in range(60))


def test_counts_step_exactly_even_from_zero():
    [step] = trend([0] * 8 + [25] * 4).steps
    assert (step.index, step.before, step.after, step.change) == (8, 0, pytest.approx(25), np.inf)
    [step] = trend([40] * 8 + [50] * 4).steps
    assert (step.change_low, step.change, step.change_high) == (0.25, 0.25, 0.25)


def test_a_step_within_the_margin_is_left_out():
    values = noisy([1, 1.02], [30, 30], deviation=0.001)
    assert (places(values), places(values, margin=0.03)) == ([30], [])


def test_only_a_short_level_that_comes_back_is_a_blip():
    assert places(noisy([1, 2, 1], [500, 5, 495])) == []
    assert places(noisy([1, 2, 1], [500, 20, 480])) == [500, 520]
    assert places(noisy([1, 2, 1.5], [500, 5, 495])) == [500, 505]


def test_many_sharp_steps_do_not_hide_each_other():
    levels = np.random.default_rng(1).permutation(12) * 0.15 + 1
    assert places(noisy(levels, [25] * 12, deviation=0.005)) == list(range(25, 300, 25))


@pytest.mark.parametrize("deviation", [0, 0.001, 0.02])
def test_drift_is_no_staircase(deviation):
    history = trend(noisy(np.linspace(100, 140, 100), 1, deviation=deviation))
    [drift] = history.drifts
    assert (history.steps, drift.start, drift.end) == ([], 0, 99)
    assert drift.change == pytest.approx(0.4, abs=0.025)


def test_a_step_is_told_from_the_drift_around_it():
    history = trend(noisy(np.linspace(100, 130, 120) * np.repeat([1, 1.25], 60), 1, deviation=0.01))
    [step] = history.steps
    assert (step.index, len(history.drifts)) == (60, 2)
    assert step.change_low < 0.25 < step.change_high


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "least", "most"),
    [
        (trends.normal, 0, 0.03),
        (trends.outliers, 0, 0.03),
        (trends.two_modes, 0, 0.03),
        (trends.autocorrelated, 0, 0.07),
        (trends.small_step, 0.8, 1),
    ],
)
def test_how_often_a_step_is_reported(make, least, most):
    rng = np.random.default_rng(5)
    assert least <= np.mean([bool(places(make(rng))) for _ in range(300)]) <= most
