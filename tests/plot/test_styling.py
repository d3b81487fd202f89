"""Plots as matplotlib's users expect them: retitled, restyled, recoloured, and on a phone."""

from functools import partial

import matplotlib.style
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from rrbstats import InputError, compare_all, load, plot, studies, trend
from rrbstats.plot.gallery import comparison_drawings, slugs
from rrbstats.plot.saving import render
from rrbstats.plot.style import PALETTE
from tests.plot import drawn

NUMBERS = {"old": [9.1, 9.3, 9.2], "new": [8.4, 8.6, 8.5]}


@pytest.fixture(scope="module")
def allocators():
    return load(studies.recorded("allocators")).split("variant")


def dot_colours(ax):
    return [to_hex(each.get_facecolor()[0]) for each in ax.collections[::2]]


@pytest.mark.parametrize("loc", [None, "left", "center", "right"])
def test_a_new_title_replaces_ours_and_clears_the_note(loc):
    ax = plot.runs(NUMBERS, "time")
    assert ax.get_title() == "Time of every run"
    title = ax.set_title("Mine", loc=loc, fontsize=15)
    ax.figure.draw_without_rendering()
    assert (drawn.title(ax), title.get_fontsize()) == ("Mine", 15)
    assert title.get_window_extent().y0 >= ax.texts[0].get_window_extent().y1


def test_the_style_gives_ink_grid_and_colours():
    assert dot_colours(plot.throughput(NUMBERS)) == list(PALETTE[:2])
    with matplotlib.style.context(["dark_background", {"axes.prop_cycle": "cycler(color=['red', 'lime'])"}]):
        ax = plot.throughput(NUMBERS)
        assert dot_colours(ax) == ["#ff0000", "#00ff00"]
        inked = [*drawn.marks(ax), *ax.texts, *ax.get_xgridlines()]
        assert {to_hex(each.get_color()) for each in inked} == {"#ffffff"}


@pytest.mark.parametrize("draw", [plot.request_cdf, plot.full_run_overlay, plot.run_order, plot.warmup, plot.memory])
def test_colours_by_label(allocators, draw):
    assert drawn.legend(draw(allocators, colors={"glibc": "red"}))["glibc"].get_color() == "#ff0000"


def test_colours_as_a_list():
    assert dot_colours(plot.startup(NUMBERS, colors=["red", (0, 0, 1)])) == ["#ff0000", "#0000ff"]


@pytest.mark.parametrize(
    ("colors", "cause"), [("red", "neither"), (["red"], "each cohort"), ({"odl": "red"}, "none"), ([1, 2], "not a col")]
)
def test_bad_colours(colors, cause):
    with pytest.raises(InputError, match=cause):
        plot.throughput(NUMBERS, colors=colors)


def test_plain_numbers():
    assert [list(xs) for xs, _ in drawn.dots(plot.runs(NUMBERS, "time"))] == list(NUMBERS.values())
    with pytest.raises(InputError, match="plain numbers"):
        plot.request_cdf(NUMBERS)


def test_lines_join_the_runs_of_each_round(allocators):
    def pairs(ax):
        return [line.get_xdata() for line in ax.lines if line.get_gid() == "pair"]

    two = {label: allocators[label] for label in ("glibc", "jemalloc")}
    by_round = [{run.round: run.samples["throughput"][0] for run in cohort} for cohort in two.values()]
    ax = plot.throughput(two)
    assert sorted(map(tuple, pairs(ax))) == sorted((value, by_round[1][key]) for key, value in by_round[0].items())
    assert "one round" in drawn.note(ax)
    unpaired = comparison_drawings(compare_all(two, paired=False).comparisons)["throughput"]()
    assert (pairs(unpaired), "one round" in drawn.note(unpaired)) == ([], False)


