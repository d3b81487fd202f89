"""Files that hold a figure or a few for each run, and files that are not understood."""

import json
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from rrbstats import InputError, compare, gate, load, plot
from tests.factories import SAMPLES, cli, codes, needs_samples, why_in_doubt, write
from tests.readers.examples import AB, IPS, K6, K6_METRICS, WRK

CASES = Path(__file__).with_name("cases")


@pytest.mark.parametrize(
    ("before", "after", "values", "words"),
    [
        ("benchmark-ips/before", "benchmark-ips/after", (1000, 1250), "runs 25% more iterations a second"),
        ("k6-summary/before", "k6-summary/after", (100, 120), "handles 20% more requests a second"),
        ("derailed/before.bench.txt", "derailed/after.bench.txt", (2, 1.6), "3 runs each, paired"),
    ],
)
def test_the_cases(before, after, values, words):
    result = compare(CASES / before, CASES / after)
    assert (result.deciding.baseline, result.deciding.candidate) == pytest.approx(values)
    assert (result.verdict, result.caveats, words in result.sentence) == ("improved", [], True)


def test_a_table_with_a_row_a_run():
    outcome = cli("compare", CASES / "row-per-run/runs.csv", "--column", "throughput=rps", "--baseline", "before")
    assert outcome.stdout.startswith("after handles 20% more requests a second than before")
    assert "\n- " not in outcome.stdout


def test_each_column_of_a_run_has_its_unit_and_a_total_is_no_run(tmp_path):
    text = "Runs\n\nRuby;Secs;RSS;P99;Failed\n3.10;1,5;100;20;1\n3.1;2,5;300;40;3\nAverage;2;200;30;2\n"
    roles = {"time": "secs", "unit": "s", "memory": "rss:MiB", "request_p99": "p99:ms", "error_rate": "failed:%"}
    frame = load(write(tmp_path / "runs.csv", text), columns=roles).to_frame()
    assert frame.Ruby.tolist() == ["3.10", "3.1"]
    assert frame.loc[1, ["time", "memory", "request_p99", "error_rate"]].tolist() == [2.5, 300 * 2**20, 0.04, 0.03]


@pytest.mark.parametrize(
    ("roles", "words"),
    [
        ({"time": "x"}, "needs a unit"),
        ({"throughput": "y"}, "no column 'y'"),
        ({"error_rate": "x"}, "write x:%"),
        ({"throughput": "x", "latency": "x", "unit": "s"}, "a row a run"),
        ({"throughput": "x", "status": "x"}, "a row a request"),
    ],
)
def test_mistakes_in_a_table_of_runs(roles, words):
    with pytest.raises(InputError, match=words):
        load(pd.DataFrame({"x": [1, 2]}), columns=roles)


