"""Windows of one log, and a few boots under a budget, are less evidence than they look."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft, linalg, stats

from benchmarks.healthy_logs import verdict_of_days, wandering_day
from benchmarks.simulation import make_run
from rrbstats import compare, compare_all
from rrbstats.analysis.budgets import unseen_share
from rrbstats.stats.patterns import dependence


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(2, 60))
def test_dependence_agrees_with_full_covariance_matrices(length):
    series = np.random.default_rng(length).normal(size=length).cumsum()
    cosines = fft.dct(np.eye(length), norm="ortho", axis=0)[1:13]
    seen, likelihoods, variances = cosines @ series, [], []
    for memory in np.geomspace(0.2, max(length / 2, 6), 20):
        covariance = linalg.toeplitz(np.exp(-np.arange(length) / memory))
        expected = np.diag(cosines @ covariance @ cosines.T)
        scale = np.mean(seen**2 / expected)
        likelihoods.append(stats.norm.pdf(seen, scale=np.sqrt(scale * expected)).prod())
        variances.append(scale * covariance.mean())
    wanted = np.average(variances, weights=likelihoods) / stats.sem(series) ** 2
    assert dependence(series) == pytest.approx(max(1, wanted))


@pytest.mark.slow
def test_a_memory_of_six_hours_raises_few_alarms():
    assert sum(verdict_of_days(seed, 6) in ("improved", "regressed") for seed in range(60)) <= 8


def test_a_few_windows_count_for_less_than_as_many_boots():
    rng = np.random.default_rng(0)
    logs = [wandering_day(rng, 2, windows=4) for _ in range(2)]
    boots = [[make_run(run.samples) for run in log] for log in logs]
    windowed, booted = (compare(*sides, percentiles=[]).deciding for sides in (logs, boots))
    assert windowed.log_error > 1.5 * booted.log_error


def under_budget(samples, budget):
    runs = [make_run({"request": each}) for each in samples]
    return compare_all({"a": runs, "b": runs}, within=budget, percentiles=[], resamples=200)


def is_within(samples, budget):
    return bool(json.loads(under_budget(samples, budget).to_json())["ranking"]["within"])


def test_a_tail_needs_less_room_with_more_runs():
    samples = np.random.default_rng(0).lognormal(np.log(0.1), 0.5, (60, 1000))  # The true p99 is 320 ms.
    assert is_within(samples[:6], "request_p99<480ms")
    assert not is_within(samples[:6], "request_p99<370ms")
    assert is_within(samples, "request_p99<370ms")


def test_one_boot_with_stalls_keeps_a_p99_in_doubt():
    samples = np.random.default_rng(0).lognormal(np.log(0.1), 0.2, (10, 1000))
    assert is_within(samples, "request_p99<1s")
    samples[0, :35] = 1.1
    assert not is_within(samples, "request_p99<1s")


def test_the_output_says_what_the_runs_can_miss():
    samples = np.random.default_rng(0).lognormal(np.log(0.1), 0.2, (6, 200))
    said = " ".join(str(under_budget(samples, "request_p99<1s")).split())
    assert "6 runs can miss a slow kind of boot that makes up 39% of all boots" in said
    assert stats.binom.pmf(0, 6, unseen_share(6, 0.95)) == pytest.approx(0.05)
