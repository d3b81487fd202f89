"""Testing each metric: rows that have their numbers, and no verdict yet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rrbstats.analysis import rounding
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.own_data import STATISTIC
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.verdicts import with_findings
from rrbstats.runs import Run
from rrbstats.runs.estimates import by_quantity, estimate, have_ratios, own_values
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options, checked_percentiles
from rrbstats.runs.quantities import quantity_named
from rrbstats.runs.run import own_quantities
from rrbstats.stats.intervals import (
    Contrast,
    Estimate,
    allowing_for_rounding,
    confirmed,
    contrast,
    exact,
    ratio_contrast,
)


class Tester:
    """Tests candidates under one set of options, estimating a baseline once for all of them."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._baselines: dict[tuple[tuple[Run, ...], tuple[Metric, ...]], dict[Metric, Estimate]] = {}

    def rows(self, sides: Sides, metrics: Sequence[Metric], level_of: Sides | None = None) -> list[Row]:
        """Return a row for each metric that both sides have. Parts of runs take the `level_of` the whole ones."""
        confidence = 1 - (level_of or sides).level(1 - self.options.confidence)
        rows = {metric: _row(metric, a, b, held, confidence) for metric, a, b, held in self._estimated(sides, metrics)}
        return [rows[metric] for wanted in by_quantity(metrics).values() for metric in wanted if metric in rows]

    def estimates(self, sides: Sides, metrics: Sequence[Metric]) -> dict[Metric, tuple[Estimate, Estimate]]:
        """Return the two estimates behind each of those rows."""
        return {metric: (a, b) for metric, a, b, _ in self._estimated(sides, metrics)}

    def _estimated(self, sides: Sides, metrics: Sequence[Metric]) -> Iterator[tuple[Metric, Estimate, Estimate, Sides]]:
        for held, wanted in _as_measured(sides, metrics):
            if held.shared_the_machine and have_ratios(held.runs, wanted):
                ours, theirs = (
                    {metric: Estimate.geometric_mean_of(own_values(runs, metric)) for metric in wanted}
                    for runs in (held.a, held.b)
                )
            else:
                ours, theirs = self._estimate_baseline(held.a, wanted), estimate(held.b, wanted, self.options)
            yield from ((metric, ours[metric], theirs[metric], held) for metric in wanted)

    def _estimate_baseline(self, runs: Sequence[Run], metrics: Sequence[Metric]) -> dict[Metric, Estimate]:
        key = tuple(runs), tuple(metrics)
        if key not in self._baselines:
            self._baselines[key] = estimate(runs, metrics, self.options)
        return self._baselines[key]


def percentile_rows(outcome: Outcome, percents: Sequence[float], quantity: str) -> list[Row]:
    """Test further percentiles of the runs behind an outcome."""
    measured = quantity_named(quantity, own_quantities(outcome.sides.runs))
    metrics = [Metric(measured, percent) for percent in checked_percentiles(percents)]
    return [with_findings(row, outcome.findings) for row in Tester(outcome.options).rows(outcome.sides, metrics)]


def _as_measured(sides: Sides, metrics: Sequence[Metric]) -> Iterator[tuple[Sides, list[Metric]]]:
    """Yield metrics with the runs to take them from: those that have them, at one mix, and unrounded if possible."""
    for quantity, wanted in by_quantity(metrics).items():
        held = (sides.at_one_mix if quantity.per_request else sides).having(quantity.name)
        if not (held.a and held.b):
            continue
        if interpolated := rounding.can_be_interpolated(wanted, held):
            yield rounding.unrounded(held), interpolated
        yield held, [metric for metric in wanted if metric not in interpolated]


def _row(metric: Metric, a: Estimate, b: Estimate, sides: Sides, confidence: float) -> Row:
    if a.is_geometric:
        found = ratio_contrast(a.draws, b.draws, confidence)
        if metric.is_extreme:
            found = Contrast(found.change, found.difference)
        return _as_row(metric, found, a.value, b.value, sides)
    paired = sides.paired and len(sides.a) > 1
    found = contrast(a, b, paired=paired, confidence=confidence)
    if paired and found.no_spread and found.difference:
        # Pairs that differ by exactly the same have only tied. The spread between the runs still gives a test.
        found = contrast(a, b, confidence=confidence)
    if metric.name == STATISTIC and b.value == 0 < a.value and found.difference_high < 0:
        # A ratio with zero on top has no width, though the runs may only have missed a rare event.
        found = replace(found, change_high=found.difference_high / a.value)
    if (a.lopsided or b.lopsided) and a.testable and b.testable:
        own_a, own_b = (Estimate.mean_of(own_values(runs, metric)) for runs in (sides.a, sides.b))
        found = confirmed(found, contrast(own_a, own_b, paired=paired, confidence=confidence))
    return _as_row(metric, found, a.value, b.value, sides)


def _as_row(metric: Metric, found: Contrast, baseline: float, candidate: float, sides: Sides) -> Row:
    if found.no_spread and metric.quantity.is_counted:
        found = exact(found)
    if step := rounding.step_of(metric, sides):
        found = allowing_for_rounding(found, baseline, step)
    return row_of(found, metric.name, metric, (baseline, candidate), (len(sides.a), len(sides.b)))


def row_of(found: Contrast, name: str, metric: Metric, values: tuple[float, float], runs: tuple[int, int]) -> Row:
    (a, b), (ours, theirs) = values, runs
    return Row(
        **vars(found), name=name, metric=metric, baseline=a, candidate=b, baseline_runs=ours, candidate_runs=theirs
    )
