"""How many runs it takes: to detect a change of a given size, or to settle a comparison."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.run_length import ShorterRuns
from rrbstats.errors import InputError
from rrbstats.runs import Run
from rrbstats.runs.estimates import is_pooled, own_values
from rrbstats.runs.metrics import Metric, usual_metrics
from rrbstats.runs.options import Options
from rrbstats.stats import Floats
from rrbstats.stats.power import MOST_RUNS, power_of, runs_needed

USUAL_POWER = 0.8


@dataclass(frozen=True, kw_only=True, repr=False)
class RunsNeeded:
    """The numbers of a plan. `rrbstats.Plan` documents them."""

    runs: int
    runs_low: int
    runs_high: int
    seconds: float | None
    smallest_change: float
    present_runs: int
    noise: float
    detect: float
    power: float
    confidence: float
    metric: Metric
    paired: bool
    cohorts: list[str]
    shorter_runs: ShorterRuns | None = None


def spread_of(groups: Sequence[Sequence[Run]], pairs: Sequence[Sides], metric: Metric) -> tuple[float, float]:
    """Return the standard deviation of the log ratio of two runs, and its degrees of freedom."""
    if pairs:
        series = [_logs(sides.b, metric) - _logs(sides.a, metric) for sides in pairs]
    else:
        series = [math.sqrt(2) * _logs(group, metric) for group in groups]
    series = [each for each in series if len(each) > 1]
    if not series:
        raise InputError("planning needs at least two runs of one configuration, to learn how much they vary")
    df = sum(len(each) - 1 for each in series)
    variance = sum(each.var() * len(each) for each in series) / df
    if variance < 1e-24:
        raise InputError(f"{metric.name} does not vary between these runs, so they say nothing about noise")
    # Differences from one baseline are correlated, so count those of a single candidate.
    return math.sqrt(variance), df / max(1, len(pairs))


def more_runs_to_settle(row: Row, sides: Sides, options: Options, candidates: int) -> int | None:
    """Return how many more runs a side would probably give a verdict, if the change seen is the true one."""
    if row.verdict != Verdict.INCONCLUSIVE or not row.change > -1:
        return None
    effect, alpha = abs(math.log1p(row.change)), 1 - options.confidence
    to_differ = more_runs_to_clear(effect, row, sides, alpha / candidates)
    # Near no change, the interval can miss the margin at either end.
    to_agree = more_runs_to_clear(math.log1p(options.margin) - effect, row, sides, alpha, (1 + USUAL_POWER) / 2)
    return min((runs for runs in (to_differ, to_agree) if runs), default=None)


def more_runs_to_clear(gap: float, row: Row, sides: Sides, alpha: float, power: float = USUAL_POWER) -> int | None:
    """Return how many more runs a side would probably make the interval's half-width less than `gap`, a log ratio."""
    present = min(row.baseline_runs, row.candidate_runs)
    # More windows of one log are not as many more pieces of evidence.
    if row.findings or present < 2 or any(run.origin.is_window for run in sides.runs):
        return None
    if not (row.log_error > 0 and gap > 0):
        return None
    runs_a_side = 2 / (1 / row.baseline_runs + 1 / row.candidate_runs)
    spread = row.log_error * math.sqrt(runs_a_side)
    total = runs_needed(gap, spread, paired=sides.paired, confidence=1 - alpha, power=power)
    if design := sides.design:
        # Up to the cap, each look has its own, stricter level.
        total = max(total, design.max_rounds + 1)
        for runs in range(present + 1, design.max_rounds + 1):
            if power_of(runs, gap, spread, paired=sides.paired, confidence=1 - design.level(runs, alpha)) >= power:
                total = runs
                break
    if total >= MOST_RUNS:
        return None
    return max(1, total - present)


def resuming_would_help(outcome: Outcome, limit: float | None) -> bool:
    """Tell whether these are the runs of a recording that still waits for the answer to this very question.

    The question is that of a gate with `limit`, or without one that of the verdict. It must be open.
    """
    design, goal = outcome.sides.design, outcome.sides.a[0].goal
    if design is None or outcome.sides.rounds >= design.max_rounds:
        return False
    awaited = goal.metric or usual_metrics(outcome.baseline.quantities)[0].name
    if awaited != outcome.deciding.metric.name or goal.max_regression != limit:
        return False
    return limit is not None or goal.margin == outcome.options.margin


def _logs(runs: Sequence[Run], metric: Metric) -> Floats:
    values = own_values(runs, metric)
    if is_pooled(runs, metric.quantity.name) or not (values > 0).all():
        raise InputError(f"planning needs each run's own {metric.name}, above zero")
    return np.log(values)
