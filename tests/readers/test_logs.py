"""The logs of Rails and lograge."""

import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rrbstats import InputError, compare, gate, load, studies
from tests.factories import cli, codes, rrb, why_in_doubt, write
from tests.readers.examples import LOGRAGE, LOGRAGE_JSON, RAILS_LOG, WRK

CASES = Path(__file__).with_name("cases")
PREFIXES = {
    "Rails 8": "[{id}] ",
    "logger and tags": "I, [2024-01-02T03:04:{second:02}.678901 #7]  INFO -- : [shop] [{id}] ",
    "a process each": "I, [2024-01-02T03:04:{second:02}.678901 #{id}]  INFO -- : ",
    "Heroku": "2024-01-02T03:04:{second:02}.678901+00:00 app[web.1]: [{id}] ",
    "a time in brackets": "[2024-01-02 03:04:{second:02}] [{id}] ",
    "Docker Compose": "web_1  | [{id}] ",
}


def request(tag, ms, action="show", status=200, parts=""):
    tag = f"[{tag}] " if tag is not None else ""
    return f"{tag}Processing by PagesController#{action} as HTML\n{tag}Completed {status} OK in {ms}ms{parts}\n"


def logs(folder, times_by_run):
    for run, times in enumerate(times_by_run):
        write(folder / f"{run}.log", "".join(request(f"{run}-{number}", ms) for number, ms in enumerate(times)))
    return folder


def by_endpoint(runs):
    return {name: sorted(round(1000 * times)) for name, times in runs.requests_frame().groupby("endpoint").seconds}


@pytest.mark.parametrize("case", ["rails-log", "lograge"])
def test_the_cases(case):
    row = compare(CASES / case / "before", CASES / case / "after").deciding
    assert (row.name, row.verdict) == ("request_mean", "improved")
    assert (row.baseline, row.candidate) == pytest.approx((0.1, 0.08))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(sorted(PREFIXES)), st.permutations([*range(6)] * 2))
def test_requests_are_joined_however_they_interleave(tmp_path_factory, prefix, order):
    lines, begun = [], set()
    for second, number in enumerate(order):
        text = f"Completed 200 OK in {number}ms" if number in begun else f"Processing by A#a{number} as HTML"
        lines.append(PREFIXES[prefix].format(id=number, second=second) + text)
        begun.add(number)
    runs = load(write(tmp_path_factory.mktemp("log") / "a.log", "\n".join(lines)))
    assert by_endpoint(runs) == {f"A#a{number}": [number] for number in range(6)}


def test_without_tags_overlapping_requests_get_no_endpoint_but_keep_their_times(tmp_path):
    overlap = "Processing by A#a as HTML\nProcessing by B#b as HTML\nCompleted 200 OK in 7ms\nCompleted 200 OK in 9ms\n"
    mostly_alone = load(write(tmp_path / "a.log", request(None, 5) * 50 + overlap))
    assert by_endpoint(mostly_alone) == {"PagesController#show": [5] * 50, "(unknown)": [7, 9]}
    [busy] = load(write(tmp_path / "b.log", overlap * 9))
    assert (busy.value("request_mean"), busy.requests.endpoints) == (pytest.approx(0.008), None)
    assert "unknown_endpoints" in dict(busy.caveats)


@pytest.mark.parametrize("tag", [None, "x"])
def test_a_request_that_never_completes_takes_no_other_ones_time(tmp_path, tag):
    hung = request(tag, 0, "hang").splitlines()[0] + "\n"
    runs = load(write(tmp_path / "a.log", hung + request(None, 5) + request(None, 8, "edit")))
    assert by_endpoint(runs) == {"PagesController#show": [5], "PagesController#edit": [8]}


def test_slow_requests_that_are_killed_count_as_missing(tmp_path):
    [path] = logs(tmp_path, [[100] * 200]).iterdir()
    assert load(path).runs[0].load.left_out == ()
    write(path, re.sub(r".*-\d0\] Completed.*\n", "", path.read_text()))
    assert load(path).runs[0].load.left_out == (("requests that never completed", 9, "missing_requests"),)


def test_the_visitors_decide_how_many_requests_there_are(tmp_path):
    before = logs(tmp_path / "a", [[100 + run] * 200 for run in range(4)])
    after = logs(tmp_path / "b", [[100 + run] * (50 + 30 * run) for run in range(4)])
    outcome = gate(before, after, 0.1)
    assert (outcome.status, "throughput" in outcome.comparison) == ("passed", False)