def test_change_shows_each_candidates_row(allocators):
    results = compare_all(allocators, baseline="glibc")
    ax, rows = plot.change(results, "memory"), [result["memory"] for result in results.values()]
    assert list(drawn.ticks(ax.yaxis)) == list(results)
    assert [mark.get_xdata()[0] for mark in drawn.marks(ax)] == pytest.approx([100 * row.change for row in rows])
    assert drawn.segments(ax)[:, :, 0] / 100 == pytest.approx(np.array([(r.change_low, r.change_high) for r in rows]))
    with pytest.raises(InputError, match="has no 'count'"):
        plot.change(results, "count")
    with pytest.raises(InputError, match="takes comparisons"):
        plot.change(allocators)


def test_far_off_cohorts_leave_a_small_difference_visible():
    values = {"a": [100, 101] * 5, "b": [102, 103] * 5, "big": [210, 211] * 5, "huge": [290, 291] * 5}
    ax = plot.throughput(values)
    pixels = ax.transData.transform([(x, 0) for x in (100, 102, 290, 291)])[:, 0]
    assert pixels[1] - pixels[0] > 0.15 * ax.bbox.width
    assert pixels[1] - pixels[0] == pytest.approx(2 * (pixels[3] - pixels[2]))
    assert "cut" in drawn.note(ax)
    assert plot.throughput(values, ax=Figure().add_subplot()).get_xscale() == "linear"


def test_file_names_are_safe_and_distinct():
    labels = ["3.4.8", "../A b", "a/B", "a-b-2", "日本", "x" * 300]
    assert slugs(labels) == ["3.4.8", "a-b", "a-b-2", "a-b-2-2", "cohort", "x" * 60]


@pytest.mark.parametrize("name", ["memory", "change", "percentile_bars", "request_tail", "warmup", "run_order"])
@pytest.mark.slow
def test_narrow_text_is_large_and_inside_the_figure(allocators, name):
    def keep(drawing, ax):
        kept.append(drawing(ax=ax))

    kept, long = [], {f"{label} with a rather long description": each for label, each in allocators.items()}
    render(partial(keep, comparison_drawings(compare_all(long).comparisons)[name]), ["svg"], narrow=True)
    figure = kept[0].figure
    figure.draw_without_rendering()
    smallest = min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text())
    assert smallest / 72 * 360 / figure.get_figwidth() >= 11
    box = figure.get_tightbbox()
    assert min(box.min) >= 0
    assert (box.max <= figure.get_size_inches()).all()


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("name", [each for each in plot.__all__ if each not in ("by_setting", "startup", "throughput")])
@pytest.mark.slow
def test_on_a_small_figure_nothing_is_clipped_or_covered(allocators, name, layout):
    subjects = {
        "trend": lambda: trend([1] * 9 + [2] * 9),
        "grid": lambda: load(studies.recorded("puma-grid")),
        "forest": lambda: compare_all(allocators, resamples=100)["jemalloc"],
        "estimation": lambda: compare_all(allocators, resamples=100)["jemalloc"],
        "change_by_percentile": lambda: compare_all(allocators, resamples=100)["jemalloc"],
    }
    figure = Figure(figsize=(6, 3.5), layout=layout)
    ax = getattr(plot, name)(
        subjects.get(name, lambda: compare_all(allocators, resamples=100))(), ax=figure.add_subplot()
    )
    figure.draw_without_rendering()
    box = figure.get_tightbbox()
    assert (box.min >= 0).all() and (box.max <= (6, 3.5)).all()
    assert ax.bbox.height > 0.3 * figure.bbox.height
    if ax.get_legend():
        assert ax.get_legend().get_window_extent().y1 <= ax.xaxis.label.get_window_extent().y0


def test_a_grids_legend_leaves_room_for_the_data():
    layouts = load(studies.recorded("puma-grid")).split("variant")
    legend = plot.run_order(layouts, ax=Figure(figsize=(6, 3.5)).add_subplot()).get_legend()
    assert (legend.get_title().get_text(), legend.get_texts()[1].get_text()) == (
        "WEB_CONCURRENCY x RAILS_MAX_THREADS",
        "1 x 2",
    )
    assert legend.axes.get_position().height > 0.4
