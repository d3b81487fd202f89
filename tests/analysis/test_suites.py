"""The benchmarks of one pass share its luck."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import suites
from benchmarks.simulation import changed
from rrbstats import compare
from rrbstats.runs import Round
from rrbstats.stats.sequential import SequentialDesign
from tests.factories import hyperfine, write


def passes(seed, count=5):
    return suites.suite(np.random.default_rng(seed), count, 0.3, in_files=True)


def geometric_means(runs):
    return stats.gmean(np.reshape([run.value("time") for run in runs], (-1, suites.BENCHMARKS)), axis=1)


def in_rounds(runs, **details):
    return [changed(run, round=Round("", int(run.path.stem)), path=None, **details) for run in runs]


def test_files_are_tested_by_their_geometric_means():
    a, b = passes(0), passes(1, 7)
    result, expected = compare(a, b), stats.ttest_ind(geometric_means(b), geometric_means(a), equal_var=False)
    assert (result.deciding.t, result.deciding.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert (result.deciding.baseline_runs, result.deciding.candidate_runs) == (5, 7)
    assert "one geometric mean a pass" in result.method


def test_rounds_are_paired_in_whatever_order_they_come():
    a, b = passes(0), passes(1)
    expected = stats.ttest_rel(geometric_means(b), geometric_means(a))
    assert compare(in_rounds(a), in_rounds(b)[::-1]).deciding.t == pytest.approx(expected.statistic)


def test_a_look_at_a_suite_counts_rounds_and_not_runs():
    design = SequentialDesign(40)
    a, b = (in_rounds(passes(seed), design=design) for seed in (0, 1))
    row = compare(a, b).deciding
    expected = stats.ttest_rel(geometric_means(b), geometric_means(a)).confidence_interval(1 - design.level(5, 0.05))
    assert (row.difference_low, row.difference_high) == pytest.approx(expected)
    assert row.p_adjusted == pytest.approx(min(1, row.p_value * 0.05 / design.level(5, 0.05)))


def test_an_incomplete_pass_falls_back_on_the_cautious_interval():
    result = compare(passes(0), passes(1)[:-1])
    assert not result.by_pass
    assert result.deciding.log_error == pytest.approx(np.mean([row.log_error for row in result.rows[1:]]))
    assert "any correlation" in result.method


def test_many_executions_in_a_file_are_still_one_pass(tmp_path):
    for name, lucks in (("a", [1, 1.1, 0.9]), ("b", [1.05, 1.15, 0.95])):
        for luck in lucks:
            times = luck * np.linspace(0.999, 1.001, 50)
            write(tmp_path / name / f"{luck}.json", hyperfine(x=times, y=2 * times))
    row = compare(tmp_path / "a", tmp_path / "b").deciding
    assert (row.baseline_runs, row.verdict) == (3, "inconclusive")


@pytest.mark.parametrize("in_files", [True, False])
@pytest.mark.slow
def test_correlated_benchmarks_raise_no_more_false_alarms(in_files):
    alarms, covered = suites.rates(4, 0.5, in_files, trials=120)
    assert alarms <= 0.08
    assert covered >= 0.9