def test_a_change_within_the_rounding_gets_no_verdict(tmp_path):
    rng = np.random.default_rng(0)
    before, after = (
        logs(tmp_path / str(ms), rng.normal(ms, 0.05, (8, 200)).round().astype(int)) for ms in (2.45, 2.55)
    )
    for metric in ("request_mean", "request_p90"):
        row = compare(before, after, metric=metric).deciding
        assert row.verdict == "inconclusive"
    assert compare(before, after).deciding.change_low < 2.55 / 2.45 - 1


def test_a_percentile_that_moves_by_one_millisecond_is_placed_within_it(tmp_path):
    rng = np.random.default_rng(0)
    before, after = (
        logs(tmp_path / str(ms), rng.normal(ms, 3, (8, 2000)).round().astype(int)) for ms in (12.44, 12.56)
    )
    row = compare(before, after, metric="request_p50").deciding
    assert row.change_low < 12.56 / 12.44 - 1 < row.change_high < 0.02


def test_a_count_that_only_part_of_the_log_has_is_left_out(tmp_path):
    [run] = load(write(tmp_path / "a.log", request(1, 5, parts=" (Allocations: 70)") + request(2, 0)))
    assert {name: list(values) for name, values in run.samples.items()} == {"request": [0.005, 0], "error_rate": [0]}


@pytest.mark.parametrize(
    "line",
    [
        '[a] Started GET "/" for ::1 at 2024-01-02 03:{minute:02}:00 +0100\n[a] Completed 200 OK in {minute}ms',
        "I, [2024-01-02T03:{minute:02}:00.1 #7]  INFO -- : Completed 200 OK in {minute}ms",
        "I, [2024-01-02T03:{minute:02}:00.1 #7]  INFO -- : method=GET path=/ status=200 duration={minute}.00",
        "method=GET path=/ status=200 duration={minute}.00 time=2024-01-02 03:{minute:02}:00 +0100",
        '{{"method":"GET","path":"/","status":200,"duration":{minute},"@timestamp":"2024-01-02T03:{minute:02}:00Z"}}',
    ],
)
def test_windows(tmp_path, line):
    path = write(tmp_path / "a.log", "\n".join(line.format(minute=minute) for minute in range(33)))
    runs = load(path, window="10m")
    assert [1000 * run.value("request_mean") for run in runs] == pytest.approx([4.5, 14.5, 26])
    assert "windows" in codes(compare(runs, runs))
    assert "3 runs in 1 file" in cli("ls", path, "--window", "600s").stdout


@pytest.mark.parametrize(
    ("content", "window", "words"),
    [(LOGRAGE_JSON, "1h", "no dates and times"), (rrb(), 60, "only a log"), (RAILS_LOG, "10", "such as 30s")],
)
def test_windows_that_cannot_be_cut(tmp_path, content, window, words):
    with pytest.raises(InputError, match=words):
        load(write(tmp_path / "a", content), window=window)


@pytest.mark.parametrize("text", [RAILS_LOG, LOGRAGE, LOGRAGE_JSON])
@pytest.mark.slow
def test_nothing_private_reaches_any_output(tmp_path, text):
    for side in "ab":
        for run in range(3):
            write(tmp_path / side / f"{run}.log", f"{side} {run}\n" + text * 5)
        broken = write(tmp_path / side / "3.log", "Failed to save the user SECRET from 203.0.113.9\n")
    sides = [tmp_path / "a", tmp_path / "b", "--endpoints"]
    commands = [["compare", *sides, "--format", form] for form in ("text", "json", "csv")]
    commands += [
        ["gate", *sides],
        ["ls", tmp_path],
        ["check", broken],
        ["report", *sides, "--out", tmp_path / "r.html"],
    ]
    shown = [cli(*command).output for command in commands]
    shown += [(tmp_path / "r.html").read_text(), load(tmp_path / "a").requests_frame().to_csv()]
    assert "Controller#" in shown[0]
    assert [output for output in shown if "SECRET" in output or "203.0.113" in output] == []


def test_a_log_beside_other_results_is_not_a_run(tmp_path):
    write(tmp_path / "run.json", rrb())
    log = write(tmp_path / "production.log", RAILS_LOG)
    runs = load(tmp_path)
    assert (len(runs), [path for path, _ in runs.ignored], len(load(log))) == (1, [log], 1)


def test_a_log_is_read_across_blocks_whatever_bytes_it_holds(tmp_path):
    junk = b"\xff" * 3_000_000 + b"\n"
    text = "".join(request(number, number % 7) for number in range(30_000)).encode()
    [run] = load(write(tmp_path / "a.json.gz", gzip.compress(text + junk + text)))
    assert np.array_equal(np.round(1000 * run.requests.times), [number % 7 for number in range(30_000)] * 2)


