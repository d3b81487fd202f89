"""Testing each metric: rows that have their numbers, and no verdict yet."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rrbstats.analysis.mix import unequal_mix, unseen_mix_differs
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.sharing import MATERIAL_BACKGROUND, background_share
from rrbstats.analysis.work import MATERIAL_REDIRECT_SHARE, redirect_share, splits_boots, threads_did_unequal_work
from rrbstats.runs import Run
from rrbstats.runs.estimates import by_quantity, estimate, is_pooled, own_values
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options, checked_percentiles
from rrbstats.runs.quantities import Quantity, printed_time, quantity_named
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

# A rise in the error rate this large counts even when it might be chance.
MATERIAL_ERROR_RISE = 0.01
# Means of equal rates over different numbers of runs can differ by this.
ROUNDING_ERROR = 1e-12
MORE_REDIRECTS = "one side answers with more redirects"
FEW_STEPS = 20
NO_SPREAD = "the runs do not vary at all"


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
            held = sides.having(quantity.name)
            if not (held.a and held.b):
                continue
            by_ratio = _rows_of_ratios(wanted, held, confidence) if held.shared_the_machine else []
            if by_ratio:
                rows += by_ratio
                continue
            baselines = self._estimate_baseline(held.a, wanted)
            candidates = estimate(held.b, wanted, self.options)
            rows += [_row(metric, baselines[metric], candidates[metric], held, confidence) for metric in wanted]
        return _mind_failures(_mind_mix(rows, sides), self.options)

    def _estimate_baseline(self, runs: Sequence[Run], metrics: Sequence[Metric]) -> dict[Metric, Estimate]:
        key = tuple(runs), tuple(metrics)
        if key not in self._baselines:
            self._baselines[key] = estimate(runs, metrics, self.options)
        return self._baselines[key]


def percentile_rows(outcome: Outcome, percents: Sequence[float], quantity: str) -> list[Row]:
    """Test further percentiles of the runs behind an outcome."""
    measured = quantity_named(quantity, own_quantities(outcome.sides.runs))
    metrics = [Metric(measured, percent) for percent in checked_percentiles(percents)]
    return Tester(outcome.options).rows(outcome.sides, metrics)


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
    if step := _rounding(metric, sides):
        found = allowing_for_rounding(found, baseline, step)
    return Row(
        **vars(found),
        name=metric.name,
        metric=metric,
        baseline=baseline,
        candidate=candidate,
        baseline_runs=len(sides.a),
        candidate_runs=len(sides.b),
        obstacle=_obstacle(metric, found, sides),
    )


def _rounding(metric: Metric, sides: Sides) -> float:
    """Return the step to which a metric's values were rounded, unless that averages out."""
    step = max(run.resolution for run in sides.runs)
    if not step or not metric.quantity.is_speed or metric.quantity.unit != "s":
        return 0
    if metric.quantity.is_printed:
        return step if metric.quantity != printed_time(None) else 0
    if metric.percentile is not None:
        return step
    # In a mean it does average out, unless the times are so short and alike that most round the same way.
    times = [run.samples[metric.quantity.name] for run in sides.runs]
    return step if any(each.mean() < FEW_STEPS * step and each.std() < step / 2 for each in times) else 0


def _obstacle(metric: Metric, found: Contrast, sides: Sides) -> str:
    quantity = metric.quantity
    if is_pooled(sides.runs, quantity.name):
        return "the file pools these samples over runs"
    if metric.is_extreme:
        return "a minimum or maximum has no interval"
    if found.no_spread:
        return NO_SPREAD
    if math.isnan(found.p_value):
        if len(sides.runs) == 2:
            return "one run a side supports no verdict"
        return "a side with one run supports no verdict"
    return obstacle_of_runs(quantity, sides)


def obstacle_of_runs(quantity: Quantity, sides: Sides) -> str:
    """Say what in how the runs were made rules out a verdict on any statistic of a quantity."""
    if splits_boots(sides.a) or splits_boots(sides.b):
        return "the endpoints of one boot are counted as runs"
    if quantity.needs_equal_work and threads_did_unequal_work(sides.runs):
        return "the threads did unequal work"
    if quantity.is_speed and len({run.schedule for run in sides.runs}) > 1:
        return "the runs were made under different schedules"
    is_wall_time = quantity.is_speed and not quantity.is_cpu_time
    if is_wall_time and max(background_share(sides.a), background_share(sides.b)) > MATERIAL_BACKGROUND:
        return "background work ran in the others' turns"
    redirect_gap = abs(redirect_share(sides.a) - redirect_share(sides.b))
    if redirect_gap > MATERIAL_REDIRECT_SHARE and not quantity.per_boot:
        return MORE_REDIRECTS
    return ""


def _mind_mix(rows: list[Row], sides: Sides) -> list[Row]:
    mixes = {quantity: unequal_mix(sides, quantity) for quantity in {row.metric.quantity for row in rows}}
    is_unseen = unseen_mix_differs(sides)
    minded = []
    for row in rows:
        quantity = row.metric.quantity
        mix = mixes[quantity]
        could_explain = mix.could_explain_change if mix else is_unseen and quantity.per_request
        if could_explain and not row.obstacle:
            row = replace(row, obstacle="the sides have different mixes of endpoints")
        minded.append(row)
    return minded


def _mind_failures(rows: list[Row], options: Options) -> list[Row]:
    """Failing is an easy way to be fast, so a candidate that fails more earns no good verdict."""
    errors = next((row for row in rows if row.metric.is_failure_rate), None)
    if errors is None or errors.difference <= ROUNDING_ERROR:
        return rows
    # Runs that replay one request mix can all fail alike, which leaves no spread to test.
    certain = errors.p_value < 1 - options.confidence or errors.no_spread
    material = errors.difference > MATERIAL_ERROR_RISE
    return [replace(row, fails_more=certain or material, broken=certain and material) for row in rows]
