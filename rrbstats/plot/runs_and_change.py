"""The estimation plot: both sides' runs, with the change beside them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rrbstats.analysis.cohort_estimates import cohorts_of
from rrbstats.analysis.outcome import Outcome
from rrbstats.errors import InputError
from rrbstats.plot.canvas import axes, colours_by_label, unit_axis
from rrbstats.plot.captions import Caption, characters_across, describe, plain
from rrbstats.plot.changes import percent_axis, row_named, single, title_of
from rrbstats.plot.per_run import direction
from rrbstats.plot.style import Colors, ink, verdict_colour
from rrbstats.runs.estimates import boots_are_units, own_values
from rrbstats.runs.units import percent


def estimation(
    result: Outcome,
    metric: str | None = None,
    *,
    colors: Colors = None,
    unit: str | None = None,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw both sides' runs, with the change and its interval beside them.

    A dot is a run, and thin lines join the runs of a pair. The axis on the right has its zero at the baseline's
    estimate, and measures the change. The grey band is the margin.

    Parameters
    ----------
    result
        What `compare` returns, or one item of what `compare_all` returns.
    metric
        A row of the result, such as "memory" or "request_p99". By default, the one that decides.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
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
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> rrbstats.plot.estimation(rrbstats.compare(cohorts["plain"], cohorts["yjit"])).get_title()
    'yjit against plain'
    """
    if single(result).is_suite:
        raise InputError("a suite has a change for each benchmark: use plot.forest")
    row = row_named(result, metric)
    if not (row.baseline > 0 and np.isfinite(row.change)):
        raise InputError(f"nothing to plot: {row.name} has no change in percent. Use plot.runs")
    quantity, labels = row.metric.quantity, [result.baseline.label, result.candidate.label]
    sides = result.sides.having(quantity.name)
    colour_of = colours_by_label(cohorts_of([result]), colors)

    ax = axes(ax)
    size = unit_axis(ax.yaxis, row.metric.noun, quantity.unit, row.baseline, unit)
    dots, dot = [], "run"
    for place, (runs, centre) in enumerate([(sides.a, row.baseline), (sides.b, row.candidate)]):
        values = own_values(runs, row.metric)
        if boots_are_units(runs, row.metric):
            values, dot = runs[0].samples[quantity.name], "run, or a boot where there is one file"
        # The golden ratio spreads neighbouring values apart, the same way every time.
        xs = place + 0.3 * ((np.argsort(np.argsort(values)) * 0.618 + 0.5) % 1 - 0.5)
        ax.scatter(xs, values / size, s=30, color=colour_of[labels[place]], alpha=0.8, linewidths=0)
        ax.plot([place - 0.25, 2.5], [centre / size] * 2, color=ink(0.6), linewidth=0.8, linestyle="--")
        dots.append((xs, values / size))
    if sides.paired and dot == "run":
        ax.plot(*np.stack(dots, axis=1), color=ink(0.25), linewidth=0.6, zorder=0.9, gid="pair")

    zero, margin, tone = row.baseline / size, result.options.margin, verdict_colour(row.verdict)
    ax.fill_between([1.6, 2.5], zero * (1 - margin), zero * (1 + margin), color=ink(0.1), linewidth=0)
    ax.plot(2, zero * (1 + row.change), "o", color=tone, markersize=8, gid="change")
    low, high = zero * (1 + row.change_low), zero * (1 + row.change_high)
    if high == np.inf:
        high = ax.set_ylim(ax.get_ylim())[1]
    ax.vlines(2, low, high, color=tone, linewidth=2)
    scale: Any = (lambda value: 100 * (value / zero - 1), lambda points: zero * (1 + points / 100))
    right = ax.secondary_yaxis("right", functions=scale)
    percent_axis(right.yaxis, "Change")

    room = max(8, characters_across(ax, "small") // 4)
    names = [plain(label, room) for label in labels]
    ax.set_xticks(range(3), [*names, f"{percent(row.change, signed=True)}\n{row.verdict}"], fontsize="small")
    ax.set_xlim(-0.5, 2.5)
    ax.grid(False, axis="x")
    interval = f"its {percent(result.options.confidence)} interval" if np.isfinite(low) else "no interval"
    note = f"A dot is a {dot}. On the right is the change, with {interval}; the grey band is the margin."
    describe(ax, title_of(result), f"{direction(row.metric)} {note}", caption)
    return ax
