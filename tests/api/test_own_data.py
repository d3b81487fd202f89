"""Arrays, DataFrames, filters and one's own statistic."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import rrbstats
from rrbstats import InputError, compare
from rrbstats.stats.dominance import share_below
from tests.factories import cli, codes, write_runs

rng = np.random.default_rng(0)
A, B = (scale * rng.lognormal(0, 0.02, (6, 1)) * rng.lognormal(0, 0.5, (6, 300)) for scale in (200, 160))


def variants(experiment, *names):
    runs = rrbstats.load(rrbstats.studies.recorded(experiment))
    return [runs.where(variant=name) for name in names]


def test_the_requests_of_one_run_get_no_verdict_until_the_caller_says_what_they_are():
    result = compare(A[0], B[0], metric="time")
    assert (result.verdict, "many_numbers" in codes(result)) == ("inconclusive", True)
    assert not rrbstats.gate(A[0], B[0], metric="time") and rrbstats.gate(A[0], B[0], metric="time", each="run")
    assert compare(A[0], B[0], metric="time", each="run").verdict == "improved"
    assert "too_few_runs" in codes(compare(A[0], B[0], each="request", unit="ms"))


def test_arrays_and_frames_give_welchs_test_over_runs():
    frames = [pd.DataFrame({"boot": np.repeat(range(6), 300), "Latency": each.ravel()}) for each in (A, B)]
    durations = [[pd.to_timedelta(run, unit="ms") for run in each] for each in (A, B)]
    expected = stats.ttest_ind(B.mean(axis=1), A.mean(axis=1), equal_var=False).pvalue
    for sides in ((A, B), (A.tolist(), list(B)), frames, durations):
        row = compare(*sides, unit="ms").deciding
        assert (row.name, row.baseline, row.p_value) == (
            "request_mean",
            pytest.approx(A.mean() / 1000),
            pytest.approx(expected),
        )
    with pytest.raises(InputError, match="give the unit"):
        compare(*frames)


def test_a_statistic_is_tested_over_runs_and_needs_a_direction():
    row = compare(A, B, unit="ms", statistic=lambda times: (times > 0.3).mean(), better="lower").deciding
    expected = stats.ttest_ind((B > 300).mean(axis=1), (A > 300).mean(axis=1), equal_var=False)
    assert (row.name, row.verdict, row.p_value) == ("statistic", "improved", pytest.approx(expected.pvalue))
    with pytest.raises(InputError, match="better="):
        compare(A, B, statistic=np.mean)


runs_of_a_side = st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=5), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=50)
@given(runs_of_a_side, runs_of_a_side)
def test_faster_share_is_the_share_of_all_pairs(a, b):
    pairs = [np.mean([(x > y) + (x == y) / 2 for x in ours for y in theirs]) for ours in a for theirs in b]
    assert share_below(list(map(np.array, a)), list(map(np.array, b)), False, 0.95).value == pytest.approx(
        np.mean(pairs)
    )


def test_with_one_number_a_run_its_error_is_brunner_and_munzels():
    a, b = A[0, :12], B[0, :9]
    test, share = stats.brunnermunzel(b, a), compare(a, b, metric="time").faster_share
    at_its_p = compare(a, b, metric="time", confidence=1 - test.pvalue).faster_share
    half = np.log(at_its_p.high / (1 - at_its_p.high)) - np.log(share.value / (1 - share.value))
    assert half * share.value * (1 - share.value) == pytest.approx(abs(share.value - 0.5))
    assert compare(a, b, metric="throughput").faster_share.value == pytest.approx(1 - share.value)


def test_short_names_of_metrics_and_fractions_given_as_percentiles():
    assert [compare(A, B, metric=name).deciding.name for name in ("median", "p99.9")] == [
        "request_p50",
        "request_p99.9",
    ]
    assert compare(*variants("yjit-duet", "plain", "yjit"), metric="median").deciding.name == "cpu_p50"
    with pytest.raises(InputError, match=r"50, 99\.9"):
        compare(A, B, percentiles=[0.5, 0.999])


def test_before_is_the_baseline_of_after(tmp_path):
    write_runs(tmp_path / "before"), write_runs(tmp_path / "after", scale=1.3, first=60)
    assert rrbstats.compare_all(rrbstats.load(tmp_path).split("folder"))["after"].verdict == "regressed"
    assert cli("compare", tmp_path, "--by", "folder").stdout.startswith("after handles")


@pytest.mark.parametrize("sides", [("slower-page", "main", "branch"), ("yjit-duet", "plain", "yjit")])
def test_a_trip_through_a_frame_changes_no_result_and_the_summary_agrees(sides):
    a, b = variants(*sides)
    expected = compare(a, b).to_frame()
    both = pd.concat([a.requests_frame(), b.requests_frame()])
    saved = rrbstats.load(pd.read_csv(io.StringIO(both.to_csv()))).split("variant")
    for result in (compare(a.requests_frame(), b.requests_frame()), compare(saved[a.label], saved[b.label])):
        assert result.paired
        pd.testing.assert_frame_equal(result.to_frame(), expected)
    assert a.summary().value.to_dict() == pytest.approx(expected.baseline.to_dict())


def test_fewer_requests_keep_the_design_and_lose_the_throughput():
    a, b = variants("slower-page", "main", "branch")
    page, expected = "/projects/p0/issues", compare(a, b).endpoints().rows[0]
    frames = [frame[frame.endpoint == page] for frame in (a.requests_frame(), b.requests_frame())]
    for result in (compare(a.requests(endpoint=page), b.requests(endpoint="/*/p0/issues")), compare(*frames)):
        assert result.paired and "throughput" not in result and "unequal_work" not in codes(result)
        assert (result.deciding.change, result.deciding.p_value) == pytest.approx((expected.change, expected.p_value))
    with pytest.raises(InputError, match="Did you mean"):
        a.requests(endpoint="/project")


def test_a_warmup_is_dropped_from_the_start_of_every_thread(tmp_path):
    cohort = rrbstats.load(write_runs(tmp_path, shape=(4, 10)))
    assert [list(each) for each in cohort.requests(skip=8)[0].threads] == [list(each[2:]) for each in cohort[0].threads]
    assert len(cohort[1:3]) == 2
    with pytest.raises(InputError, match="no request"):
        cohort.requests(skip=40)


@pytest.mark.parametrize(("spread", "is_doubted"), [(0.6, True), (0.05, False)])
def test_a_few_dozen_times_are_doubted_only_if_they_scatter_like_requests(spread, is_doubted):
    a, b = np.random.default_rng(0).lognormal(0, spread, (2, 60))
    codes = [each.code for each in rrbstats.compare(a, 2 * b, metric="time").findings]
    assert ("many_numbers" in codes) == is_doubted


def own_frame(scale=1.0):
    rng = np.random.default_rng(0)
    luck = np.repeat(rng.lognormal(0, 0.1, 6), 40)
    return pd.DataFrame({"run": np.repeat(range(6), 40), "latency": scale * luck * rng.lognormal(4, 0.3, 240)})


def test_moments_are_not_taken_for_request_times():
    frame = own_frame().rename(columns={"latency": "rt"}).assign(time=1.7e12 + np.arange(240))
    with pytest.raises(rrbstats.InputError, match="may hold moments"):
        rrbstats.gate(frame, frame.assign(rt=2 * frame.rt), unit="ms", max_regression=0.05)


@pytest.mark.parametrize(
    "as_side", [lambda frame: frame[["latency"]].values, lambda frame: frame.assign(run=range(240))]
)
def test_requests_in_another_shape_are_not_runs(as_side):
    result = rrbstats.compare(as_side(own_frame()), as_side(own_frame(2)), unit="ms", percentiles=[])
    assert result.verdict == "inconclusive"
    assert "many_numbers" in [each.code for each in result.findings]


def test_the_runs_of_a_frame_pair_by_their_ids_and_stay_apart_by_variant():
    a, b = own_frame(), own_frame(1.2).sample(frac=1, random_state=1)
    assert rrbstats.compare(a, b, unit="ms", paired=True).deciding.change_low == pytest.approx(0.2)
    both = pd.concat([a.assign(variant="x"), b.assign(variant="y")])
    assert rrbstats.compare(both, own_frame(2), unit="ms").deciding.baseline_runs == 12


def test_a_word_inside_a_label_makes_no_baseline():
    results = rrbstats.compare_all({"main": own_frame(), "cache-control": own_frame(2)}, unit="ms")
    assert results["cache-control"].verdict == "regressed"


def test_a_filtered_or_sorted_frame_keeps_every_run_and_its_order():
    main = rrbstats.load(rrbstats.studies.recorded("slower-page")).where(variant="main")
    frame = main.requests_frame()
    assert not any("throughput" in run.samples for run in rrbstats.load(frame.iloc[1:]))
    again = rrbstats.load(frame.sort_values(["run", "seconds"]))
    assert list(again.requests(skip=50)[0].requests.times) == list(main.requests(skip=50)[0].requests.times)
    with pytest.raises(rrbstats.InputError, match="in seconds"):
        rrbstats.compare(frame, frame, unit="ms")
    with pytest.raises(rrbstats.InputError, match="write 'p99'"):
        rrbstats.compare(main[:4], main[4:], metric="p0.99")


def test_a_statistic_of_zero_has_an_interval_with_a_width():
    fast, slow = [0.1, 0.2, 0.3], [0.1, 0.2, 0.9]
    over = {"statistic": lambda times: (times > 0.5).mean(), "better": "lower"}
    row = rrbstats.compare([slow] * 4 + [fast] * 4, [fast] * 8, unit="s", **over).deciding
    assert row.change_low == -1
    assert row.change_high == pytest.approx(row.difference_high / row.baseline)


def test_a_log_can_drop_its_warmup():
    logs = rrbstats.load(rrbstats.studies.recorded("redmine-logs") / "before")
    assert list(logs.requests(skip=10)[0].requests.times) == list(logs[0].requests.times[10:])
