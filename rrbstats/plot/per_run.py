"""One value a run, with every run visible."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from rrbstats.analysis.cohort_estimates import cohort_estimates
from rrbstats.analysis.pairing import pair_runs
from rrbstats.errors import InputError
from rrbstats.plot.bars_and_dots import Dots, dot_rows, rows_height
from rrbstats.plot.broken_axis import CUT_NOTE, cut_empty_stretches
from rrbstats.plot.canvas import (
    Cohorts,
    Plotted,
    axes,
    capitalised,
    confidence_of,
    estimates_of,
    from_zero,
    log_axis,
    metric_of,
    plain_log_ticks,
    results_in,
    series_of,
    unit_axis,
)
from rrbstats.plot.captions import Caption, describe, plain
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.style import Colors, ink
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import boots_are_units
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import STARTUP, THROUGHPUT
from rrbstats.runs.units import percent
from rrbstats.stats import Floats


def runs(
    cohorts: Cohorts,
    metric: str | None = None,
    *,
    confidence: float | None = None,
    colors: Colors = None,
    unit: str | None = None,
    log: bool = False,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw any metric: a dot for each run, and each cohort's estimate with its interval.

    A cohort has a row, with a coloured dot for each run. The diamond is the estimate, and the line
    its interval over runs. Thin lines join runs of one round, which a comparison takes in pairs: where they
    all lean one way the change is clear, even if the intervals overlap.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
        A cohort may be plain numbers, one a run, in seconds, requests a second or bytes.
    metric
        Such as "throughput", "memory" or "request_p99". By default, the one that decides.
    confidence
        The coverage of the intervals. By default the result's, or else 0.95.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
    log
        Whether the axis of the values is logarithmic.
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
    >>> rrbstats.plot.runs(cohorts, "request_p50").get_title()
    'p50 request time of every run'
    """
    chosen = metric_of(cohorts, metric)
    confidence = confidence_of(cohorts, confidence)
    series = series_of(cohorts, chosen.quantity, colors)
    rows, dot = [], "run"
    for (label, held, colour), estimates in zip(series, estimates_of(cohorts, series, [chosen]), strict=True):
        found = estimates[chosen]
        values = np.array([run.value(chosen) for run in held])
        if boots_are_units(held, chosen):
            values = held[0].samples[chosen.quantity.name]
            dot = "run, or a boot where there is one file"
        rows.append(Dots(label, colour, values, found.value, found.interval(confidence)))

    ax = axes(ax, rows_height([row.label for row in rows]))
    size = unit_axis(ax.xaxis, chosen.noun, chosen.quantity.unit, min(row.centre for row in rows), unit)
    places = dot_rows(ax, rows, size)
    notes = [
        direction(chosen),
        f"A dot is a {dot}; the diamond is the estimate, with its {percent(confidence)} interval.",
    ]
    may_pair = dot == "run" and all(result.paired for result in results_in(cohorts))
    if may_pair and _join_rounds(ax, series, places):
        notes.append(
            "Thin lines join runs of one round: if they lean one way, intervals can overlap and the change be clear."
        )
    if log:
        log_axis(ax.xaxis, np.concatenate([row.values for row in rows]))
    elif cut_empty_stretches(ax, [np.append(row.values, row.interval) / size for row in rows]):
        notes.append(CUT_NOTE)
    describe(ax, capitalised(f"{chosen.noun} of every run"), " ".join(notes), caption)
    return ax


