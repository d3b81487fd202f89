"""Many configurations at once: over two settings, and one metric against another."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from rrbstats.analysis.cohort_estimates import cohort_estimates
from rrbstats.analysis.inputs import deciding_metric
from rrbstats.analysis.settings import configurations, grid_keys
from rrbstats.errors import InputError, listing
from rrbstats.plot.canvas import (
    Cohorts,
    axes,
    capitalised,
    chosen_scale,
    confidence_of,
    labelled,
    metric_of,
    results_in,
    unit_axis,
)
from rrbstats.plot.captions import Caption, describe, grid_names, plain
from rrbstats.plot.heat_map_and_front import Cell, Marker, heat_map, points_and_front
from rrbstats.plot.per_run import direction
from rrbstats.plot.style import ink
from rrbstats.runs.cohort import Cohort, text_of, values_of
from rrbstats.runs.quantities import MEMORY, PSS
from rrbstats.runs.units import percent, significant


def grid(
    cohorts: Cohorts,
    x: str | None = None,
    y: str | None = None,
    metric: str | None = None,
    *,
    unit: str | None = None,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a metric over two settings, as a heat map.

    A cell has the estimate of one combination, and under it its interval over runs. Darker is better.

    Parameters
    ----------
    cohorts
        The runs of a grid, cohorts by label (as `split` returns), or the result of `compare_all`.
    x, y
        The settings across and upwards. By default, the two that tell the cohorts apart.
    metric
        Such as "throughput" or "pss". By default, the one that decides.
    unit
        The unit to show, such as "ms" or "MiB". By default one that suits, or that of a shared axis.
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
    >>> rrbstats.plot.grid(rrbstats.load(rrbstats.studies.recorded("puma-grid"))).get_xlabel()
    'WEB_CONCURRENCY'
    """
    by_label = _configurations(cohorts, [x, y] if x and y else [])
    x, y = _two_settings(by_label, x, y)
    chosen = deciding_metric(by_label.values(), metric_of(cohorts, metric).name)
    estimates = {
        label: each[chosen] for label, each in cohort_estimates(by_label, [chosen], results_in(cohorts)).items()
    }
    unit, size = chosen_scale(min(each.value for each in estimates.values()), chosen.quantity.unit, unit)
    confidence = confidence_of(cohorts)
    cells = {}
    for label, cohort in by_label.items():
        [place, *others] = {(text_of(run, x), text_of(run, y)) for run in cohort}
        if others or place in cells:
            raise InputError(f"{x} and {y} do not give {label} a cell of its own. Fix the other settings with where()")
        found = estimates[label]
        low, high = (significant(end / size, 3) for end in found.interval(confidence))
        span = f"\n{low} to {high}" if np.isfinite(found.interval(confidence)).all() else ""
        cells[place] = Cell(found.value, f"{significant(found.value / size)}{span}")

    runs = [run for cohort in by_label.values() for run in cohort]
    ax = axes(ax)
    heat_map(ax, cells, values_of(runs, x), values_of(runs, y), chosen.quantity.higher_is_better)
    ax.set(xlabel=plain(x, 60), ylabel=plain(y, 30))
    title = capitalised(f"{chosen.noun} ({unit})" if unit else chosen.noun)
    describe(
        ax,
        title,
        f"{direction(chosen)} Darker is better. Under each value is its {percent(confidence)} interval.",
        caption,
    )
    return ax


def tradeoff(
    cohorts: Cohorts,
    x: str | None = None,
    y: str | None = None,
    *,
    legend: bool = True,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw one metric against another, with the front of the cohorts that no other beats in both.

    A dot is a cohort's two estimates, and its lines their intervals over runs. The front goes by the
    estimates, so a cohort just off it may be as good. The budget of a result is a dashed line.

    Parameters
    ----------
    cohorts
        The runs of a grid, cohorts by label (as `split` returns), or the result of `compare_all`.
    x
        The metric across. By default that of the result's budget, or else the memory.
    y
        The metric upwards. By default, the one that decides.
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
    >>> rrbstats.plot.tradeoff(rrbstats.load(rrbstats.studies.recorded("puma-grid")), "pss").get_ylabel()
    'Throughput (req/s)'
    """
    by_label, budgets = _configurations(cohorts, []), getattr(cohorts, "budgets", [])
    if x is None and budgets:
        x = budgets[0].metric.name
    elif x is None:
        x = PSS.name if all(PSS.name in cohort.quantities for cohort in by_label.values()) else MEMORY.name
    across, upwards = (deciding_metric(by_label.values(), metric_of(cohorts, name).name) for name in (x, y))
    estimates = cohort_estimates(by_label, [across, upwards], results_in(cohorts))

    ax = axes(ax)
    sizes = {}
    for axis, metric, draw_line in ((ax.xaxis, across, ax.axvline), (ax.yaxis, upwards, ax.axhline)):
        typical = min(each[metric].value for each in estimates.values())
        sizes[metric] = unit_axis(axis, metric.noun, metric.quantity.unit, typical)
        for budget in (each for each in budgets if each.metric == metric):
            draw_line(budget.limit / sizes[metric], color=ink(0.6), linewidth=1, linestyle="--", gid="budget")
    names, keys = grid_names(list(estimates))  # Long labels would cover the plot.
    points, confidence = [], confidence_of(cohorts)
    for name, found in zip(names, estimates.values(), strict=True):
        (x_low, x_value, x_high), (y_low, y_value, y_high) = (
            np.insert(found[metric].interval(confidence), 1, found[metric].value) / sizes[metric]
            for metric in (across, upwards)
        )
        points.append(Marker(name, x_value, y_value, (x_low, x_high), (y_low, y_high)))
    directions = across.quantity.higher_is_better, upwards.quantity.higher_is_better
    points_and_front(ax, points, directions, legend=legend)
    corner = f"{'Up' if directions[1] else 'Down'} and {'right' if directions[0] else 'left'} is better."
    key_note = f"Labels are {keys}." if keys else ""
    notes = [
        corner,
        f"Lines are {percent(confidence)} intervals.",
        key_note,
        "Dashes mark the budget." if budgets else "",
    ]
    describe(ax, capitalised(f"{upwards.noun} against {across.noun}"), " ".join(filter(None, notes)), caption)
    return ax


def _configurations(cohorts: Cohorts, keys: list[str]) -> dict[str, Cohort]:
    """All the runs of a grid may come as one cohort."""
    by_label = labelled(cohorts)
    if len(by_label) > 1:
        return by_label
    [runs] = by_label.values()
    parts = configurations(runs)
    return runs.split(keys) if keys and len(parts) == 1 else parts


def _two_settings(cohorts: Mapping[str, Cohort], x: str | None, y: str | None) -> tuple[str, str]:
    for key in filter(None, (x, y)):
        next(iter(cohorts.values())).split(key)  # It names the keys that there are.
    varying = grid_keys(cohorts.values())
    unnamed = [key for key in varying if key not in (x, y)]
    if not (x and y) and len(unnamed) != (x, y).count(None):
        raise InputError(f"name the two settings as x and y. Those that vary are: {listing(varying) or 'none'}")
    return x or unnamed[0], y or unnamed[-1]
