"""The numbers and words of every plot, against NumPy and SciPy."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from benchmarks.simulation import make_run
from rrbstats import Cohort, compare, plot
from rrbstats.runs import Run
from tests.plot import drawn
from tests.stats.references import fieller

MIB = 2**20
RNG = np.random.default_rng(0)
LUCK = np.array([0.95, 1.0, 1.08, 1.02])[:, None, None]
# Seconds, by run, thread and request.
TIMES = {label: LUCK * RNG.lognormal(np.log(median), 0.5, (4, 3, 20)) for label, median in (("old", 0.2), ("new", 0.1))}
VALUES = {"old": np.array([20.0, 23, 21, 26]), "new": np.array([12.0, 11, 15])}


def request_runs(label):
    runs = [
        make_run(samples={"request": times.ravel(), "thread": times.sum(axis=1)}, thread_sizes=(20, 20, 20))
        for times in TIMES[label]
    ]
    return Cohort(tuple(runs), label)


def runs_of(quantity, values, **details):
    return [make_run(samples={quantity: np.array([value], float)}, **details) for value in values]


def value_cohorts(quantity, unit=1.0):
    return {label: Cohort(tuple(runs_of(quantity, unit * values))) for label, values in VALUES.items()}


def t_interval(values, confidence=0.95):
    return tuple(stats.ttest_1samp(values, 0).confidence_interval(confidence))


def log_variance(runs, percent):
    """Return the squared standard error of a percentile's logarithm, from every possible resample of the runs."""
    resamples = runs[np.array(list(product(range(4), repeat=4)))].reshape(4**4, -1)
    return np.log(np.percentile(resamples, percent, axis=1)).var() * 4 / 3


@pytest.fixture
def requests():
    return {label: request_runs(label) for label in TIMES}


@pytest.mark.parametrize(
    ("draw", "quantity", "unit", "label", "heading", "better"),
    [
        (plot.throughput, "throughput", 1, "Throughput (req/s)", "Throughput of every run", "Higher"),
        (plot.startup, "startup", 0.001, "Startup time (ms)", "Startup time of every run", "Lower"),
        (plot.runs, "memory", MIB, "Memory (MiB)", "Memory of every run", "Lower"),
    ],
)
def test_dot_rows(draw, quantity, unit, label, heading, better):
    metric = [quantity] if draw is plot.runs else []
    ax = draw(value_cohorts(quantity, unit), *metric, confidence=0.9)
    rows = drawn.ticks(ax.yaxis)
    assert list(rows) == ["old", "new"]
    for name, (xs, ys), line, mark in zip(rows, drawn.dots(ax), drawn.segments(ax), drawn.marks(ax), strict=True):
        assert xs == pytest.approx(VALUES[name])
        assert line[:, 0] == pytest.approx(t_interval(VALUES[name], 0.9))
        assert mark.get_xdata() == pytest.approx([VALUES[name].mean()])
        assert set(np.round([*ys, *line[:, 1], *mark.get_ydata()])) == {rows[name]}
    assert (drawn.title(ax), drawn.axis_labels(ax)) == (heading, (label, ""))
    assert f"{better} is better" in drawn.note(ax)
    assert "90% interval" in drawn.note(ax)


def test_a_percentile_has_each_runs_own_dot_and_the_pooled_estimate(requests):
    ax = plot.runs(requests["old"], "request_p90")
    assert drawn.dots(ax)[0][0] == pytest.approx(1000 * np.percentile(TIMES["old"], 90, axis=(1, 2)))
    assert drawn.marks(ax)[0].get_xdata() == pytest.approx([1000 * np.percentile(TIMES["old"], 90)])
    assert drawn.axis_labels(ax)[0] == "p90 request time (ms)"


