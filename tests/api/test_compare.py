import json
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rrbstats
from benchmarks import calibration
from benchmarks.simulation import cohort, interleaved, run_of
from rrbstats import Cohort, InputError, compare, compare_all, load
from rrbstats.stats.intervals import holm
from tests.factories import codes, hyperfine, message, rrb, write, write_runs


def test_the_main_job(two_rubies):
    cohorts = load(two_rubies).split("RUBY_VERSION")
    result = compare(*cohorts.values())
    old, new = (each.to_frame().throughput for each in cohorts.values())
    frame = result.to_frame()
    assert result.verdict == "improved"
    assert result.caveats == []
    assert list(frame.index) == [
        *("throughput", "request_mean", "request_p50", "request_p90", "request_p95", "request_p99"),
        *("thread_p50", "thread_p90"),
    ]
    assert frame.p_value.throughput == pytest.approx(stats.ttest_ind(old, new, equal_var=False).pvalue)
    assert frame.p_adjusted.throughput == frame.p_value.throughput
    assert list(frame.p_adjusted[1:]) == pytest.approx(holm(list(frame.p_value[1:])))
    assert frame.baseline.request_p99 == pytest.approx(np.percentile(cohorts["2.9.0"].requests_frame().seconds, 99))
    assert result.sentence.startswith(
        f"2.10.0 handles {round(100 * (new.mean() / old.mean() - 1), 1):g}% more requests a second than 2.9.0"
    )
    assert frame.equals(compare(*cohorts.values()).to_frame())


@pytest.mark.parametrize("sizes", [(3, 3), (5, 20)])
@pytest.mark.slow
def test_false_alarms_and_coverage(sizes):
    alarms, covered, pooled = calibration.rates(sizes, luck=0.08, trials=250, resamples=200)
    assert (alarms < 0.085).all()
    assert (covered > 0.915).all()
    assert pooled > 0.4


def test_percentile_interval_equals_the_documented_recipe():
    rng = np.random.default_rng(0)
    sides = [cohort(rng, runs, threads=2, luck=0.1) for runs in (4, 7)]
    variances = []
    for side in sides:
        runs = np.array([run.samples["request"] for run in side])
        logs = np.log(np.percentile(runs[rng.integers(len(runs), size=(20_000, len(runs)))], 90, axis=(1, 2)))
        variances.append(logs.var() * len(runs) / (len(runs) - 1))
    df = sum(variances) ** 2 / (variances[0] ** 2 / 3 + variances[1] ** 2 / 6)
    row = compare(*sides)["request_p90"]
    half_width = np.log((1 + row.change_high) / (1 + row.change))
    assert half_width == pytest.approx(stats.t.ppf(0.975, df) * np.sqrt(sum(variances)), rel=0.03)


def test_repeating_requests_adds_no_certainty():
    rng = np.random.default_rng(0)
    sides = [cohort(rng, 5) for _ in range(2)]
    repeated = [Cohort(tuple(run_of(np.tile(np.array(run.threads), 10)) for run in side)) for side in sides]
    once, tenfold = (compare(*each).to_frame().p_value for each in (sides, repeated))
    assert list(tenfold) == pytest.approx(list(once), abs=0.03)


@pytest.mark.parametrize(
    ("candidate", "metric", "verdict"),
    [
        ([90, 90.1, 89.9], "time", "improved"),
        ([90, 90.1, 89.9], "throughput", "regressed"),
        ([110, 110.1, 109.9], "memory", "regressed"),
        ([100.4, 100.5, 100.6], "time", "equivalent"),
        ([90, 100, 110], "time", "inconclusive"),
    ],
)
@pytest.mark.parametrize("interval", ["fieller", "bootstrap"])
def test_verdicts(candidate, metric, verdict, interval):
    assert compare([100, 100.1, 99.9], candidate, metric=metric, interval=interval).verdict == verdict


