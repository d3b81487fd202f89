"""A page that only the candidate serves is other work, and no sign of speed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rrbstats import compare, gate, load
from tests.factories import codes, why_in_doubt

COLUMNS = {"latency": "ms", "unit": "ms", "run": "boot", "status": "status", "start": "at", "time_unit": "s"}


def side(seed, status, usual_ms=100):
    """One thread asks for six pages in turn. The new one takes as long as the others, however it answers."""
    rng, rows = np.random.default_rng(seed), []
    for boot in range(6):
        at = 1_700_000_000 + 100 * boot
        for page in ["/0", "/1", "/2", "/3", "/4", "/new"] * 20:
            ms = usual_ms * rng.lognormal(0, 0.02)
            rows.append((boot, page, ms, status if page == "/new" else 200, at))
            at += ms / 1000
    return load(pd.DataFrame(rows, columns=["boot", "endpoint", "ms", "status", "at"]), columns=COLUMNS)


@pytest.mark.parametrize("status", [404, 500])
def test_a_new_page_withholds_the_verdict_and_hides_no_regression(status):
    outcome = gate(side(0, status), side(1, 200, usual_ms=110), 0.05)
    assert (outcome.status, why_in_doubt(outcome)) == ("inconclusive", "/new went from 100% failures to 0%")
    assert outcome.comparison.verdict == "inconclusive"


def test_the_other_pages_can_still_fail_the_gate():
    assert gate(side(0, 404), side(1, 200, usual_ms=110), 0.05, endpoints=True).status == "failed"


def test_fewer_failures_are_an_improvement_when_they_decide():
    result = compare(side(0, 500), side(1, 200), metric="error_rate")
    assert not result.deciding.findings
    assert all(row.verdict == "inconclusive" for row in result.rows if row is not result.deciding)


def test_a_page_that_was_mended_in_visitors_traffic_is_no_obstacle():
    sides = [[replace(run, load=replace(run.load, is_traffic=True)) for run in side(0, each)] for each in (500, 200)]
    assert "endpoint_answers" not in codes(compare(*sides))
