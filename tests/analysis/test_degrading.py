"""Whatever the format, making a candidate worse never turns a gate that did not pass into one that does."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rrbstats import InputError, gate
from tests.factories import hyperfine, rrb, write

PAGES = np.array([20.0, 40, 60, 150])
REQUESTS, FILES, EPOCH = 200, 4, 1_700_000_000


def traffic(rng, slowdowns):
    pages = rng.permutation(np.repeat(range(len(PAGES)), [100, 60, 30, 10]))
    ms = (PAGES * slowdowns)[pages] * rng.lognormal(0, 0.01) * rng.lognormal(0, 0.2, REQUESTS)
    return pd.DataFrame({"page": pages, "ms": ms, "status": 200, "cut": False})


def kept(requests):
    """A load test simply lacks the rows that were cut. Each request starts when the one before it ends."""
    requests = requests[~requests.cut]
    return requests.assign(start=requests.ms.cumsum() - requests.ms, ok=requests.status == 200)


def lines(requests, line, head=""):
    return head + "".join(line(row) + "\n" for row in requests.itertuples())


def rails_log(requests):
    def line(row):
        start = f"[r{row.Index}] Processing by P{row.page}Controller#show as HTML"
        return start if row.cut else f"{start}\n[r{row.Index}] Completed {row.status} OK in {row.ms:.0f}ms"

    return lines(requests, line)


def lograge(requests):
    def line(row):
        start = f"method=GET path=/{row.page} format=html controller=P{row.page}Controller action=show"
        return f"{start} sta" if row.cut else f"{start} status={row.status} duration={row.ms:.2f}"

    return lines(requests, line)


def lograge_json(requests):
    def line(row):
        fields = dict(method="GET", path="/", controller=f"P{row.page}Controller", action="show", status=row.status)
        return json.dumps(fields | {"duration": round(row.ms, 2)})[: 80 if row.cut else None]

    return lines(requests, line)


def jmeter(requests):
    def line(row):
        return f"{EPOCH * 1000 + row.start:.0f},{row.ms:.0f},/{row.page},{row.status},T 1-1,{str(row.ok).lower()}"

    return lines(kept(requests), line, "timeStamp,elapsed,label,responseCode,threadName,success\n")


def k6(requests):
    def line(row):
        end = EPOCH * 1000 + row.start + row.ms
        return f"http_req_duration,{end:.0f},{row.ms:.3f},{str(row.ok).lower()},{row.status},/{row.page}"

    return lines(kept(requests), line, "metric_name,timestamp,metric_value,expected_response,status,name\n")


def hey(requests):
    head = "response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset\n"
    return lines(kept(requests), lambda row: f"{row.ms / 1e3:.4f},0,0,0,0,0,{row.status},{row.start / 1e3:.4f}", head)


def ab(requests):
    rows = kept(requests)
    return (
        "This is ApacheBench, Version 2.3\nDocument Path: /\nConcurrency Level: 1\n"
        f"Complete requests: {len(rows)}\nFailed requests: 0\n"
        f"Non-2xx responses: {(~rows.ok).sum()}\nRequests per second: {1000 / rows.ms.mean():.2f} [#/sec] (mean)\n"
        f"Time per request: {rows.ms.mean():.3f} [ms] (mean)\n"
    )


def wrk(requests):
    rows = kept(requests)
    return (
        f"Running 10s test @ http://127.0.0.1:3000/\n  1 threads and 1 connections\n"
        f"    Latency {rows.ms.mean():.2f}ms 1.00ms {rows.ms.max():.2f}ms 90.00%\n"
        f"  {len(rows)} requests in {rows.ms.sum() / 1000:.2f}s, 1.00KB read\n"
        f"  Non-2xx or 3xx responses: {(~rows.ok).sum()}\nRequests/sec: {1000 / rows.ms.mean():.2f}\n"
    )


def k6_summary(requests):
    rows = kept(requests)
    metrics = {
        "http_reqs": {"count": len(rows), "rate": 1000 / rows.ms.mean()},
        "http_req_failed": {"passes": int((~rows.ok).sum()), "fails": int(rows.ok.sum())},
        "http_req_duration": {"avg": rows.ms.mean()},
    }
    return {"metrics": metrics}


def rails_ruby_bench(requests):
    rows = kept(requests)
    return rrb([(rows.ms[rows.ok] / 1000).tolist()])


def suite(requests):
    """Each page is a benchmark, whose one value a file is its mean."""
    good = requests[requests.status == 200]
    return hyperfine(**{f"page{page}": [ms.mean() / 1000] for page, ms in good.groupby("page").ms})


WITH_ENDPOINTS = (rails_log, lograge, lograge_json, jmeter, k6)
FORMATS = (*WITH_ENDPOINTS, hey, ab, wrk, k6_summary, rails_ruby_bench, suite)


def slow_down(requests, page):
    return requests.assign(ms=requests.ms * (1.05 + page / 4))


def cut_the_slowest(requests, page):
    return requests.assign(cut=requests.ms.rank(ascending=False) <= (3, 6, 12, 40)[page])


def fail_an_endpoint(requests, page):
    fails = requests.page == page
    return requests.assign(status=np.where(fails, 500, 200), ms=np.where(fails, 1, requests.ms))


def drop_an_endpoint(requests, page):
    return requests[requests.page != page]


def passes(writer, baseline, candidate, **options):
    with tempfile.TemporaryDirectory() as folder:
        for side, files in (("a", baseline), ("b", candidate)):
            for number, requests in enumerate(files):
                write(Path(folder, side, f"run{number}.out"), writer(requests))
        # Each benchmark of a suite must pass by itself, and the rarest page has only ten requests a file.
        limit = 0.25 if writer is suite else 0.1
        try:
            return bool(gate(Path(folder, "a"), Path(folder, "b"), limit, resamples=100, percentiles=[], **options))
        except InputError:
            return False


@pytest.mark.parametrize("writer", FORMATS)
def test_a_healthy_candidate_passes(writer):
    rng = np.random.default_rng(0)
    assert passes(writer, *([traffic(rng, 1) for _ in range(FILES)] for _ in "ab"))


@pytest.mark.slow
@pytest.mark.parametrize("degrade", [slow_down, cut_the_slowest, fail_an_endpoint, drop_an_endpoint])
@pytest.mark.parametrize("writer", FORMATS)
@settings(max_examples=4)
@given(seed=st.integers(0, 999), page=st.integers(0, 3), slowdown=st.floats(1.6, 3), endpoints=st.booleans())
def test_degrading_a_candidate_never_makes_it_pass(writer, degrade, seed, page, slowdown, endpoints):
    """The page that is degraded is the one that regressed, so that hiding it would be enough to pass."""
    rng = np.random.default_rng(seed)
    baseline = [traffic(rng, 1) for _ in range(FILES)]
    candidate = [traffic(rng, np.where(np.arange(len(PAGES)) == page, slowdown, 1)) for _ in range(FILES)]
    options = {"endpoints": endpoints and writer in WITH_ENDPOINTS}
    assert not passes(writer, baseline, candidate, **options)
    assert not passes(writer, baseline, [degrade(requests, page) for requests in candidate], **options)
