"""The distribution of request and thread times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rrbstats.analysis.rows import percentile_rows
from rrbstats.errors import InputError
from rrbstats.plot.bars_and_dots import Bars, grouped_bars
from rrbstats.plot.canvas import (
    Cohorts,
    Plotted,
    axes,
    capitalised,
    confidence_of,
    estimates_of,
    labelled,
    log_axis,
    results_in,
    series_of,
    unit_axis,
)
from rrbstats.plot.captions import Caption, describe
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.style import Colors, verdict_colour
from rrbstats.runs import Run, having, pool
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import QUANTITIES, REQUEST, THREAD, Quantity
from rrbstats.runs.run import has_percentiles, per_request_quantity
from rrbstats.runs.units import percent
from rrbstats.stats import Floats

CURVE_POINTS = 1000


class Curve(NamedTuple):
    """Ascending times, with the shares of requests that take at most, and at least, as long."""

    times: Floats
    finished: Floats
    remaining: Floats
    is_pooled: bool


def percentile_bars(
    cohorts: Cohorts,
    metric: str = REQUEST.name,
    *,
    percentiles: Sequence[float] | None = None,
    confidence: float | None = None,
    colors: Colors = None,
    changes: bool = False,
    unit: str | None = None,
    log: bool = False,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw percentiles of "request" or "thread" time, each with its interval over runs.

    A bar is one cohort's percentile, as the table of a comparison has it; lower is better. The line on it is its
    interval, where the runs give one. Use `compare`, not the overlap of lines, to tell whether two cohorts differ.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    metric
        "request" (of a duet, that is "cpu"), "cpu", or "thread" for each load thread's total time.
    percentiles
        From 0 to 100. By default 50, 90, 95 and 99 for requests, and 0, 10, 50, 90 and 100 for threads.
    confidence
        The coverage of the intervals. By default the result's, or else 0.95.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
    changes
        Write each candidate's change above its bar, in the colour of its verdict. It needs a result.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
    log
        Whether the axis of the values is logarithmic.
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
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> rrbstats.plot.percentile_bars(cohorts, percentiles=[50, 90]).get_title()
    'Request time by percentile'
    """
    possible = [quantity.name for quantity in QUANTITIES.values() if quantity.bars]
    if not isinstance(metric, str) or metric not in possible:
        raise InputError(f"metric: {metric!r} is neither {' nor '.join(map(repr, possible))}")
    quantity = _of_each_request(cohorts) if metric == REQUEST.name else QUANTITIES[metric]
    options, confidence = Options(percentiles=percentiles), confidence_of(cohorts, confidence)
    if changes and not results_in(cohorts):
        raise InputError("changes: they come from a comparison. Pass what compare or compare_all returns")
    wanted = quantity.bars if options.percentiles is None else options.percentiles
    percents = list(dict.fromkeys(wanted))
    if not percents:
        raise InputError("percentiles: give at least one")
    series, bars = series_of(cohorts, quantity, colors), []
    for label, runs, _ in series:
        if not has_percentiles(runs, quantity):
            raise InputError(f"nothing to plot: {label} has only the mean {quantity.noun} of each run")
    estimates = estimates_of(cohorts, series, [Metric(quantity, each) for each in percents])
    for (label, _, colour), by_metric in zip(series, estimates, strict=True):
        found = by_metric.values()
        values, intervals = [each.value for each in found], [each.interval(confidence) for each in found]
        above = _changes_of(label, cohorts, percents, quantity) if changes else []
        bars.append(Bars(label, colour, values, intervals, above))

    ax = axes(ax)
    size = unit_axis(ax.yaxis, quantity.noun, quantity.unit, max(max(each.values) for each in bars), unit)
    grouped_bars(ax, [percentile_name(each) for each in percents], bars, size, log=log, legend=legend)
    ax.set_xlabel("Percentile")
    has_interval = any(np.isfinite(each.intervals).any() for each in bars)
    note = f"Lines are {percent(confidence)} intervals over runs." if has_interval else "These runs give no interval."
    if any(line.get_gid() == "cut" for line in ax.lines):
        note += " One with an arrow goes on."
    if changes:
        note += " Green changes improved, and red ones regressed."
    describe(ax, f"{capitalised(quantity.noun)} by percentile", f"Lower is better. {note}", caption)
    return ax


