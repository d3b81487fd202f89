"""Failures count in every format, or else keep a gate from passing."""

import json

import numpy as np
import pandas as pd
import pytest

from rrbstats import load
from tests.factories import write

OWN = {"latency": "ms", "unit": "ms"}


def caveats(source, **columns):
    return {caveat.code for run in load(source, columns=columns) for caveat in run.caveats}


@pytest.mark.parametrize(
    ("name", "values", "is_unread"),
    [
        ("HTTP Status", [200, 200], True),
        ("response.statusCode", [200, 500], True),
        ("ok", [True, False], True),
        ("error", ["", "refused"], True),
        ("rc", [200, 503], True),
        ("errors", [0, 0], False),
        ("zip_code", [200, 12345], False),
    ],
)
def test_an_unread_column_of_outcomes_is_found(name, values, is_unread):
    frame = pd.DataFrame({"ms": [10.5, 11.5], name: values})
    assert ("unread_status" in caveats(frame, **OWN)) == is_unread
    assert not caveats(frame.assign(answer=200), **OWN, status="answer")


@pytest.mark.parametrize(("status", "expected"), [("ok", set()), ("crashed", {"unread_status"})])
def test_a_row_a_run_may_have_failed(status, expected):
    assert caveats(pd.DataFrame({"rps": [10, 11], "status": ["ok", status]}), throughput="rps") == expected


def test_an_error_that_first_comes_late_in_json_is_found(tmp_path):
    rows = [{"ms": 10.5}] * 60 + [{"ms": 0.5, "error": "refused"}]
    assert caveats(write(tmp_path / "a.json", json.dumps(rows)), **OWN) == {"unread_status"}


@pytest.mark.parametrize("columns", [None, {"latency": "latency", "unit": "ns"}])
def test_vegeta_counts_failures_whatever_columns_are_named(tmp_path, columns):
    common = {"timestamp": "2024-01-01T00:00:00.5Z", "latency": 20_500_000, "bytes_in": 0, "bytes_out": 0}
    outcomes = [(200, ""), (0, "refused"), (200, "unexpected EOF")]
    text = "".join(json.dumps(common | {"code": code, "error": error}) + "\n" for code, error in outcomes)
    (run,) = load(write(tmp_path / "a.json", text), columns=columns)
    assert run.failures == 2
    assert run.samples["request"] == pytest.approx([0.0205])


@pytest.mark.parametrize("form", ["{line} request_id={id}\n", "[{id}] {line}\n"])
def test_an_error_page_of_lograge_is_no_second_request(tmp_path, form):
    # The second request is retried under its id, and that is a request.
    lines = [(1, "Posts", 500), (2, "Posts", 503), (1, "Errors", 500), (2, "Posts", 200), (3, "Errors", 404)]
    line = "method=GET path=/a controller={}Controller action=show status={} duration=1.50"
    text = "".join(form.format(line=line.format(name, status), id=f"{n:032}") for n, name, status in lines)
    (run,) = load(write(tmp_path / "a.log", text))
    assert (run.failures, run.size("request")) == (3, 1)


@pytest.mark.parametrize(
    ("share", "pause", "dial", "usual_pause", "is_lost"),
    [
        pytest.param(0.1, 0.0005, 0.0002, 0, True, id="dropped connections"),
        pytest.param(0.01, 0.3, 0, 0, True, id="outages"),
        pytest.param(0.1, 0, 0.0002, 0, False, id="connections closed in good order"),
        pytest.param(0.1, 0.0005, 0, 0, False, id="a busy client"),
        pytest.param(0.1, 0.04, 0.0002, 0.04, False, id="a limit on the rate"),
    ],
)
def test_hey_shows_traces_of_requests_without_an_answer(share, pause, dial, usual_pause, is_lost):
    random = np.random.default_rng(1)
    times = random.uniform(0.008, 0.012, (4, 500))
    marked = np.tile(random.random(500) < share, (4, 1))
    starts = np.cumsum(times + np.where(marked, pause, usual_pause), axis=1) - times
    # Workers stop together.
    timely = starts < starts[:, -1].min()
    columns = {"response-time": times, "DNS+dialup": marked * dial, "offset": starts}
    frame = pd.DataFrame({name: values[timely].round(4) for name, values in columns.items()} | {"status-code": 200})
    assert ("lost_requests" in caveats(frame)) == is_lost


@pytest.mark.parametrize("statuses", [["ok", "error"], ["200 OK", "502 Bad Gateway"]])
def test_statuses_are_known_by_their_words_under_any_name(tmp_path, statuses):
    rows = [{"ms": 5.5, "answer": status} for status in statuses * 5]
    assert "unread_status" in caveats(write(tmp_path / "a.json", json.dumps(rows)), **OWN)
