"""Endpoint by endpoint: rows, shares, mixes, the gate, and a user's own metrics."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rrbstats import InputError, compare, compare_all, gate, load, plan, plot
from tests.factories import cli, codes, message, why_in_doubt, write

COLUMNS = {"latency": "ms", "unit": "ms", "run": "boot"}
OPTIONS = ["--column", "latency=ms", "--column", "unit=ms", "--column", "run=boot"]
PAGES = {f"/{number}": 100 for number in range(8)}


def table(times, seed=0, boots=6, requests=20, luck=0.005, noise=0.02):
    """Each boot has its own luck, which all its endpoints share. `requests` may be given by endpoint."""
    rng, rows = np.random.default_rng(seed), []
    for boot in range(boots):
        shared = rng.lognormal(0, luck)
        for name, ms in times.items():
            count = requests.get(name, 20) if isinstance(requests, dict) else requests
            rows += [(boot, name, ms * shared * own) for own in rng.lognormal(0, noise, count)]
    return pd.DataFrame(rows, columns=["boot", "endpoint", "ms"])


def runs(times, seed=0, **design):
    return load(table(times, seed, **design), columns=COLUMNS)


def files(tmp_path, a, b):
    return [write(tmp_path / name, frame.to_csv(index=False)) for name, frame in (("a.csv", a), ("b.csv", b))]


def test_each_endpoint_is_welchs_test_over_runs_with_holms_correction():
    a, b = table(PAGES), table(PAGES | {"/3": 146, "/5": 90}, seed=1)
    frame = compare(load(a, columns=COLUMNS), load(b, columns=COLUMNS)).endpoints().to_frame()
    ours, theirs = (side.pivot_table("ms", "boot", "endpoint") for side in (a, b))
    p = pd.Series(stats.ttest_ind(theirs, ours, equal_var=False).pvalue, ours.columns).sort_values()
    assert frame.p_value.to_dict() == pytest.approx(p.to_dict())
    assert frame.p_adjusted.to_dict() == pytest.approx((p * np.arange(8, 0, -1)).cummax().clip(upper=1).to_dict())
    assert (frame.index[0], frame.index[-1], set(frame.baseline_runs)) == ("/3", "/5", {6})
    gaps = theirs.mean() - ours.mean()
    assert frame.share.to_dict() == pytest.approx((gaps / gaps.sum()).to_dict())


def test_a_share_weighs_an_endpoint_by_its_requests():
    mix = {"/often": 30, "/seldom": 10}
    a = runs({"/often": 100, "/seldom": 100}, requests=mix, noise=1e-6, luck=1e-6)
    b = runs({"/often": 110, "/seldom": 170}, 1, requests=mix, noise=1e-6, luck=1e-6)
    assert compare(a, b).endpoints().shares == pytest.approx({"/often": 0.3, "/seldom": 0.7}, abs=1e-4)


@pytest.mark.slow
def test_identical_programs_with_twenty_endpoints_are_seldom_flagged():
    pages = {f"/{number}": 10 + 10 * number for number in range(20)}
    flagged = 0
    for seed in range(150):
        a, b = (runs(pages, [seed, side], boots=5, requests=4, luck=0.05, noise=0.3) for side in (0, 1))
        result = compare(a, b, percentiles=[])
        flagged += any(row.verdict in ("improved", "regressed") for row in result.endpoints().rows)
        assert "endpoint_mix" not in codes(result)
    assert flagged <= 12


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_the_order_of_rows_does_not_matter(seed):
    a, b = table(PAGES, seed, boots=3).assign(thread=lambda rows: rows.index % 3), runs(PAGES, seed + 1, boots=3)
    shuffled = load(a.sample(frac=1, random_state=seed), columns=COLUMNS | {"thread": "thread"})
    found, expected = (compare(side, b, percentiles=[]).endpoints() for side in (shuffled, load(a, columns=COLUMNS)))
    assert found.to_frame().change.to_dict() == pytest.approx(expected.to_frame().change.to_dict())


def test_the_gate_fails_on_one_page_and_names_it(tmp_path):
    a, b = files(tmp_path, table(PAGES), table(PAGES | {"/3": 146}, seed=1))
    assert cli("gate", a, b, *OPTIONS, "--max-regression", "10%").exit_code == 0
    outcome = cli("gate", a, b, *OPTIONS, "--max-regression", "10%", "--endpoints")
    assert outcome.exit_code == 1
    assert "beyond the limit of 10% at /3 +4" in outcome.stdout.splitlines()[0]
    assert cli("gate", a, b, *OPTIONS, "--max-regression", "60%", "--endpoints").exit_code == 0


def test_the_gate_does_not_pass_a_page_that_seems_far_slower():
    def side(values):
        rows = [(boot, f"/{page}", 100 + (boot + page) % 3 / 10) for boot in range(3) for page in range(40)]
        frame = pd.DataFrame(rows, columns=["boot", "endpoint", "ms"])
        frame.loc[frame.endpoint == "/0", "ms"] = values
        return load(pd.concat([frame] * 2), columns=COLUMNS)

    outcome = gate(side([100, 101, 99]), side([140, 150, 160]), 0.1, endpoints=True)
    assert outcome.status == "inconclusive"
    assert why_in_doubt(outcome).startswith("/0 seems to have regressed")


def test_the_gate_does_not_pass_a_candidate_that_lost_a_page():
    moved = {name: ms for name, ms in PAGES.items() if name != "/3"} | {"/new": 100}
    outcome = gate(runs(PAGES), runs(moved, 1), 0.1, endpoints=True)
    assert (outcome.status, why_in_doubt(outcome)) == ("inconclusive", "candidate has next to no good answers from /3")


def test_rare_and_unmatched_endpoints_are_listed():
    a = runs(PAGES | {"/old": 100, "/rare": 100}, boots=3, requests={"/rare": 1})
    b = runs(PAGES | {"/new": 100, "/rare": 900}, 1, boots=3, requests={"/rare": 1})
    found = compare(a, b).endpoints()
    assert (found.rare, found.baseline_only, found.candidate_only, len(found.rows)) == (
        ["/rare"],
        ["/old"],
        ["/new"],
        8,
    )
    assert "Too rare to test: /rare. Only in baseline: /old. Only in candidate: /new." in str(found)


def test_more_quick_pages_are_not_an_improvement():
    a = runs({"/quick": 10, "/slow": 200}, requests={"/quick": 20, "/slow": 80})
    b = runs({"/quick": 12, "/slow": 240}, 1, requests={"/quick": 80, "/slow": 20})
    result = compare(a, b)
    assert (result.deciding.change, result.verdict) == (pytest.approx(0.2, abs=0.01), "regressed")
    assert "/quick went from 20.0% of the requests to 80.0%" in message(result, "endpoint_mix")
    assert [row.verdict for row in result.endpoints().rows] == ["regressed"] * 2
    assert (gate(a, b).status, gate(a, b, endpoints=True).status) == ("failed", "failed")


def test_a_mix_that_hides_part_of_a_regression_does_not_pass():
    a = runs({"/quick": 10, "/slow": 200}, requests={"/quick": 100, "/slow": 100}, luck=0.001)
    b = runs({"/quick": 11.2, "/slow": 224}, 1, requests={"/quick": 104, "/slow": 96}, luck=0.001)
    outcome = gate(a, b, 0.1)
    assert outcome.comparison.deciding.change_high < 0.1
    assert (outcome.status, why_in_doubt(outcome)) == ("inconclusive", "the sides have different mixes of endpoints")


def test_endpoints_add_no_runs():
    by_both = COLUMNS | {"run": ["boot", "endpoint"]}
    a, b = (
        load(table(PAGES, boots=2), columns=by_both),
        load(table(dict.fromkeys(PAGES, 120), boots=2), columns=by_both),
    )
    result = compare(a, b)
    assert result.verdict == "inconclusive"
    assert "The 16 runs of baseline are the endpoints of 2 boots" in message(result, "endpoints_as_runs")
    assert "endpoints_as_runs" not in codes(compare(a.where(endpoint="/1"), b.where(endpoint="/1")))


def test_several_candidates_share_the_budget():
    a, b = runs(PAGES), runs(PAGES | {"/3": 102}, 1)
    alone = compare(a, b).endpoints()["/3"].p_adjusted
    assert compare_all({"a": a, "b": b, "c": runs(PAGES, 2)})["b"].endpoints()["/3"].p_adjusted == pytest.approx(
        2 * alone
    )


@pytest.mark.slow
def test_many_endpoints_stay_readable_and_their_names_stay_text(tmp_path):
    pages = {f"/{number}": 100 for number in range(500)}
    odd = "=<b>$x$|*"
    a, b = files(tmp_path, table(pages | {odd: 50}, requests=2), table(pages | {odd: 100}, 1, requests=2))
    text = cli("compare", a, b, *OPTIONS, "--endpoints", "--plots", tmp_path / "plots").stdout
    assert len(text.splitlines()) < 60
    assert f"1 regressed ({odd} +" in text
    assert (tmp_path / "plots" / "endpoints.png").exists()
    assert (
        cli("compare", a, b, *OPTIONS, "--endpoints", "--format", "csv").stdout.splitlines()[1].startswith(f"'{odd},")
    )
    exported = json.loads(cli("compare", a, b, *OPTIONS, "--endpoints", "--format", "json").stdout)
    assert (len(exported["endpoints"]), exported["metric"]) == (501, "request_mean")
    cli("report", a, b, *OPTIONS, "--endpoints", "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert ("All 501 endpoints" in page, "<b>" in page) == (True, False)


def test_the_forest_shows_each_endpoints_change():
    found = compare(runs(PAGES), runs(PAGES | {"/3": 146}, 1)).endpoints()
    ax = plot.forest(found)
    assert [label.get_text() for label in ax.get_yticklabels()] == [row.name for row in found.rows]
    marks = [line.get_xdata()[0] for line in ax.lines if len(line.get_xdata()) == 1]
    assert marks == pytest.approx([100 * row.change for row in found.rows])


def test_jmeters_label_and_k6s_name_are_endpoints(tmp_path):
    jmeter = "timeStamp,elapsed,label,success,threadName\n1700000000000,30,Home,true,b\n1700000000001,50,Cart,true,a\n"
    frame = load(write(tmp_path / "a.jtl", jmeter + "1700000000100,70,Cart,true,b\n")).requests_frame()
    assert sorted(zip(frame.endpoint, frame.seconds.round(3), strict=True)) == [
        ("Cart", 0.05),
        ("Cart", 0.07),
        ("Home", 0.03),
    ]
    k6 = "metric_name,timestamp,metric_value,name\nhttp_req_duration,1700000000,5,http://h:81/a?token=x\n"
    frame = load(write(tmp_path / "k.csv", k6 + "http_req_duration,1700000001,5,List\n")).requests_frame()
    assert frame.endpoint.tolist() == ["/a", "List"]


def test_requests_frame_has_the_runs_keys():
    frame = load(table(PAGES, boots=2).assign(ruby="3.4"), columns=COLUMNS).requests_frame()
    assert frame.groupby(["ruby", "boot", "endpoint"], observed=True).size().tolist() == [20] * 16


def test_runs_without_endpoints_say_so():
    with pytest.raises(InputError, match="do not say which endpoint"):
        gate([1, 2, 3], [1, 2, 3], metric="time", endpoints=True)
    with pytest.raises(InputError, match=r"no allocations by endpoint\. They have: request_mean"):
        compare(runs(PAGES), runs(PAGES, 1)).endpoints(metric="allocations")


@pytest.mark.parametrize(("after", "status"), [(1100, "failed"), (1010, "passed"), (1000, "passed"), (900, "passed")])
def test_a_constant_count_decides_a_gate(after, status):
    assert gate([1000] * 3, [after] * 3, 0.02, metric="allocations").status == status


def test_a_constant_count_from_zero_fails_and_a_constant_time_does_not():
    assert gate([0] * 3, [5] * 3, metric="allocations").status == "failed"
    assert gate([0] * 3, [0] * 3, metric="allocations").status == "passed"
    assert gate([1] * 3, [2] * 3, metric="time").status == "inconclusive"


def test_a_users_own_column_is_a_metric_like_any_other():
    def side(seed, slow):
        frame = table(PAGES, seed)
        frame["Queue"] = frame.ms * np.where(frame.endpoint == "/3", slow, 1)
        frame["hits"], frame["objects"] = 4 / slow, 100
        own = {"metric": ["Queue:ms:lower", "hits::higher"], "allocations": "objects"}
        return load(frame, columns=COLUMNS | own)

    a, b = side(0, 1), side(1, 2)
    result = compare(a, b, metric="Queue")
    assert result.deciding.baseline == pytest.approx(0.1, rel=0.01)
    assert [result[name].verdict for name in ("Queue", "hits", "allocations")] == [
        "regressed",
        "regressed",
        "equivalent",
    ]
    assert result.endpoints().rows[0].name == "/3"
    assert compare(a, b, metric="Queue_p99").deciding.change == pytest.approx(1, abs=0.1)
    assert gate(a, b, metric="hits").status == "failed"
    assert plan(a, metric="Queue").runs >= 2
    assert plot.runs({"a": a, "b": b}, "Queue").get_xlabel() == "Queue (ms)"
    assert {"Queue", "hits"} <= set(a.to_frame()) & set(a.requests_frame())


@pytest.mark.parametrize(
    ("metric", "words"),
    [("ms", "never guessed"), ("cpu:ms:lower", "knows 'cpu'"), ("absent::lower", "no column 'absent'")],
)
def test_mistakes_in_naming_a_metric(metric, words):
    with pytest.raises(InputError, match=words):
        load(table(PAGES), columns=COLUMNS | {"metric": metric})


def with_statuses(seed, page=None, status=200, others=0):
    """Forty pages, one of which may get another status. The `others` first requests of each fail."""
    frame = table({f"/{number}": 100 for number in range(40)}, seed, requests=40).assign(status=200)
    frame.loc[frame.groupby(["boot", "endpoint"]).cumcount() < others, "status"] = 500
    frame.loc[frame.endpoint == page, "status"] = status
    return load(frame, columns=COLUMNS | {"status": "status"})


@pytest.mark.parametrize("endpoints", [False, True])
@pytest.mark.parametrize(
    ("status", "others", "doubt"),
    [(302, 0, "/7 went from 0% redirects to 100%"), (500, 1, "/7 went from 2% failures to 100%")],
)
def test_one_page_in_forty_that_is_no_longer_served_does_not_pass(status, others, doubt, endpoints):
    outcome = gate(with_statuses(0, others=others), with_statuses(1, "/7", status), 0.1, endpoints=endpoints)
    assert (outcome.status, why_in_doubt(outcome)) == ("inconclusive", doubt)
    assert doubt in message(outcome.comparison, "endpoint_answers")


def test_a_page_that_is_redirected_gets_no_verdict():
    found = compare(with_statuses(0), with_statuses(1, "/7", 302)).endpoints()
    assert [row.name for row in found.rows if row.obstacle] == ["/7"]


@pytest.mark.parametrize(("heavy_requests", "growth", "status"), [(25, 1.3, "failed"), (75, 1, "passed")])
def test_the_mix_is_judged_by_the_metric_that_decides(heavy_requests, growth, status):
    def side(heavy, factor):
        frame = table({"/heavy": 10, "/light": 10}, requests={"/heavy": heavy, "/light": 100 - heavy})
        frame["objects"] = frame.endpoint.map({"/heavy": 10_000, "/light": 100}) * factor
        return load(frame, columns=COLUMNS | {"allocations": "objects"})

    outcome = gate(side(50, 1), side(heavy_requests, growth), 0.05, metric="allocations")
    assert (outcome.status, outcome.comparison.deciding.change) == (status, pytest.approx(growth - 1))
    assert f"baseline's mix on both, by {growth - 1:+.1%}" in message(outcome.comparison, "endpoint_mix")


def test_a_noisy_page_that_seems_three_times_slower_does_not_pass():
    pages, mix = {f"/{number}": 10 for number in range(20)}, {"/7": 2}
    slower = table(pages, 1, boots=3, requests=mix)
    slower.loc[slower.endpoint == "/7", "ms"] = [20, 20, 30, 30, 45, 45]
    outcome = gate(runs(pages, boots=3, requests=mix), load(slower, columns=COLUMNS), 0.1, endpoints=True)
    assert why_in_doubt(outcome).startswith("/7 seems to have regressed")


def test_a_query_is_no_part_of_an_endpoint():
    found = runs({"/issues?token=1": 10, "http://a.example:3000/issues?token=2": 10, "why?": 10})
    assert set(found.requests_frame().endpoint) == {"/issues", "why?"}