@pytest.mark.parametrize("dump", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])
def test_json_with_named_columns(tmp_path, dump):
    rows = [{"event": "boot"}, *({"boot": n // 2, "took": {"ms": 10 * n}, "code": 200} for n in range(4))]
    path = write(tmp_path / "rows.json", dump([*rows, {"boot": 1, "code": 500}]))
    frame = load(path, columns={"latency": "took.ms", "unit": "ms", "run": "boot", "status": "code"}).to_frame()
    assert [*frame.request_mean, *frame.error_rate] == pytest.approx([0.005, 0.025, 0, 1 / 3])
    assert len(load(write(path, dump(rows)), columns={"time": "took.ms:ms"})) == 4


def test_printed_percentiles_are_compared_run_by_run(tmp_path):
    sides = {"a": [1.5, 1.7, 1.4], "b": [1.0, 1.2, 0.9, 1.1]}
    for side, values in sides.items():
        write(tmp_path / side, "".join(WRK.replace("1.50s", f"{value}s") for value in values))
    result = compare(tmp_path / "a", tmp_path / "b", metric="request_p99")
    assert result.deciding.p_value == pytest.approx(stats.ttest_ind(*sides.values(), equal_var=False).pvalue)
    assert "compared run by run" in result.method
    assert "SECRET" not in cli("ls", tmp_path).stdout


def test_ab_tells_pages_that_vary_from_answers_that_were_cut_off(tmp_path):
    [varying] = load(write(tmp_path / "a", AB))
    [cut_off] = load(write(tmp_path / "b", AB.replace("19500", "5000")))
    assert (varying.failures, "varying_length" in dict(varying.caveats), cut_off.failures) == (20, True, 150)


def test_a_redirect_that_doubles_k6s_requests_does_not_pass(tmp_path):
    for side, hops, pace in (("a", 1, 100), ("b", 2, 90), ("c", 1, 130)):
        for rate in (pace - 1, pace, pace + 1):
            counters = {"iterations": rate, "http_reqs": hops * rate}
            metrics = {name: {"count": 30 * each, "rate": each} for name, each in counters.items()}
            write(tmp_path / side / f"{rate}.json", {"metrics": metrics})
    assert "unequal work" in why_in_doubt(gate(tmp_path / "a", tmp_path / "b"))
    assert gate(tmp_path / "a", tmp_path / "c").status == "passed"


def test_a_summary_beside_its_requests_is_no_second_run(tmp_path):
    write(tmp_path / "1.csv", K6)
    write(tmp_path / "1.json", {"metrics": K6_METRICS})
    assert [run.path.name for run in load(tmp_path)] == ["1.csv"]


def derailed(path, seconds, requests=200):
    return write(path, "".join(f"{requests} derailed requests 1.0 0.1 1.1 ( {each})\n" for each in seconds))


def test_derailed_pairs_line_by_line_past_junk(tmp_path):
    ours, theirs = [float(10 + n) for n in range(12)], [9.5 + n + n % 3 / 10 for n in range(12)]
    a, b = derailed(tmp_path / "main.bench.txt", ours), derailed(tmp_path / "fix:it.bench.txt", ["oops", *theirs[1:]])
    result = compare(a, b)
    assert result.deciding.p_value == pytest.approx(stats.ttest_rel(ours[1:], theirs[1:]).pvalue)
    assert "skipped_files" in codes(result)
    assert list(load(tmp_path).split("ref")) == ["fix/it", "main"]


def test_derailed_with_fewer_requests_does_not_pass(tmp_path):
    a, b = derailed(tmp_path / "a", [2.0, 2.1, 2.05]), derailed(tmp_path / "b", [1.5, 1.52, 1.51], requests=100)
    assert "unequal work" in why_in_doubt(gate(a, b))


def test_iterations_are_not_requests(tmp_path):
    ips = write(tmp_path / "ips", IPS)
    assert "(i/s)" in plot.throughput({"a": load(ips)}).get_xlabel()
    with pytest.raises(InputError, match="different units"):
        compare(ips, write(tmp_path / "wrk", WRK))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (IPS * 2, "comes twice"),
        (IPS.partition("Calculating")[0], "has no result"),
        (WRK + WRK.partition("Requests/sec")[0], "report 2: it lacks Requests/sec"),
        ("This is ApacheBench\napr_socket_recv: Connection refused (111)", "the test failed"),
        ('{"a": 1}\n{"a": 2}\n', "JSON Lines. To read it, name its columns"),
        ('[{"a": 1}]', "a table in JSON"),
        ('{"log":"Completed 200 OK in 5ms\\n"}\n{"log":"x"}', "docker logs"),
        ('Started GET "/" for 203.0.113.9 at 2024', "no request completes"),
        ('::1 - - [02/Jan/2024:03:04:05 +0000] "GET / HTTP/1.1" 200 5', "access log"),
        ("     http_req_duration......: avg=1ms", "--summary-export"),
        ("Summary:\n  Total: 1 secs\nResponse time histogram:", "hey -o csv"),
        ("       user     system      total        real\n   0.1   0.0   0.1 (  0.1)", "Ruby's Benchmark"),
        ("Benchmark 1: ls\n  Time (mean ± σ):  1 ms", "--export-json"),
        ("<!DOCTYPE html>", "a web page"),
    ],
)
@pytest.mark.parametrize("name", ["result.txt", "result.json"])
def test_a_file_that_is_not_understood_says_what_it_looks_like(tmp_path, name, content, words):
    with pytest.raises(InputError, match=re.escape(words)):
        load(write(tmp_path / name, content))


class EveryFourthFails(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.answers += 1
        self.send_response(200 if self.server.answers % 4 else 500)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    "command", [["wrk", "-t1", "-c1", "-d1s", "--latency"], ["ab", "-n", "200"]], ids=["wrk", "ab"]
)
@pytest.mark.slow
def test_fresh_output(tmp_path, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    with ThreadingHTTPServer(("127.0.0.1", 0), EveryFourthFails) as server:
        server.answers = 0
        threading.Thread(target=server.serve_forever).start()
        try:
            text = subprocess.check_output([*command, f"http://127.0.0.1:{server.server_port}/page"], text=True)
        finally:
            server.shutdown()
    [run] = load(write(tmp_path / "out.txt", text))
    rate = float(re.search(r"Requests(/sec| per second):\s+(\S+)", text)[2])
    assert (run.value("error_rate"), run.benchmark) == (pytest.approx(0.25, abs=0.03), "/page")
    assert run.value("throughput") == pytest.approx(0.75 * rate, rel=0.04)
    assert run.value("request_p50") <= run.value("request_p99") < 1


@needs_samples
@pytest.mark.parametrize(
    ("name", "rates"),
    [
        ("ruby-tools/ips_console_2015.txt", [1.66e6, 1.865e6]),
        ("ruby-tools/ips_generated.txt", [1.56e6, 61_067]),
        ("ruby-tools/ips_generated.json", [1.56e6, 61_067]),
        ("ruby-tools/ips_generated_save.json", [1.56e6, 61_067]),
        ("other-tools/k6_ratelimiter.json", [0]),
        ("other-tools/k6_vafast.json", [38_423]),
    ],
)
def test_real_files(name, rates):
    assert [run.value("throughput") for run in load(SAMPLES / name)] == pytest.approx(rates, rel=1e-4)


@needs_samples
def test_real_files_of_derailed():
    result = compare(*(SAMPLES / f"ruby-tools/derailed_{name}.bench.txt" for name in ("loser", "winner")))
    assert (result.deciding.change_high < 0, result.paired, result.deciding.baseline_runs) == (True, True, 100)
