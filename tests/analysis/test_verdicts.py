"""From runs to a verdict: which runs face which, what is estimated, and how it is judged."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from rrbstats import InputError, compare, compare_all
from rrbstats.stats.sequential import SequentialDesign
from tests.stats.references import NOISE, OTHER_NOISE, fieller, joined, runs, suite, t_test

STEADY = 100 + 0.1 * NOISE
A, B = 100 + NOISE, 105 + 1.5 * OTHER_NOISE


def interval(row):
    return row.change_low, row.change_high


def stoppable(times, max_rounds=10):
    return runs({"design": SequentialDesign(max_rounds)}, rounds=range(len(times)), time=times)


@pytest.mark.parametrize(
    ("metric", "up", "down"), [("throughput", "improved", "regressed"), ("time", "regressed", "improved")]
)
def test_a_verdict_needs_p_below_one_minus_the_confidence(metric, up, down):
    for a, b, verdict in ((A, B, up), (B, A, down), (A, 101.1 + 0.7 * OTHER_NOISE, up)):
        p = t_test(a, b).pvalue
        assert compare(a, b, metric=metric, confidence=1 - 1.01 * p).verdict == verdict
        assert compare(a, b, metric=metric, confidence=1 - 0.99 * p).verdict == "inconclusive"


@pytest.mark.parametrize(("a", "b", "otherwise"), [(A, B, "regressed"), (B, A, "improved")])
def test_equivalent_needs_the_whole_interval_inside_the_margin(a, b, otherwise):
    row = compare(a, b, metric="time").deciding
    assert interval(row) == pytest.approx(fieller(a, b))
    farthest = max(map(abs, interval(row)))
    assert compare(a, b, metric="time", margin=farthest + 1e-9).verdict == "equivalent"
    assert compare(a, b, metric="time", margin=farthest).verdict == otherwise


def test_the_first_look_on_paper():
    """After 3 of 10 rounds, 5% * (3 / 10) ** 2 = 0.45% may be spent."""
    a, b = [100, 102, 101], [105, 108, 105]
    result, p = compare(stoppable(a), stoppable(b)), t_test(a, b, paired=True).pvalue
    assert 0.0045 < p < 0.05
    assert result.verdict == "inconclusive"
    assert result.deciding.p_adjusted == pytest.approx(p * 0.05 / 0.0045)
    assert interval(result.deciding) == pytest.approx(fieller(a, b, 1 - 0.0045, paired=True))


def test_a_later_look_has_its_own_level_and_candidates_share_it():
    sides = {"a": stoppable(A), "clear": stoppable(B + 20), "same": stoppable(B - 5)}
    results, design = compare_all(sides), SequentialDesign(10)
    row, p = results["clear"].deciding, t_test(A, B + 20, paired=True).pvalue
    assert row.verdict == "regressed"
    assert row.p_adjusted == pytest.approx(p * 0.05 / design.level(5, 0.025))
    assert interval(row) == pytest.approx(fieller(A, B + 20, 1 - design.level(5, 0.05), paired=True))
    assert results["same"].deciding.p_adjusted == 1


def test_a_candidate_that_cannot_be_tested_takes_no_share():
    results = compare_all({"a": stoppable(A), "b": stoppable(B), "lone": stoppable([100])})
    assert results["b"].deciding.p_adjusted == compare(stoppable(A), stoppable(B)).deciding.p_adjusted


@pytest.mark.parametrize(("scale", "verdict"), [(0.5, "inconclusive"), (1, "inconclusive"), (2, "regressed")])
def test_a_candidate_that_fails_more_earns_no_good_verdict(scale, verdict):
    a, b = runs(time=STEADY, error_rate=[0] * 5), runs(time=scale * STEADY, error_rate=[0.5] * 5)
    assert compare(a, b).verdict == verdict


@pytest.mark.parametrize(
    ("a", "b", "metric", "words"),
    [
        (runs(time=[1]), runs(time=[2]), "time", "one run a side"),
        (runs(time=[1]), runs(time=B), "time", "a side with one run"),
        (runs(rounds=[0], time=[1]), runs(rounds=[0], time=[2]), "time", "one run a side"),
        (runs(time=[1, 1]), runs(time=[2, 2]), "time", "do not vary"),
        (runs(request=A), runs(request=B), "request_p0", "minimum or maximum"),
        (runs(request=A), runs(request=B), "request_p100", "minimum or maximum"),
        (runs({"pooled": frozenset({"request"})}, request=A), runs(request=B), "request_mean", "pools"),
        (runs({"pooled": frozenset({"request"})}, request=A), runs(request=B), "request_p50", "pools"),
    ],
)
def test_what_gets_no_test_and_no_verdict(a, b, metric, words):
    result = compare(a, b, metric=metric, percentiles=(), resamples=100)
    assert result.verdict == "inconclusive"
    assert np.isnan([result.deciding.p_value, *interval(result.deciding)]).all()
    assert words in result.sentence


@pytest.mark.parametrize(
    ("sizes", "verdict"), [((1000,), "improved"), ((1009, 1009), "improved"), ((1011,), "inconclusive")]
)
@pytest.mark.parametrize("counted", [True, False])
def test_thread_times_need_equal_work_to_within_one_percent(sizes, verdict, counted):
    def side(times, sizes):
        threads = [[time - index for index in range(len(sizes))] for time in times]
        if counted:
            return runs({"thread_sizes": sizes}, thread=threads, request=[np.ones(sum(sizes))] * 5)
        return runs(thread=threads, throughput=sum(sizes) / times)

    a, b = side(STEADY, (1000, 1000)), side(STEADY / 2, sizes)
    assert compare(a, b, metric="thread_mean", percentiles=(), resamples=100).verdict == verdict


def test_thread_times_stand_where_the_work_is_unknown():
    a, b = runs(thread=STEADY, throughput=1000 / STEADY), runs(thread=STEADY / 2)
    assert compare(a, b, metric="thread_mean", resamples=100).verdict == "improved"
    assert compare(b, b, metric="thread_mean", resamples=100).verdict == "equivalent"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(20, 24, "improved"), (0, 5, "improved"), (20, 26, "inconclusive"), (26, 20, "inconclusive")],
)
def test_redirects_may_differ_by_five_points(before, after, verdict):
    def side(redirects, times):
        return runs({"redirects": redirects}, request=np.outer(times, np.ones(100)), startup=times)

    result = compare(side(before, STEADY), side(after, STEADY / 2), percentiles=())
    assert (result["request_mean"].verdict, result["startup"].verdict) == (verdict, "improved")


@pytest.mark.parametrize(
    ("ours", "theirs", "paired", "pairs"),
    [
        (range(2), range(2), None, 2),
        (range(3), range(2), None, 2),
        (range(1), range(1), None, None),
        (range(4), range(2), None, None),
        (range(4), range(2), True, 2),
        (range(11), range(9), None, 9),
        (range(10), [*range(8), 20], None, None),
        (range(10), range(8), None, None),
        (range(3), range(3, 6), None, None),
        ([0, 1, 2, 2], range(3), None, None),
        (range(3), [0, 1, 2, 2], None, None),
        (range(3), range(3), False, None),
    ],
)
def test_runs_pair_when_nearly_all_share_a_round(ours, theirs, paired, pairs):
    a, b = np.sqrt(1 + np.arange(len(ours))), np.sqrt(3 + np.arange(len(theirs)))
    result = compare(runs(rounds=ours, time=a), runs(rounds=theirs, time=b), paired=paired)
    row, a, b = result.deciding, a[:pairs], b[:pairs]
    assert result.paired == bool(pairs)
    assert (row.baseline_runs, row.candidate_runs) == (len(a), len(b))
    assert (row.baseline, row.candidate) == pytest.approx((a.mean(), b.mean()))
    if pairs:
        assert row.p_value == pytest.approx(t_test(a, b, paired=True).pvalue)


def test_other_runs_pair_in_time_order():
    order = [3, 0, 4, 1, 2]
    shuffled = joined(*(runs({"started": 1000.0 + index}, time=[B[index]]) for index in order))
    row = compare(A, shuffled, metric="time", paired=True).deciding
    assert row.p_value == pytest.approx(t_test(A, B, paired=True).pvalue)
    with pytest.raises(InputError, match="cannot pair"):
        compare(A, B[:4], metric="time", paired=True)


@pytest.mark.parametrize("paired", [True, False])
def test_a_run_without_the_metric_takes_only_its_partner_with_it(paired):
    a = runs(rounds=range(5), time=A, memory=[None, *A[1:]], count=A)
    result = compare(a, runs(rounds=range(5), time=B, memory=B), paired=paired)
    assert result["memory"].p_value == pytest.approx(t_test(A[1:], B[1:] if paired else B, paired=paired).pvalue)
    assert result["time"].baseline_runs == 5
    assert "count" not in result


def test_a_suite_on_paper():
    old, new = {"x": A, "y": 3 * A[:4], "z": A}, {"x": B, "y": B[:3], "z": 2 * B}
    result = compare(suite(**old, lost=A), suite(**new, added=B), confidence=0.9)
    variances = np.array([sum((stats.sem(side[name]) / side[name].mean()) ** 2 for side in (old, new)) for name in old])
    dfs = [t_test(old[name], new[name]).df for name in old]
    means = [stats.gmean([times.mean() for times in side.values()]) for side in (old, new)]
    df, error = min(dfs), np.sqrt(variances).mean()

    row, log_ratio = result.deciding, np.log(means[1] / means[0])
    assert [row.baseline, row.candidate] == pytest.approx(means)
    assert (row.t, row.df) == pytest.approx((log_ratio / error, df))
    assert interval(row) == pytest.approx(np.expm1(stats.t.interval(0.9, df, log_ratio, error)))
    assert (row.baseline_runs, row.candidate_runs, result.unmatched) == (4, 3, ["lost", "added"])
    assert not result.paired


def test_a_benchmark_without_a_ratio_stays_out_of_the_geometric_mean():
    def side(times, zero, other):
        return joined(suite(x=times / 1000, zero=zero), runs({"benchmark": "other"}, **other))

    errors = {"error_rate": [0.5] * 5}
    for zeros in (([0] * 5, A), (A, [0] * 5)):
        result = compare(side(A, zeros[0], errors), side(B, zeros[1], errors), metric="time")
        assert (result.deciding.change, result.unmatched) == (pytest.approx(0.05), ["zero", "other"])


def test_suites_must_share_a_benchmark():
    with pytest.raises(InputError, match="share no benchmark"):
        compare(suite(x=A, y=A), suite(z=B))


@pytest.mark.parametrize(
    ("x", "y", "verdict"),
    [(STEADY, [1, 1], "regressed"), (STEADY, [1], "inconclusive"), ([1, 1], [1, 1], "inconclusive")],
)
def test_a_constant_benchmark_adds_no_noise_but_an_untested_one_bars_a_verdict(x, y, verdict):
    result = compare(suite(x=x, y=y), suite(x=2 * np.array(x), y=y))
    assert (result.verdict, bool(result.deciding.obstacle)) == (verdict, verdict == "inconclusive")


def test_a_suite_recorded_in_rounds_is_paired():
    def side(times):
        return joined(*(runs({"benchmark": name}, rounds=range(5), time=times) for name in "xy"))

    result = compare(side(A), side(B))
    assert result.paired
    assert result["y"].p_value == pytest.approx(t_test(A, B, paired=True).pvalue)


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(("metric", "statistic"), [("request_mean", np.mean), ("request_p50", np.median)])
def test_the_bootstrap_agrees_with_every_possible_resample(count, metric, statistic):
    a, b = (np.outer(times[:count], [0.99, 1, 1.03]) for times in (A, B))
    picks = np.array(list(product(range(count), repeat=count)))
    variance = sum(np.log(statistic(side[picks], axis=(1, 2))).var() for side in (a, b)) * count / (count - 1)
    sides = runs(request=a), runs(request=b)
    row = compare(*sides, metric=metric, interval="bootstrap", percentiles=(), resamples=3000).deciding
    assert row.t == pytest.approx(np.log(statistic(b) / statistic(a)) / np.sqrt(variance), rel=0.04)
    # Only the bootstrap's interval is symmetric on the log scale.
    assert np.log1p(interval(row)).mean() == pytest.approx(np.log1p(row.change), abs=1e-12)


def test_only_a_lone_file_of_boots_counts_them_as_runs():
    lone, several = runs(startup=[A]), runs(startup=np.outer(B, [0.9, 1.1]))
    assert compare(lone, several).deciding.p_value == pytest.approx(t_test(A, B).pvalue)
    assert compare(runs(time=[A]), runs(time=[2 * B])).verdict == "inconclusive"
    assert compare(runs(startup=[[1, 1.01]]), runs(startup=[[2, 2.01]])).verdict == "regressed"


@pytest.mark.parametrize(
    ("suppliers", "tail", "guarded"), [(3, 0.5, True), (3, 24.5, True), (3, 25, False), (4, 10, False)]
)
@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("swap", [False, True])
def test_a_tail_from_under_two_thirds_of_the_runs_is_also_tested_run_by_run(suppliers, tail, guarded, upper, swap):
    percent, outwards = (100 - tail, 1) if upper else (tail, -1)
    depths = np.linspace(0.9, 1, 600) + np.arange(6)[:, None] * 1e-8
    even = 10 + outwards * depths
    depths[suppliers:] *= 0.5
    lopsided = 10 + outwards * depths
    a, b = (even, lopsided) if swap else (lopsided, even)

    sides = runs(request=a), runs(request=b)
    row = compare(*sides, metric=f"request_p{percent}", percentiles=(), resamples=200).deciding
    low, high = fieller(*(np.percentile(side, percent, axis=1) for side in (a, b)))
    assert row.change == pytest.approx(np.percentile(b, percent) / np.percentile(a, percent) - 1)
    assert (row.change_low - 1e-9 < low < high < row.change_high + 1e-9) == guarded


def test_the_boots_of_one_round_are_not_paired_with_each_other():
    row = compare(runs(startup=[A]), runs(startup=[B]), paired=True).deciding
    assert row.p_value == pytest.approx(t_test(A, B).pvalue)
