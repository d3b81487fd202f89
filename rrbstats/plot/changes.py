"""The change between two sides, with its uncertainty."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from rrbstats.analysis.breakdown import CHANGED, BreakdownOutcome
from rrbstats.analysis.cohort_estimates import cohorts_of
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.rows import percentile_rows
from rrbstats.errors import InputError, listing
from rrbstats.plot.bars_and_dots import label_rows, rows_height
from rrbstats.plot.broken_axis import CUT_NOTE, cut_empty_stretches
from rrbstats.plot.canvas import (
    Results,
    axes,
    colours_by_label,
    is_narrow,
    results_in,
)
from rrbstats.plot.captions import Caption, describe, literal, plain
from rrbstats.plot.captions import legend as add_legend
from rrbstats.plot.per_run import direction
from rrbstats.plot.style import Colors, ink, verdict_colour
from rrbstats.report.breakdowns import short_name, shortlist
from rrbstats.runs.quantities import REQUEST
from rrbstats.runs.run import per_request_quantity
from rrbstats.runs.units import percent, scale_for

PERCENTS = (1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 85, 90, 93, 95, 97, 98, 99)
VERDICT_MARKERS = {Verdict.IMPROVED: "^", Verdict.REGRESSED: "v", Verdict.EQUIVALENT: "s", Verdict.INCONCLUSIVE: "o"}

MOST_ENDPOINTS, MOST_PARTS = 25, 8


def change(
    results: Results,
    metric: str | None = None,
    *,
    colors: Colors = None,
    caption: Caption = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each candidate's change from the baseline, with its interval and verdict.

    This shows a change of 1%, which bars from zero hide. A line is that candidate's own interval over runs. The
    verdict also allows for the other candidates, so a line that misses zero may be inconclusive. The grey band is
    the margin.

    Parameters
    ----------
    results
        What `compare` or `compare_all` returns, or a list of comparisons.
    metric
        A row of the results, such as "memory" or "request_p99". By default, the one that decides.
    colors
        A list with a colour for each cohort, or colours by label. By default, those of the verdicts.
        The baseline counts as the first cohort.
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
    >>> rrbstats.plot.change(rrbstats.compare_all(cohorts, baseline="glibc"), "memory").get_title()
    'Change in memory against glibc'
    """
    outcomes = results_in(results)
    if not outcomes:
        raise InputError("this plot takes comparisons: what compare or compare_all returns")
    rows = [row_named(outcome, metric) for outcome in outcomes]
    kinds = {(row.metric, outcome.options.confidence) for row, outcome in zip(rows, outcomes, strict=True)}
    if len(kinds) > 1:
        raise InputError("results: they differ in their deciding metric or their confidence, so share no axis")
    first, measured = outcomes[0], rows[0].metric
    one_baseline = all(outcome.baseline.label == first.baseline.label for outcome in outcomes)
    labels = [outcome.candidate.label if one_baseline else title_of(outcome) for outcome in outcomes]
    colour_of = colours_by_label(cohorts_of(outcomes), colors)
    colours = [colour_of[outcome.candidate.label] for outcome in outcomes]
    if colors is None:
        colours = [verdict_colour(row.verdict) for row in rows]

    ax = axes(ax, rows_height(labels, each=0.5))
    margin = 100 * min(outcome.options.margin for outcome in outcomes)
    _draw_changes(ax, rows, colours, margin)
    label_rows(ax, labels)
    notes = [
        direction(measured),
        f"Lines are {percent(first.options.confidence)} intervals over runs; the grey band is the margin.",
    ]
    if any(row.verdict == Verdict.INCONCLUSIVE and row.change_low * row.change_high > 0 for row in rows):
        notes.append("Verdicts also allow for the number of tests, which intervals do not.")
    spans = [100 * np.array([row.change_low, row.change, row.change_high]) for row in rows]
    bounded = not np.isinf(spans).any()
    if len(rows) > 1 and bounded and cut_empty_stretches(ax, [np.array([-margin, margin]), *spans]):
        notes.append(CUT_NOTE)
    _extend_unbounded(ax, rows, colours)
    _label_changes(ax, rows)
    percent_axis(ax.xaxis, "Change")
    against = f" against {first.baseline.label}" if one_baseline else ""
    describe(ax, f"Change in {measured.noun}{against}", " ".join(notes), caption)
    return ax


