"""Runs of the recorder: several machines, rare bad boots, waiting, collections and their length."""

import numpy as np
import pytest

import rrbstats
from benchmarks.simulation import changed
from rrbstats import Run, compare, gate, plan
from rrbstats.runs import Recording, Round
from tests.factories import ROOT, cli, codes

CASES = ROOT / "tests/readers/cases"


def side(values, quantity="cpu", schedule="duet", **each):
    return [
        Run(
            samples={quantity: np.atleast_1d(value)},
            recording=Recording(
                round=Round("r", number), schedule=schedule, **{name: given[number] for name, given in each.items()}
            ),
        )
        for number, value in enumerate(values)
    ]


def test_recordings_from_several_machines_pool_round_by_round():
    outcome = gate(CASES / "shards", max_regression=0.05)
    assert (outcome.status, outcome.comparison.paired) == ("failed", True)
    assert outcome.comparison.deciding.change == pytest.approx(0.19, abs=0.01)


def test_two_shards_are_not_two_sides():
    outcome = cli("gate", CASES / "shards/s2", CASES / "shards/s1", "--max-regression", "5%")
    assert (outcome.exit_code, "the one folder" in outcome.stderr) == (2, True)
    assert compare(CASES / "shards/s2", CASES / "shards/s1").verdict == "inconclusive"


def test_sides_that_were_recorded_apart_do_not_pass():
    outcome = gate(CASES / "separate-recordings/main", CASES / "separate-recordings/branch", 0.05)
    assert [each.code for each in outcome.reasons] == ["separate_recordings"]
    a, b = (
        [changed(run, environment={"processor": name}) for run in cohort]
        for name, cohort in (("old", outcome.comparison.baseline), ("new", outcome.comparison.candidate))
    )
    assert (outcome.comparison.verdict, compare(a, b).verdict) == ("improved", "inconclusive")


def test_the_plain_mean_must_be_within_the_limit_too():
    a = np.random.default_rng(0).normal(1, 0.002, 100)
    b = np.where(np.arange(100) < 2, 4, 1.0)  # Two boots in a hundred make the mean 6% worse.
    outcome = gate(side(a), side(b), 0.075)
    assert outcome.comparison.deciding.change_high < 0.075
    assert [each.code for each in outcome.reasons] == ["not_ruled_out"]


@pytest.mark.parametrize(("more", "limit", "passes"), [(0.045, 0.01, False), (0.045, 0.06, True), (0, 0.01, True)])
def test_waiting_counts_against_the_limit_itself(more, limit, passes):
    rng = np.random.default_rng(0)
    a, b = (
        side(rng.normal(1, 0.001, 10), waiting=(waited := rng.normal(0.1 + extra, 0.005, 10)) / (1 + waited))
        for extra in (0, more)
    )
    assert [each.code for each in gate(a, b, limit).reasons] == ([] if passes else ["waits_longer"])


@pytest.mark.parametrize(("ours", "theirs", "is_found"), [(0, 1, True), (1, 1, True), (2, 3, False), (0, 0, False)])
def test_too_few_full_collections(ours, theirs, is_found):
    rng = np.random.default_rng(0)
    a, b = (side(rng.normal(1, 0.01, 6), full_collections=[count] * 6) for count in (ours, theirs))
    assert ("few_full_collections" in codes(compare(a, b))) == is_found


@pytest.mark.parametrize(("luck", "noise", "requests"), [(0.02, 0.01, 25), (0.001, 0.3, None)])
def test_plan_advises_shorter_runs_only_where_the_noise_is_the_boots(luck, noise, requests):
    rng = np.random.default_rng(0)
    sides = {
        name: side(0.1 * rng.lognormal(0, luck, (30, 1)) * rng.lognormal(0, noise, (30, 100)), seconds=[15] * 30)
        for name in "ab"
    }
    found = plan(sides)
    assert (found.shorter_runs and found.shorter_runs.requests) == requests
    assert ("`requests = 25`" in str(found).replace("\n", " ")) == bool(requests)


def test_the_summary_quotes_pss_in_place_of_memory():
    def runs(memory, pss):
        noise = np.array([[1.0], [1.01], [0.99]])
        return [Run(samples={"time": each, "memory": memory * each, "pss": pss * each}) for each in noise]

    assert "It also uses 20% more memory (PSS)." in str(compare(runs(100, 100), runs(150, 120)))


def test_a_few_boots_that_wait_long_do_not_pass():
    rng = np.random.default_rng(0)
    a, b = (
        side(rng.normal(1, 0.001, 10), waiting=(waited := rng.normal(0.1, 0.005, 10) + extra) / (1 + waited))
        for extra in (0, np.arange(10) < 2)
    )
    assert [each.code for each in gate(a, b, 0.05).reasons] == ["waits_longer"]


def test_identical_redmines_pass_a_gate_of_one_percent():
    assert gate(rrbstats.studies.recorded("precision"), max_regression=0.01)
