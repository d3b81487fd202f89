"""Each rule of the gate, just inside and just outside its threshold."""

import math
from dataclasses import replace

import numpy as np
import pytest

from rrbstats import Run, compare, gate
from rrbstats.analysis.gate import _gap, rule
from rrbstats.analysis.outcome import Verdict
from rrbstats.analysis.verdicts import judge, verdict_of
from rrbstats.runs import Recording, Round
from rrbstats.runs.limits import Limits
from rrbstats.stats.sequential import SequentialDesign


def side(values, quantity="cpu", waits=None, design=None):
    """Return the runs of duets. `waits` are in seconds."""
    waits = np.zeros(len(values)) if waits is None else waits
    return [
        Run(
            samples={quantity: np.array([value], dtype=float)},
            recording=Recording(
                round=Round("r", number), schedule="duet", design=design, waiting=wait / (wait + value)
            ),
        )
        for number, (value, wait) in enumerate(zip(values, waits, strict=True))
    ]


def codes(ruling):
    return [each.code for each in ruling.reasons]


def timed(metric="time", **numbers):
    """Return a comparison whose deciding row has these numbers."""
    outcome = compare([100, 101, 99], [100, 101, 99], metric=metric)
    return replace(outcome, deciding=replace(outcome.deciding, **numbers))


@pytest.mark.parametrize(
    ("change", "high", "p", "status"),
    [
        (0.01, 0.02, 0.001, "passed"),
        (0.01, 0.0201, 0.001, "inconclusive"),
        (0.02, 0.03, 0.001, "inconclusive"),
        (0.0201, 0.03, 0.049, "failed"),
        (0.0201, 0.03, 0.051, "inconclusive"),
        (0.0, math.nan, math.nan, "inconclusive"),
    ],
)
def test_the_interval_passes_and_the_estimate_fails(change, high, p, status):
    assert rule(timed(change=change, change_high=high, p_adjusted=p), Limits(0.02)).status == status


@pytest.mark.parametrize(("rounds", "cap", "more_runs"), [(4, 20, 6), (9, 20, 1), (10, 20, None), (6, 6, None)])
def test_a_recording_that_may_go_on_does_not_pass_before_ten_rounds(rounds, cap, more_runs):
    noise = np.resize([0.001, -0.001, 0], rounds)
    ruling = gate(*(side(1 + each, design=SequentialDesign(cap)) for each in (noise, -noise)), 0.05)
    assert (codes(ruling), ruling.more_runs) == (["too_early"] if more_runs else [], more_runs)


@pytest.mark.parametrize(
    ("longer", "spread", "cpu", "passes"),
    [
        # A request computes for 4 s and waits for 1 s, so the limit of 5% allows 0.25 s in all.
        (0.24, 0.001, 1, True),
        (0.26, 0.001, 1, False),
        (0.08, 0.001, 1.04, True),
        (0.10, 0.001, 1.04, False),
        (0.24, 0.9, 1.04, True),
        (0.26, 0.9, 1, False),
    ],
)
def test_waiting_and_computing_share_the_limit(longer, spread, cpu, passes):
    swing = np.resize([1, -1], 10)
    before = side(4 + swing / 1000, waits=np.ones(10))
    after = side(4 * cpu - swing / 1000, waits=1 + longer + spread * swing)
    outcome = replace(compare(before, after), findings=[])
    assert codes(rule(outcome, Limits(0.05))) == ([] if passes else ["waits_longer"])


@pytest.mark.parametrize(
    ("least", "verdict", "passes"),
    [(0.26, "regressed", False), (0.24, "regressed", True), (0.26, "inconclusive", True)],
)
def test_slower_answers_at_a_set_rate_count_as_the_throughput_they_would_cost(least, verdict, passes):
    outcome = timed("throughput")
    answers = replace(timed().deciding, name="request_mean", change=0.3, change_low=least, verdict=Verdict(verdict))
    outcome = replace(outcome, rows=[answers], options=replace(outcome.options, metric=None))
    assert codes(rule(outcome, Limits(0.2))) == ([] if passes else ["set_rate"])


@pytest.mark.parametrize(
    ("metric", "change", "ratio"),
    [("time", 0.1, 1.1), ("time", 0.01, 1.05 / 1.01), ("throughput", -0.01, 0.99 / 0.95), ("time", -1, math.nan)],
)
def test_more_runs_must_exclude_zero_to_fail_and_the_limit_to_pass(metric, change, ratio):
    assert _gap(timed(metric, change=change).deciding, 0.05) == pytest.approx(math.log(ratio), nan_ok=True)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(-0.009, 0.009, "equivalent"), (-0.01, 0.009, "inconclusive"), (-0.009, 0.01, "inconclusive")],
)
def test_equivalence_needs_both_ends_inside_the_margin(low, high, verdict):
    assert verdict_of(timed(change_low=low, change_high=high).deciding, False, 0.01) == verdict


@pytest.mark.parametrize("design", [None, SequentialDesign(20)])
def test_rows_families_and_looks_share_the_false_alarms(design):
    outcome = compare(side([1, 2, 3, 4], design=design), side([2, 3, 5, 7], design=design))
    family = [(replace(outcome.deciding, p_value=p), outcome.sides) for p in (1e-6, 0.9, math.nan)]
    small, large, untested = judge(family, outcome.options, families=3)
    looks = 0.025 / design.level(4, 0.025) if design else 1
    assert small.p_adjusted == pytest.approx(1e-6 * 2 * 3 * looks)
    assert (large.p_adjusted, math.isnan(untested.p_adjusted)) == (1, True)
    assert [row.verdict for row in (small, large, untested)] == ["regressed", "inconclusive", "inconclusive"]


def test_an_error_rate_that_varies_needs_its_interval_to_pass():
    assert codes(gate([0.1, 0.2, 0.3], [0.3, 0.1, 0.2], metric="error_rate")) == ["not_ruled_out"]