def test_any_percentile_can_decide_and_extremes_have_no_interval(two_rubies):
    result = compare(*load(two_rubies).split("RUBY_VERSION").values(), metric="request_p99.5", percentiles=[0, 100])
    assert result.deciding.name == "request_p99.5"
    assert result.to_frame().change_low[["request_p0", "request_p100"]].isna().all()


def test_many_candidates_share_one_budget():
    sides = {"base": [10, 11, 12, 13], "near": [12.5, 13.5, 14.5, 15.5], "x": [10, 12, 11, 13.5], "y": [9, 12, 11, 13]}
    results = compare_all(sides, baseline="base", metric="time")
    assert compare(sides["base"], sides["near"], metric="time").verdict == "regressed"
    assert results["near"].verdict == "inconclusive"
    assert results["near"].deciding.p_adjusted == pytest.approx(3 * results["near"].deciding.p_value)
    assert "among 3 candidates" in results["near"].sentence
    assert list(results.to_frame().index) == [("near", "time"), ("x", "time"), ("y", "time")]


def test_boots_of_a_lone_file_are_the_units(tmp_path):
    boots = [6.0, 6.2, 6.1, 6.3], [7.0, 7.1, 7.3]
    result = compare(*(write(tmp_path / f"{len(each)}.json", rrb([], startup=each)) for each in boots))
    assert (result.deciding.name, result.verdict) == ("startup", "regressed")
    assert result.deciding.p_value == pytest.approx(stats.ttest_ind(*boots, equal_var=False).pvalue)
    assert "boots" in message(result, "too_few_runs")


def test_rounds_are_paired_whatever_that_does_to_p():
    a, b = interleaved(np.random.default_rng(1), 8, in_rounds=True)
    old, new = (side.to_frame().throughput for side in (a, b))
    paired, unpaired = compare(a, Cohort(b.runs[::-1])), compare(a, b, paired=False)
    assert paired.deciding.p_value == pytest.approx(stats.ttest_rel(old, new).pvalue)
    assert unpaired.deciding.p_value == pytest.approx(stats.ttest_ind(old, new, equal_var=False).pvalue)
    assert "paired t-test" in paired.method
    assert "Welch" in unpaired.method
    assert not compare(*interleaved(np.random.default_rng(1), 8)).paired


def test_pairing_cancels_drift_in_percentiles_too():
    drifting = {"scales": np.linspace(1, 2, 20), "alter": lambda times, side, _: times * (1.1 if side else 1)}
    sides = interleaved(np.random.default_rng(0), 10, in_rounds=True, **drifting)
    assert compare(*sides, metric="request_p50").verdict == "regressed"
    assert compare(*sides, metric="request_p50", paired=False).verdict == "inconclusive"


def test_a_run_without_its_partner_is_reported():
    a, b = interleaved(np.random.default_rng(1), 6, in_rounds=True)
    result = compare(a, Cohort(b.runs[:-1]))
    assert (result.paired, result.deciding.baseline_runs) == (True, 5)
    assert "unpaired_runs" in codes(result)
    assert not compare(a, Cohort(b.runs[:3])).paired


def test_suites_are_corrected_and_summed_up(tmp_path):
    noise = np.array([0.99, 1.0, 1.01, 1.0])
    a = write(tmp_path / "a.json", hyperfine(x=noise, y=100 * noise, z=3 * noise))
    b = write(tmp_path / "b.json", hyperfine(x=noise / 4, y=200 * noise, z=3 * noise))
    result = compare(a, b)
    frame = result.to_frame()
    assert list(frame.verdict) == ["improved", "improved", "regressed", "inconclusive"]
    assert frame.change["geometric mean"] == pytest.approx(0.5 ** (1 / 3) - 1)
    assert list(frame.p_adjusted[1:]) == pytest.approx(holm(list(frame.p_value[1:])))
    assert json.loads(result.to_json())["benchmarks"]["y"]["change"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (([1, 2], [3, 4]), {}, "never guessed"),
        (([1, float("nan")], [3, 4]), {"metric": "time"}, r"baseline\[1\]"),
        (([1, 2], [3, "4"]), {"metric": "time"}, r"candidate\[1\]"),
        (([], [3, 4]), {"metric": "time"}, "no runs"),
        (([1, 2], [3, 4]), {"metric": "thruput"}, "Did you mean 'throughput'"),
        (([1, 2], [3, 4]), {"metric": "time", "confidence": 95}, "confidence"),
        (([1, 2], [3, 4]), {"metric": "time", "margin": -1}, "margin"),
        (([1, 2], [3, 4, 5]), {"metric": "time", "paired": True}, "cannot pair"),
    ],
)
def test_bad_arguments(arguments, options, words):
    with pytest.raises(InputError, match=words):
        compare(*arguments, **options)


