"""Drawing finished numbers, whether they come from runs or from a published figure."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rrbstats.plot.canvas import is_narrow
from rrbstats.plot.captions import characters_across, legend, plain
from rrbstats.plot.style import OURS, ink, points
from rrbstats.runs.units import significant
from rrbstats.stats import Floats


class Bars(NamedTuple):
    """One cohort's bar in each group, and the ends of their intervals."""

    label: str
    colour: str
    values: Sequence[float]
    intervals: Sequence[tuple[float, float]] = ()


class Dots(NamedTuple):
    """One cohort's runs, and their estimate with its interval."""

    label: str
    colour: str
    values: Floats
    centre: float
    interval: tuple[float, float] = (nan, nan)


def grouped_bars(ax: Axes, groups: Sequence[str], series: Sequence[Bars], size: float) -> None:
    width = 0.8 / len(series)
    handles = []
    for index, (_, colour, values, intervals) in enumerate(series):
        xs = np.arange(len(groups)) - 0.4 + width * (index + 0.5)
        heights = np.array(values) / size
        handles.append(ax.bar(xs, heights, width * 0.92, color=colour))
        lows, highs = np.array(intervals or [(nan, nan)] * len(groups)).T / size
        ax.vlines(xs, lows, highs, color=ink(), linewidth=1.2)
        if len(groups) * len(series) <= characters_across(ax, "small") // 6:
            _label_bars(ax, xs, heights, tops=np.fmax(heights, highs))
    ax.set_xticks(
        range(len(groups)), [plain(group, max(10, characters_across(ax, "medium") // len(groups))) for group in groups]
    )
    ax.margins(y=0.08)
    ax.set_ylim(bottom=0)
    ax.grid(False, axis="x")
    if len(series) > 1 or series[0].label:
        legend(ax, handles, [bars.label for bars in series])


def _label_bars(ax: Axes, xs: Floats, heights: Floats, tops: Floats) -> None:
    for x, height, top in zip(xs, heights, tops, strict=True):
        if not np.isfinite(height):
            continue
        # Round published numbers must not gain digits.
        is_round = round(height, 1) == height
        text = f"{height:g}" if is_round else significant(height, 4 if height >= 100 else 3)
        ax.annotate(text, (x, top), (0, 2), textcoords="offset points", ha="center", va="bottom", fontsize="small")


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
