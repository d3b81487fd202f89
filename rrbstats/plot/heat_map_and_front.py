"""Drawing a heat map and a trade-off from finished numbers, whether they come from runs or from a post."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb
from matplotlib.lines import Line2D

from rrbstats.plot.captions import characters_across, plain
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.labels import label_points
from rrbstats.plot.style import FAINT, ink, palette


class Cell(NamedTuple):
    value: float
    text: str


class Marker(NamedTuple):
    """A configuration's two values, each with the ends of its line."""

    label: str
    x: float
    y: float
    x_span: tuple[float, float]
    y_span: tuple[float, float]


def heat_map(
    ax: Axes, cells: Mapping[tuple[str, str], Cell], xs: Sequence[str], ys: Sequence[str], higher_is_better: bool
) -> None:
    """Draw the cells, which are keyed by (x, y). Darker is better, and a combination that was not tried is blank."""
    values = np.array([[cells[x, y].value if (x, y) in cells else np.nan for x in xs] for y in ys])
    colours = matplotlib.colormaps["Blues" if higher_is_better else "Blues_r"]
    # The palest shade stays apart from a blank cell. A span of at least a fifth keeps noise from looking large.
    low, high = np.nanmin(values), np.nanmax(values)
    air = max(0.15 * (high - low), 0.1 * high - (high - low) / 2) or 1
    scale = Normalize(low - air, high + air)
    edges = np.arange(len(xs) + 1) - 0.5, np.arange(len(ys) + 1) - 0.5
    ax.pcolormesh(*edges, values, cmap=colours, norm=scale, edgecolors=ax.get_facecolor(), linewidth=2)
    room = characters_across(ax, "small") // len(xs)
    for (x, y), (value, text) in cells.items():
        is_dark = np.mean(to_rgb(colours(float(scale(value))))) < 0.55
        lines = "\n".join(plain(line, max(6, room)) for line in text.splitlines())
        look = {"ha": "center", "va": "center", "fontsize": "small", "color": "white" if is_dark else "black"}
        ax.text(xs.index(x), ys.index(y), lines, look, gid="cell")
    ax.set_xticks(range(len(xs)), [plain(x, max(6, room)) for x in xs])
    ax.set_yticks(range(len(ys)), [plain(y, 16) for y in ys])
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)


def _best_front(points: Sequence[Marker], higher_is_better: tuple[bool, bool]) -> list[Marker]:
    """Return the points that no other beats in one value and at least equals in the other, from left to right."""
    signs = np.where(higher_is_better, -1, 1)
    losses = signs * np.array([(point.x, point.y) for point in points])
    is_beaten = [((losses <= own).all(axis=1) & (losses < own).any(axis=1)).any() for own in losses]
    front = [point for point, beaten in zip(points, is_beaten, strict=True) if not beaten]
    return sorted(front, key=lambda point: point.x)


def points_and_front(
    ax: Axes, points: Sequence[Marker], higher_is_better: tuple[bool, bool], *, legend: bool = True
) -> None:
    """The front is a staircase, since nothing lies between two configurations."""
    strong, front = palette()[0], _best_front(points, higher_is_better)
    for point in points:
        colour = strong if point in front else FAINT
        ax.hlines(point.y, *point.x_span, color=colour, linewidth=1, alpha=0.6)
        ax.vlines(point.x, *point.y_span, color=colour, linewidth=1, alpha=0.6)
        ax.plot(point.x, point.y, "o", color=colour, markersize=5, gid=point.label)
    stairs = "steps-pre" if higher_is_better[0] else "steps-post"
    xs, ys = [point.x for point in front], [point.y for point in front]
    ax.plot(xs, ys, color=strong, linewidth=1, alpha=0.6, drawstyle=stairs, gid="front")
    ax.margins(0.1)
    label_points(ax, [(point.label, point.x, point.y) for point in points], ink())
    keys = [Line2D([], [], color=strong, marker="o"), Line2D([], [], color=FAINT, marker="o", linestyle="")]
    if legend:
        add_legend(ax, keys, ["the best front", "beaten in both"])
