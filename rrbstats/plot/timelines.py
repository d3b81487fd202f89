"""What happened over time: from run to run, and within a run."""

import numpy as np
from matplotlib.axes import Axes

from rrbstats.analysis.inputs import deciding_metric
from rrbstats.errors import InputError
from rrbstats.plot.canvas import (
    Cohorts,
    axes,
    from_zero,
    labelled,
    log_axis,
    series_of,
    unit_axis,
)
from rrbstats.plot.captions import Caption, describe
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.per_run import direction
from rrbstats.plot.style import Colors, ink
from rrbstats.runs import Run, clock
from rrbstats.runs.quantities import MEMORY, REQUEST
from rrbstats.stats import Floats

WARMUP_BINS = 40


def run_order(
    cohorts: Cohorts,
    metric: str | None = None,
    *,
    colors: Colors = None,
    unit: str | None = None,
    log: bool = False,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each run at the time that it was made, to show blocks, drift and outliers.

    A dot is a run, and a line joins a cohort's runs. Healthy lines are interleaved and level; where cohorts ran
    one after the other, a change in the machine looks like a change in the code.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
    metric
        Such as "throughput", "memory" or "request_p99". By default, the one that would decide a comparison.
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
    >>> rrbstats.plot.run_order(cohorts).get_title()
    'Runs in time order'
    """
    chosen = deciding_metric(labelled(cohorts, metric).values(), metric)
    series = series_of(cohorts, chosen.quantity, colors)
    every = [run for each in series for run in each.runs]
    times = clock(every)
    if times is None:
        raise InputError("nothing to plot: the runs do not say when they were made")
    timed = every[0].started is not None
    period, seconds = ("Days", 86_400) if np.ptp(times) > 2 * 86_400 else ("Minutes", 60)
    positions = (times - times.min()) / seconds if timed else times + 1
    xs = dict(zip(every, positions, strict=True))

    ax = axes(ax)
    size = unit_axis(ax.yaxis, chosen.noun, chosen.quantity.unit, min(run.value(chosen) for run in every), unit)
    lines = []
    for _, runs, colour in series:
        x, y = np.array(sorted((xs[run], run.value(chosen) / size) for run in runs)).T
        lines += ax.plot(x, y, color=colour, marker="o", markersize=5, linewidth=0.6)
    if log:
        log_axis(ax.yaxis, [run.value(chosen) for run in every])
    ax.set_xlabel(f"{period} since the first run" if timed else "Run, in the order made")
    describe(ax, "Runs in time order", f"{direction(chosen)} Healthy runs are interleaved and level.", caption)
    if legend:
        add_legend(ax, lines, [each.label for each in series])
    return ax


def warmup(
    cohorts: Cohorts,
    *,
    colors: Colors = None,
    unit: str | None = None,
    log: bool | None = None,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw mean request time through the warmup and the timed requests, over all runs.

    A point is the mean of the requests at about that place in their load threads. Warmup is shaded, and 0 is the
    first timed request. A curve that still falls after 0 needs more warmup; a fall at the very end is load
    threads finishing. It needs files that keep requests in order.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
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
    >>> rrbstats.plot.warmup(cohorts).get_title()
    'Request time through a run'
    """
    series = series_of(cohorts, REQUEST, colors)
    series = [each for each in series if any(run.requests.thread_sizes for run in each.runs)]
    if not series:
        raise InputError("nothing to plot: the files do not keep requests in order")
    curves = [_mean_by_position(each.runs) for each in series]
    means = np.concatenate([ys for _, ys in curves])

    ax = axes(ax)
    size = unit_axis(ax.yaxis, f"mean {REQUEST.noun}", REQUEST.unit, float(np.median(means)), unit)
    lines = []
    for each, (xs, ys) in zip(series, curves, strict=True):
        lines += ax.plot(xs, ys / size, color=each.colour, marker="o", markersize=2.5)
    if log is None:
        log = 0 < 5 * means.min() < means.max()
    if log:
        log_axis(ax.yaxis, means)
    else:
        from_zero(ax)
    first = min(xs[0] for xs, _ in curves)
    if first < 0:
        ax.axvspan(first - 0.5, -0.5, color=ink(0.08), linewidth=0)
    ax.set_xlabel("Request number in its load thread")
    note = "Warmup is shaded; 0 is the first timed request. A fall at the very end is load threads finishing."
    describe(ax, "Request time through a run", note, caption)
    if legend:
        add_legend(ax, lines, [each.label for each in series])
    return ax


def memory(
    cohorts: Cohorts,
    *,
    colors: Colors = None,
    unit: str | None = None,
    log: bool | None = None,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each run's memory over time.

    A line is one run's resident memory, for the whole process tree; lower is better. It needs runs with a
    `memory_trace`. For one value a run, use ``runs(cohorts, "memory")``. The axis is logarithmic when one cohort
    takes over twice the memory of another.

    Parameters
    ----------
    cohorts
        Cohorts by label (as `split` returns), one cohort, a list of runs, or the result of a comparison.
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
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("allocators")).split("variant")
    >>> rrbstats.plot.memory(cohorts).get_title()
    'Memory over time'
    """
    series = series_of(cohorts, MEMORY, colors)
    series = [each for each in series if any(run.memory_trace is not None for run in each.runs)]
    if not series:
        raise InputError("nothing to plot: the runs have no memory samples over time")
    ax = axes(ax)
    size = unit_axis(ax.yaxis, "resident memory", MEMORY.unit, series[0].runs[0].samples[MEMORY.name][0], unit)
    handles = []
    for _, runs, colour in series:
        traces = [run.memory_trace for run in runs if run.memory_trace is not None]
        lines = [ax.plot(trace[:, 0], trace[:, 1] / size, color=colour, linewidth=1, alpha=0.8)[0] for trace in traces]
        handles.append(lines[0])
    peaks = [np.max(line.get_ydata()) for line in handles]
    if log is None:
        log = 0 < 2 * min(peaks) < max(peaks)  # One cohort would press the others onto the floor.
    if log:
        log_axis(ax.yaxis, peaks)
        ax.set_ylim(0.75 * min(peaks), 1.1 * ax.dataLim.ymax)
    else:
        from_zero(ax)
    ax.set_xlabel("Seconds since launch")
    describe(ax, "Memory over time", "Lower is better. One line a run, for the whole process tree.", caption)
    if legend:
        add_legend(ax, handles, [each.label for each in series])
    return ax


def _mean_by_position(runs: list[Run]) -> tuple[Floats, Floats]:
    """Return the mean position and mean time of each bin of requests. Warmup has the negative positions."""
    warm = [thread for run in runs for thread in run.warmup]
    timed = [thread for run in runs for thread in run.requests.threads]
    before_zero = [np.arange(-len(thread), 0) for thread in warm]
    from_zero = [np.arange(len(thread)) for thread in timed]
    positions = np.concatenate([*before_zero, *from_zero])
    times = np.concatenate([*warm, *timed])

    bins = positions // max(1, np.ptp(positions) // WARMUP_BINS)
    bins -= bins.min()
    counts = np.bincount(bins)
    return np.bincount(bins, positions) / counts, np.bincount(bins, times) / counts
