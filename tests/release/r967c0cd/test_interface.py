"""Programs written against release 967c0cd keep working. Later releases may add to all of this."""

import dataclasses
import pickle
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import rrbstats
from rrbstats.runs import Caveat, EndpointColumn, Goal, Requests, Round, Run
from tests.release.checks import assert_keeps_parameters, flags_of
from tests.release.r967c0cd.interface import ATTRIBUTES, FLAGS, NAMES, ROW_COLUMNS, RUN_KEYWORDS, SIGNATURES

STORED = Path(__file__).parent / "stored"
WRK = """Running 10s test @ http://127.0.0.1:3000/
  1 threads and 1 connections
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency    10.00ms    1.00ms  20.00ms   70.00%
    Req/Sec   100.00     10.00   120.00     70.00%
  1000 requests in 10.00s, 1.00MB read
Requests/sec:    100.00
Transfer/sec:    102.40KB
"""


@pytest.fixture(scope="module")
def cohorts():
    return rrbstats.load(STORED / "sessions").split("variant")


@pytest.fixture(scope="module")
def examples(cohorts):
    """Return an object of each type, as a program would come by it."""
    results = rrbstats.compare_all(cohorts, baseline="slow")
    result, run = results["fast"], cohorts["fast"].runs[0]
    return {
        "Caveat": result.caveats[0],
        "Check": rrbstats.check(cohorts),
        "Cohort": cohorts["fast"],
        "Comparison": result,
        "Comparisons": results,
        "EndpointColumn": run.requests.endpoints,
        "Endpoints": result.endpoints(),
        "Gate": rrbstats.gate(cohorts["slow"], cohorts["fast"], endpoints=True),
        "Goal": run.goal,
        "Metric": result.deciding.metric,
        "Options": result.options,
        "Plan": rrbstats.plan(cohorts),
        "Requests": run.requests,
        "Round": run.round,
        "Row": result.deciding,
        "Run": run,
        "Study": rrbstats.studies.open("allocators"),
        "Verdict": result.verdict,
    }


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_keeps_its_flags(command):
    assert set(FLAGS[command].split()) <= flags_of(command)


@pytest.mark.parametrize("name", NAMES)
def test_a_module_keeps_its_names(name):
    module, released = resolve_name(name), NAMES[name].split()
    assert [each for each in released if not hasattr(module, each)] == []
    assert set(released) <= set(getattr(module, "__all__", released))


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_keeps_its_parameters(name):
    assert_keeps_parameters(resolve_name(name), SIGNATURES[name])


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_what_is_returned_keeps_its_type_and_attributes(name, examples):
    kind, example = resolve_name(name), examples[name.partition(":")[2]]
    assert isinstance(example, kind)
    assert set(ATTRIBUTES[name].split()) <= {*dir(example), *dir(kind)}


def test_the_package_and_runs_share_their_types():
    assert (rrbstats.Run, rrbstats.Caveat) == (Run, Caveat)


def test_endpoints_and_their_gate_hold_what_they_did(examples):
    pages, gate = examples["Endpoints"], examples["Gate"]
    assert isinstance(pages.overall, rrbstats.Comparison)
    assert isinstance(pages["show issue"], rrbstats.Row)
    assert "show issue" in pages
    assert pages.requests["show issue"][0] == pages.requests["show issue"][1] > 0
    assert sum(pages.shares.values()) == pytest.approx(1)
    assert isinstance(gate.endpoints, rrbstats.Endpoints)
    assert isinstance(gate.comparison, rrbstats.Comparison)
    assert gate.max_regression == 0.02


def test_a_gate_keeps_its_statuses():
    slow, fast, noisy = [9.1, 9.3, 9.2], [8.4, 8.6, 8.5], [5.0, 13.0, 9.5]
    gates = [rrbstats.gate(a, b, metric="time") for a, b in [(slow, fast), (fast, slow), (slow, noisy)]]
    assert [each.status for each in gates] == ["passed", "failed", "inconclusive"]
    assert [bool(each) for each in gates] == [True, False, False]


def test_frames_keep_their_columns(examples):
    runs = rrbstats.load(STORED / "ruby")
    for frame, columns in [
        (examples["Comparison"].to_frame(), ROW_COLUMNS),
        (examples["Endpoints"].to_frame(), f"{ROW_COLUMNS} share baseline_requests candidate_requests"),
        (runs.summary(), "value low high unit runs"),
        (runs.to_frame(), "file variant round throughput request_p50 cpu allocations gc_count gc_time memory"),
        (runs.requests_frame(), "run thread seconds count endpoint cpu allocations gc_count gc_time variant round"),
    ]:
        assert set(columns.split()) <= set(frame.columns)


def test_ls_and_stopping_levels_return_what_they_did():
    assert "variant" in rrbstats.ls(STORED / "turns").to_markdown()
    assert list(rrbstats.stopping_levels(5)) == [3, 4, 5]


