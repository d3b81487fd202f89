"""The gate passes only on evidence that both sides did the same work."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.simulation import changed, make_run
from rrbstats import Caveat, compare, gate
from tests.factories import cli, codes, message, why_in_doubt, write, write_runs
from tests.stats.references import joined, runs, suite

HEY = "response-time,DNS+dialup,status-code,offset\n"


def load_test(requests, latency=0.1, *, seconds=None, index=0, **details):
    """Return a run of one client, which pauses if `seconds` leave room for that."""
    latency *= 1 + index / 10_000
    samples = {
        "request": np.full(requests, latency),
        "throughput": np.array([requests / (seconds or requests * latency)]),
    }
    return make_run(samples=samples | {"error_rate": np.zeros(1), "startup": np.array([latency])}, **details)


def side(requests, latency=0.1, **details):
    return [load_test(each, latency, index=index, **details) for index, each in enumerate(np.resize(requests, 5))]


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        pytest.param(side(200), side(200, 0.05), id="a fixed count"),
        pytest.param(side(200), side(400, 0.05), id="a fixed duration"),
        pytest.param(side(100, seconds=20), side(133, 0.05, seconds=20), id="a fixed duration with pauses"),
        pytest.param(side([185, 200, 214], seconds=60), side([222, 190, 181], seconds=60), id="random arrivals"),
    ],
)
def test_counts_that_speed_explains_pass(baseline, candidate):
    outcome = gate(baseline, candidate, metric="request_mean")
    assert (outcome.status, "unequal_work" in codes(outcome.comparison)) == ("passed", False)


@pytest.mark.parametrize("metric", ["request_mean", "error_rate"])
@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        pytest.param(side(200), side(10), id="the server died"),
        pytest.param(side(200), side(194), id="a few of a fixed count were lost"),
        pytest.param(side(200), side([200, 200, 200, 200, 10]), id="it died in one run"),
        pytest.param(side([200, 200, 200, 200, 10]), side(200), id="the baseline died in one run"),
        pytest.param(side(200), side(100, seconds=20), id="half were lost in a fixed duration"),
        pytest.param(side(200), side(100, 0.05, seconds=20), id="fewer although faster"),
        pytest.param(side(200), side(800, 0.05, seconds=20), id="more clients"),
        pytest.param(side([81, 85, 88], seconds=9), side([69, 71], seconds=9), id="more than the baseline ever strays"),
        pytest.param(side(200), side(300, 0.05), id="a longer test"),
        pytest.param(side([390, 400, 410], seconds=60), side([340, 345], seconds=60), id="a little short in every run"),
    ],
)
def test_other_counts_do_not(baseline, candidate, metric):
    outcome = gate(baseline, candidate, metric=metric)
    assert (outcome.status, "unequal work" in why_in_doubt(outcome)) == ("inconclusive", True)
    assert "unequal_work" in codes(outcome.comparison)


def test_startup_does_not_depend_on_the_load():
    assert gate(side(200, redirects=200), side(10, redirects=10), metric="startup").status == "passed"


def hey_files(folder, requests, gap):
    for index in range(3):
        rows = [f"{0.01 + index / 1e6},0,200,{number * gap:.4f}" for number in range(requests)]
        write(folder / f"{index}.csv", HEY + "\n".join(rows))
    return folder


def test_hey_leaves_out_the_requests_that_got_no_answer(tmp_path):
    outcome = cli("gate", hey_files(tmp_path / "a", 200, 0.01), hey_files(tmp_path / "b", 10, 0.01))
    assert outcome.exit_code == 3
    assert "with 10 requests against the usual 200" in outcome.stdout


def test_unequal_work_without_threads_keeps_its_change(tmp_path):
    result = compare(hey_files(tmp_path / "a", 300, 0.01), hey_files(tmp_path / "b", 600, 0.01 / 1.5))
    assert result.deciding.change == pytest.approx(0.5, abs=0.005)
    assert "600 requests against the usual 300" in message(result, "unequal_work")


@pytest.mark.parametrize(
    ("details", "status"),
    [
        ({"redirects": 200}, "inconclusive"),
        ({"redirects": 160}, "inconclusive"),
        ({"redirects": 100}, "passed"),
        ({"failures": 800}, "inconclusive"),
        ({"failures": 200, "redirects": 120}, "inconclusive"),
    ],
)
def test_sides_that_both_hardly_serve_a_page(details, status):
    assert gate(side(200, **details), side(200, **details)).status == status


def test_a_file_that_was_left_out(tmp_path):
    a, b = write_runs(tmp_path / "a"), write_runs(tmp_path / "b", scale=0.5, first=60)
    assert cli("gate", a, b, "--skip-broken").exit_code == 0
    write(b / "killed.json", '{"settings": {')
    outcome = cli("gate", a, b, "--skip-broken")
    assert (outcome.exit_code, "left out: killed.json" in outcome.stdout.splitlines()[0]) == (3, True)


def test_a_folder_against_itself(tmp_path):
    folder = write_runs(tmp_path, 30)
    assert why_in_doubt(gate(folder, folder, 0.2)) == "the same runs are on both sides"


def test_failures_against_a_baseline_that_does_not_count_them():
    times = [1, 1.001, 0.999]
    assert "has failures" in why_in_doubt(gate(runs(time=times), runs(time=times, error_rate=[0.9] * 3)))
    assert gate(runs(time=times), runs(time=times, error_rate=[0] * 3))


def test_a_small_rise_in_errors_that_every_run_shows():
    times = [1, 1.001, 0.999]
    assert "fail more often" in why_in_doubt(
        gate(runs(time=times, error_rate=[0] * 3), runs(time=times, error_rate=[0.009] * 3))
    )
    assert gate(runs(time=times, error_rate=[0.1] * 3), runs(time=times * 3, error_rate=[0.1] * 9))


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        ({"time": [0, 0]}, {"time": [100, 101]}, False),
        ({"time": [1, 2]}, {"time": [0, 0]}, False),
        ({"time": [1, 2]}, {"memory": [1, 2]}, False),
        ({"time": [0, 0]}, {"time": [0, 0]}, True),
        ({"memory": [1, 2]}, {"memory": [1, 2]}, True),
    ],
)
def test_a_benchmark_that_gives_no_ratio(before, after, passes):
    a, b = (joined(suite(x=[1, 1.001, 0.999]), runs({"benchmark": "y"}, **y)) for y in (before, after))
    assert bool(gate(a, b)) == passes


def test_lost_requests_in_one_benchmark_of_a_suite():
    def both(requests):
        parts = {"x": side(200), "y": side(requests)}
        return [changed(run, benchmark=name, path=Path(name)) for name, part in parts.items() for run in part]

    assert [gate(both(50), both(requests)).status for requests in (50, 5)] == ["passed", "inconclusive"]


def test_a_run_that_its_reader_found_wanting():
    incomplete = side(200, caveats=(Caveat("missing_requests", ""),))
    assert "does not hold all" in why_in_doubt(gate(side(200), incomplete))
    coarse = make_run(samples={"request": np.full(200, 0.1)}, caveats=(Caveat("coarse_clock", ""),))
    assert "has no throughput" in why_in_doubt(gate([*side(200), coarse], side(200)))
    assert gate([*side(200), coarse], side(200), metric="request_mean")
