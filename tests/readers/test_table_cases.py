"""Tables with rows that are no requests, or with a clock that cannot be trusted.

The folders named after a tool's version hold its real output against a loopback server.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rrbstats import InputError, compare, load
from tests.factories import cli, codes, write
from tests.readers.examples import HEY, K6, K6_JSON

CASES = Path(__file__).parent / "cases"
NAORIN = Path(__file__).parents[3] / "shared/samples/other-tools/jmeter_naorin.jtl"
OWN = {"latency": "ms", "unit": "ms"}
STAMPED = OWN | {"start": "at", "time_unit": "s"}
TIMES = [101.0, 96.0, 120.0, 99.0, 87.0, 109.0]


@pytest.fixture(params=["file", "data frame"])
def read(request):
    def runs(path, **columns):
        source = path if request.param == "file" else pd.read_csv(path, sep=None, engine="python")
        return load(source, columns=columns).runs

    return runs


def ms(run):
    return sorted((run.samples["request"] * 1000).round(6))


def throughput(run):
    return run.samples["throughput"][0]


def caveats(run):
    return [caveat.code for caveat in run.caveats]


def left_out(runs, code="left_out"):
    return [each.lines for run in runs for each in run.load.left_out if each.code == code]


def test_k6s_setup_does_not_hide_a_regression():
    sides = CASES / "k6-setup/before", CASES / "k6-setup/after"
    row = compare(*sides, metric="request_mean").deciding
    assert (row.baseline, row.candidate) == pytest.approx((0.0201, 0.0251))
    assert cli("gate", *sides, "--max-regression=5%", "--metric=request_mean").exit_code == 1


@pytest.mark.parametrize("columns", [{}, {"run": "scenario"}])
def test_k6s_real_output(read, columns):
    """setup() and teardown() take 300 ms a request. The script has its own group "setup", and null callbacks."""
    [from_csv] = read(CASES / "k6-1.2.3/run.csv", **columns)
    [from_json] = load(CASES / "k6-1.2.3/run.json", columns=columns).runs
    for run in (from_csv, from_json):
        assert (run.size("request"), run.failures, run.redirects) == (8, 2, 2)
        assert max(ms(run)) < 40
        assert throughput(run) == pytest.approx(8 / (0.603750 - 0.352080 + 0.023156), rel=1e-4)


@pytest.mark.parametrize(("untagged", "requests"), [("group", 8), ("scenario", 6)])
def test_k6s_setup_is_known_by_either_tag(untagged, requests):
    [run] = load(pd.read_csv(CASES / "k6-1.2.3/run.csv").drop(columns=untagged)).runs
    assert run.size("request") == requests


def test_k6_without_a_response_callback(read):
    [run] = read(CASES / "k6-no-callback/run.csv")
    assert (run.size("request"), run.failures) == (4, 0)


def test_an_added_redirect_is_no_gain():
    sides = CASES / "k6-redirect/base", CASES / "k6-redirect/branch"
    assert "redirects" in codes(compare(*sides))
    assert cli("gate", *sides, "--max-regression=5%").exit_code == 3


def test_every_table_with_statuses_counts_redirects(tmp_path, read):
    own = write(tmp_path / "own.csv", "ms,code\n" + "".join(f"9,{code}\n" for code in range(300, 310)))
    jmeter = write(tmp_path / "a.jtl", "elapsed,responseCode,success\n9,302,true\n9,302,false\n9,200,true\n")
    assert read(own, **OWN, status="code")[0].redirects == 5
    assert read(write(tmp_path / "hey.csv", HEY))[0].redirects == 1
    assert read(jmeter)[0].redirects == read(jmeter, success="success")[0].redirects == 1


def test_k6s_dropped_iterations_are_named(tmp_path):
    point = {"metric": "dropped_iterations", "type": "Point", "data": {"time": "2024-01-01T00:00:02Z", "value": 1}}
    for whole, dropped in ((K6, "dropped_iterations,1700000002,1,,"), (K6_JSON, json.dumps(point))):
        assert left_out(load(write(tmp_path / "k6", whole)), "missing_requests") == []
        [run] = load(write(tmp_path / "k6", f"{whole}{dropped}\n{dropped}\n")).runs
        assert (run.size("request"), left_out([run], "missing_requests")) == (2, [2])


def test_every_row_of_jmeter_is_accounted_for(read):
    for path in CASES.glob("jmeter-*/**/*.jtl"):
        [run] = read(path)
        assert run.size("request") + run.failures + sum(left_out([run])) == len(pd.read_csv(path))


def test_an_upgraded_connection_is_left_out_unless_the_tool_judged_it():
    frame = pd.DataFrame({"elapsed": [9, 9000, 9, 9], "code": [200, 101, 304, 404]})
    [run] = load(frame, columns={"latency": "elapsed", "unit": "ms", "status": "code"})
    assert (ms(run), run.failures, left_out([run])) == ([9, 9], 1, [1])
    [run] = load(frame.assign(responseCode=frame.code, success=True))
    assert (run.size("request"), left_out([run])) == (4, [])


@pytest.mark.parametrize(("rows", "expected"), [(999_999, []), (1_000_000, ["missing_requests"])])
def test_heys_limit_is_named(rows, expected):
    frame = pd.DataFrame({"response-time": np.full(rows, 0.0123), "DNS+dialup": 0})
    assert caveats(load(frame).runs[0]) == expected


def test_jmeters_sub_results_are_no_requests():
    before, after = (load(CASES / "jmeter-subresults" / side).summary().value for side in ("before", "after"))
    assert (before.request_mean, after.request_mean) == pytest.approx((0.301, 0.241))
    assert after.throughput == pytest.approx(before.throughput, rel=0.01)


@pytest.mark.skipif(not NAORIN.exists(), reason="needs the samples")
def test_a_published_jmeter_file_with_sub_results(read):
    [run] = read(NAORIN)
    assert (round(np.mean(ms(run))), round(throughput(run), 1)) == (1241, 9.1)


@pytest.mark.parametrize("name", ["all.jtl", "urls.jtl"])
def test_jmeters_real_output(read, name):
    """It has nested parts, set-up and tear-down, and failed, nested and empty transactions of both kinds."""
    path = CASES / "jmeter-5.6.3" / name
    frame = pd.read_csv(path)
    succeeding = frame[frame.label.isin(["page", "step", "step-1", "list", "cart"])]
    for run in (*read(path), *load(frame.sample(frac=1, random_state=0)).runs):
        assert ms(run) == sorted(succeeding.elapsed)
        assert (run.size("request"), run.failures, run.redirects, caveats(run)) == (10, 6, 0, [])


def test_a_transaction_stands_in_for_requests_that_were_not_saved(read):
    [run] = read(CASES / "jmeter-5.6.3/unsaved.jtl")
    assert (run.size("request"), run.failures, caveats(run)) == (8, 6, ["missing_requests"])


def test_jmeters_transactions_are_no_requests(read):
    [run] = read(CASES / "jmeter-transactions/run.jtl")
    assert (ms(run), round(throughput(run), 2)) == ([100] * 20, 2.17)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0, 50, "step", "a"), (50, 40, "step-0", "a"), (90, 30, "step-1", "a")], [30, 40, 50]),
        ([(0, 50, "step", "a"), (10, 30, "step-0", "b")], [30, 50]),
        ([(0, 50, "http://a/", "a"), (10, 30, "http://a/b", "a")], [30, 50]),
        ([(0, 50, "p", "a"), (0, 50, "p-0", "a"), (10, 20, "p-0-0", "a"), (50, 0, "p-1", "a")], [50]),
        ([(0, 50, "p", "a"), (50, 0, "Debug Sampler", "a")], [50]),
    ],
)
def test_which_of_jmeters_labels_are_parts(rows, expected):
    frame = pd.DataFrame(rows, columns=["timeStamp", "elapsed", "label", "threadName"]).assign(success=True)
    assert ms(load(frame).runs[0]) == expected


def test_a_request_that_never_began_fails_but_takes_no_time(read):
    [run] = read(CASES / "jmeter-zero-timestamp/before/1.jtl")
    assert (round(throughput(run), 2), run.failures) == (9.95, 1)


@pytest.mark.parametrize("stamp", [0, 1700000200, 1700090000000, 1700000200123000])
def test_an_absurd_timestamp_is_named(tmp_path, stamp):
    text = (CASES / "jmeter-zero-timestamp/after/1.jtl").read_text() + f"{stamp},50,page,200,OK,G 1-1,true\n"
    with pytest.raises(InputError, match=f"row 102: '{stamp}' puts this request far"):
        load(write(tmp_path / "run.jtl", text))


def test_a_total_row_is_no_slow_request(read):
    assert [read(path, **OWN)[0].size("request") for path in CASES.glob("total-row/*/*.csv")] == [50] * 6


@pytest.mark.parametrize(
    "foot",
    [
        "TOTAL,,612",
        ",sum:,612",
        "Grand Total,,612\nAverage,,102\nmedian,,100\nMax,,120",
        "Mean,x,102.0",
        ",,612",
        ",,102",
        "6,x,612",
    ],
)
def test_totals_as_people_write_them(tmp_path, read, foot):
    rows = "".join(f"{number},x,{time}\n" for number, time in enumerate(TIMES))
    [run] = read(write(tmp_path / "own.csv", f"n,path,ms\n{rows}{foot}\n"), **OWN)
    assert ms(run) == sorted(TIMES)


def test_each_runs_subtotal(tmp_path, read):
    text = "boot,ms\na,10\na,20\na Total,30\nb,11\nb,22\nb Total,33\nGrand Total,63\n"
    runs = read(write(tmp_path / "own.csv", text), **OWN, run="boot")
    assert ([ms(run) for run in runs], sum(left_out(runs))) == ([[10, 20], [11, 22]], 3)


def test_a_total_in_a_data_frames_index():
    frame = pd.DataFrame({"ms": TIMES})
    frame.loc["Mean"] = frame.mean()
    assert ms(load(frame, columns=OWN).runs[0]) == sorted(TIMES)


def test_a_total_that_does_not_add_up_is_named(tmp_path):
    with pytest.raises(InputError, match="row 4: 'Total' looks like a summary"):
        load(write(tmp_path / "own.csv", "n,ms\n1,10\n2,20\nTotal,900\n"), columns=OWN)


@pytest.mark.parametrize(
    "paths", [["total", "home", "home"] * 2, ["home"] * 5 + ["/cart/total"], ["home"] * 3 + ["max"] * 3, ["mean"] * 6]
)
def test_requests_may_be_named_like_totals(paths):
    assert ms(load(pd.DataFrame({"path": paths, "ms": TIMES}), columns=OWN).runs[0]) == sorted(TIMES)


def test_whole_seconds_give_no_throughput_for_a_short_run(read):
    for path in sorted(CASES.glob("ab-seconds/*/*.tsv")):
        [run] = read(path, latency="ttime", unit="ms", start="seconds", time_unit="s")
        assert (list(run.samples), run.seconds) == (["request"], None)
        assert "no throughput" in run.caveats[0].message


@pytest.mark.parametrize("step", [1, 60])
@pytest.mark.parametrize(
    ("steps", "has_throughput", "expected"),
    [(9, False, ["coarse_clock"]), (10, True, ["coarse_clock"]), (100, True, [])],
)
def test_how_long_a_run_must_be_for_its_clock(step, steps, has_throughput, expected):
    [run] = load(pd.DataFrame({"ms": 25, "at": step * np.arange(steps + 1)}), columns=STAMPED).runs
    assert ("throughput" in run.samples, caveats(run)) == (has_throughput, expected)


def test_times_lost_in_rounding():
    def table(times):
        return pd.DataFrame({"ms": times * 10, "at": np.arange(30) / 7})

    assert caveats(load(table([3, 3, 4]), columns=OWN).runs[0]) == []
    assert caveats(load(table([0.02, 0.02, 0.03]), columns=OWN).runs[0]) == ["coarse_clock"]
    assert caveats(load(table([0, 0, 1]), columns=STAMPED).runs[0]) == ["coarse_clock"]
    with pytest.raises(InputError, match="most times are rounded to 0"):
        load(table([0, 0, 1]), columns=OWN)