def test_small_types_are_built_by_position():
    assert (Goal().metric, Goal().margin, Goal().max_regression) == (None, 0.01, None)
    assert tuple(Goal("cpu", 0.02, 0.05)) == ("cpu", 0.02, 0.05)
    assert tuple(Round("recording", 2)) == ("recording", 2)
    assert tuple(Caveat("errors", "Some failed.")) == ("errors", "Some failed.")
    column = EndpointColumn(["/", "/wiki"], np.array([0, 1, 0]), {"/": 2}, {"/wiki": 1})
    assert (column.counts(), column.failures, column.redirects) == ({"/": 2, "/wiki": 1}, {"/": 2}, {"/wiki": 1})
    requests = Requests(np.array([0.1, 0.2, 0.3]), None, (2, 1), column, {"/": 3})
    assert [thread.tolist() for thread in requests.threads] == [[0.1, 0.2], [0.3]]
    assert (requests.counts, requests.endpoints, requests.mix) == (None, column, {"/": 3})


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """Return a value other than the default for each keyword of Run."""
    summary = tmp_path_factory.mktemp("summary") / "wrk.txt"
    summary.write_text(WRK)
    times = np.array([0.1, 0.2, 0.3])
    return dict(
        samples={"request": times},
        requests=Requests(
            times=times,
            counts=np.ones(3),
            thread_sizes=(2, 1),
            endpoints=EndpointColumn.of(["/", "/wiki", "/"]),
            mix={"/": 2, "/wiki": 1},
        ),
        own_quantities=(rrbstats.compare([1, 2], [3, 4], metric="time").deciding.metric.quantity,),
        pooled=frozenset({"request"}),
        failures=2,
        redirects=1,
        totals=rrbstats.load(summary).runs[0].totals,
        resolution=0.001,
        is_traffic=True,
        unrouted=0.25,
        warmup=[np.array([0.5])],
        memory_trace=np.array([[0.0, 1024.0], [1.0, 2048.0]]),
        gc_stats=[{"heap_live_slots": 100.0}],
        path=Path("run.json"),
        fingerprint="abc",
        settings={"variant": "plain"},
        environment={"RUBY_VERSION": "3.3.6"},
        causes={"RUBY_VERSION": ("RUBY_VERSION",)},
        benchmark="boot",
        part_of=("table", 1),
        is_baseline=True,
        caveats=(Caveat("errors", "Some failed."),),
        started=1_700_000_000.0,
        position=4,
        number=5,
        seconds=1.5,
        round=Round("recording", 2),
        design=rrbstats.load(STORED / "gated").runs[0].design,
        goal=Goal(metric="cpu", margin=0.02, max_regression=0.05),
        schedule="turns",
        waiting=0.125,
        background=0.5,
    )


def assert_holds(run, expected):
    def plain(name, value):
        if name == "schedule":  # NumPy tells text from its subclasses, which serve a program as well.
            return [value == expected[name], str(value)]
        if name != "requests":
            return value
        column = value.endpoints
        return [value.times, value.counts, value.thread_sizes, value.mix, column and [column.names, column.indices]]

    np.testing.assert_equal(
        {name: plain(name, getattr(run, name)) for name in expected},
        {name: plain(name, value) for name, value in expected.items()},
    )


def test_a_run_can_be_built_replaced_and_pickled(given):
    assert list(given) == RUN_KEYWORDS.split()
    run = Run(**given)
    for each in (run, dataclasses.replace(run), pickle.loads(pickle.dumps(run))):
        assert_holds(each, given)
    assert run.totals.answers == 1000
    assert hasattr(run.totals, "pace")


def test_a_run_keeps_its_defaults():
    run = Run(samples={})
    for names, default in [
        ("totals memory_trace path fingerprint benchmark part_of started position number seconds round design", None),
        ("failures redirects resolution is_traffic unrouted is_baseline waiting background", 0),
    ]:
        assert_holds(run, dict.fromkeys(names.split(), default))
    for name in ("own_quantities", "pooled", "warmup", "gc_stats", "settings", "environment", "causes", "caveats"):
        assert len(getattr(run, name)) == 0, name
    assert_holds(run, {"requests": Requests(), "goal": Goal(), "schedule": "rounds"})


@pytest.mark.parametrize("name", RUN_KEYWORDS.split())
def test_a_keyword_can_be_given_or_replaced_alone(name, given):
    alone = {"samples": given["samples"], name: given[name]}
    assert_holds(Run(**alone), alone)
    assert_holds(dataclasses.replace(Run(samples=given["samples"]), **{name: given[name]}), alone)


@pytest.mark.parametrize("name", [name for name in RUN_KEYWORDS.split() if name != "samples"])
def test_replacing_one_keyword_keeps_the_others(name, given):
    change = {name: getattr(Run(samples=given["samples"]), name)}
    assert_holds(dataclasses.replace(Run(**given), **change), given | change)


def test_requests_follow_replaced_samples(given):
    run = dataclasses.replace(Run(**given), samples={"request": np.array([1.0, 2.0, 3.0])})
    assert [thread.tolist() for thread in run.requests.threads] == [[1.0, 2.0], [3.0]]
    assert run.requests.endpoints.counts() == {"/": 2, "/wiki": 1}