def throughput(
    cohorts: Cohorts,
    *,
    confidence: float | None = None,
    colors: Colors = None,
    unit: str | None = None,
    log: bool = False,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw every run's throughput, and each cohort's mean with its interval.

    A cohort has a row, with a coloured dot for each run. The diamond is the mean, and the line its
    interval over runs. Higher is better. Thin lines join runs of one round, as in `runs`.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
        A cohort may be plain numbers, one a run, in seconds, requests a second or bytes.
    confidence
        The coverage of the intervals. By default the result's, or else 0.95.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
    log
        Whether the axis of the values is logarithmic.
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
    >>> rrbstats.plot.throughput(cohorts).get_title()
    'Throughput of every run'
    """
    return runs(
        cohorts, THROUGHPUT.name, confidence=confidence, colors=colors, unit=unit, log=log, caption=caption, ax=ax
    )


def startup(
    cohorts: Cohorts,
    *,
    confidence: float | None = None,
    colors: Colors = None,
    unit: str | None = None,
    log: bool = False,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw every run's startup time, and each cohort's mean with its interval.

    A cohort has a row, with a coloured dot for each run. The diamond is the mean, and the line its
    interval over runs. Lower is better. Where a cohort is one file of several boots, a dot is a boot.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
        A cohort may be plain numbers, one a run, in seconds, requests a second or bytes.
    confidence
        The coverage of the intervals. By default the result's, or else 0.95.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
    log
        Whether the axis of the values is logarithmic.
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
    >>> rrbstats.plot.startup(cohorts).get_title()
    'Startup time of every run'
    """
    return runs(cohorts, STARTUP.name, confidence=confidence, colors=colors, unit=unit, log=log, caption=caption, ax=ax)


def by_setting(
    cohorts: Cohorts,
    key: str,
    metric: str,
    *,
    log: bool = False,
    colors: Colors = None,
    unit: str | None = None,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a metric against a numeric setting, one line a cohort, with intervals.

    A point is the estimate from the runs with one value of the setting; the band joins their intervals over runs.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    key
        The setting on the x axis: one of `Cohort.key_names`, whose values are numbers.
    metric
        Such as "throughput", "memory" or "request_p99".
    log
        Make both axes logarithmic, so that a power law is a straight line. Ignored unless all values are above
        zero.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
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
    >>> rrbstats.plot.by_setting(cohorts, "round", "throughput").get_title()
    'Throughput by round'
    """
    if not isinstance(key, str):
        raise InputError(f"key: {key!r} is not the name of one setting")
    chosen = metric_of(cohorts, metric)
    series = series_of(cohorts, chosen.quantity, colors)
    confidence = confidence_of(cohorts)
    curves = [_curve(Cohort(tuple(each.runs)).split(key), key, chosen, confidence) for each in series]
    all_xs, all_values, _, _ = np.concatenate(curves, axis=1)
    ax = axes(ax)
    size = unit_axis(ax.yaxis, chosen.noun, chosen.quantity.unit, float(np.median(all_values)), unit)
    lines = []
    for (_, _, colour), (xs, values, lows, highs) in zip(series, curves, strict=True):
        lines += ax.plot(xs, values / size, color=colour, marker="o", markersize=4)
        ax.fill_between(xs, lows / size, highs / size, color=colour, alpha=0.2, linewidth=0)
    if log and all_xs.min() > 0 and all_values.min() > 0:
        ax.loglog()
        for axis, numbers in ((ax.xaxis, all_xs), (ax.yaxis, all_values)):
            plain_log_ticks(axis, np.log10(numbers.max() / numbers.min()))
    else:
        from_zero(ax)
    ax.set_xlabel(plain(capitalised(key), 60))
    title = capitalised(f"{chosen.noun} by {key}")
    describe(ax, title, f"{direction(chosen)} Bands are {percent(confidence)} intervals over runs.", caption)
    if legend:
        add_legend(ax, lines, [each.label for each in series])
    return ax


def direction(metric: Metric) -> str:
    return f"{'Higher' if metric.quantity.higher_is_better else 'Lower'} is better."


def _join_rounds(ax: Axes, series: Sequence[Plotted], places: Sequence[Floats]) -> bool:
    """Join each run to its partner in the next row. Return whether any has one."""
    joined = False
    for (upper, upper_dots), (lower, lower_dots) in pairwise(zip(series, places, strict=True)):
        sides = pair_runs(upper.runs, lower.runs, paired=None)
        if not sides.paired:
            continue
        joined = True
        for a, b in zip(sides.a, sides.b, strict=True):
            ends = np.array([upper_dots[upper.runs.index(a)], lower_dots[lower.runs.index(b)]])
            ax.plot(*ends.T, color=ink(0.25), linewidth=0.6, zorder=0.9, gid="pair")
    return joined


def _curve(steps: Mapping[str, Cohort], key: str, metric: Metric, confidence: float) -> np.ndarray:
    """Return rows of x, estimate, and the low and high ends of its interval."""
    points = []
    for text, estimates in cohort_estimates(steps, [metric]).items():
        found = estimates[metric]
        try:
            points.append((float(text), found.value, *found.interval(confidence)))
        except ValueError as error:
            raise InputError(f"{key}: {text!r} is not a number") from error
    return np.array(sorted(points)).T
