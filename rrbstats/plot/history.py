"""A history: its points, their levels, and the steps between those."""

from datetime import UTC, datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rrbstats.errors import InputError, suggest
from rrbstats.history.changes import Changes, magnitude, short_label
from rrbstats.plot.canvas import axes, log_axis, unit_axis
from rrbstats.plot.captions import Caption, characters_across, describe, plain
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.labels import label_points
from rrbstats.plot.style import colours, ink, verdict_colour
from rrbstats.runs.units import percent

MOST_LABELS = 8


def trend(
    history: Changes,
    series: str | None = None,
    *,
    unit: str | None = None,
    log: bool | None = None,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw one benchmark of a history: its points, their levels, and its steps.

    A dot is a point, and the line the level that was fitted. An upright line is a step, with its size, and the
    band around it the range in which it may lie. Each machine has its own colour.

    Parameters
    ----------
    history
        What `rrbstats.trend` returns.
    series
        The benchmark's name. By default, the one with the largest step.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
    log
        Whether the axis of the values is logarithmic. By default it is where they span a wide range.
    legend
        Whether to draw the legend.
    caption
        A text in place of the note under the title, or None for no note.
    ax
        The Axes to draw on; by default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        What was drawn on. Nothing is shown or saved.

    Examples
    --------
    >>> rrbstats.plot.trend(rrbstats.trend(rrbstats.studies.recorded("history"))).get_title()
    'History of throughput'
    """
    if not isinstance(history, Changes):
        raise InputError("this plot takes what rrbstats.trend returns")
    name = benchmarks_by_interest(history)[0] if series is None else series
    shown = {key: each for key, each in history.series.items() if name in (key, each.benchmark.name)}
    if not shown:
        raise InputError(f"series: the history has no {name!r}. {suggest(str(name), benchmarks_by_interest(history))}")
    first = next(iter(shown.values()))
    steps = [step for step in history.steps if step.series in shown]

    ax = axes(ax)
    noun = "value" if first.benchmark.metric is None else first.benchmark.metric.noun
    size = unit_axis(ax.yaxis, noun, first.benchmark.unit, float(np.nanmedian(first.values)), unit)
    keys = []
    for (key, each), colour in zip(shown.items(), colours([None] * len(shown)), strict=True):
        places = np.flatnonzero(np.isfinite(each.values))
        ax.scatter(places, each.values[places] / size, s=16 if len(places) < 150 else 6, color=colour, linewidths=0)
        for level in np.split(places, np.searchsorted(places, [step.index for step in steps if step.series == key])):
            ax.plot(level, history.levels[key][level] / size, color=ink(), linewidth=1, gid="level")
        keys.append(Line2D([], [], color=colour, marker="o", linestyle=""))
    for step in steps:
        colour = verdict_colour(step.verdict) if step.verdict else ink(0.6)
        ax.axvspan(step.earliest - 1, step.latest, color=colour, alpha=0.12, linewidth=0)
        ax.vlines(step.index - 0.5, step.before / size, step.after / size, color=colour, linewidth=1.6)
    values = np.concatenate([each.values for each in shown.values()])
    if log is None:
        log = np.nanmax(values) > 4 * np.nanmin(values) > 0  # One large step would press the others flat.
    if log:
        log_axis(ax.yaxis, values)
    ax.margins(y=0.1)
    largest = [step for step in sorted(steps, key=magnitude)[-MOST_LABELS:] if step.before]
    sizes = [
        (percent(each.change, signed=True), each.index - 0.5, (each.before + each.after) / 2 / size) for each in largest
    ]
    label_points(
        ax,
        sizes,
        ink(),
        avoid=np.concatenate([np.asarray(dots.get_offsets()) for dots in ax.collections[: len(shown)]]),
    )
    _point_axis(ax, history)

    better = {None: "", True: "Higher is better. ", False: "Lower is better. "}[first.benchmark.higher_is_better]
    marks = "Lines are levels; a step lies within its band." if steps else "The line is the level. No step is found."
    describe(
        ax,
        f"History of {noun if first.benchmark.metric and name == first.benchmark.metric.name else name}",
        better + marks,
        caption,
    )
    if legend and len(shown) > 1:
        add_legend(ax, keys, [each.machine or "unknown machine" for each in shown.values()])
    return ax


def benchmarks_by_interest(history: Changes) -> list[str]:
    """Return the benchmarks' names, those with the largest steps first, and then those with drift."""
    changes = [
        *sorted(history.steps, key=magnitude, reverse=True),
        *sorted(history.drifts, key=magnitude, reverse=True),
    ]
    names = [*(change.series for change in changes), *history.series]
    return list(dict.fromkeys(history.series[name].benchmark.name for name in names))


def _point_axis(ax: Axes, history: Changes) -> None:
    """Points are evenly spaced, and a few are named."""
    last = len(history.points) - 1
    ticks = MaxNLocator(max(2, characters_across(ax, "small") // 16), integer=True).tick_values(0, max(1, last))
    places = [int(tick) for tick in ticks if 0 <= tick <= last]
    labels = []
    for place in places:
        label, moment = plain(short_label(history, place), 14, most_lines=2), history.points[place].moment
        if moment is not None:
            date = f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"
            label = f"{label}\n{date}" if history.points[place].commit else date
        labels.append(label)
    ax.set_xticks(places, labels, fontsize="small")
    first = history.points[0]
    ax.set_xlabel("Commit" if first.commit else "Point" if first.moment is None else "Date")
