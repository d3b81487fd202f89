"""Exact values for the corners of the intervals, for power, and for patterns."""

import math

import numpy as np
import pytest
from scipy import stats

from rrbstats.stats.bootstrap import Pool, resampled_means, run_weights
from rrbstats.stats.intervals import Contrast, Estimate, confirmed, contrast, overall_contrast
from rrbstats.stats.patterns import Line, common_slope, outliers
from rrbstats.stats.power import power_of, runs_needed, smallest_effect, spread_interval
from rrbstats.stats.sequential import SequentialDesign
from rrbstats.stats.student import satterthwaite
from tests.stats.references import NOISE, OTHER_NOISE, fieller, t_test

A, B = 10 + NOISE, 17 + NOISE + 2 * OTHER_NOISE


def mean(values):
    return Estimate.mean_of(np.array(values, float))


def bootstrapped(value, draws, units=4):
    return Estimate(value, units, np.array(draws, float), bootstrapped=True)


@pytest.mark.parametrize("values", [A, A[:2] + 100, A * 1e-15, A * 1e15, [0.1, 0.2, 9]])
def test_the_interval_of_a_mean_is_students_and_stops_at_zero(values):
    low, high = stats.t.interval(0.9, len(values) - 1, np.mean(values), stats.sem(values))
    assert mean(values).interval(0.9) == pytest.approx((max(0, low), high), rel=1e-9, abs=0)


@pytest.mark.parametrize("values", [[1], [0, 0], [0.3, 0.1 + 0.2], [3e9, 3e9 + 1e-6]])
def test_no_interval_without_spread(values):
    assert np.isnan(mean(values).interval(0.95)).all()


def test_a_bootstrap_interval_is_on_the_log_scale_unless_something_is_zero():
    widening = stats.t.ppf(0.95, 3) * math.sqrt(4 / 3)
    half = widening * np.log(A / 20).std(ddof=1)
    assert bootstrapped(0.5, A / 20).interval(0.9) == pytest.approx(0.5 * np.exp([-half, half]))
    assert bootstrapped(1, [0, 1, 2]).interval(0.9) == pytest.approx((0, 1 + widening))
    assert bootstrapped(0, [1, 2, 3]).interval(0.9) == pytest.approx((0, widening))


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("unit", [1, 1e-15, 1e15])
def test_every_number_of_a_contrast_of_means(paired, unit):
    found, test = contrast(mean(unit * A), mean(unit * B), paired=paired), t_test(A, B, paired=paired)
    assert (found.change, found.difference / unit) == pytest.approx((0.7, 7))
    assert (found.t, found.df, found.p_value) == pytest.approx((test.statistic, test.df, test.pvalue))
    assert (found.difference_low / unit, found.difference_high / unit) == pytest.approx(test.confidence_interval())
    assert (found.change_low, found.change_high) == pytest.approx(fieller(A, B, paired=paired))
    assert found.log_error == pytest.approx(
        stats.sem(B / 17 - A / 10) if paired else math.hypot(1 / 10, stats.sem(B) / 17)
    )
    assert not found.no_spread


@pytest.mark.parametrize("paired", [False, True])
def test_a_contrast_of_bootstraps_is_a_t_test_of_logarithms(paired):
    found = contrast(bootstrapped(10, A), bootstrapped(17, B), paired=paired, confidence=0.9)
    variances = np.log([B / A] if paired else [A, B]).var(axis=1, ddof=1) * 4 / 3
    error, df = math.sqrt(variances.sum()), 3 * variances.sum() ** 2 / (variances**2).sum()
    assert (found.t, found.df, found.log_error) == pytest.approx((math.log(1.7) / error, df, error))
    assert found.p_value == pytest.approx(2 * stats.t.sf(math.log(1.7) / error, df))
    assert np.log1p([found.change_low, found.change_high]) == pytest.approx(
        stats.t.interval(0.9, df, math.log(1.7), error)
    )


def test_one_side_that_can_be_zero_keeps_both_on_the_plain_scale():
    found = contrast(bootstrapped(2, [1, 2, 3]), bootstrapped(1, [0, 1, 2]))
    assert found.t == pytest.approx(-1 / math.sqrt(2 * 4 / 3))


@pytest.mark.parametrize(
    ("a", "b"),
    [(mean([0, 0]), mean([0, 0])), (mean(A), mean(A + 1)), (bootstrapped(10, A), bootstrapped(20, 2 * A))],
)
def test_pairs_that_differ_alike_get_no_test(a, b):
    found = contrast(a, b, paired=True)
    assert found.no_spread
    assert math.isnan(found.p_value)


