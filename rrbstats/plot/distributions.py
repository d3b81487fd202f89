"""The distribution of request and thread times."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rrbstats.errors import InputError
from rrbstats.plot.bars_and_dots import Bars, grouped_bars
from rrbstats.plot.canvas import (
    Cohorts,
    axes,
    capitalised,
    estimates_of,
    labelled,
    plain_log_ticks,
    series_of,
    unit_axis,
)
from rrbstats.plot.captions import describe, legend
from rrbstats.plot.style import Colors
from rrbstats.runs import pool
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import QUANTITIES, REQUEST, THREAD, Quantity
from rrbstats.runs.run import has_percentiles, per_request_quantity
from rrbstats.runs.units import percent
from rrbstats.stats import Floats

CURVE_POINTS = 1000


def percentile_bars(
    cohorts: Cohorts,
    metric: str = REQUEST.name,
    *,
    percentiles: Sequence[float] | None = None,
    confidence: float = 0.95,
    colors: Colors = None,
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
        The coverage of the intervals.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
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
    options = Options(percentiles=percentiles, confidence=confidence)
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
        bars.append(Bars(label, colour, [each.value for each in found], [each.interval(confidence) for each in found]))

    ax = axes(ax)
    size = unit_axis(ax.yaxis, quantity.noun, quantity.unit, max(max(each.values) for each in bars))
    grouped_bars(ax, [percentile_name(each) for each in percents], bars, size)
    ax.set_xlabel("Percentile")
    has_interval = any(np.isfinite(each.intervals).any() for each in bars)
    note = f"Lines are {percent(confidence)} intervals over runs." if has_interval else "These runs give no interval."
    describe(ax, f"{capitalised(quantity.noun)} by percentile", f"Lower is better. {note}")
    return ax


def request_cdf(cohorts: Cohorts, *, tail: bool = False, colors: Colors = None, ax: Axes | None = None) -> Axes:
    """Draw the share of requests that finish within each time.

    A curve pools all of a cohort's runs, so it shows no uncertainty. Further left is better, and the dot is the
    slowest request. The time axis is logarithmic when that request took over ten times the median. Of a
    duet, which has no request times, it draws each request's CPU time.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    tail
        Give each further nine (p90, p99, p99.9) the same room, to show the slowest requests.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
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
    pools = [pool(each.runs, quantity.name) for each in series]
    ax = axes(ax)
    median = max(each.percentiles([50])[0] for each in pools)
    size = unit_axis(ax.xaxis, quantity.noun, quantity.unit, median)
    lines = []
    for (_, _, colour), pooled in zip(series, pools, strict=True):
        ranks = _ranks_to_draw(pooled.size)
        times = pooled.at_ranks(ranks) / size
        if tail:
            share, style = (pooled.size - ranks) / pooled.size, "steps-pre"
        else:
            share, style = 100 * (ranks + 1) / pooled.size, "steps-post"
        lines += ax.plot(times, share, color=colour, drawstyle=style, marker="o", markersize=4, markevery=[-1])

    fastest = min(each.values[0] for each in pools)
    slowest = max(each.values[-1] for each in pools)
    if fastest > 0 and slowest > 10 * median:
        ax.set_xscale("log")
        plain_log_ticks(ax.xaxis, np.log10(slowest / fastest))
    if tail:
        _nines_axis(ax, max(each.size for each in pools))
    else:
        ax.set_ylim(0, 102)
        ax.set_ylabel("Requests finished (%)")
    subject = f"{capitalised(quantity.noun)}s"
    title = f"{subject}: the tail" if tail else f"{subject}: cumulative distribution"
    describe(ax, title, "Further left is better. All runs pooled; the dot is the slowest request.")
    legend(ax, lines, [each.label for each in series])
    return ax


def full_run_overlay(cohorts: Cohorts, *, colors: Colors = None, ax: Axes | None = None) -> Axes:
    """Draw each cohort's thread times (RRB's "full runs") in ascending order, on shared axes.

    One point is one load thread's total time in one run; lower is better. The curves are comparable only if the
    threads made equally many requests.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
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
    return sorted_curves(curves, ax)


def sorted_curves(curves: Sequence[tuple[str, str, Floats]], ax: Axes | None) -> Axes:
    """Draw (label, colour, ascending thread times)."""
    ax = axes(ax)
    size = unit_axis(ax.yaxis, THREAD.noun, THREAD.unit, max(values[-1] for _, _, values in curves))
    lines = []
    for _, colour, values in curves:
        ranks = _ranks_to_draw(len(values)).astype(int)
        marker = "o" if len(values) <= 60 else ""
        lines += ax.plot(ranks / len(values), values[ranks] / size, color=colour, marker=marker, markersize=3)
    ax.set_xlim(-0.02, 1.02)
    ax.set_xlabel("Share of load threads that were faster")
    describe(ax, "Full-run overlay", "Lower is better. One point is one load thread's total time in one run.")
    legend(ax, lines, [label for label, _, _ in curves])
    return ax


def percentile_name(percentile: float) -> str:
    return {0.0: "min", 100.0: "max"}.get(percentile, f"p{percentile:.10g}")


def _of_each_request(cohorts: Cohorts) -> Quantity:
    runs = [run for cohort in labelled(cohorts).values() for run in cohort]
    return per_request_quantity(runs) or REQUEST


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
