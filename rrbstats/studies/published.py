"""A post's figures and tables, rebuilt from its numbers."""

from collections.abc import Collection, Mapping
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from rrbstats.plot.bars_and_dots import Bars, grouped_bars, label_rows, rows_height
from rrbstats.plot.canvas import axes, plain_log_ticks, unit_axis
from rrbstats.plot.captions import as_title, describe, legend
from rrbstats.plot.distributions import sorted_curves
from rrbstats.plot.heat_map_and_front import Cell, Marker, heat_map, points_and_front
from rrbstats.plot.style import colours
from rrbstats.report.document import Document, Notes, Paragraph, Table
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.quantities import REQUEST
from rrbstats.runs.units import count, significant
from rrbstats.studies.formulas import FORMULAS, agreement, rounding_of
from rrbstats.studies.originals import recompute
from rrbstats.studies.schema import Claim, Definition, Figure, Number, Operand, StudyCohort, StudyTable


def cohorts_with_runs(definition: Definition) -> dict[str, Cohort]:
    cohorts = {}
    for label, cohort in definition.cohorts.items():
        runs = []
        for samples in zip(*cohort.per_run.values(), strict=True):
            runs.append(Run(samples=dict(zip(cohort.per_run, map(np.array, samples), strict=True))))
        if runs:
            cohorts[label] = Cohort(tuple(runs), label)
    return cohorts


def draw(definition: Definition, figure: Figure, ax: Axes | None = None) -> Axes:
    palette = dict(zip(figure.series, colours([None] * len(figure.series)), strict=True))
    first = {label: definition.cohorts[cohorts[0]] for label, cohorts in figure.series.items()}
    if figure.kind == "overlay":
        ax = sorted_curves([(label, palette[label], np.array(first[label].all_thread_times)) for label in first], ax)
        ax.set_title(as_title(figure.title, ax))
        return ax
    if figure.kind == "cdf":
        return _cdf(figure, first, palette, ax)

    if figure.kind == "ranges":
        ax = axes(ax, rows_height(list(first), each=0.4))
        lows, highs = np.array([_range_of(cohort, figure) for cohort in first.values()]).T
        ax.barh(range(len(first)), highs - lows, 0.5, lows, color=list(palette.values()))
        label_rows(ax, list(first))
        ax.set_xlim(0, 1.05 * highs.max())
    elif figure.kind == "grid":
        ax = axes(ax)
        _grid(ax, figure, first.values())
    elif figure.kind == "tradeoff":
        ax = axes(ax)
        _tradeoff(ax, figure, first)
    else:
        ax = axes(ax)
        values = {label: _series_values(definition, figure, label) for label in figure.series}
        if figure.kind == "bars":
            grouped_bars(ax, figure.groups, [Bars(label, palette[label], values[label]) for label in values], size=1)
        else:
            xs = [float(group) for group in figure.groups]
            lines = [ax.loglog(xs, values[label], color=palette[label], marker="o")[0] for label in values]
            plain_log_ticks(ax.xaxis, decades=1)
            plain_log_ticks(ax.yaxis, decades=2)
            legend(ax, lines, list(values))
    ax.set(xlabel=figure.x_label, ylabel=figure.y_label)
    describe(ax, figure.title, figure.note)
    return ax


def _range_of(cohort: StudyCohort, figure: Figure) -> tuple[float, float]:
    low, high = (float(cohort.published[name]) for name in figure.numbers)
    return low, high


def _grid(ax: Axes, figure: Figure, cohorts: Collection[StudyCohort]) -> None:
    """A cell has its published range, and the shade of its midpoint."""
    cells = {}
    for cohort in cohorts:
        x, y = (str(cohort.settings[key]) for key in figure.groups)
        text = " to ".join(str(cohort.published[name]) for name in figure.numbers)
        cells[x, y] = Cell(sum(_range_of(cohort, figure)) / 2, text)
    xs, ys = (sorted(set(values), key=int) for values in zip(*cells, strict=True))
    heat_map(ax, cells, xs, ys, higher_is_better=False)


def _tradeoff(ax: Axes, figure: Figure, cohorts: Mapping[str, StudyCohort]) -> None:
    points = []
    for label, cohort in cohorts.items():
        x, span = cohort.settings[figure.groups[0]], _range_of(cohort, figure)
        points.append(Marker(label, x, sum(span) / 2, (x, x), span))
    points_and_front(ax, points, higher_is_better=(False, False))
    ax.set_ylim(bottom=0)


