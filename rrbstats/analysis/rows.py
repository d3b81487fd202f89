"""Testing each metric: rows that have their numbers, and no verdict yet."""

from collections.abc import Sequence

from rrbstats.analysis import rounding
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.verdicts import with_findings
from rrbstats.runs import Run
from rrbstats.runs.estimates import by_quantity, estimate, own_values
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
    geometric_mean,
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
        rows = []
        for quantity, wanted in by_quantity(metrics).items():
            held = (sides.at_one_mix if quantity.per_request else sides).having(quantity.name)
            if not (held.a and held.b):
                continue
            tested = {}
            if interpolated := rounding.can_be_interpolated(wanted, held):
                tested = self._test(rounding.unrounded(held), interpolated, confidence)
            tested |= self._test(held, [metric for metric in wanted if metric not in tested], confidence)
            rows += [tested[metric] for metric in wanted]
        return rows

    def _test(self, sides: Sides, metrics: Sequence[Metric], confidence: float) -> dict[Metric, Row]:
        rows = _rows_of_ratios(metrics, sides, confidence) if sides.shared_the_machine else []
        if not rows:
            baselines = self._estimate_baseline(sides.a, metrics)
            candidates = estimate(sides.b, metrics, self.options)
            rows = [_row(metric, baselines[metric], candidates[metric], sides, confidence) for metric in metrics]
        return {row.metric: row for row in rows}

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


def _row(metric: Metric, a: Estimate, b: Estimate, sides: Sides, confidence: float) -> Row:
    paired = sides.paired and len(sides.a) > 1
    found = contrast(a, b, paired=paired, confidence=confidence)
    if paired and found.no_spread and found.difference:
        # Pairs that differ by exactly the same have only tied. The spread between the runs still gives a test.
        found = contrast(a, b, confidence=confidence)
    if (a.lopsided or b.lopsided) and a.testable and b.testable:
        own_a, own_b = (Estimate.mean_of(own_values(runs, metric)) for runs in (sides.a, sides.b))
        found = confirmed(found, contrast(own_a, own_b, paired=paired, confidence=confidence))
    return _as_row(metric, found, a.value, b.value, sides)


def _rows_of_ratios(metrics: Sequence[Metric], sides: Sides, confidence: float) -> list[Row]:
    """Test each round's ratio of the runs' own values; return nothing if a zero leaves a round without one."""
    rows = []
    for metric in metrics:
        a, b = own_values(sides.a, metric), own_values(sides.b, metric)
        if metric.quantity.counts_failures or min(a.min(), b.min()) <= 0:
            return []
        found = ratio_contrast(a, b, confidence)
        if metric.is_extreme:
            found = Contrast(found.change, found.difference)
        rows.append(_as_row(metric, found, geometric_mean(a.tolist()), geometric_mean(b.tolist()), sides))
    return rows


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
