"""When the gate passes, fails and withholds its answer."""

import numpy as np
import pytest
from scipy import stats

from rrbstats import InputError, gate
from rrbstats.stats.sequential import SequentialDesign
from tests.factories import why_in_doubt
from tests.stats.references import NOISE, OTHER_NOISE, fieller, joined, runs, suite, t_test

STEADY = 100 + 0.1 * NOISE
DIRECTIONS = pytest.mark.parametrize(("metric", "worse"), [("throughput", -1), ("time", 1), ("memory", 1)])


def test_noisy_throughput_does_not_pass_on_the_hopeful_end_of_its_interval():
    assert gate([100, 110, 90], [95, 105, 85], 0.02, metric="throughput").status == "inconclusive"


@DIRECTIONS
def test_it_passes_exactly_when_the_worse_end_of_the_interval_is_within_the_limit(metric, worse):
    a, b = 100 + NOISE, 100 + 0.5 * worse + OTHER_NOISE
    worst = max(worse * end for end in fieller(a, b))
    row = gate(a, b, metric=metric).comparison.deciding
    limit = max(worse * row.change_low, worse * row.change_high)
    assert limit == pytest.approx(worst)
    assert gate(a, b, limit, metric=metric).status == "passed"
    assert gate(a, b, worst - 1e-6, metric=metric).status == "inconclusive"


@DIRECTIONS
def test_it_fails_exactly_when_the_estimate_is_beyond_the_limit(metric, worse):
    a, b = np.array([127.0, 128, 129]), np.array([127.0, 128, 129]) + 32 * worse
    assert gate(a, b, 0.2499, metric=metric).status == "failed"
    assert gate(a, b, 0.25, metric=metric).status == "inconclusive"


@DIRECTIONS
def test_it_fails_only_on_a_significant_change(metric, worse):
    a, b = 100 + NOISE, 100 + 3 * worse + OTHER_NOISE
    p = t_test(a, b).pvalue
    assert gate(a, b, metric=metric, confidence=1 - 1.01 * p).status == "failed"
    assert gate(a, b, metric=metric, confidence=1 - 0.99 * p).status == "inconclusive"


@DIRECTIONS
def test_the_default_limit_is_two_percent_and_gains_pass(metric, worse):
    statuses = [gate(STEADY, STEADY + worse * points, metric=metric).status for points in (-30, 1.5, 2.1)]
    assert statuses == ["passed", "passed", "failed"]


def test_only_a_pass_is_true():
    passed, *others = (gate(STEADY, STEADY + points, metric="time") for points in (0, 1.9, 5))
    assert passed
    passed.require()
    for outcome, word in zip(others, ("Inconclusive", "Failed"), strict=True):
        assert not outcome
        with pytest.raises(AssertionError, match=word):
            outcome.require()


def test_the_limit_is_a_fraction_that_may_be_zero():
    assert gate(STEADY, STEADY - 5, 0, metric="time").status == "passed"
    with pytest.raises(InputError, match=r"max_regression.*0\.02 for 2%"):
        gate(STEADY, STEADY, 2, metric="time")


def test_any_clear_rise_from_zero_fails():
    assert gate([0] * 5, STEADY / 1000, 0.9, metric="time").status == "failed"
    assert gate([0] * 5, STEADY, metric="throughput").status != "failed"


def test_a_fall_to_zero_from_a_noisy_baseline_is_inconclusive():
    outcome = gate([1, 10, 30], [0, 0, 0], metric="throughput")
    assert (outcome.status, outcome.more_runs) == ("inconclusive", None)


@pytest.mark.parametrize("candidate", [[50] * 3, [200] * 3])
def test_runs_without_spread_neither_pass_nor_fail(candidate):
    outcome = gate([100] * 3, candidate, metric="time")
    assert (outcome.status, bool(why_in_doubt(outcome)), outcome.more_runs) == ("inconclusive", True, None)


def test_times_of_zero_are_not_taken_for_a_clean_error_rate():
    assert gate([0] * 3, [0] * 3, metric="time").status == "inconclusive"


@pytest.mark.parametrize("scale", [0.5, 2])
def test_a_clear_change_in_unequal_work_neither_passes_nor_fails(scale):
    a, b = runs(thread=STEADY), runs({"failures": 1}, thread=scale * STEADY)
    outcome = gate(a, b, metric="thread_mean")
    assert outcome.status == "inconclusive"
    assert "unequal work" in why_in_doubt(outcome)


