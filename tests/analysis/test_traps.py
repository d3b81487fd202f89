"""Inputs that trip other benchmark tools."""

import json
import math
import shutil

import numpy as np
import pytest

from benchmarks.simulation import START
from rrbstats import InputError, compare, gate, load
from tests.factories import cli, codes, hyperfine, message, rrb, write, write_runs


def times(a, b):
    return compare(a, b, metric="time")


def files(folder, runs):
    """Write one single-thread run for each list of request times."""
    for index, run in enumerate(runs):
        write(folder / f"{index}.json", rrb([run], settings={"out_file": f"{folder.name}{index}"}))
    return folder


@pytest.mark.parametrize(
    ("a", "b", "change"), [([1] * 4, [2] * 4, 1), ([5] * 3, [5] * 3, 0), ([0.1] * 3, [0.7] * 7, 6)]
)
def test_no_spread(a, b, change):
    result = times(a, b)
    assert result.deciding.change == pytest.approx(change)
    assert (result.verdict, codes(result)) == ("inconclusive", ["no_spread"])


def test_zero_baseline():
    result = times([0, 0, 0], [1, 2, 3])
    assert result.deciding.difference == 2
    assert math.isnan(result.deciding.change)
    assert "nan" not in str(result)
    assert json.loads(result.to_json())["metrics"]["time"]["change"] is None


@pytest.mark.parametrize("bad", [math.nan, -0.1, math.inf, None, "0.1", True])
def test_a_bad_time_is_named(tmp_path, bad):
    with pytest.raises(InputError, match=r"run\.json: requests\.times\[1\]\[0\]"):
        load(write(tmp_path / "run.json", rrb([[0.1], [bad, 0.2]])))


def test_requests_are_not_pooled(tmp_path):
    a, b = ([[mean - 1, mean + 1] * 500 for mean in means] for means in ([100, 104, 96], [103, 107, 99]))
    result = compare(files(tmp_path / "a", a), files(tmp_path / "b", b), metric="request_mean")
    row = result.deciding
    assert result.verdict == "inconclusive"
    assert (row.p_value, row.difference_low, row.difference_high) == pytest.approx((0.41, -6.07, 12.07), abs=0.005)


def test_overlapping_error_bars():
    result = times([15, 25] * 50, [13, 23] * 50)
    assert result.verdict == "improved"
    assert result.deciding.p_value == pytest.approx(0.0054, abs=5e-5)
    assert (result.deciding.difference_low, result.deciding.difference_high) == pytest.approx((-3.4, -0.6), abs=0.005)
    assert "95% interval" in result.sentence


