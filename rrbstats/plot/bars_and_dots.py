"""Drawing finished numbers, whether they come from runs or from a published figure."""

from collections.abc import Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rrbstats.plot.canvas import from_zero, is_narrow, log_axis
from rrbstats.plot.captions import characters_across, plain
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.style import OURS, ink, points
from rrbstats.runs.units import significant
from rrbstats.stats import Floats

# An interval ends at this many times the tallest bar. Those of two runs would press the bars flat.
LONGEST_LINE = 1.4


class Bars(NamedTuple):
    """One cohort's bar in each group, and the ends of their intervals."""

    label: str
    colour: str
    values: Sequence[float]
    intervals: Sequence[tuple[float, float]] = ()
    changes: Sequence[tuple[str, str]] = ()  # The text above each bar, and its colour.


class Dots(NamedTuple):
    """One cohort's runs, and their estimate with its interval."""

    label: str
    colour: str
    values: Floats
    centre: float
    interval: tuple[float, float] = (nan, nan)


def grouped_bars(
    ax: Axes, groups: Sequence[str], series: Sequence[Bars], size: float, *, log: bool = False, legend: bool = True
) -> None:
    width = 0.8 / len(series)
    every = np.array([bars.values for bars in series]) / size
    floor = np.nanmin(every) / 2 if log else 0
    has_changes = any(bars.changes for bars in series)
    has_room = len(groups) * len(series) <= characters_across(ax, "small") // (8 if has_changes else 6)
    handles = []
    for index, (_, colour, _, intervals, changes) in enumerate(series):
        xs, heights = np.arange(len(groups)) - 0.4 + width * (index + 0.5), every[index]
        handles.append(ax.bar(xs, heights, width * 0.92, color=colour))
        lows, highs = np.array(intervals or [(nan, nan)] * len(groups)).T / size
        ends = np.minimum(highs, LONGEST_LINE * np.nanmax(every))
        ax.vlines(xs, np.maximum(lows, floor), ends, color=ink(), linewidth=1.2)
        if (is_cut := ends < highs).any():
            ax.plot(xs[is_cut], ends[is_cut], linestyle="", marker="^", markersize=4, color=ink(), gid="cut")
        tops = np.fmax(heights, ends)
        if has_room:
            _label_bars(ax, xs, heights, tops)
        for x, top, (text, tone) in zip(xs, tops, changes, strict=False):
            look: dict[str, Any] = {"ha": "center", "va": "bottom", "fontsize": "small", "weight": "bold"}
            rise, turn = (14, 0) if has_room else (4, 90)
            ax.annotate(
                text, (x, top), (0, rise), textcoords="offset points", color=tone, rotation=turn, gid="change", **look
            )
    ax.set_xticks(
        range(len(groups)), [plain(group, max(10, characters_across(ax, "medium") // len(groups))) for group in groups]
    )
    ax.margins(y=(0.25 if has_room else 0.45) if has_changes else 0.08)
    if log:
        log_axis(ax.yaxis, np.append(every, floor))
    else:
        from_zero(ax)
    ax.grid(False, axis="x")
    if legend and (len(series) > 1 or series[0].label):
        add_legend(ax, handles, [bars.label for bars in series])


def _label_bars(ax: Axes, xs: Floats, heights: Floats, tops: Floats) -> None:
    for x, height, top in zip(xs, heights, tops, strict=True):
        if not np.isfinite(height):
            continue
        # Round published numbers must not gain digits.
        is_round = round(height, 1) == height
        text = f"{height:g}" if is_round else significant(height, 4 if height >= 100 else 3)
        look: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "bottom", "fontsize": "small"}
        if top >= LONGEST_LINE * height:  # At the end of so long a line, the number would seem to be the line's.
            top, look["bbox"] = height, {"facecolor": ax.get_facecolor(), "linewidth": 0, "pad": 1}
        ax.annotate(text, (x, top), (0, 2), **look)


def dot_rows(ax: Axes, series: Sequence[Dots], size: float) -> list[Floats]:
    """Draw a row for each cohort, and return the (x, y) of its dots."""
    places = []
    for row, (_, colour, values, centre, (low, high)) in enumerate(series):
        # The golden ratio spreads neighbouring values apart, the same way every time.
        ranks = np.argsort(np.argsort(values))
        jitter = (ranks * 0.618 + 0.5) % 1 - 0.5
        crowded = len(values) > 200
        dots = {"s": 8 if crowded else 30, "alpha": 0.8, "linewidths": 0, "rasterized": crowded}
        xs, ys = values / size, row - 0.12 + 0.3 * jitter
        places.append(np.column_stack([xs, ys]))
        ax.scatter(xs, ys, color=colour, **dots)  # type: ignore[arg-type]
        ax.hlines(row + 0.22, low / size, high / size, color=ink(), linewidth=1.6)
        ax.plot(centre / size, row + 0.22, "D", color=ink(), markersize=4.5)
    label_rows(ax, [dots.label for dots in series])
    return places


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    width, size, most_lines = 19 if is_narrow(ax) else 28, points("small" if is_narrow(ax) else "medium"), 3
    if ax.get_gid() != OURS:  # Someone else's Axes do not grow with the rows, so the labels must shrink.
        points_a_row = 72 * 0.7 * ax.bbox.height / ax.figure.dpi / len(labels)
        size = min(size, 0.95 * points_a_row)
        if any(len(label) > width for label in labels):
            size = min(size, points("x-small"))
        width = max(12, characters_across(ax, size) // 2)
        most_lines = min(most_lines, max(1, int(points_a_row / (1.15 * size))))
    ax.set_yticks(range(len(labels)), [plain(label, width, most_lines) for label in labels], fontsize=size)
    ax.set_ylim(len(labels) - 0.45, -0.55)
    ax.grid(False, axis="y")


def rows_height(labels: Sequence[str], each: float = 0.55) -> float:
    lines = max(plain(label, 28).count("\n") + 1 for label in labels)
    return min(200, 1.7 + len(labels) * max(each, 0.19 * lines))
