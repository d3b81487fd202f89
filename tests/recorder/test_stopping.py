"""Rounds and early stopping, with scripted times in place of a subject."""

import numpy as np
import pytest

from benchmarks.fewer_runs import sequential, sequential_gate
from rrbstats import compare, gate, load
from rrbstats.recorder.measurement import Measurement
from tests.factories import cli, write


@pytest.fixture
def record(tmp_path, monkeypatch):
    path = write(tmp_path / "experiment.toml", '[variants.old]\ncommand = "old"\n[variants.new]\ncommand = "new"')

    def run(old, new, *arguments):
        times = {"old": iter(old), "new": iter(new)}
        monkeypatch.setattr(
            "rrbstats.recorder.session.measure",
            lambda names, *_: {name: Measurement(next(times[name]), {}) for name in names},
        )
        return cli("record", path, "--out", tmp_path / "out", *arguments), load(tmp_path / "out").split("variant")

    return run


@pytest.mark.parametrize(("effect", "noise"), [(0, 0.02), (0, 0.003), (0.02, 0.02), (0.04, 0.02), (0.3, 0.02)])
@pytest.mark.slow
def test_it_stops_where_the_benchmarked_rule_does(record, effect, noise):
    old, new = (np.random.default_rng(1).lognormal(0, noise, (2, 20)) * [[1], [1 + effect]]).round(6)
    outcome, cohorts = record(old.tolist(), new.tolist(), "--runs", 20, "--until-decided")
    [differs], [rounds] = sequential(old[None], new[None])
    later = compare(cohorts["old"], cohorts["new"])
    assert len(cohorts["old"]) == len(cohorts["new"]) == rounds
    assert (later.verdict == "regressed") == differs
    assert outcome.stdout.startswith(later.sentence)

    naive = compare(old[:rounds], new[:rounds], metric="time", paired=True).deciding
    assert later.deciding.change_low < naive.change_low
    assert later.deciding.p_adjusted > naive.p_adjusted
    assert "Lan-DeMets" in later.method


def test_the_rule_cannot_change_midway(record):
    times = [1.0, 1.01, 0.99, 1.0], [2.0, 2.01, 1.99, 2.02]
    rounds = len(record(*times, "--runs", 10, "--until-decided")[1]["old"])
    assert len(record([], [], "--runs", 10, "--until-decided")[1]["old"]) == rounds
    assert "another stopping rule" in record([], [], "--runs", 30, "--until-decided")[0].stderr
    assert "another stopping rule" in record([], [], "--runs", 10)[0].stderr


def test_rounds_are_shuffled_and_the_first_variant_is_the_baseline(record, tmp_path):
    record(range(1, 31), range(31, 61), "--runs", 30)
    assert 0 < len(list((tmp_path / "out").glob("*_1_old.json"))) < 30
    assert "more time than old" in cli("compare", tmp_path / "out").stdout


def planted(effect, noise=0.02, seed=1):
    return (np.random.default_rng(seed).lognormal(0, noise, (2, 20)) * [[1], [1 + effect]]).round(6)


@pytest.mark.parametrize(("effect", "noise"), [(0, 0.02), (0.03, 0.02), (0.1, 0.02), (0.04, 0.1)])
def test_with_a_limit_it_stops_when_the_gate_is_decided(record, tmp_path, effect, noise):
    old, new = planted(effect, noise)
    outcome, cohorts = record(old.tolist(), new.tolist(), "--runs", 20, "--until-decided", "--max-regression", "5%")
    [passes], [fails], [rounds] = sequential_gate(old[None], new[None], 0.05)
    later = cli("gate", tmp_path / "out", "--max-regression", "5%")
    assert len(cohorts["new"]) == rounds
    assert later.exit_code == (0 if passes else 1 if fails else 3)
    assert outcome.stdout.splitlines()[0] == later.stdout.splitlines()[0].strip("*")
    assert "Resume" not in later.stdout


def test_a_complete_recording_is_never_to_be_resumed(record, tmp_path):
    old, new = planted(0.03, 0.01)
    _, cohorts = record(old.tolist(), new.tolist(), "--runs", 20, "--until-decided")
    limit = compare(cohorts["old"], cohorts["new"]).deciding.change_high - 0.001
    later = cli("gate", tmp_path / "out", "--max-regression", f"{limit:.3%}")
    assert (later.exit_code, "Resume" in later.stdout) == (3, False)
    assert "Record afresh in a new --out, with --max-regression" in later.stdout


def test_an_interrupted_recording_with_a_limit_is_to_be_resumed_with_it(record, tmp_path):
    old, new = planted(0.01)
    arguments = ("--runs", 20, "--until-decided", "--max-regression")
    _, cohorts = record(old.tolist(), new.tolist(), *arguments, "5%")
    for run in (*cohorts["old"], *cohorts["new"]):
        if run.round.number > 4:
            run.path.unlink()
    assert "Resume the recording" in cli("gate", tmp_path / "out", "--max-regression", "5%").stdout
    assert "another stopping rule" in record([], [], *arguments, "6%")[0].stderr
    assert "goes with --until-decided" in record([], [], "--max-regression", "5%")[0].stderr


def test_three_quiet_rounds_do_not_pass(record, tmp_path):
    old, new = planted(0, 0.001)
    new[5::4] *= 1.6
    outcome, cohorts = record(old.tolist(), new.tolist(), "--runs", 20, "--until-decided", "--max-regression", "5%")
    assert not outcome.stdout.startswith("Passed")
    early = gate(cohorts["old"].runs[:5], cohorts["new"].runs[:5], 0.05)
    assert ([each.code for each in early.reasons], early.more_runs) == (["too_early"], 5)
