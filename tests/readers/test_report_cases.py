"""Printed reports that hold several tests, repeat themselves or contradict themselves."""

import json
import re
from pathlib import Path

import pytest

from rrbstats import InputError, compare, gate, load
from rrbstats.runs import LeftOut
from tests.factories import cli, codes, write
from tests.readers.examples import AB, WRK

CASES = Path(__file__).with_name("cases")
ERRORS = "  Socket errors: connect 0, read 400, write 0, timeout 100\n  Non-2xx or 3xx responses: 500\n"
HEALTHY = WRK.replace(ERRORS, "")


def sides(case):
    return CASES / case / "before", CASES / case / "after"


def values(case, metric):
    row = compare(*sides(case), metric=metric).deciding
    return pytest.approx((row.baseline, row.candidate), rel=1e-3)


def gate_code(case, *options):
    return cli("gate", *sides(case), "--max-regression=5%", *options).exit_code


@pytest.fixture
def read(tmp_path):
    return lambda content: load(write(tmp_path / "out.txt", content)).runs


def test_wrk2s_recorded_percentiles_count():
    assert values("wrk2-uncorrected", "request_p99") == (0.04, 0.8)
    assert gate_code("wrk2-uncorrected", "--metric=request_p99") == 1


def test_a_throughput_that_the_tool_sets_hides_no_slower_answers():
    ruling = gate(*sides("wrk2-uncorrected"), max_regression=0.05)
    assert (ruling.status, [each.code for each in ruling.reasons]) == ("inconclusive", ["set_rate"])
    assert "--metric request_mean" in str(ruling)
    assert gate(*sides("wrk2-uncorrected")[::-1], max_regression=0.05).status == "passed"
    assert gate_code("wrk2-uncorrected", "--metric=throughput") == 0


def test_percentiles_of_zero_are_no_gain():
    assert gate_code("wrk-zero-percentiles", "--metric=request_p99") != 0
    assert "contradictory_times" in codes(compare(*sides("wrk-zero-percentiles")))


@pytest.mark.parametrize(
    "report",
    [
        HEALTHY.replace("1.50s", "0.00us"),
        HEALTHY.replace("900.00us", "0.00us"),
        HEALTHY.replace("1.50s", "100.00us"),
        HEALTHY.replace("1.50s", "9.00s"),
        AB.replace("99%    120", "99%     20"),
    ],
)
def test_one_impossible_percentile_spoils_all(read, report):
    [run] = read(report)
    assert list(run.samples) == ["throughput", "error_rate", "request_mean"]


def test_abs_percentiles_may_be_rounded_to_zero(read):
    assert read(AB.replace("50%     30", "50%      0"))[0].value("request_p50") == 0


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (WRK.replace("responses: 500", "responses: 2001"), "contradicts itself"),
        (WRK.replace("200.00", "900.00"), "contradicts itself"),
        (WRK.partition("\n")[2] + WRK, "first lines of a report are missing"),
        (HEALTHY.replace("2000 requests in 10", "400 requests in 2") + HEALTHY, "differ in length"),
        (AB.replace("requests:      200", "requests:      20") + AB, "differ in length"),
        ({"metrics": {"http_reqs": {"count": 5, "rate": 1}, "http_req_failed": {"passes": 6}}}, "contradicts itself"),
    ],
)
def test_reports_that_give_no_number(read, content, words):
    with pytest.raises(InputError, match=f"out.txt: .*{words}"):
        read(content)


def test_a_sweep_is_a_suite_without_its_warm_ups():
    frame = compare(*sides("wrk-sweep")).to_frame()
    names = [f"/json (concurrency {connections})" for connections in (4, 16, 64)]
    assert frame.change[names].tolist() == pytest.approx([-0.2] * 3)
    runs = load(CASES / "wrk-sweep/after").runs
    assert (len(runs), runs[0].load.left_out) == (9, (LeftOut("reports of warm-ups", 2, "left_out"),))
    assert gate_code("wrk-sweep") == 1


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (AB + AB.replace("Level:      4", "Level: 8"), ["/issues (concurrency 4)", "/issues (concurrency 8)"]),
        (WRK + WRK.replace("SECRET", "2") + WRK, ["/issues (query 1)", "/issues (query 2)", "/issues (query 1)"]),
        (f"Warming up\n{AB}Warm-up done\n{AB}", ["/issues"]),
        (f"Warming up\n{WRK}" * 2, ["/issues"] * 2),
        (f"$ wrk http://localhost/warmup\n{WRK}{WRK}", ["/issues"] * 2),
    ],
)
def test_which_reports_are_runs_of_one_benchmark(read, content, names):
    assert [run.benchmark for run in read(content)] == names


def test_closed_connections_are_no_failures():
    assert values("wrk-error-counts", "throughput") == (500, 600)
    assert "closed_connections" in codes(compare(*sides("wrk-error-counts")))
    assert gate_code("wrk-error-counts") != 1


