import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from rrbstats.stats.intervals import Estimate, contrast, geometric_mean, holm, overall_contrast
from rrbstats.stats.patterns import common_slope, outliers

sample = st.lists(st.integers(1, 10_000), min_size=2, max_size=12, unique=True).map(lambda xs: np.array(xs) / 100)


def means(a, b, **options):
    return contrast(Estimate.mean_of(np.array(a, float)), Estimate.mean_of(np.array(b, float)), **options)


@given(sample, sample)
def test_welch_equals_scipy(a, b):
    ours, theirs = means(a, b), stats.ttest_ind(b, a, equal_var=False)
    assert (ours.t, ours.df, ours.p_value) == pytest.approx((theirs.statistic, theirs.df, theirs.pvalue), abs=1e-9)
    assert (ours.difference_low, ours.difference_high) == pytest.approx(theirs.confidence_interval(), abs=1e-7)


@given(sample, sample)
def test_paired_equals_scipy(a, b):
    a, b = a[: len(b)], b[: len(a)]
    assume(np.ptp(b - a) > 1e-6)
    assert means(a, b, paired=True).p_value == pytest.approx(stats.ttest_rel(b, a).pvalue)


@given(sample, sample, st.booleans())
def test_fieller_ends_are_where_a_t_test_of_the_ratio_turns(a, b, paired):
    if paired:
        a, b = a[: len(b)], b[: len(a)]
    found = means(a, b, paired=paired)
    assume(not found.no_spread and found.change_high - found.change_low > 1e-6)
    assert found.change_low <= found.change <= found.change_high
    assert (found.p_value < 0.05) == (not found.change_low <= 0 <= found.change_high)
    for ratio in (1 + end for end in (found.change_low, found.change_high) if -1 < end < math.inf):
        test = stats.ttest_rel(b, ratio * a) if paired else stats.ttest_ind(b, ratio * a, equal_var=False)
        assert abs(test.statistic) == pytest.approx(stats.t.ppf(0.975, found.df), rel=1e-5)


@given(sample, sample, st.sampled_from([1e-200, 1e-9, 1e15]))
def test_swapping_negates_and_units_do_not_matter(a, b, unit):
    forward, backward = means(a, b), means(b * unit, a * unit)
    assert backward.t == pytest.approx(-forward.t, abs=1e-9)
    assert (1 + forward.change) * (1 + backward.change) == pytest.approx(1)


def test_holm_on_paper():
    assert holm([0.01, math.nan, 0.04, 0.03, 0.005]) == pytest.approx([0.03, math.nan, 0.06, 0.06, 0.02], nan_ok=True)
    assert holm([0.9, 0.8]) == [1, 1]


def test_geometric_mean_does_not_overflow():
    assert geometric_mean([1000] * 200) == pytest.approx(1000)


def test_interval_of_the_geometric_mean_covers_even_when_benchmarks_move_as_one():
    rng, ratios = np.random.default_rng(0), [0.5, 1.0, 1.1, 3.0]
    covered = []
    for _ in range(1000):
        a, b = rng.normal(1, 0.05, 5), rng.normal(1, 0.02, 8)
        overall = overall_contrast([means(a, ratio * b) for ratio in ratios], 0.95)
        covered.append(overall.change_low < stats.gmean(ratios) - 1 < overall.change_high)
    assert 0.93 < np.mean(covered) < 0.985


def test_slope_equals_scipy():
    x, y = np.arange(9.0), np.random.default_rng(1).normal(size=9)
    line, theirs = common_slope([(x, y)]), stats.linregress(x, y)
    assert (line.slope, line.error, line.p_value) == pytest.approx((theirs.slope, theirs.stderr, theirs.pvalue))


def test_outliers_keep_their_error_rate_and_do_not_mask_each_other():
    rng = np.random.default_rng(0)
    assert np.mean([bool(outliers(rng.normal(size=9), 0.05)) for _ in range(3000)]) == pytest.approx(0.05, abs=0.012)
    assert sorted(outliers(np.array([*rng.normal(size=9), 30, 30.5]), 0.005)) == [9, 10]


@given(sample, st.data())
def test_a_paired_interval_excludes_zero_exactly_when_p_is_small(a, data):
    b = a * 1.01 + np.array(data.draw(st.lists(st.integers(0, 100), min_size=len(a), max_size=len(a)))) / 100
    found = means(a, b, paired=True)
    assume(abs(found.p_value - 0.05) > 1e-6)
    assert (found.p_value < 0.05) == (found.change_low > 0)
