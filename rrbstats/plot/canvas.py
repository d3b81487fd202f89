"""What all plots share: cohorts with their colours and estimates, units, and the look of the axes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast
from weakref import WeakKeyDictionary

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from rrbstats.analysis.cohort_estimates import cohort_estimates, cohorts_of
from rrbstats.analysis.inputs import as_cohort, as_cohorts, deciding_metric
from rrbstats.analysis.outcome import Outcome
from rrbstats.errors import InputError, listing
from rrbstats.plot.captions import literal
from rrbstats.plot.style import OURS, Colors, chosen_colours, colours
from rrbstats.runs import Run, having
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import Metric, metric_named
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import TIME, Quantity
from rrbstats.runs.run import own_quantities
from rrbstats.runs.units import scale_for, scales_of
from rrbstats.stats.intervals import Estimate

SIZE = (8.0, 4.5)
# Shown 360 px wide, a figure of this many inches has 11 px for the smallest text, of 8 points.
NARROW_WIDTH = 3.6

Results: TypeAlias = Outcome | Mapping[str, Outcome] | Sequence[Outcome]
OneCohort: TypeAlias = Cohort | Sequence[Run] | Iterable[float]
Cohorts: TypeAlias = Mapping[Any, OneCohort] | OneCohort | Results

_SCALES_IN_USE: WeakKeyDictionary[Axis, tuple[str, float]] = WeakKeyDictionary()


class Plotted(NamedTuple):
    label: str
    runs: list[Run]
    colour: str


def results_in(cohorts: Cohorts) -> list[Outcome]:
    """Return the comparisons that a caller passed, or nothing if they passed runs."""
    given: Sequence[object] = [cohorts]
    if isinstance(cohorts, Mapping):
        given = list(cohorts.values())
    elif isinstance(cohorts, list | tuple):
        given = cohorts
    results = [each for each in given if isinstance(each, Outcome)]
    if results and len(results) < len(given):
        raise InputError("cohorts: give either cohorts or results of comparisons, not some of each")
    return results


def labelled(cohorts: Cohorts, metric: str | None = None) -> dict[str, Cohort]:
    """Return cohorts by label. Plain numbers are runs' values of `metric`."""
    if results := results_in(cohorts):
        return cohorts_of(results)
    if isinstance(cohorts, Mapping):
        if not cohorts:
            raise InputError("cohorts: the mapping is empty")
        return as_cohorts(cast(Mapping[Any, Cohort], cohorts), metric)
    cohort = as_cohort(cast(Cohort, cohorts), "runs", metric)
    return {cohort.label: cohort}


def colours_by_label(cohorts: Mapping[str, Cohort], colors: Colors) -> dict[str, str]:
    usual = colours([cohort.place for cohort in cohorts.values()])
    return dict(zip(cohorts, usual, strict=True)) | chosen_colours(colors, list(cohorts))


def series_of(cohorts: Cohorts, quantity: Quantity, colors: Colors = None) -> list[Plotted]:
    """Return the cohorts that have `quantity`, each with those runs and its colour."""
    # One number a run is no distribution: read it as a time, and refuse it below.
    by_label = labelled(cohorts, TIME.name if quantity.is_distribution else quantity.name)
    colour_of = colours_by_label(by_label, colors)
    series = []
    for label, cohort in by_label.items():
        runs = having(cohort.runs, quantity.name)
        if runs:
            series.append(Plotted(label, runs, colour_of[label]))
    if not series:
        advice = ". For results with one number a run, use plot.runs" if quantity.is_distribution else ""
        raise InputError(f"nothing to plot: no run has a {quantity.noun}{advice}")
    return series


def metric_of(cohorts: Cohorts, name: str | None) -> Metric:
    """Return the metric named, or else the one that decides."""
    if name is None:
        results = results_in(cohorts)
        return results[0].deciding.metric if results else deciding_metric(labelled(cohorts).values(), None)
    return metric_named(name, own_quantities(run for cohort in labelled(cohorts, name).values() for run in cohort))


