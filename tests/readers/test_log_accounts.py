"""Each line of a log that looks like a result is a request, or is counted as left out."""

import gzip
import random
from collections import Counter

import pytest

from rrbstats import InputError, compare, gate, load, studies
from tests.factories import cli, write
from tests.readers.examples import LOGRAGE, LOGRAGE_JSON, RAILS_LOG
from tests.readers.test_logs import CASES, by_endpoint

LINE = "method=GET path=/ format=html controller=A action=a status=200 duration=10.00 view=1.00\n"


def lines(tag, second=0, ending="200 OK in 10ms", path="/", endpoint="A#a"):
    at = f"2026-03-02 10:{second // 60:02}:{second % 60:02} +0000"
    messages = [f'Started GET "{path}" for ::1 at {at}', f"Processing by {endpoint} as HTML", f"Completed {ending}"]
    return [f"{tag}{message}\n" for message in messages]


def served(numbers):
    return "".join(line for number in numbers for line in lines(f"[r{number}] ", number))


def account(run):
    codes = Counter(timed=run.size("request"), failed=run.failures)
    for each in run.load.left_out:
        codes[each.code] += each.lines
    return dict(+codes)


def account_of(tmp_path, text):
    [run] = load(write(tmp_path / "a.log", text))
    return account(run)


@pytest.mark.parametrize(
    ("case", "runs", "expected"),
    [
        ("log-app-lines/before", 3, {"timed": 30, "left_out": 1}),
        ("lograge-cut-lines/before", 3, {"timed": 30}),
        ("lograge-cut-lines/after", 3, {"timed": 27, "missing_requests": 3}),
        ("lograge-mounted-api/after", 3, {"timed": 24}),
        ("log-never-completes/before", 3, {"timed": 30}),
        ("log-never-completes/after", 3, {"timed": 27, "missing_requests": 3}),
        ("rails-error-page/after", 3, {"timed": 12, "failed": 4, "left_out": 4}),
        ("log-odd-tags", 1, {"timed": 12}),
        ("log-health-checks/after", 3, {"timed": 12, "left_out": 18}),
        ("log-rotated/after", 1, {"timed": 90}),
        ("log-with-benchmark-line", 1, {"timed": 12}),
        ("log-out-of-order/after", 3, {"timed": 12}),
        ("log-prefixes/foreman.log", 1, {"timed": 6}),
        ("log-prefixes/nul.log", 1, {"timed": 30}),
        ("log-prefixes/rfc5424.log", 1, {"timed": 6}),
        ("rails-7-8-logs", 2, {"timed": 10, "failed": 5, "unrouted_requests": 5}),
    ],
)
def test_the_cases_are_accounted_for(case, runs, expected):
    assert [account(run) for run in load(CASES / case)] == [expected] * runs


@pytest.mark.parametrize(("case", "change"), [("log-app-lines", 0.3), ("lograge-mounted-api", 1)])
def test_a_regression_is_not_hidden(case, change):
    outcome = gate(CASES / case / "before", CASES / case / "after", 0.05)
    assert (outcome.status, outcome.comparison.deciding.change) == ("failed", pytest.approx(change, abs=0.02))


def test_health_checks_do_not_dilute_a_percentile():
    result = compare(*(CASES / "log-health-checks" / side for side in ("before", "after")), metric="request_p50")
    assert result.deciding.change == pytest.approx(0.5, abs=0.02)


def test_endpoints_of_the_cases():
    assert by_endpoint(load(CASES / "log-out-of-order/after")) == {
        "CartsController#index": [50] * 18,
        "ItemsController#index": [79] * 6 + [80] * 6 + [81] * 6,
    }
    assert set(by_endpoint(load(CASES / "lograge-mounted-api/after"))) == {"(unknown)", "HomeController#index"}


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("log-duration-unit/after", "kamal-proxy.*--column"),
        ("lograge-renamed-duration/after", "no `duration`.*--column"),
        ("log-prefixes/journal.log", "journald"),
        ("benchmark-driver/after", "benchmark-driver"),
        ("semantic-logger/after", "Semantic Logger.*--column"),
    ],
)
def test_a_refusal_names_the_cause(case, words):
    with pytest.raises(InputError, match=words):
        load(CASES / case)


@pytest.mark.parametrize(
    ("case", "columns", "mean"),
    [
        ("log-duration-unit", {"latency": "duration", "unit": "ns"}, 0.04),
        ("lograge-renamed-duration", {"latency": "duration_s", "unit": "s", "status": "status"}, 0.08),
        ("semantic-logger", {"latency": "duration_ms", "unit": "ms", "status": "payload.status"}, 0.08),
    ],
)
def test_the_advised_columns_work_and_show_no_path(case, columns, mean):
    runs = load(CASES / case / "after", columns=columns)
    assert (runs.summary().value.request_mean, runs.key_names) == (pytest.approx(mean, rel=0.03), [])


@pytest.mark.parametrize(
    "line",
    [
        '{"method":"GET","path":"/","status":200,"duration":36000000}',
        '{"level":"info","method":"GET","path":"/","status":200,"duration":0.04}',
        "level=info method=GET path=/ status=200 duration=40000",
        "method=GET path=/ controller=A action=a status=200 duration=0.04s",
    ],
)
def test_a_duration_of_unknown_unit_is_refused(tmp_path, line):
    with pytest.raises(InputError, match="--column"):
        load(write(tmp_path / "a.log", f"{line}\n" * 3))