@pytest.mark.parametrize(
    ("errors", "failures", "timeouts"),
    [("read 2500, write 0, timeout 0", 0, 0), ("read 0, write 1999, timeout 0", 0, 0), ("timeout 2400", 0, 2400)],
)
def test_wrks_errors_are_not_always_requests(read, errors, failures, timeouts):
    [run] = read(WRK.replace(ERRORS, f"  Socket errors: connect 0, {errors}\n"))
    assert (run.failures, sum(each.lines for each in run.load.left_out)) == (failures, timeouts)


def block(*entries, warmed=()):
    warm_up = "".join(f"  {label}   10.000 i/100ms\n" for label in warmed)
    rates = "".join(f"  {label}   {rate:.3f} (± 1.0%) i/s -  500.000 in 5.001000s\n" for label, rate in entries)
    return (f"Warming up -----\n{warm_up}" if warmed else "") + f"Calculating -----\n{rates}\nComparison:\n"


@pytest.mark.parametrize(
    "content",
    [
        (CASES / "ips-same-label/o.txt").read_text(encoding="utf-8"),
        block(("a", 100), ("a", 900), warmed="aa"),
        block(("a", 100), ("b", 100), ("a", 101), warmed="aba"),
        block(("a", 100), ("b", 100), ("a", 10), ("b", 10), warmed="abab"),
        block(("a", 100)) + block(("a", 900)),
    ],
)
def test_a_label_that_may_be_two_benchmarks(read, content):
    with pytest.raises(InputError, match="comes twice"):
        read(content)


def test_the_last_of_iterations_counts(read):
    runs = read(block(("a", 100), ("b", 50), ("a", 104), ("b", 52), warmed="abab"))
    assert [run.value("throughput") for run in runs] == [104, 52]


@pytest.mark.parametrize("prefix", ["", "app-1  | ", "2026-01-01T00:00:0{}Z "])
@pytest.mark.parametrize("between", ["", "Run 2\n"])
def test_executions_in_one_file_are_runs(read, prefix, between):
    lines = (block(("a", 100), warmed="a") + between + block(("a", 120), warmed="a")).splitlines(keepends=True)
    runs = read("Attaching to app-1\n" + "".join(prefix.format(n % 10) + line for n, line in enumerate(lines)))
    assert [(run.benchmark, run.value("throughput")) for run in runs] == [("a", 100), ("a", 120)]


def test_executions_behind_compose():
    runs = load(CASES / "ips-same-label/compose.txt")
    assert [(run.benchmark, run.value("throughput")) for run in runs] == [("render", 1240), ("render", 2000)]


def test_headings_tell_benchmarks_of_one_label_apart():
    frame = compare(*sides("ips-sections")).to_frame()
    assert frame.change[["Short title: slugify", "Long title: slugify"]].tolist() == pytest.approx([0.25] * 2)


def test_an_entry_without_a_result_is_reported(tmp_path):
    [(_, reason)] = load(write(tmp_path / "ips.txt", block(("a", 100), warmed="ab"))).skipped
    assert reason == "the entry 'b' has no result"


def test_derailed_from_100_seconds_on():
    runs = load(CASES / "derailed-100s")
    assert ([run.value("time") for run in runs], runs.skipped) == ([100.1, 101.2, 102.5, 103.7, 101.9], [])


def test_one_line_of_benchmark_measure_is_not_derailed(read):
    with pytest.raises(InputError, match="not a result"):
        read("Booting\nImporting\n  0.1   0.0   0.1 (  0.1)\nDone\n")


def test_k6s_new_summary():
    assert values("k6-new-summary", "throughput") == (100, 120)
    assert values("k6-new-summary", "request_mean") == (0.1, 0.08)


def test_k6s_new_summary_with_failures_and_either_spelling_of_percentiles(read):
    text = (CASES / "k6-new-summary/after/1.json").read_text().replace('"matches": 0', '"matches": 900')
    document = json.loads(re.sub(r"p\((\d+)\)", r"p\1", text))
    dropped = {"name": "dropped_iterations", "type": "counter", "contains": "default", "values": {"count": 7}}
    document["results"]["metrics"].append(dropped)
    [run] = read(document)
    assert [run.value(name) for name in ("throughput", "error_rate", "request_p95")] == [90, 0.25, 0.128]
    assert [(each.lines, each.code) for each in run.load.left_out] == [(7, "missing_requests")]
    with pytest.raises(InputError, match=r"config\.duration"):
        read(document | {"config": {"duration": 0}})


@pytest.mark.parametrize("unit", ["", "$_$"])
def test_dollar_signs_stay_text_in_plots(tmp_path, unit):
    options = ["--by=v", f"--column=metric=cost_$_per_1k_$:{unit}:lower", "--out", tmp_path / "report.html"]
    assert cli("report", CASES / "dollar-column/t.csv", *options).exit_code == 0