def estimates_of(
    cohorts: Cohorts, series: Sequence[Plotted], metrics: Sequence[Metric]
) -> list[dict[Metric, Estimate]]:
    """Return the estimates of each of `series`, as the table of a comparison has them."""
    found = cohort_estimates(labelled(cohorts, metrics[0].name), metrics, results_in(cohorts))
    return [{metric: found[each.label][metric] for metric in metrics} for each in series]


def axes(ax: Axes | None, height: float | None = None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()
        ax.set_gid(OURS)
    if not isinstance(ax, Axes):
        raise InputError(f"ax: expected one matplotlib Axes, not {type(ax).__name__}")
    if ax.get_gid() == OURS and isinstance(ax.figure, Figure):
        usual = NARROW_WIDTH if is_narrow(ax) else SIZE[1]
        ax.figure.set_figheight(height or usual)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    if not matplotlib.rcParams["axes.grid"]:  # A style with a grid of its own keeps it.
        ax.grid(alpha=0.3)
    return ax


def is_narrow(ax: Axes) -> bool:
    return ax.get_gid() == OURS and ax.figure.bbox.width / ax.figure.dpi < 5


def unit_axis(axis: Axis, noun: str, unit: str, typical: float, wanted: str | None = None) -> float:
    """Label an axis in the unit `wanted`, or else one that suits `typical`, and return what to divide values by."""
    scale = chosen_scale(typical, unit, wanted)
    # A second plot on the same Axes, or on a panel that shares the axis, must keep the unit of the first.
    shared = axis.axes.get_shared_x_axes() if axis is axis.axes.xaxis else axis.axes.get_shared_y_axes()
    for panel in shared.get_siblings(axis.axes):
        earlier = _SCALES_IN_USE.get(panel.xaxis if axis is axis.axes.xaxis else panel.yaxis)
        if panel.has_data() and earlier in scales_of(unit):
            if wanted is not None and earlier != scale:
                raise InputError(f"unit: this axis is in {earlier[0]} already. Give its first plot unit={wanted!r} too")
            scale = earlier
    name, size = _SCALES_IN_USE[axis] = scale
    axis.set_label_text(literal(capitalised(f"{noun} ({name})" if name else noun)))
    return size


def chosen_scale(typical: float, unit: str, wanted: str | None) -> tuple[str, float]:
    if wanted is None:
        return scale_for(typical, unit)
    for name, size in scales_of(unit):
        if wanted in (name, name.replace("µ", "u")):
            return name, size
    possible = listing(name for name, _ in scales_of(unit) if name) or "none"
    raise InputError(f"unit: {wanted!r} does not suit these values. Their units are: {possible}")


def confidence_of(cohorts: Cohorts, confidence: float | None = None) -> float:
    """Return the confidence asked for, or else that of the result."""
    if confidence is not None:
        return Options(confidence=confidence).confidence
    results = results_in(cohorts)
    return (results[0].options if results else Options()).confidence


def log_axis(axis: Axis, values: ArrayLike) -> None:
    low, high = np.nanmin(values), np.nanmax(values)
    if low <= 0:
        raise InputError("log: a logarithmic axis cannot show values of zero or less")
    name = "x" if axis is axis.axes.xaxis else "y"
    axis.axes.set(**{f"{name}scale": "log"})
    if high > 3 * low:
        plain_log_ticks(axis, np.log10(high / low))
    else:  # So short a stretch may hold no round multiple of a power of ten.
        plain_log_ticks(axis, 0)
        axis.set_major_locator(MaxNLocator(5))


def from_zero(ax: Axes) -> None:
    """Start the y axis at zero, and reach the top of all panels that share it."""
    ax.update_datalim([(0, 0)], updatex=False)
    ax.autoscale(axis="y")
    ax.set_ylim(bottom=0)


def capitalised(text: str) -> str:
    """Start with a capital, but leave "p99" as it is."""
    if text[1:2].isdigit():
        return text
    return text[:1].upper() + text[1:]


def plain_log_ticks(axis: Axis, decades: float) -> None:
    """Write 200, not 2 x 10^2."""
    multiples: Sequence[int]
    if axis is axis.axes.xaxis:
        decades *= 2 if is_narrow(axis.axes) else 1.2  # Numbers side by side need more room.
    if decades > 3:
        multiples = (1,)
    elif decades > 0.9:
        multiples = (1, 2, 5)
    else:
        multiples = (1, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
