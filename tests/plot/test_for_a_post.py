"""The options that finish a figure, and the estimation plot."""

import inspect

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.simulation import cohort, interleaved
from rrbstats import Cohort, InputError, compare, plot
from rrbstats.plot.style import PALETTE, verdict_colour
from tests.plot import drawn


@pytest.fixture(scope="module")
def result():
    return compare(*interleaved(np.random.default_rng(0), 5), confidence=0.8, resamples=200)


@pytest.mark.parametrize("draw", [plot.request_cdf, plot.percentile_bars, plot.full_run_overlay, plot.warmup])
def test_unit_log_legend_and_caption(result, draw):
    ax = draw(result, unit="us", log=True, legend=False, caption=None)
    assert "(µs)" in " ".join(drawn.axis_labels(ax))
    assert "log" in (ax.get_xscale(), ax.get_yscale())
    assert (ax.get_legend(), drawn.note(ax)) == (None, "")


def test_own_caption_and_bad_unit(result):
    assert drawn.note(plot.forest(result, caption="Mine")) == "Mine"
    with pytest.raises(InputError, match="s, ms"):
        plot.request_cdf(result, unit="MiB")


@pytest.mark.parametrize("draw", [plot.runs, plot.percentile_bars, plot.estimation])
def test_the_results_confidence(result, draw):
    assert "80%" in drawn.note(draw(result))


def test_panels_share_a_unit_and_show_all_bars():
    rng, (left, right) = np.random.default_rng(0), Figure().subplots(1, 2, sharey=True)
    plot.percentile_bars(cohort(rng, 3, scale=0.01), ax=left)
    plot.percentile_bars(cohort(rng, 3, scale=100), ax=right)
    assert left.get_ylabel() == right.get_ylabel()
    assert right.get_ylim()[1] > max(bar.get_height() for bar in right.containers[0])


def test_changes_above_bars_are_the_tables(result):
    ax, row = plot.percentile_bars(result, percentiles=[90], changes=True), result["request_p90"]
    [label] = [text for text in ax.texts if text.get_gid() == "change"]
    assert (label.get_text(), label.get_color()) == (f"{row.change:+.1%}", verdict_colour(row.verdict))


def test_two_runs_leave_the_bars_tall():
    rng = np.random.default_rng(0)
    ax = plot.percentile_bars(Cohort((cohort(rng, 1).runs[0], cohort(rng, 1, scale=2).runs[0])))
    assert max(bar.get_height() for bar in ax.containers[0]) > 0.6 * ax.get_ylim()[1]
    assert "arrow" in drawn.note(ax)


def test_estimation_shows_the_row(result):
    ax, row = plot.estimation(result, "request_p90", unit="s"), result["request_p90"]
    assert list(drawn.dots(ax)[1][1]) == pytest.approx([run.value("request_p90") for run in result.sides.b])
    assert list(drawn.segments(ax)[0, :, 1] / row.baseline - 1) == pytest.approx([row.change_low, row.change_high])


def test_change_has_the_verdicts_colour(result):
    assert drawn.marks(plot.change(result))[0].get_color() == verdict_colour(result.deciding.verdict) not in PALETTE


def test_set_title_has_matplotlibs_help(result):
    method = plot.runs(result).set_title
    assert (method.__name__, inspect.getdoc(method)) == ("set_title", inspect.getdoc(Axes.set_title))
