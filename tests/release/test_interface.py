"""Programs written against release 8504865 keep working. Later releases may add to all of this."""

import dataclasses
import pickle
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import rrbstats
from tests.release.checks import assert_keeps_parameters, flags_of
from tests.release.interface import ATTRIBUTES, FLAGS, SIGNATURES

STORED = Path(__file__).parent / "stored"
SLOW, FAST = [9.1, 9.3, 9.2], [8.4, 8.6, 8.5]
OPTIONS = dict(
    metric="time",
    margin=0.03,
    confidence=0.9,
    percentiles=(50,),
    resamples=200,
    rng=1,
    interval="bootstrap",
    paired=True,
)


def returned_objects():
    """Return an object of each type, as a program would come by it."""
    cohorts = rrbstats.load(STORED / "server-until-decided").split("variant")
    results = rrbstats.compare_all(cohorts, baseline="slow")
    result, run = results["fast"], cohorts["fast"].runs[0]
    study = rrbstats.studies.open("allocators")
    finding = study.replication["allocators"]
    return [
        *(cohorts["fast"], run, run.round, run.design),
        *(results, result, result.verdict, result.options, result.sides, result.caveats[0], result.differences[0]),
        *(result.deciding, result.deciding.metric, result.deciding.metric.quantity, result.document()),
        *(rrbstats.gate(SLOW, FAST, metric="time"), rrbstats.plan(cohorts), rrbstats.check(cohorts)),
        *(study, study.definition, study.replication, finding, finding.analysis),
    ]


@pytest.fixture(scope="module")
def examples():
    return {type(each): each for each in returned_objects()}


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command):
    assert set(FLAGS[command].split()) <= flags_of(command)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_keeps_its_parameters(name):
    assert_keeps_parameters(resolve_name(name), SIGNATURES[name])


def test_compare_all_and_gate_take_the_options_of_compare():
    from_all = rrbstats.compare_all({"old": SLOW, "new": FAST}, **OPTIONS)["new"]
    from_gate = rrbstats.gate(SLOW, FAST, labels=("old", "new"), **OPTIONS).comparison
    for result in (from_all, from_gate):
        assert {name: getattr(result.options, name) for name in OPTIONS} == OPTIONS
        assert (result.baseline.label, result.candidate.label) == ("old", "new")


def test_where_takes_keys_as_keywords():
    assert len(rrbstats.load(STORED / "server").where(variant="fast", round=2)) == 1


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_type_keeps_its_module_and_attributes(name, examples):
    kind = resolve_name(name)
    present = set(dir(examples.get(kind, kind)))
    if dataclasses.is_dataclass(kind):
        present |= {field.name for field in dataclasses.fields(kind)}
    assert set(ATTRIBUTES[name].split()) <= present


def test_what_is_returned_is_of_the_released_types(examples):
    released = tuple(resolve_name(name) for name in ATTRIBUTES)
    assert [kind for kind in examples if not issubclass(kind, released)] == []


def test_the_package_keeps_its_names():
    assert issubclass(rrbstats.InputError, ValueError)
    for name in ("results.Comparison", "results.Verdict", "cohort.Cohort"):
        assert getattr(rrbstats, name.partition(".")[2]) is resolve_name(f"rrbstats.{name}")
    assert {"improved", "regressed", "equivalent", "inconclusive"} <= set(rrbstats.Verdict)


def test_a_run_can_be_built_replaced_and_pickled():
    from rrbstats.runs import Caveat, Round, Run

    given = dict(
        samples={"request": np.array([0.1, 0.2, 0.3])},
        request_counts=np.array([1.0, 1.0, 1.0]),
        thread_sizes=(2, 1),
        pooled=frozenset({"request"}),
        failures=2,
        redirects=1,
        warmup=[np.array([0.5])],
        memory_trace=np.array([[0.0, 1024.0], [1.0, 2048.0]]),
        path=Path("run.json"),
        fingerprint="abc",
        settings={"variant": "plain"},
        environment={"RUBY_VERSION": "3.3.6"},
        causes={"RUBY_VERSION": ("RUBY_VERSION",)},
        benchmark="boot",
        is_baseline=True,
        caveats=(Caveat("errors", "Some failed."),),
        started=1_700_000_000.0,
        position=4,
        seconds=1.5,
        round=Round("recording", 2),
        design=rrbstats.load(STORED / "command-until-decided").runs[0].design,
    )
    run = Run(**given)
    for each, expected in [
        (run, given),
        (pickle.loads(pickle.dumps(run)), given),
        (dataclasses.replace(run, failures=0, started=None), given | {"failures": 0, "started": None}),
    ]:
        np.testing.assert_equal({name: getattr(each, name) for name in given}, expected)
    assert Run(samples=given["samples"]).size("request") == 3


def test_replacing_a_runs_samples_can_drop_its_requests():
    [run, *_] = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit"))
    reduced = dataclasses.replace(run, samples={"throughput": run.samples["throughput"]})
    assert (list(reduced.samples), reduced.threads) == (["throughput"], [])
