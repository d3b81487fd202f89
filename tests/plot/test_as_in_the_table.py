"""Every plot shows the numbers of the comparison's table, whatever the schedule."""

from functools import cache

import numpy as np
import pytest

from benchmarks.simulation import changed
from rrbstats import compare, compare_all, load, plot, studies
from rrbstats.runs.run import per_request_quantity
from rrbstats.runs.units import scale_for
from tests.plot import drawn

# Rounds, turns, a duet, and logs in whole milliseconds.
SUBJECTS = {
    "ruby-2-6-jit": ("variant", "plain", "yjit"),
    "slower-page": ("variant", "main", "branch"),
    "yjit-duet": ("variant", "plain", "yjit"),
    "redmine-logs": ("folder", "before", "after"),
}
pytestmark = pytest.mark.parametrize("name", SUBJECTS)


@cache
def result_of(name):
    key, *labels = SUBJECTS[name]
    cohorts = load(studies.recorded(name)).split(key)
    return compare(*(cohorts[label] for label in labels), resamples=200)


def either_form(result):
    return [result, {cohort.label: cohort for cohort in (result.baseline, result.candidate)}]


def values(row):
    _, size = scale_for(min(row.baseline, row.candidate), row.metric.quantity.unit)
    return [row.baseline / size, row.candidate / size]


def test_percentile_bars(name):
    result = result_of(name)
    quantity = per_request_quantity(result.sides.runs).name
    rows = [result[f"{quantity}_p{percent}"] for percent in (50, 90, 95, 99)]
    for given in either_form(result):
        heights = [[bar.get_height() for bar in bars] for bars in plot.percentile_bars(given).containers]
        assert np.transpose(heights) == pytest.approx(np.array([values(row) for row in rows]))


def test_runs(name):
    result = result_of(name)
    for row in (result.deciding, result.rows[3]):
        for given in either_form(result):
            assert [mark.get_xdata()[0] for mark in drawn.marks(plot.runs(given, row.name))] == pytest.approx(
                values(row)
            )
    assert drawn.title(plot.runs(result)).lower().startswith(result.deciding.metric.noun.lower())


def test_changes(name):
    result = result_of(name)
    [mark] = drawn.marks(plot.change(result))
    assert mark.get_xdata()[0] == pytest.approx(100 * result.deciding.change)
    changes = [100 * row.change for row in result.rows if np.isfinite(row.change)]
    assert [mark.get_xdata()[0] for mark in drawn.marks(plot.forest(result))] == pytest.approx(changes)
    curve = dict(plot.change_by_percentile(result).lines[0].get_xydata())
    assert curve[99] == pytest.approx(100 * result[f"{per_request_quantity(result.sides.runs).name}_p99"].change)


def test_settings(name):
    """Any runs make a grid, once their sides are given two settings."""
    result = result_of(name)
    cohorts = {
        cohort.label: [changed(run, settings={**run.settings, "x": place, "y": 1}) for run in cohort]
        for place, cohort in enumerate((result.baseline, result.candidate))
    }
    row, other = result.deciding, result.rows[3]
    results = compare_all(cohorts, result.baseline.label, resamples=200)
    assert list(plot.grid(results, "x", "y").collections[0].get_array()[0]) == pytest.approx(
        [row.baseline, row.candidate]
    )
    dots = {line.get_gid(): line.get_xydata()[0] for line in plot.tradeoff(results, other.name).lines}
    assert np.transpose([dots[label] for label in cohorts]) == pytest.approx(np.array([values(other), values(row)]))
    every_run = [run for runs in cohorts.values() for run in runs]
    assert list(plot.by_setting(every_run, "x", row.name).lines[0].get_ydata()) == pytest.approx(values(row))


def test_the_cdf_passes_through_the_tables_percentiles(name):
    result = result_of(name)
    if name == "redmine-logs":  # The table interpolates within the log's whole milliseconds, and the curve steps.
        tolerance = {"abs": 0.001}
    else:
        tolerance = {"rel": 1e-9 if result.sides.shared_the_machine else 0.005}
    rows = [row for row in result.rows if row.metric.quantity.per_request and row.metric.percentile in (50, 90)][:2]
    times, shares = plot.request_cdf(result, unit="s").lines[1].get_data()
    assert len(rows) == 2
    for row in rows:
        assert np.interp(row.metric.percentile, shares, times) == pytest.approx(row.candidate, **tolerance)