def test_a_lone_files_dots_are_its_boots():
    ax = plot.startup(Cohort((Run(samples={"startup": VALUES["old"]}),)))
    assert drawn.dots(ax)[0][0] == pytest.approx(VALUES["old"])
    assert drawn.segments(ax)[0, :, 0] == pytest.approx(t_interval(VALUES["old"]))
    assert "boot" in drawn.note(ax)


def test_percentile_bars(requests):
    ax = plot.percentile_bars(requests, percentiles=[50, 90], confidence=0.9)
    groups, lines = drawn.ticks(ax.xaxis), drawn.segments(ax).reshape(2, 2, 2, 2)
    assert list(groups) == ["p50", "p90"]
    for label, bars, intervals in zip(TIMES, ax.containers, lines, strict=True):
        for percent, bar, line in zip((50, 90), bars, intervals, strict=True):
            value = 1000 * np.percentile(TIMES[label], percent)
            half = stats.t.ppf(0.95, 3) * np.sqrt(log_variance(TIMES[label], percent))
            assert bar.get_height() == pytest.approx(value)
            assert np.log(line[:, 1] / value) == pytest.approx([-half, half], rel=0.03)
            assert line[:, 0] == pytest.approx(bar.get_center()[0])
            assert round(line[0, 0]) == groups[f"p{percent}"]
            assert bar.get_facecolor() == drawn.legend(ax)[label].get_facecolor()
            assert f"{value:.1f}" in [text.get_text() for text in ax.texts]
    assert drawn.title(ax) == "Request time by percentile"
    assert drawn.axis_labels(ax) == ("Percentile", "Request time (ms)")
    assert "Lower is better" in drawn.note(ax)
    assert "90% intervals" in drawn.note(ax)


def test_thread_bars_give_the_extremes_no_interval(requests):
    ax = plot.percentile_bars(requests["old"], "thread")
    expected = np.percentile(TIMES["old"].sum(axis=2), [0, 10, 50, 90, 100])
    assert [bar.get_height() for bar in ax.containers[0]] == pytest.approx(expected)
    assert list(drawn.ticks(ax.xaxis)) == ["min", "p10", "p50", "p90", "max"]
    assert drawn.segments(ax)[:, 0, 0] == pytest.approx([1, 2, 3])
    assert drawn.axis_labels(ax)[1] == "Thread time (s)"


def test_bars_of_one_run_say_that_they_have_no_interval(requests):
    ax = plot.percentile_bars(Cohort(requests["old"].runs[:1]))
    assert len(drawn.segments(ax)) == 0
    assert "no interval" in drawn.note(ax)


def test_request_cdf(requests):
    ax = plot.request_cdf(requests)
    for label, times in TIMES.items():
        [(xs, ys)], expected = drawn.curves(ax, label), stats.ecdf(1000 * times.ravel()).cdf
        assert xs == pytest.approx(expected.quantiles)
        assert ys == pytest.approx(100 * expected.probabilities)
    assert ax.lines[0].get_drawstyle() == "steps-post"
    assert drawn.title(ax) == "Request times: cumulative distribution"
    assert drawn.axis_labels(ax) == ("Request time (ms)", "Requests finished (%)")
    assert "left is better" in drawn.note(ax)


def test_the_tail_is_the_share_of_requests_that_are_at_least_as_slow(requests):
    ax = plot.request_cdf(requests, tail=True)
    for label, times in TIMES.items():
        [(xs, ys)] = drawn.curves(ax, label)
        assert xs == pytest.approx(1000 * np.sort(times.ravel()))
        assert ys == pytest.approx([np.mean(times >= time) for time in np.sort(times.ravel())])
    assert drawn.ticks(ax.yaxis) == pytest.approx({"p50": 0.5, "p90": 0.1, "p99": 0.01})
    assert (ax.get_yscale(), ax.yaxis_inverted(), ax.lines[0].get_drawstyle()) == ("log", True, "steps-pre")
    assert drawn.title(ax) == "Request times: the tail"
    assert drawn.axis_labels(ax) == ("Request time (ms)", "Percentile")


