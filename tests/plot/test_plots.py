from functools import partial

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from benchmarks.simulation import cohort, interleaved, run_of
from rrbstats import Cohort, InputError, compare, load, plot
from rrbstats.plot.gallery import comparison_drawings
from rrbstats.plot.saving import render
from tests.factories import rrb, write


@pytest.fixture
def cohorts(two_rubies):
    return load(two_rubies).split("RUBY_VERSION")


def test_bars_show_the_summary(cohorts):
    ax, summary = plot.percentile_bars(cohorts), cohorts["2.9.0"].summary().filter(like="request_p", axis=0)
    assert [bar.get_height() for bar in ax.containers[0]] == pytest.approx(list(1000 * summary.value))
    assert np.array(ax.collections[0].get_segments())[:, :, 1] == pytest.approx(
        1000 * summary[["low", "high"]].to_numpy()
    )
    assert (ax.get_ylabel(), ax.get_ylim()[0]) == ("Request time (ms)", 0)


def test_cdf_points_are_the_empirical_distribution(cohorts):
    times = 1000 * cohorts["2.9.0"].requests_frame().seconds.to_numpy()
    xs, ys = plot.request_cdf(cohorts).lines[0].get_data()
    assert ys == pytest.approx([100 * np.mean(times <= x + 1e-9) for x in xs])


@pytest.mark.parametrize("tail", [False, True])
def test_a_million_requests_keep_their_slowest(tail):
    runs = cohort(np.random.default_rng(0), 10, threads=100, requests=1000)
    xs = plot.request_cdf(runs, tail=tail).lines[0].get_xdata()
    assert len(xs) < 2500
    assert xs[-10:] == pytest.approx(1000 * np.sort(runs.requests_frame().seconds)[-10:])


def test_overlay_is_sorted_thread_times(cohorts):
    totals = cohorts["2.10.0"].requests_frame().groupby(["run", "thread"]).seconds.sum()
    xs, ys = plot.full_run_overlay(cohorts).lines[1].get_data()
    assert ys == pytest.approx(sorted(totals))
    assert xs == pytest.approx(np.arange(20) / 20)


def test_every_run_is_visible(cohorts):
    dots = plot.throughput(cohorts).collections[0].get_offsets()
    assert list(dots[:, 0]) == pytest.approx(list(cohorts["2.9.0"].to_frame().throughput))


def test_change_by_percentile_agrees_with_the_table(cohorts):
    result = compare(*cohorts.values())
    ax = plot.change_by_percentile(result)
    assert dict(ax.lines[0].get_xydata())[99] == pytest.approx(100 * result["request_p99"].change)
    band = ax.collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == 99, 1].max() == pytest.approx(100 * result["request_p99"].change_high)


def test_colour_follows_the_cohort(cohorts):
    together, alone = plot.request_cdf(cohorts), plot.full_run_overlay(cohorts["2.10.0"])
    assert together.lines[0].get_color() != together.lines[1].get_color() == alone.lines[0].get_color()


@pytest.mark.parametrize("values", [[0.5] * 10, [0.5], [0.0] * 3])
@pytest.mark.slow
def test_degenerate_runs_draw(tmp_path, values):
    path = write(tmp_path / "rails_ruby_bench_1700000000.json", rrb([values], startup=values))
    result = compare(path, path)
    drawings = comparison_drawings([result]) | {"forest": partial(plot.forest, result)}
    assert {"percentile_bars", "request_cdf", "full_run_overlay", "startup", "run_order", "warmup"} <= drawings.keys()
    assert all(render(drawing, ["png"])[0].startswith(b"\x89PNG") for drawing in drawings.values())


def test_labels_stay_text_and_settings_stay_put():
    before, labels = dict(matplotlib.rcParams), [r"$\broken{$", "_hidden"]
    ax = Figure().add_subplot()
    assert plot.request_cdf(dict(zip(labels, interleaved(np.random.default_rng(0), 3), strict=True)), ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert [text.get_text().replace("\\$", "$") for text in ax.get_legend().texts] == labels
    assert dict(matplotlib.rcParams) == before


def test_nothing_to_plot():
    with pytest.raises(InputError, match="no run has a startup time"):
        plot.startup(Cohort((run_of(np.ones((2, 2))),)))


def test_two_plots_on_your_own_axes_share_a_unit_and_a_visible_legend():
    rng, ax = np.random.default_rng(0), Figure().add_subplot()
    for label, scale in (("quick", 0.01), ("slow", 1)):
        plot.full_run_overlay({label: cohort(rng, 2, scale=scale)}, ax=ax)
    quick, slow = (np.median(line.get_ydata()) for line in ax.lines)
    assert slow / quick == pytest.approx(100, rel=0.2)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["quick", "slow"]
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().y0 > 0