def test_a_metric_that_the_runs_lack(tmp_path):
    with pytest.raises(InputError, match=r"a has no memory\. It has: throughput"):
        compare(write_runs(tmp_path / "a"), write_runs(tmp_path / "b", seed=1), metric="memory")


def test_import_is_light():
    script = "import sys, rrbstats; print([m for m in ('pandas', 'matplotlib', 'scipy.stats') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
    assert all(hasattr(rrbstats, name) for name in rrbstats.__all__)


@pytest.mark.slow
def test_a_tail_that_one_run_supplies_raises_no_more_false_alarms():
    """The bootstrap alone gives about 25% here."""
    rng, p_values = np.random.default_rng(0), []
    for _ in range(200):
        a, b = (cohort(rng, runs, luck=0.08, spread=0.02, requests=20) for runs in (5, 20))
        row = compare(a, b, metric="request_p99", percentiles=(), resamples=200).deciding
        assert (row.p_value < 0.05) == (row.change_low * row.change_high > 0)
        p_values.append(row.p_value)
    assert np.mean(np.array(p_values) < 0.05) <= 0.06


def test_one_number_a_run_cannot_pose_as_requests():
    with pytest.raises(InputError, match="metric='time'"):
        compare([0.5, 0.7], [0.56, 0.57], metric="request_p99")


def test_a_startup_only_cohort_does_not_change_what_decides_the_others(two_rubies):
    write(two_rubies / "boots.json", rrb([], startup=[1, 2], environment={"RUBY_VERSION": "3.0"}))
    write(two_rubies / "both.json", rrb(startup=[1, 3], environment={"RUBY_VERSION": "2.9.0"}))
    results = compare_all(load(two_rubies).split("RUBY_VERSION"))
    assert [result.deciding.name for result in results.values()] == ["throughput", "startup"]
    assert "3.0 (startup time)" in str(results.overview())


def test_percentiles_may_be_any_iterable(two_rubies):
    assert "request_p75" in compare(two_rubies, two_rubies, percentiles=iter([75]))


def test_small_and_nearly_whole_percentages_keep_their_digits():
    result = compare([1, 1.000001, 0.999999], [1.00003, 1.000031, 1.000029], metric="time", confidence=0.9999)
    assert "at +0.003% (99.99% interval +0.002% to +0.004%" in result.sentence


@pytest.mark.parametrize(
    "durations",
    [
        np.array([900, 1000, 1100], "timedelta64[ms]"),
        np.array([9, 10, 11], "timedelta64[100ms]").astype("timedelta64[ns]"),
        pd.Series(pd.to_timedelta([0.9, 1, 1.1], "s")),
        [timedelta(seconds=each) for each in (0.9, 1, 1.1)],
    ],
)
def test_durations_keep_their_unit(durations):
    row = compare(durations, np.array([1, 2, 3], "timedelta64[s]"), metric="time").deciding
    assert (row.baseline, row.candidate) == pytest.approx((1, 2))


@pytest.mark.parametrize(
    ("durations", "metric"),
    [(np.array([1, 2], "timedelta64[s]"), "memory"), (np.array([1, "NaT"], "timedelta64[s]"), "time")],
)
def test_durations_that_are_no_measurement(durations, metric):
    with pytest.raises(InputError, match=r"baseline\[\d\]"):
        compare(durations, [1, 2], metric=metric)