def change_by_percentile(
    result: Outcome, *, colors: Colors = None, caption: Caption = True, ax: Axes | None = None
) -> Axes:
    """Draw the change in request time from the fastest requests to the slowest, with its band.

    The line is the candidate's change from the baseline at each percentile; below zero is less time. The band is
    each percentile's own interval over runs, at the result's confidence: it does not hold for all of them at
    once.

    Parameters
    ----------
    result
        What `compare` returns, or one item of what `compare_all` returns.
    colors
        A list with a colour for each cohort, or colours by label. By default, the style's colour cycle.
        The line has the candidate's, which is the second.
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
    >>> result = rrbstats.compare(cohorts["plain"], cohorts["yjit"])
    >>> rrbstats.plot.change_by_percentile(result).get_title()
    'yjit against plain'
    """
    quantity = per_request_quantity(single(result).sides.runs) or REQUEST
    rows = percentile_rows(result, PERCENTS, quantity.name)
    if not rows:
        raise InputError("nothing to plot: a side has no request times")
    changes, lows, highs = 100 * np.array([(row.change, row.change_low, row.change_high) for row in rows]).T
    colour = colours_by_label(cohorts_of([result]), colors)[result.candidate.label]

    ax = axes(ax)
    ax.plot(PERCENTS, changes, color=colour, marker="o", markersize=3)
    ax.fill_between(PERCENTS, lows, highs, color=colour, alpha=0.25, linewidth=0)
    ax.axhline(0, color=ink(), linewidth=1)
    ax.set_xlim(0, 100)
    ax.set_xticks([1, 10, 25, 50, 75, 90, 99])
    ax.set_xlabel(literal(f"Percentile of {quantity.noun}"))
    percent_axis(ax.yaxis, f"Change in {quantity.noun}")
    band = f"The band is each percentile's own {percent(result.options.confidence)} interval over runs."
    if not np.isfinite(lows).any():
        band = "No interval."
    describe(ax, title_of(result), f"Below zero is less time. {band}", caption)
    return ax


def forest(
    result: Outcome | BreakdownOutcome, *, legend: bool = True, caption: Caption = True, ax: Axes | None = None
) -> Axes:
    """Draw each row's change and interval: metrics, the benchmarks of a suite, endpoints, queries or methods.

    A mark is the candidate's change from the baseline, and its line the interval over runs. Shape and colour give
    the verdict; the large mark is the row that decides. The grey band is the margin.

    Parameters
    ----------
    result
        What `compare` returns, one item of what `compare_all` returns, or their `endpoints()`, `queries()` or
        `methods()`. Of many, those that changed and the worst of the others are drawn. A query or method may be
        new, so its mark is the difference a request, and not a percentage.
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
    >>> result = rrbstats.compare(cohorts["plain"], cohorts["yjit"])
    >>> rrbstats.plot.forest(result).get_title()
    'yjit against plain'
    """
    if isinstance(result, BreakdownOutcome) and result.kind != "endpoint":
        return _forest_of_differences(result, legend, caption, ax)
    if isinstance(result, BreakdownOutcome):
        rows = [row for row in shortlist(result.rows, MOST_ENDPOINTS) if np.isfinite(row.change)]
        if not rows:
            raise InputError("nothing to plot: no endpoint has a change to show")
        note = f"{len(rows)} of {len(result.rows):,} endpoints are shown." if len(rows) < len(result.rows) else ""
        return _forest(result.overall, rows, f"Change in {result.metric.noun}", note, legend, caption, ax)
    rows = [row for row in single(result).rows if np.isfinite(row.change)] or [result.deciding]
    label = f"Change in {result.deciding.metric.noun}" if result.is_suite else "Change"
    return _forest(result, rows, label, "The large mark decides.", legend, caption, ax)


def _forest(
    result: Outcome, rows: list[Row], label: str, note: str, legend: bool, caption: Caption, ax: Axes | None
) -> Axes:
    names = [row.name for row in rows]
    ax = axes(ax, 0.5 + rows_height(names, each=0.3))
    colours = [verdict_colour(row.verdict) for row in rows]
    _draw_changes(ax, rows, colours, 100 * result.options.margin, large=result.deciding)
    label_rows(ax, names)
    _ratio_scale_if_wide(ax, [1 + row.change for row in rows if row.change > -1])
    _extend_unbounded(ax, rows, colours)
    percent_axis(ax.xaxis, label)
    lines = f"Lines are {percent(result.options.confidence)} intervals over runs"
    describe(ax, title_of(result), f"{lines}; the grey band is the margin. {note}".rstrip(), caption)
    return _with_legend(ax, rows) if legend else ax