def test_real_logs_of_redmine_under_threads():
    folder = studies.recorded("redmine-logs")
    text = gzip.decompress((folder / "after/boot-1.log.gz").read_bytes()).decode()
    expected = {}
    for tag, endpoint in re.findall(r"(\[\S+\]) Processing by (\S+)", text):
        expected.setdefault(endpoint, []).append(int(re.search(rf"{re.escape(tag)} Completed .* in (\d+)ms", text)[1]))
    assert by_endpoint(load(folder / "after/boot-1.log.gz")) == {name: sorted(each) for name, each in expected.items()}
    outcome = cli("gate", folder / "before", folder / "after", "--endpoints", "--max-regression", "30%")
    assert (outcome.exit_code, "at IssuesController#show +" in outcome.stdout) == (1, True)


def overlapping(*requests):
    """Requests with no tags, which all begin before any completes."""
    begun = [f"Processing by A#{action} as HTML\n" for action, _ in requests]
    return "".join([*begun, *(f"Completed 200 OK in {ms}ms\n" for _, ms in requests)])


def test_three_requests_that_overlap_are_all_in_doubt(tmp_path):
    text = request(None, 5) * 60 + overlapping(("report", 9000), ("ping", 2), ("ping", 2))
    assert by_endpoint(load(write(tmp_path / "a.log", text)))["(unknown)"] == [2, 2, 9000]


@pytest.mark.parametrize(("quick", "status"), [(1, "passed"), (3, "inconclusive")])
def test_without_tags_the_mix_is_still_checked(tmp_path, quick, status):
    for run in range(4):
        write(tmp_path / f"a/{run}.log", overlapping(("slow", 400 + run), ("quick", 40)) * 50)
        write(tmp_path / f"b/{run}.log", overlapping(("slow", 404 + run), *[("quick", 40)] * quick) * 50)
    assert gate(tmp_path / "a", tmp_path / "b", 0.1).status == status


@pytest.mark.parametrize(("path", "status"), [("/cable", "passed"), ("/issues", "inconclusive")])
def test_requests_that_die_before_the_controller_do_not_pass(tmp_path, path, status):
    for run in range(4):
        served = 'Started GET "/" for ::1 at 2024\n' + request(None, 100 + run)
        write(tmp_path / f"a/{run}.log", served * 50)
        write(tmp_path / f"b/{run}.log", (f'Started GET "{path}" for ::1 at 2024\nTimeoutError\n' + served) * 50)
    assert gate(tmp_path / "a", tmp_path / "b", 0.1).status == status


def test_sides_with_only_failures_to_compare_do_not_pass(tmp_path):
    summaries = write(tmp_path / "wrk.txt", re.sub(r".*(Socket|Non-2xx).*\n", "", WRK) * 3)
    assert "no measure of speed" in why_in_doubt(gate(logs(tmp_path / "a", [[1], [2], [3]]), summaries))


def test_a_log_that_changes_to_lograge_is_refused_but_one_with_both_is_read_once(tmp_path):
    line = LOGRAGE.splitlines(keepends=True)[0]
    with pytest.raises(InputError, match="some by lograge"):
        load(write(tmp_path / "a.log", request(1, 5) + line * 9))
    with pytest.raises(InputError, match="some by lograge"):
        load(write(tmp_path / "a.log", line * 15_000 + request(1, 5) * 500))
    assert len(load(write(tmp_path / "b.log", (request(1, 5) + line) * 9)).requests_frame()) == 9


def test_parameters_are_not_lograges_fields(tmp_path):
    line = 'method=GET path=/ status=200 duration=1.00 params={"q"=>"a db=9 b"} time=2024-01-02 03:04:05'
    [run] = load(write(tmp_path / "a.log", line))
    assert ("db_time" in run.samples, run.started) == (False, 1704164645)


def test_a_log_that_is_read_as_a_table_shows_only_the_named_columns(tmp_path):
    line = '{"method":"GET","path":"/SECRET","status":200,"duration":3,"host":"a"}\n'
    runs = load(write(tmp_path / "a.json", line * 2), columns={"latency": "duration", "unit": "ms", "run": "host"})
    assert runs.key_names == ["host"]


def test_a_damaged_log_beside_other_results_does_not_matter(tmp_path):
    write(tmp_path / "run.json", rrb())
    log = write(tmp_path / "a.log.gz", gzip.compress("".join(request(n, n) for n in range(5000)).encode())[:-99])
    assert len(load(tmp_path)) == 1
    with pytest.raises(InputError, match="cut short"):
        load(log)