@pytest.mark.parametrize("status", [400, 404, 499, 500])
def test_a_client_error_is_a_failure(tmp_path, status):
    expected = {"timed": 1, "failed": 1}
    assert account_of(tmp_path, LINE + LINE.replace("200", str(status))) == expected
    assert account_of(tmp_path, served([0]) + "".join(lines("[x] ", ending=f"{status}  in 1ms"))) == expected


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (["Completed 200 rows in 8123ms\n"], {"left_out": 1}),
        (["[ActiveJob] [Job] Completed 200 OK in 8123ms\n"], {"left_out": 1}),
        (lines("[x] ", 5, "200 OK in 81"), {"missing_requests": 1}),
        (lines("[x] ", 5)[:2], {"missing_requests": 1}),
        (lines("[x] ", 5)[:1], {"unrouted_requests": 1}),
        (lines("[x] ", 5, path="/up")[:1], {"left_out": 1}),
        (lines("[x] ", 5, path="/up"), {"left_out": 1}),
        (lines("[x] ", 5, endpoint="HealthController#show"), {"left_out": 1}),
        (lines("[x] ", 5, path="/upload", endpoint="HealthRecordsController#show"), {"timed": 11}),
        (lines("[x] ", 5, "422 Unprocessable Content in 1ms"), {"failed": 1}),
        (lines("[x] ", 5, "  in 1ms"), {"failed": 1}),
        (lines("", 5, "404 Not Found in 1ms") + lines("")[1:], {"failed": 1, "left_out": 1}),
        (lines("[x] ", 5)[::-1], {"timed": 11}),
        (lines("[x] ", 5)[:1] + lines("[x] [tenant] ")[1:], {"timed": 11}),
        (lines("[x] [Mozilla/4.7 [en] (X11; I)] ", 5), {"timed": 11}),
        (lines("""[x] [Bob's "bot" {1}] [::1] """, 5), {"timed": 11}),
        (lines("[x] [a[b] [c]d] ", 5), {"timed": 11}),
    ],
)
def test_lines_amid_rails_log(tmp_path, middle, expected):
    assert account_of(tmp_path, served(range(5)) + "".join(middle) + served(range(6, 11))) == {"timed": 10} | expected


@pytest.mark.parametrize("line", [LINE, LOGRAGE_JSON.splitlines(keepends=True)[0]])
def test_a_line_of_lograge_that_is_cut_before_its_duration_is_missing(tmp_path, line):
    for end in range(len("method=GET path="), line.index("duration") + len("duration=")):
        assert account_of(tmp_path, f"{line}{line[:end]}\n{line}") == {"timed": 2, "missing_requests": 1}, end


def test_other_lines_beside_requests_are_not_missing(tmp_path):
    context = '{"method":"GET","path":"/","controller":"A","message":"cache miss"}\n'
    assert account_of(tmp_path, LOGRAGE) == {"timed": 2, "failed": 1, "left_out": 3}
    assert account_of(tmp_path, LOGRAGE_JSON + context) == {"timed": 2, "failed": 1, "left_out": 1}
    assert account_of(tmp_path, RAILS_LOG) == {"timed": 2, "failed": 1, "left_out": 2}


def test_the_ends_of_a_log_cut_requests_off(tmp_path):
    text = lines("[a] ")[2] + served(range(9)) + "".join(lines("[y] ", 9)[:2]) + lines("[z] ", 9)[0]
    assert account_of(tmp_path, text) == {"timed": 9, "left_out": 3}


def test_a_request_that_hangs_near_the_end_is_not_under_way(tmp_path):
    text = served(range(9)) + "".join(lines("[y] ", 9)[:2]) + served([20])
    assert account_of(tmp_path, text) == {"timed": 10, "missing_requests": 1}


def test_any_stretch_of_a_real_log_has_no_missing_requests(tmp_path):
    whole = gzip.decompress((studies.recorded("redmine-logs") / "after/boot-1.log.gz").read_bytes()).splitlines(True)
    rng = random.Random(0)
    for _ in range(20):
        start = rng.randrange(len(whole) - 1000)
        assert set(account_of(tmp_path, b"".join(whole[start : start + 1000]))) <= {"timed", "left_out"}


def test_each_window_has_its_own_counts(tmp_path):
    text = served(range(70)) + "".join(lines("[x] ", 70)[:2]) + served(range(71, 130)) + lines("[y] ", 130)[0]
    runs = load(write(tmp_path / "a.log", text + served(range(131, 180))), window="1m")
    expected = [{"timed": 60}, {"timed": 59, "missing_requests": 1}, {"timed": 59, "unrouted_requests": 1}]
    assert [account(run) for run in runs] == expected
    assert all(run.origin.is_window for run in runs)


@pytest.mark.parametrize("names", [("a.log.10.gz", "a.log.2"), ("a.log-20260301.gz", "a.log-20260302")])
def test_rotated_pieces_are_read_in_order(tmp_path, names):
    first, *rest = lines("[x] ", 5)
    write(tmp_path / names[0], gzip.compress((served(range(5)) + first + rest[0]).encode()))
    write(tmp_path / names[1], rest[1] + served(range(6, 20)))
    write(tmp_path / f"{names[1]}.gz", gzip.compress((tmp_path / names[1]).read_bytes()))
    write(tmp_path / "a.log", "")
    runs = load(tmp_path)
    assert ([account(run) for run in runs], runs.skipped, runs.ignored) == ([{"timed": 20}], [], [])


def test_megabytes_of_leading_nuls(tmp_path):
    assert account_of(tmp_path, "\0" * 3_000_000 + LINE * 3) == {"timed": 3}


def test_ls_shows_the_counts():
    assert "health checks: 54" in cli("ls", CASES / "log-health-checks/after").stdout