@pytest.mark.parametrize(("blocks", "p"), [(True, 7.5e-7), (False, 0.72)])
def test_a_machine_that_heats_up(tmp_path, blocks, p):
    for step in range(20):
        side = "ab"[step // 10 if blocks else step % 2]
        write(tmp_path / side / f"rails_ruby_bench_{START + 60 * step}.json", rrb([], startup=[100 + step]))
    result = compare(tmp_path / "a", tmp_path / "b")
    assert result.deciding.p_value == pytest.approx(p, rel=0.02)
    assert codes(result) == (["run_order", "drift"] if blocks else ["drift"])


def test_less_time_is_not_more_speed():
    assert "candidate takes 75% less time than baseline, 4.0 times the speed" in times([100], [25]).sentence
    assert "candidate takes 300% more time than baseline, 0.25 times the speed" in times([25], [100]).sentence


def test_unmatched_benchmarks(tmp_path):
    a, b = write(tmp_path / "a.json", hyperfine(x=[100], y=[10_000])), write(tmp_path / "b.json", hyperfine(x=[100]))
    result = compare(a, b)
    assert (result.deciding.change, result.unmatched) == (0, ["y"])
    assert ": y." in message(result, "unmatched_benchmarks")


def test_two_hundred_benchmarks_do_not_overflow(tmp_path):
    suite = write(tmp_path / "a.json", hyperfine(**{f"b{index}": [1000] for index in range(200)}))
    assert compare(suite, suite).deciding.baseline == pytest.approx(1000)


@pytest.mark.parametrize(
    ("a", "b", "status", "verdict"),
    [
        ([100, 101, 99, 100, 100], [118, 119, 117, 118, 118], 1, "regressed"),
        ([99.99, 100.01] * 15, [100.09, 100.11] * 15, 0, "equivalent"),
        ([100, 110, 90], [104, 114, 94], 3, "inconclusive"),
        ([100], [200], 3, "inconclusive"),
    ],
)
def test_a_gate_needs_a_size(tmp_path, a, b, status, verdict):
    paths = [write(tmp_path / f"{name}.json", hyperfine(job=each)) for name, each in (("a", a), ("b", b))]
    outcome = cli("gate", *paths, "--max-regression", "2%")
    assert outcome.exit_code == status
    assert f"| {verdict} |" in outcome.stdout


def test_thin_tail(tmp_path):
    result = compare(*(write_runs(tmp_path / str(seed), 1, seed=seed, shape=(1, 71)) for seed in (1, 2)))
    assert "request_p99" in message(result, "thin_tail")


@pytest.mark.parametrize("runs", [1, 5])
@pytest.mark.parametrize("metric", ["throughput", "request_mean", "thread_p50"])
def test_fast_failures(tmp_path, runs, metric):
    for side, failures in (("a", 0), ("b", 10)):
        for run in range(runs):
            rows = [f"{100 + run / 1000},true,t"] * (100 - failures) + ["1,false,t"] * failures
            write(tmp_path / side / f"{run}.csv", "\n".join(["ms,ok,thread", *rows]))
    columns = {"latency": "ms", "unit": "ms", "success": "ok", "thread": "thread"}
    sides = [load(tmp_path / side, columns=columns) for side in "ab"]
    result = compare(*sides, metric=metric)
    assert result["request_mean"].change == pytest.approx(0)
    assert result["throughput"].change < 0
    assert (result["error_rate"].baseline, result["error_rate"].candidate) == pytest.approx((0, 0.1))
    assert "errors" in codes(result)
    assert not {"improved", "equivalent"} & set(result.to_frame().verdict)
    assert not gate(*sides, metric=metric)


def test_ties_in_a_bootstrap():
    result = compare([10] * 9 + [11], [12] * 9 + [13], metric="time_p50")
    assert result.deciding.difference == 2
    assert np.isfinite([result.deciding.change_low, result.deciding.change_high]).all() or "no_spread" in codes(result)


def test_one_file_a_side(tmp_path):
    a, b = (next(write_runs(tmp_path / str(scale), 1, scale=scale).iterdir()) for scale in (1, 0.5))
    outcome = cli("compare", a, b, "--format", "markdown")
    assert outcome.exit_code == 0
    assert "one run a side supports no verdict" in outcome.stdout
    assert "| +100.0% | none | inconclusive |" in outcome.stdout


def test_a_folder_as_people_keep_it(two_rubies):
    clean = compare(*load(two_rubies).split("RUBY_VERSION").values()).to_frame()
    first, second, *_ = sorted(two_rubies.iterdir())
    write(two_rubies / "process_output.json", {"cohort_indices": [], "throughput_by_cohort": {"": [1.0]}})
    write(two_rubies / "notes.txt", "{ these are notes")
    write(two_rubies / "package.json", {"name": "plots"})
    write(two_rubies / "plot.png", b"\x89PNG\r\n\x1a\n\0\0")
    write(
        two_rubies / "boots.json",
        rrb([], startup=[5, 6], settings={"workers": 1}, environment={"RUBY_VERSION": "2.9.0"}),
    )
    (two_rubies / "saved").mkdir()
    shutil.copy(first, two_rubies / "saved")
    document = json.loads(second.read_text())
    document["environment"] |= {"ec2 instance type": "m4", "rails_ruby_bench git status": "a, b\nc"}
    write(second, "\ufeff" + json.dumps(document))
    killed = write(two_rubies / "rails_ruby_bench_1800000000.json", first.read_text()[:500])

    with pytest.raises(InputError, match=r"1800000000\.json: .* cut short"):
        load(two_rubies)
    runs = load(two_rubies, on_error="skip")
    result = compare(*runs.split("RUBY_VERSION").values())
    assert [path for path, _ in runs.skipped] == [killed]
    assert len(runs.ignored) == 4
    assert result.to_frame().equals(clean)
    assert codes(result) == ["skipped_files", "duplicate_runs"]