def _cdf(figure: Figure, cohorts: Mapping[str, StudyCohort], palette: Mapping[str, str], ax: Axes | None) -> Axes:
    """Mark each published point, since the lines between them are not data."""
    ax = axes(ax)
    slowest = max(cohort.request_cdf[-1][1] for cohort in cohorts.values())
    size = unit_axis(ax.xaxis, REQUEST.noun, REQUEST.unit, slowest)
    lines, labels = [], []
    for label, cohort in cohorts.items():
        shares, times = np.array(cohort.request_cdf).T
        lines += ax.plot(times / size, 100 * shares, color=palette[label], linewidth=0.9, marker="o", markersize=2.5)
        labels.append(f"{label} ({count(len(times), 'point')})")
    ax.set(ylim=(0, 102), ylabel="Requests finished (%)")
    note = f"Further left is better. Dots are published points; lines only join them. {figure.note}"
    describe(ax, figure.title, note)
    legend(ax, lines, labels)
    return ax


def _series_values(definition: Definition, figure: Figure, label: str) -> list[float]:
    return [float(definition.cohorts[cohort].published[number]) for cohort, number in figure.operands(label)]


def tabulate(definition: Definition, table: StudyTable, originals: Mapping[str, Cohort]) -> Document:
    title = Paragraph(f"{table.title} (published)", strong=True)
    if table.claims:
        rows = [_claim_row(definition, claim, originals) for claim in table.claims]
        notes = [(claim.what, claim.note) for claim in table.claims if claim.note]
        return Document(
            title, Table(["what", "formula", "printed", "recomputed", "agrees"], rows, "<<>><"), Notes(notes)
        )

    rows, errata = [], []
    for label in table.cohorts:
        cohort = definition.cohorts[label]
        rows.append([label, *(_shown(cohort.published.get(name)) for name in table.numbers.values())])
        for heading, name in table.numbers.items():
            if name in cohort.errata:
                errata.append((f"{label}, {heading}", cohort.errata[name]))
    return Document(title, Table(["cohort", *table.numbers], rows), Notes(errata))


def _shown(number: Number | None) -> str:
    if number is None:
        return ""
    return number if isinstance(number, str) else significant(number)


def needs_originals(definition: Definition, claim: Claim) -> bool:
    return not all(_is_published(definition, operand) for operand in claim.operands)


def recomputed(definition: Definition, claim: Claim, originals: Mapping[str, Cohort]) -> tuple[float, str] | None:
    """Return a claim's value and its text. What the post did not publish comes from the original runs, if present."""

    def value_of(operand: Operand) -> float:
        if not isinstance(operand, tuple):
            return operand
        label, number = operand
        if _is_published(definition, operand):
            return float(definition.cohorts[label].published[number])
        return recompute(originals[label], number) if label in originals else np.nan

    formula = FORMULAS[claim.formula]
    values = [value_of(operand) for operand in claim.operands]
    if not values or np.isnan(values).any():
        return None
    result = formula.function(*values)
    last_printed = claim.printed.rstrip("%").rpartition(" ")[2]
    printed_decimals = len(last_printed.partition(".")[2])
    decimals = max(2, printed_decimals + 1)
    if formula.is_fraction:
        return result, f"{result:.{decimals}%}"
    if result % 1 == 0:
        return result, f"{result:,.0f}"
    return result, f"{result:,.{decimals}f}"


def _is_published(definition: Definition, operand: Operand) -> bool:
    return isinstance(operand, float) or operand[1] in definition.cohorts[operand[0]].published


def _claim_row(definition: Definition, claim: Claim, originals: Mapping[str, Cohort]) -> list[str]:
    formula = FORMULAS[claim.formula].text
    if not claim.operands:
        return [claim.what, "", claim.printed, "", "no data at hand"]
    found = recomputed(definition, claim, originals)
    if found is None:
        return [claim.what, formula, claim.printed, "", "needs the original runs"]
    source = " (original runs)" if needs_originals(definition, claim) else ""
    value, text = found
    verdict = ""
    if claim.printed:
        verdict = agreement(claim.printed, value, _within_rounding(definition, claim))
    return [claim.what, formula, claim.printed, text + source, verdict]


def _within_rounding(definition: Definition, claim: Claim) -> list[float]:
    """Return a claim's value at each extreme of what its rounded operands may have been."""
    if needs_originals(definition, claim):
        return []
    extremes = []
    for operand in claim.operands:
        number: Number = definition.cohorts[operand[0]].published[operand[1]] if isinstance(operand, tuple) else operand
        if isinstance(number, str):
            extremes.append([float(number) - rounding_of(number), float(number) + rounding_of(number)])
        else:
            extremes.append([number])
    return [FORMULAS[claim.formula].function(*values) for values in product(*extremes)]