def request_cdf(
    cohorts: Cohorts,
    *,
    tail: bool = False,
    colors: Colors = None,
    unit: str | None = None,
    log: bool | None = None,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of requests that finish within each time.

    A curve pools all of a cohort's runs, so it shows no uncertainty. Further left is better, and the dot is the
    slowest request. Of turns and duets, each percentile is the geometric mean of the runs' own, as in the table.
    Of a duet, which has no request times, it draws each request's CPU time.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    tail
        Give each further nine (p90, p99, p99.9) the same room, to show the slowest requests.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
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
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> rrbstats.plot.request_cdf(cohorts, tail=True).get_title()
    'Request times: the tail'
    """
    quantity = _of_each_request(cohorts)
    series = series_of(cohorts, quantity, colors)
    curves = [_curve(_runs_compared(each, cohorts), quantity) for each in series]
    ax = axes(ax)
    median = max(np.interp(0.5, curve.finished, curve.times) for curve in curves)
    size = unit_axis(ax.xaxis, quantity.noun, quantity.unit, median, unit)
    lines = []
    for (_, _, colour), curve in zip(series, curves, strict=True):
        share, steps = (curve.remaining, "steps-pre") if tail else (100 * curve.finished, "steps-post")
        style = steps if curve.is_pooled else "default"
        lines += ax.plot(
            curve.times / size, share, color=colour, drawstyle=style, marker="o", markersize=4, markevery=[-1]
        )

    fastest = min(curve.times[0] for curve in curves)
    slowest = max(curve.times[-1] for curve in curves)
    if log is None:
        log = fastest > 0 and slowest > 10 * median
    if log:
        log_axis(ax.xaxis, [fastest, slowest])
    if tail:
        _nines_axis(ax, max(round(1 / curve.remaining[-1]) for curve in curves))
    else:
        ax.set_ylim(0, 102)
        ax.set_ylabel("Requests finished (%)")
    subject = f"{capitalised(quantity.noun)}s"
    title = f"{subject}: the tail" if tail else f"{subject}: cumulative distribution"
    note = "All runs pooled; the dot is the slowest request."
    if not all(curve.is_pooled for curve in curves):
        note = "Each percentile is the geometric mean of the runs' own, as in the table."
    describe(ax, title, f"Further left is better. {note}", caption)
    if legend:
        add_legend(ax, lines, [each.label for each in series])
    return ax


def full_run_overlay(
    cohorts: Cohorts,
    *,
    colors: Colors = None,
    unit: str | None = None,
    log: bool = False,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cohort's thread times (RRB's "full runs") in ascending order, on shared axes.

    One point is one load thread's total time in one run; lower is better. The curves are comparable only if the
    threads made equally many requests.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
    log
        Whether the axis of the values is logarithmic.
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
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> rrbstats.plot.full_run_overlay(cohorts).get_title()
    'Full-run overlay'
    """
    series = series_of(cohorts, THREAD, colors)
    curves = [(label, colour, pool(runs, THREAD.name).values) for label, runs, colour in series]
    return sorted_curves(curves, ax, unit=unit, log=log, legend=legend, caption=caption)


def sorted_curves(
    curves: Sequence[tuple[str, str, Floats]],
    ax: Axes | None,
    *,
    unit: str | None = None,
    log: bool = False,
    legend: bool = True,
    caption: Caption = True,
) -> Axes:
    """Draw (label, colour, ascending thread times)."""
    ax = axes(ax)
    size = unit_axis(ax.yaxis, THREAD.noun, THREAD.unit, max(values[-1] for _, _, values in curves), unit)
    lines = []
    for _, colour, values in curves:
        ranks = _ranks_to_draw(len(values)).astype(int)
        marker = "o" if len(values) <= 60 else ""
        lines += ax.plot(ranks / len(values), values[ranks] / size, color=colour, marker=marker, markersize=3)
    if log:
        log_axis(ax.yaxis, np.concatenate([values for _, _, values in curves]))
    ax.set_xlim(-0.02, 1.02)
    ax.set_xlabel("Share of load threads that were faster")
    describe(ax, "Full-run overlay", "Lower is better. One point is one load thread's total time in one run.", caption)
    if legend:
        add_legend(ax, lines, [label for label, _, _ in curves])
    return ax


def percentile_name(percentile: float) -> str:
    return {0.0: "min", 100.0: "max"}.get(percentile, f"p{percentile:.10g}")


def _of_each_request(cohorts: Cohorts) -> Quantity:
    runs = [run for cohort in labelled(cohorts).values() for run in cohort]
    return per_request_quantity(runs) or REQUEST


def _changes_of(label: str, cohorts: Cohorts, percents: list[float], quantity: Quantity) -> list[tuple[str, str]]:
    """Return the text and colour of a cohort's change at each percentile. The baseline has none."""
    for result in results_in(cohorts):
        if result.candidate.label == label:
            rows = percentile_rows(result, percents, quantity.name)
            in_table = {row.metric: row for row in result.rows}  # Their verdicts allow for the other candidates.
            rows = [in_table.get(row.metric, row) for row in rows]
            return [(percent(row.change, signed=True), verdict_colour(row.verdict)) for row in rows]
    return []


def _runs_compared(cohort: Plotted, cohorts: Cohorts) -> Sequence[Run]:
    """A comparison of turns or duets leaves out a run whose partner is missing."""
    for result in results_in(cohorts):
        for side, runs in ((result.baseline, result.sides.a), (result.candidate, result.sides.b)):
            if side.label == cohort.label and result.sides.shared_the_machine:
                return runs
    return cohort.runs


def _curve(runs: Sequence[Run], quantity: Quantity) -> Curve:
    runs = having(runs, quantity.name)
    if len(runs) > 1 and all(run.schedule.shares_the_machine for run in runs):
        pools = [pool([run], quantity.name) for run in runs]
        count = max(2, *(each.size for each in pools))
        finished = np.union1d(_ranks_to_draw(count) / (count - 1), [0.5, 0.9, 0.95, 0.99])
        times = np.array([each.percentiles(100 * finished) for each in pools])
        if times[:, finished >= 0.5].min() > 0:
            with np.errstate(divide="ignore"):
                typical = np.exp(np.log(times).mean(axis=0))
            return Curve(typical, finished, np.maximum(1 - finished, 0.5 / count), is_pooled=False)
    pooled = pool(runs, quantity.name)
    ranks = _ranks_to_draw(pooled.size)
    return Curve(pooled.at_ranks(ranks), (ranks + 1) / pooled.size, (pooled.size - ranks) / pooled.size, is_pooled=True)


def _ranks_to_draw(count: int) -> Floats:
    """Thin a long curve evenly, but keep ever more of its points towards either end, and the ends themselves."""
    from_an_end = np.geomspace(1, count, CURVE_POINTS // 2).round()
    points = 2 * CURVE_POINTS if count <= 2 * CURVE_POINTS else CURVE_POINTS
    evenly = np.linspace(0, count - 1, points).round()
    return np.unique(np.concatenate([evenly, from_an_end - 1, count - from_an_end]))


def _nines_axis(ax: Axes, most_requests: int) -> None:
    shares = [0.5, *(10.0**-nines for nines in range(1, len(str(most_requests))))]
    ax.set_yscale("log")
    ax.set_ylim(1.1, 0.4 / most_requests)
    ax.set_yticks(shares, [percentile_name(100 - 100 * share) for share in shares])
    ax.set_yticks([], minor=True)
    ax.set_ylabel("Percentile")