def test_full_run_overlay(requests):
    ax = plot.full_run_overlay(requests)
    for label, times in TIMES.items():
        [(xs, ys)], totals = drawn.curves(ax, label), np.sort(times.sum(axis=2).ravel())
        assert ys == pytest.approx(totals)
        assert xs == pytest.approx([np.mean(totals < total) for total in totals])
    assert drawn.title(ax) == "Full-run overlay"
    assert drawn.axis_labels(ax) == ("Share of load threads that were faster", "Thread time (s)")
    assert "Lower is better" in drawn.note(ax)


def test_change_by_percentile(requests):
    ax = plot.change_by_percentile(compare(*requests.values(), confidence=0.9, resamples=4000))
    percents, changes = ax.lines[0].get_xydata().T
    ratios = np.percentile(TIMES["new"], percents) / np.percentile(TIMES["old"], percents)
    assert changes == pytest.approx(100 * (ratios - 1))

    variances = np.array([log_variance(times, 50) for times in TIMES.values()])
    half = stats.t.ppf(0.95, 3 * variances.sum() ** 2 / (variances**2).sum()) * np.sqrt(variances.sum())
    ends = 1 + np.array(drawn.bands(ax)[0][50]) / 100
    assert np.log(ends / ratios[percents == 50]) == pytest.approx([-half, half], rel=0.05)
    assert drawn.title(ax) == "new against old"
    assert drawn.axis_labels(ax) == ("Percentile of request time", "Change in request time")
    assert ax.yaxis.get_major_formatter()(-40) == "-40%"
    assert "Below zero is less time" in drawn.note(ax)
    assert "90% interval" in drawn.note(ax)


def test_forest():
    old = np.array([10, 10.2, 9.9, 10.1])
    new = {"parse": np.array([8, 8.1, 7.8]), "render": np.array([15, 15.4, 14.9]), "boot": np.array([9, 10, 11.5])}
    baseline = Cohort(tuple(run for name in new for run in runs_of("time", old, benchmark=name)), "old")
    candidate = Cohort(tuple(run for name in new for run in runs_of("time", new[name], benchmark=name)), "new")
    ax = plot.forest(compare(baseline, candidate, confidence=0.9, margin=0.03))

    rows = drawn.ticks(ax.yaxis)
    lines = {line[0, 1]: line[:, 0] for line in drawn.segments(ax)}
    marks = {mark.get_ydata()[0]: mark for mark in drawn.marks(ax)}
    assert list(rows) == ["geometric mean", *new]
    for name, verdict in {"parse": "improved", "render": "regressed", "boot": "inconclusive"}.items():
        mark, key = marks[rows[name]], drawn.legend(ax)[verdict]
        assert mark.get_xdata() == pytest.approx([100 * (new[name].mean() / old.mean() - 1)])
        assert lines[rows[name]] == pytest.approx(100 * np.array(fieller(old, new[name], 0.9)))
        assert (mark.get_marker(), mark.get_color()) == (key.get_marker(), key.get_color())
        assert mark.get_markersize() < marks[rows["geometric mean"]].get_markersize()
    overall = stats.gmean([values.mean() / old.mean() for values in new.values()])
    assert marks[rows["geometric mean"]].get_xdata() == pytest.approx([100 * (overall - 1)])
    assert (ax.patches[0].get_x(), ax.patches[0].get_width()) == pytest.approx((-3, 6))
    assert (drawn.title(ax), drawn.axis_labels(ax)) == ("new against old", ("Change in time", ""))
    assert ax.xaxis.get_major_formatter()(20) == "+20%"
    assert "90% intervals" in drawn.note(ax)


def test_an_unbounded_interval_reaches_the_edge_of_the_forest():
    ax = plot.forest(compare([1, 10, 30], [20, 21, 22], metric="time"))
    assert ax.get_xlim()[1] in drawn.segments(ax)[:, 1, 0]


