"""The change between two sides, with its uncertainty."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from rrbstats.analysis.outcome import Outcome, Verdict
from rrbstats.analysis.rows import percentile_rows
from rrbstats.errors import InputError
from rrbstats.plot.canvas import FAINT, INK, axes, colours, describe, legend
from rrbstats.plot.marks import label_rows, rows_height
from rrbstats.runs.quantities import REQUEST
from rrbstats.runs.units import percent

PERCENTS = (1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 85, 90, 93, 95, 97, 98, 99)
VERDICT_MARKS = {
    Verdict.IMPROVED: ("#3f90da", "^"),
    Verdict.REGRESSED: ("#bd1f01", "v"),
    Verdict.EQUIVALENT: (INK, "s"),
    Verdict.INCONCLUSIVE: ("#94a4a2", "o"),
}


def change_by_percentile(result: Outcome, *, ax: Axes | None = None) -> Axes:
    """Draw the change in request time from the fastest requests to the slowest, with its band.

    The line is the candidate's change from the baseline at each percentile; below zero is less time. The band is
    each percentile's own interval over runs, at the result's confidence: it does not hold for all of them at
    once.

    Parameters
    ----------
    result
        What `compare` returns, or one item of what `compare_all` returns.
    ax
        The Axes to draw on; by default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        What was drawn on. Nothing is shown or saved.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> result = rrbstats.compare(cohorts["plain"], cohorts["yjit"])
    >>> rrbstats.plot.change_by_percentile(result).get_title("left")
    'yjit against plain'
    """
    rows = percentile_rows(_single(result), PERCENTS, REQUEST.name)
    if not rows:
        raise InputError("nothing to plot: a side has no request times")
    changes, lows, highs = 100 * np.array([(row.change, row.change_low, row.change_high) for row in rows]).T
    colour = colours([result.baseline.place, result.candidate.place])[1]

    ax = axes(ax)
    ax.plot(PERCENTS, changes, color=colour, marker="o", markersize=3)
    ax.fill_between(PERCENTS, lows, highs, color=colour, alpha=0.25, linewidth=0)
    ax.axhline(0, color=INK, linewidth=1)
    ax.set_xlim(0, 100)
    ax.set_xticks([1, 10, 25, 50, 75, 90, 99])
    ax.set_xlabel("Percentile of request time")
    _percent_axis(ax.yaxis, "Change in request time")
    band = f"The band is each percentile's own {percent(result.options.confidence)} interval over runs."
    if not np.isfinite(lows).any():
        band = "No interval."
    describe(ax, _title(result), f"Below zero is less time. {band}")
    return ax


def forest(result: Outcome, *, ax: Axes | None = None) -> Axes:
    """Draw each row's change and interval: the benchmarks of a suite, or the metrics of a comparison.

    A mark is the candidate's change from the baseline, and its line the interval over runs. Shape and colour give
    the verdict; the large mark is the row that decides. The grey band is the margin.

    Parameters
    ----------
    result
        What `compare` returns, or one item of what `compare_all` returns.
    ax
        The Axes to draw on; by default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        What was drawn on. Nothing is shown or saved.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> result = rrbstats.compare(cohorts["plain"], cohorts["yjit"])
    >>> rrbstats.plot.forest(result).get_title("left")
    'yjit against plain'
    """
    rows = [row for row in _single(result).rows if np.isfinite(row.change)] or [result.deciding]
    names = [row.name for row in rows]
    ax = axes(ax, 0.5 + rows_height(names, each=0.3))
    margin = 100 * result.options.margin
    ax.axvspan(-margin, margin, color=FAINT, alpha=0.12, linewidth=0)
    ax.axvline(0, color=INK, linewidth=1)
    for place, row in enumerate(rows):
        colour, marker = VERDICT_MARKS[row.verdict]
        ax.hlines(place, 100 * row.change_low, 100 * row.change_high, color=colour, linewidth=2)
        ax.plot(100 * row.change, place, marker, color=colour, markersize=9 if row is result.deciding else 6)
    label_rows(ax, names)
    _ratio_scale_if_wide(ax, [1 + row.change for row in rows if row.change > -1])
    edge = ax.set_xlim(ax.get_xlim())[1]
    for place, row in enumerate(rows):
        if row.change_high == np.inf:
            ax.hlines(place, 100 * row.change_low, edge, color=VERDICT_MARKS[row.verdict][0], linewidth=2)
    _percent_axis(ax.xaxis, f"Change in {result.deciding.metric.noun}" if result.is_suite else "Change")
    lines = f"Lines are {percent(result.options.confidence)} intervals over runs"
    describe(ax, _title(result), f"{lines}; the grey band is the margin. The large mark decides.")
    shown = [verdict for verdict in VERDICT_MARKS if any(row.verdict == verdict for row in rows)]
    marks = [VERDICT_MARKS[verdict] for verdict in shown]
    legend(ax, [Line2D([], [], color=colour, marker=marker) for colour, marker in marks], shown)
    return ax


def _ratio_scale_if_wide(ax: Axes, ratios: list[float]) -> None:
    """Keep one tenfold change from pressing all the others onto zero."""
    low, high = min([1.0, *ratios]), max([1.0, *ratios])
    if high > 4 * low:
        scale = (lambda points: np.log(np.maximum(1 + points / 100, 1e-12)), lambda logs: 100 * np.expm1(logs))
        ax.set_xscale("function", functions=scale)
        steps = (1, 2, 5) if high < 200 * low else (1,)
        ax.set_xticks([100 * (step * 10.0**power - 1) for power in range(-6, 7) for step in steps])
        ax.set_xlim(100 * (low / 1.5 - 1), 100 * (high * 1.5 - 1))


def _single(result: Outcome) -> Outcome:
    if not isinstance(result, Outcome):
        raise InputError("this plot takes one comparison: what compare returns, or compare_all(...)[label]")
    return result


def _title(result: Outcome) -> str:
    return f"{result.candidate.label} against {result.baseline.label}"


def _percent_axis(axis: Axis, label: str) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: _signed_percent(value)))
    axis.set_label_text(label)


def _signed_percent(points: float) -> str:
    rounded = round(points, 6)
    return f"{rounded:+g}%" if rounded else "0"