def test_a_side_of_zeros():
    rise, fall = contrast(mean([0] * 5), mean(A)), contrast(mean(A), mean([0] * 5))
    assert (rise.t, fall.t, fall.change) == pytest.approx((10, -10, -1))
    assert np.isnan([rise.change, rise.change_low, rise.change_high, fall.log_error]).all()


@pytest.mark.parametrize("paired", [False, True])
def test_fieller_holds_the_ratios_that_a_t_test_accepts_even_when_unbounded(paired):
    rng, ratios = np.random.default_rng(0), np.concatenate([[0], np.geomspace(1e-3, 1e3, 601)])
    no_change = np.argmin(abs(ratios - 1))
    for _ in range(150):
        a = rng.lognormal(0, rng.uniform(0.1, 1), 3)
        b = rng.lognormal(0, 1) * a ** rng.uniform(-1, 1.5) * rng.lognormal(0, rng.uniform(0, 0.3), 3)
        found = contrast(mean(a), mean(b), paired=paired)
        gaps = b - np.outer(ratios, a)
        variances = gaps.var(axis=1, ddof=1) if paired else b.var(ddof=1) + ratios**2 * a.var(ddof=1)
        accepted = abs(gaps.mean(axis=1)) <= stats.t.ppf(0.975, found.df) * np.sqrt(variances / 3)
        # Accepted ratios can form two rays. The interval is the estimate's, and the other if that holds no change.
        rays = np.cumsum(~accepted)
        own = rays[np.argmin(np.where(accepted, abs(ratios - 1 - found.change), np.inf))]
        kept = ratios[accepted & ((rays == own) | ((rays == rays[no_change]) & accepted[no_change]))]
        inside = ratios[(found.change_low <= ratios - 1) & (ratios - 1 <= found.change_high)]
        assert found.change_low >= -1
        assert (inside[0], inside[-1]) == (kept[0], kept[-1])


def outcome(t, p_value, low, high, log_error):
    return Contrast(0.1, 1, low, high, 10 * low, 10 * high, t, df=abs(t) + 1, p_value=p_value, log_error=log_error)


def test_a_confirmed_contrast_claims_only_what_both_tests_do():
    strong, weak = outcome(4, 0.01, 0.1, 0.5, 0.03), outcome(0.2, 0.8, -0.2, 0.3, 0.04)
    assert confirmed(strong, weak) == outcome(0.2, 0.8, -0.2, 0.5, pytest.approx(0.6))
    assert confirmed(weak, strong) == outcome(0.2, 0.8, -0.2, 0.5, 0.04)
    assert confirmed(strong, outcome(-5, 0.001, -0.3, -0.1, 0.01)).p_value == 1
    assert confirmed(strong, outcome(0, 1, -0.3, 0.3, 0.05)).log_error == 0.05
    assert confirmed(outcome(0, 1, -0.3, 0.3, 0.05), strong).p_value == 1
    assert confirmed(strong, Contrast(0.1, 1)) == strong


def test_an_overall_contrast_tells_no_spread_from_no_test():
    constant, untested = Contrast(3, 3, no_spread=True), Contrast(0, 0)
    assert overall_contrast([constant, constant], 0.95).no_spread
    found = overall_contrast([constant, untested], 0.95)
    assert (found.change, found.no_spread, math.isnan(found.p_value)) == (pytest.approx(1), False, True)


def test_a_bound_too_large_for_a_float_is_unbounded():
    found = contrast(bootstrapped(1, [1e-30, 1], units=2), bootstrapped(1, [1, 1], units=2), confidence=0.99)
    assert (found.change_low, found.change_high) == (-1, math.inf)


def test_satterthwaite_on_paper():
    assert satterthwaite([1, 3], [2, 9]) == pytest.approx(16 / (1 / 2 + 9 / 9))
    assert satterthwaite([0, 0], [2, 9]) == 11


@pytest.mark.parametrize(("paired", "df"), [(True, 6), (False, 12)])
def test_power_equals_scipy(paired, df):
    design = {"paired": paired, "confidence": 0.9}
    power = stats.nct.sf(stats.t.ppf(0.95, df), df, 0.03 * math.sqrt(7) / 0.04)
    assert power_of(7, -0.03, 0.04, **design) == pytest.approx(power)
    assert smallest_effect(7, 0.04, power=power, **design) == pytest.approx(0.03)
    assert [runs_needed(0.03, 0.04, power=power + step, **design) for step in (-1e-6, 1e-6)] == [7, 8]