def _forest_of_differences(found: BreakdownOutcome, legend: bool, caption: Caption, ax: Axes | None) -> Axes:
    rows = sorted(found.rows, key=lambda row: (row.verdict not in CHANGED, -abs(row.difference)))[:MOST_PARTS]
    if not rows:
        raise InputError(f"nothing to plot: the runs have no {found.kind}")
    rows.sort(key=lambda row: -row.difference)
    names = [short_name(found, row.name) for row in rows]
    unit, size = scale_for(max(abs(row.difference) for row in rows), found.metric.quantity.unit)
    ax = axes(ax, 0.5 + rows_height(names, each=0.3))
    ax.axvline(0, color=ink(), linewidth=1)
    for place, row in enumerate(rows):
        colour = verdict_colour(row.verdict)
        ax.hlines(place, row.difference_low / size, row.difference_high / size, color=colour, linewidth=2)
        ax.plot(row.difference / size, place, VERDICT_MARKERS[row.verdict], color=colour, markersize=6)
    label_rows(ax, names)
    label = f"Change in {found.noun}{f' ({unit})' if unit else ''}"
    ax.set_xlabel(plain(label, 24 if is_narrow(ax) else 60))
    lines = f"Lines are {percent(found.overall.options.confidence)} intervals over runs"
    describe(
        ax, title_of(found.overall), f"{lines}. The largest {len(rows)} of {len(found.rows):,} are shown.", caption
    )
    return _with_legend(ax, rows) if legend else ax


def _with_legend(ax: Axes, rows: list[Row]) -> Axes:
    shown = [verdict for verdict in Verdict if any(row.verdict == verdict for row in rows)]
    keys = [Line2D([], [], color=verdict_colour(verdict), marker=VERDICT_MARKERS[verdict]) for verdict in shown]
    add_legend(ax, keys, shown)
    return ax


def row_named(result: Outcome, metric: str | None) -> Row:
    if metric is None:
        return result.deciding
    for row in result.rows:
        if row.name == metric:
            return row
    raise InputError(
        f"metric: {title_of(result)} has no {metric!r}. It has: {listing(row.name for row in result.rows)}"
    )


def _draw_changes(ax: Axes, rows: list[Row], colours: list[str], margin: float, large: Row | None = None) -> None:
    ax.use_sticky_edges = False
    ax.locator_params(axis="x", nbins=3 if is_narrow(ax) else 5)
    ax.axvspan(-margin, margin, color=ink(0.1), linewidth=0)
    ax.axvline(0, color=ink(), linewidth=1)
    for place, (row, colour) in enumerate(zip(rows, colours, strict=True)):
        ax.hlines(place, 100 * row.change_low, 100 * row.change_high, color=colour, linewidth=2)
        ax.plot(
            100 * row.change, place, VERDICT_MARKERS[row.verdict], color=colour, markersize=9 if row is large else 6
        )


def _extend_unbounded(ax: Axes, rows: list[Row], colours: list[str]) -> None:
    edge = ax.set_xlim(ax.get_xlim())[1]
    for place, (row, colour) in enumerate(zip(rows, colours, strict=True)):
        if row.change_high == np.inf:
            ax.hlines(place, 100 * row.change_low, edge, color=colour, linewidth=2)


def _label_changes(ax: Axes, rows: list[Row]) -> None:
    # Without it, the line at zero could hide a minus sign.
    backing = {"facecolor": ax.get_facecolor(), "linewidth": 0, "pad": 1}
    for place, row in enumerate(rows):
        x, text = 0.0, str(row.verdict)
        if np.isfinite(row.change):
            x, text = 100 * row.change, f"{row.change:+.1%}, {row.verdict}"
        # Text runs towards the middle, so that it stays inside the Axes.
        side = "left" if ax.transData.transform((x, place))[0] < ax.bbox.intervalx.mean() else "right"
        ax.annotate(text, (x, place), (0, 8), textcoords="offset points", ha=side, fontsize="small", bbox=backing)


def _ratio_scale_if_wide(ax: Axes, ratios: list[float]) -> None:
    """Keep one tenfold change from pressing all the others onto zero."""
    low, high = min([1.0, *ratios]), max([1.0, *ratios])
    if high > 4 * low:
        scale = (lambda points: np.log(np.maximum(1 + points / 100, 1e-12)), lambda logs: 100 * np.expm1(logs))
        ax.set_xscale("function", functions=scale)
        widest_with_steps = 10 if is_narrow(ax) else 200
        steps = (1, 2, 5) if high < widest_with_steps * low else (1,)
        ax.set_xticks([100 * (step * 10.0**power - 1) for power in range(-6, 7) for step in steps])
        ax.set_xlim(100 * (low / 1.5 - 1), 100 * (high * 1.5 - 1))


def single(result: Outcome) -> Outcome:
    if not isinstance(result, Outcome):
        raise InputError("this plot takes one comparison: what compare returns, or compare_all(...)[label]")
    return result


def title_of(result: Outcome) -> str:
    return f"{result.candidate.label} against {result.baseline.label}"


def percent_axis(axis: Axis, label: str) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: _signed_percent(value)))
    axis.set_label_text(literal(label))


def _signed_percent(points: float) -> str:
    rounded = round(points, 6)
    return f"{rounded:+g}%" if rounded else "0"