@pytest.mark.parametrize(
    ("metric", "unit", "label", "better"),
    [("throughput", 1, "Throughput (req/s)", "Higher"), ("time", 0.001, "Time (ms)", "Lower")],
)
def test_by_setting(metric, unit, label, better):
    def sweep(values):
        steps = [runs_of(metric, unit * threads * values, settings={"threads": threads}) for threads in (10, 1, 2)]
        return Cohort(tuple(run for step in steps for run in step))

    ax = plot.by_setting({name: sweep(values) for name, values in VALUES.items()}, "threads", metric)
    for (name, values), band in zip(VALUES.items(), drawn.bands(ax), strict=True):
        [(xs, ys)] = drawn.curves(ax, name)
        assert list(xs) == [1, 2, 10]
        assert ys == pytest.approx(xs * values.mean())
        assert band == {threads: pytest.approx(t_interval(threads * values)) for threads in xs}
    assert (drawn.title(ax), drawn.axis_labels(ax)) == (f"{metric.capitalize()} by threads", ("Threads", label))
    assert f"{better} is better" in drawn.note(ax)
    assert "95% intervals" in drawn.note(ax)


@pytest.mark.parametrize(
    ("metric", "unit", "label", "better"),
    [("throughput", 1, "Throughput (req/s)", "Higher"), ("time", 0.001, "Time (ms)", "Lower")],
)
def test_run_order(metric, unit, label, better):
    def made(*minutes_and_values):
        runs = [runs_of(metric, [unit * value], started=1e9 + 60 * minute)[0] for minute, value in minutes_and_values]
        return Cohort(tuple(runs))

    ax = plot.run_order({"old": made((5, 21), (2, 20)), "new": made((3, 12), (9, 11))})
    assert drawn.curves(ax, "old")[0] == pytest.approx(np.array([[0, 3], [20, 21]]))
    assert drawn.curves(ax, "new")[0] == pytest.approx(np.array([[1, 7], [12, 11]]))
    assert (drawn.title(ax), drawn.axis_labels(ax)) == ("Runs in time order", ("Minutes since the first run", label))
    assert f"{better} is better" in drawn.note(ax)


def test_warmup():
    def warmed(times):
        runs = [
            make_run(samples={"request": each[:, 5:].ravel()}, thread_sizes=(15, 15, 15), warmup=list(each[:, :5]))
            for each in times
        ]
        return Cohort(tuple(runs))

    ax = plot.warmup({label: warmed(times) for label, times in TIMES.items()})
    for label, times in TIMES.items():
        [(xs, ys)] = drawn.curves(ax, label)
        assert list(xs) == list(range(-5, 15))
        assert ys == pytest.approx(1000 * times.mean(axis=(0, 1)))
    assert (ax.patches[0].get_x(), ax.patches[0].get_width()) == (-5.5, 5)
    assert drawn.title(ax) == "Request time through a run"
    assert drawn.axis_labels(ax)[0].startswith("Request number")
    assert drawn.axis_labels(ax)[1] == "Mean request time (ms)"
    assert "Warmup is shaded" in drawn.note(ax)


def test_memory():
    seconds, growth = np.array([0.0, 1.5, 4]), np.array([0.5, 0.9, 1])

    def traced(peak):
        return runs_of("memory", [peak * MIB], memory_trace=np.column_stack([seconds, peak * MIB * growth]))[0]

    ax = plot.memory({label: Cohort(tuple(map(traced, peaks))) for label, peaks in VALUES.items()})
    for label, peaks in VALUES.items():
        expected = np.array([[seconds, peak * growth] for peak in peaks])
        assert np.array(drawn.curves(ax, label)) == pytest.approx(expected)
    assert drawn.title(ax) == "Memory over time"
    assert drawn.axis_labels(ax) == ("Seconds since launch", "Resident memory (MiB)")
    assert "Lower is better" in drawn.note(ax)