def test_the_fewest_and_the_most_runs():
    design = {"paired": True, "confidence": 0.95, "power": 0.8}
    assert [runs_needed(effect, 0.01, **design) for effect in (10, 1e-9)] == [2, 1_000_000]
    assert power_of(1000, 10, 0.01, paired=True, confidence=0.95) == 1
    effect = smallest_effect(2, 100, paired=True, confidence=0.999, power=0.8)
    assert stats.nct.sf(stats.t.ppf(0.9995, 1), 1, effect * math.sqrt(2) / 100) == pytest.approx(0.8)


def test_spread_interval_equals_scipy():
    assert spread_interval(3, 7, 0.9) == pytest.approx(3 * np.sqrt(7 / stats.chi2.ppf([0.95, 0.05], 7)))


def test_parallel_lines_equal_least_squares():
    x = np.arange(5.0)
    design = np.column_stack([np.tile(x, 2), np.repeat(np.eye(2), 5, axis=0)])
    (slope, *_), [squares], *_ = np.linalg.lstsq(design, np.concatenate([A, B]))
    error = math.sqrt(squares / 7 * np.linalg.inv(design.T @ design)[0, 0])
    assert common_slope([(x, A), (x, B)]) == pytest.approx((slope, error, 7))
    assert common_slope([(x[:3], A[:3])]).error == pytest.approx(stats.linregress(x[:3], A[:3]).stderr)
    assert math.isnan(common_slope([(x[:2], A[:2])]).error)
    assert (Line(2, 0, 3).p_value, Line(0, 0, 3).p_value) == (0, 1)


@pytest.mark.parametrize("values", [[1, 2, 4, 15], [40, 42, 41, 30, 44, 43, 41.5]])
def test_an_outlier_is_flagged_at_grubbss_level(values):
    count, scores = len(values), abs(stats.zscore(values, ddof=1))
    t = math.sqrt(count * (count - 2) * scores.max() ** 2 / ((count - 1) ** 2 - count * scores.max() ** 2))
    level = 2 * count * stats.t.sf(t, count - 2)
    assert outliers(np.array(values, float), 1.001 * level) == [scores.argmax()]
    assert outliers(np.array(values, float), 0.999 * level) == []


@pytest.mark.parametrize(("count", "most"), [(3, 0), (4, 1), (9, 1), (10, 2), (100, 10)])
def test_a_fifth_of_the_values_and_at_most_ten_can_be_outliers(count, most):
    assert outliers(100.0 ** -np.arange(count) * 1e100, 0.05) == list(range(most))


def test_outliers_among_equal_values():
    assert (outliers(np.ones(5), 0.05), outliers(np.array([1, 1, 1.5, 1]), 0.05)) == ([], [2])


@pytest.mark.parametrize("as_counts", [False, True])
def test_effective_runs_on_paper(as_counts):
    pool = Pool([np.array([1.0, 5, 5, 5]), np.array([1.0, 2, 6])])
    if as_counts:
        pool = Pool([np.array([1.0, 5]), np.array([1.0, 2, 6])], [np.array([1.0, 3]), np.ones(3)])
    assert pool.effective_runs(5, above=True) == pytest.approx((3 + 1) ** 2 / (9 + 1))
    assert pool.effective_runs(2, above=False) == pytest.approx((1 + 2) ** 2 / (1 + 4))


def test_pooled_percentiles_equal_numpy():
    percents = [0, 1, 37.5, 50, 99, 100]
    assert Pool([A, B]).percentiles(percents) == pytest.approx(np.percentile([A, B], percents))


def test_resampled_means_are_the_means_of_the_resamples():
    [weights] = run_weights(5, 20, seed=1)
    assert resampled_means(A, 20, seed=1) == pytest.approx([np.repeat(A, row.astype(int)).mean() for row in weights])


def test_looks_before_the_first_and_after_the_last_take_the_nearest_level():
    design = SequentialDesign(4)
    first, last = design.level(3, 0.05), design.level(4, 0.05)
    assert first == pytest.approx(0.05 * 9 / 16)
    assert [design.level(rounds, 0.05) for rounds in (1, 2, 5)] == [first, first, last]
    assert first < last < 0.05


@pytest.mark.parametrize("alpha", [0.05, 0.5])
def test_false_alarms_by_quasi_random_integration(alpha):
    """A large alpha magnifies any fault in carrying the statistic from look to look."""
    design = SequentialDesign(6)
    values = stats.qmc.MultivariateNormalQMC(np.zeros(6), seed=0).random(2**18).T
    alarmed = np.zeros(2**18, bool)
    for rounds in range(3, 7):
        t = values[:rounds].mean(axis=0) / values[:rounds].std(axis=0, ddof=1) * math.sqrt(rounds)
        alarmed |= abs(t) > stats.t.isf(design.level(rounds, alpha) / 2, rounds - 1)
        assert alarmed.mean() == pytest.approx(alpha * (rounds / 6) ** 2, abs=0.001)