@pytest.mark.parametrize(
    ("errors", "status"),
    [
        pytest.param([0] * 5, "passed", id="none"),
        pytest.param([0, 0, 0, 0, 0.01], "passed", id="small and perhaps chance"),
        pytest.param([0, 0, 0, 0, 0.06], "inconclusive", id="large and perhaps chance"),
        pytest.param(0.009 + NOISE / 1e4, "inconclusive", id="small and significant"),
        pytest.param(0.011 + NOISE / 1e4, "failed", id="large and significant"),
        pytest.param([0.011] * 5, "failed", id="large and alike in every run"),
    ],
)
def test_errors_outweigh_speed(errors, status):
    assert gate(runs(time=STEADY, error_rate=[0] * 5), runs(time=STEADY / 2, error_rate=errors)).status == status


def test_fewer_errors_do_not_stand_in_the_way():
    assert gate(runs(time=STEADY, error_rate=0.5 + NOISE / 100), runs(time=STEADY, error_rate=[0] * 5))


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ([0] * 3, [0] * 3, "passed"),
        ([0.5] * 3, [0] * 3, "passed"),
        ([0.5] * 3, [0.5] * 3, "inconclusive"),
        ([0], [0], "inconclusive"),
    ],
)
def test_gating_on_the_error_rate(before, after, status):
    assert gate(before, after, metric="error_rate").status == status


def test_a_candidate_that_always_fails_is_judged_by_its_errors():
    a = runs(throughput=STEADY, request=STEADY, error_rate=[0] * 5)
    outcome = gate(a, runs(throughput=[0] * 5, error_rate=[1] * 5), metric="request_p50")
    assert (outcome.status, outcome.comparison.deciding.name) == ("failed", "error_rate")


def test_a_suite_that_lost_a_benchmark_does_not_pass():
    whole, part = suite(x=STEADY, y=STEADY, z=STEADY), suite(x=STEADY, y=STEADY)
    assert (gate(whole, whole).status, gate(part, whole).status) == ("passed", "passed")
    assert (gate(whole, part).status, why_in_doubt(gate(whole, part))) == ("inconclusive", "candidate lacks z")


def test_two_single_benchmarks_may_differ_in_name():
    assert gate(suite(old=STEADY), suite(new=STEADY)).status == "passed"


@pytest.mark.parametrize(("errors", "status"), [([0.5] * 5, "failed"), ([0, 0, 0, 0, 0.5], "inconclusive")])
def test_errors_in_one_benchmark_count_for_the_suite(errors, status):
    a = joined(suite(x=STEADY), runs({"benchmark": "y"}, time=STEADY, error_rate=[0] * 5))
    b = joined(suite(x=STEADY), runs({"benchmark": "y"}, time=STEADY, error_rate=errors))
    assert gate(a, b).status == status


@pytest.mark.parametrize(("points", "limit", "if_planned"), [(0, 0.05, "passed"), (5, 0.02, "failed")])
def test_a_recording_that_could_stop_early_needs_more_evidence(points, limit, if_planned):
    def status(details):
        a, b = (runs(details, rounds=range(5), time=times) for times in (100 + NOISE, 100 + points + OTHER_NOISE))
        return gate(a, b, limit).status

    assert status({}) == if_planned
    assert status({"design": SequentialDesign(20)}) == "inconclusive"


@DIRECTIONS
@pytest.mark.parametrize(("regression", "to_tell_from"), [(0.01, 0.02), (0.025, 0)])
def test_more_runs_are_the_fewest_that_would_probably_settle_it(metric, worse, regression, to_tell_from):
    a, b = 100 + 2 * NOISE, (1 + worse * regression) * (100 + 2 * OTHER_NOISE)
    gap = abs(np.log((1 + worse * regression) / (1 + worse * to_tell_from)))
    total = 5 + gate(a, b, 0.02, metric=metric).more_runs
    counts = np.array([total - 1, total])
    errors, dfs = 0.02 * np.sqrt(2 * 5 / counts), 2 * counts - 2
    too_few, enough = stats.nct.sf(stats.t.ppf(0.975, dfs), dfs, gap / errors)
    assert too_few < 0.8 <= enough
