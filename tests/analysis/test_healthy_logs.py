"""Logs of one program pass, and what lets them pass does not hide a regression."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import healthy_logs
from benchmarks.healthy_logs import SCENARIOS, gate_of, log_run, side, verdict_of_days
from rrbstats import compare, gate, load
from rrbstats.stats.patterns import homogeneity_p
from tests.factories import codes, why_in_doubt, write


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_healthy_logs_pass_and_slowed_ones_do_not(scenario):
    assert sum(not gate_of(scenario, seed) for seed in range(40)) <= 4
    assert sum(bool(gate_of(scenario, seed, beyond_the_limit=True)) for seed in range(40)) <= 3


@pytest.mark.slow
def test_windows_of_a_wandering_log_raise_few_false_alarms():
    assert sum(verdict_of_days(seed, 2) in ("improved", "regressed") for seed in range(100)) <= 10
    assert sum(verdict_of_days(seed, 2, 1.15) == "regressed" for seed in range(20)) >= 19


def test_the_simulated_runs_are_those_that_a_log_gives(tmp_path):
    pages, ms, failed = np.array([0, 1, 1, 0]), np.array([12.4, 30.6, 2, 9]), np.array([False, False, True, False])
    text = "".join(
        f"[r{n}] Processing by Page{pages[n]}Controller#show as HTML\n"
        f"[r{n}] Completed {404 if failed[n] else 200} OK in {ms[n]:.0f}ms\n"
        for n in range(4)
    )
    [read], made = load(write(tmp_path / "production.log", text)), log_run(pages, ms, failed)
    np.testing.assert_equal(dict(read.samples), dict(made.samples))
    assert read.load == made.load
    assert read.requests.endpoints.counts() == made.requests.endpoints.counts()
    assert read.requests.endpoints.failures == made.requests.endpoints.failures


def logs(counts, means, seed=0):
    rng, pages = np.random.default_rng(seed), np.repeat(range(len(counts)), counts)
    return [log_run(pages, np.array(means)[pages] * rng.lognormal(0, 0.05, len(pages)), pages < 0) for _ in range(5)]


def test_sides_are_compared_at_the_baselines_mix():
    # The slow page is 30% slower but asked for less, so the plain mean falls from 550 to 340 ms.
    outcome = gate(logs([100, 100], [100, 1000]), logs([160, 40], [100, 1300], 1), 0.1)
    assert outcome.comparison["request_mean"].candidate == pytest.approx(0.7, rel=0.01)
    assert outcome.comparison["request_p90"].change == pytest.approx(0.3, abs=0.02)
    assert outcome.status == "failed"
    assert "weighted to the baseline's mix" in outcome.comparison.method


def test_a_new_quick_endpoint_cannot_be_evened_out_and_withholds_the_verdict():
    result = compare(logs([100, 100], [100, 200]), logs([100, 100, 200], [100, 200, 5], 1))
    assert (result.verdict, codes(result)) == ("inconclusive", ["endpoint_mix"])


def test_mixes_that_differ_by_chance_give_no_finding(monkeypatch):
    monkeypatch.setattr(healthy_logs, "REQUESTS", 60)
    rngs, means = map(np.random.default_rng, range(20)), np.array([10.0, 30, 100, 900])
    results = [compare(side(rng, means), side(rng, means), percentiles=[]) for rng in rngs]
    assert sum("endpoint_mix" in codes(result) for result in results) <= 1


@pytest.mark.parametrize("median", [14.6, 15.0, 15.45])
def test_a_rounded_percentile_is_placed_within_its_millisecond(median):
    rng, pages = np.random.default_rng(0), np.zeros(4000, int)
    a, b = ([log_run(pages, rng.lognormal(np.log(ms), 0.2, 4000), pages < 0) for _ in range(5)] for ms in (15, median))
    assert compare(a, b, metric="request_p50").deciding.candidate == pytest.approx(median / 1000, rel=0.005)


def test_a_spike_that_moves_within_its_millisecond_does_not_pass():
    rng = np.random.default_rng(0)

    def spiked(ms):
        times = np.concatenate([rng.normal(ms, 0.02, 700), rng.uniform(30, 200, 300)])
        return log_run(np.zeros(1000, int), times, times < 0)

    assert not gate([spiked(14.55) for _ in range(5)], [spiked(15.45) for _ in range(5)], 0.05, metric="request_p50")


def test_the_test_of_mixes_is_pearsons():
    table = np.array([[30, 12, 0], [25, 20, 4], [41, 9, 2]])
    counts = [{name: n for name, n in enumerate(row.tolist()) if n} for row in table]
    assert homogeneity_p(counts) == pytest.approx(stats.chi2_contingency(table).pvalue)


def test_an_endpoint_that_lost_most_of_its_lines_is_not_weighted_back_up():
    outcome = gate(logs([500, 500], [50, 200]), logs([500, 100], [50, 150], 1), 0.1)
    assert (outcome.status, outcome.comparison.verdict) == ("inconclusive", "inconclusive")
    assert "went from 50.0% of the requests to 16.7%" in why_in_doubt(outcome)


def test_a_few_very_slow_requests_in_every_run_keep_an_endpoint_from_passing():
    rng, pages = np.random.default_rng(0), np.repeat(range(100), 10)

    def run(factor):
        times = rng.lognormal(np.log(50), 0.5, len(pages))
        times[:2] *= factor
        return log_run(pages, times, pages < 0)

    outcome = gate([run(1) for _ in range(5)], [run(20) for _ in range(5)], 0.1, endpoints=True)
    assert "endpoint:Page0Controller#show" in [each.scope for each in outcome.reasons]
