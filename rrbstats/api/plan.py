"""`plan`: how many runs does it take?"""

from __future__ import annotations

import math
import numbers
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rrbstats.analysis.inputs import Side, deciding_metric, default_baseline, like_cohorts
from rrbstats.analysis.pairing import paired_with_first
from rrbstats.analysis.run_length import shorter_runs
from rrbstats.analysis.runs_needed import USUAL_POWER, RunsNeeded, spread_of
from rrbstats.errors import InputError
from rrbstats.report.advice import plan_document
from rrbstats.report.document import Document, Printable
from rrbstats.runs import having
from rrbstats.runs.options import Options, check_fraction
from rrbstats.stats.power import runs_needed, smallest_effect, spread_interval
from rrbstats.stats.sequential import FIRST_LOOK, MOST_ROUNDS, SequentialDesign


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(RunsNeeded, Printable):
    """What `plan` returns: how many runs would show a change of `detect`. It prints as advice.

    Attributes
    ----------
    runs, runs_low, runs_high
        Runs a side, and the interval of that number, since the noise is itself only estimated.
    seconds
        Machine time for both sides, or None where the runs do not say how long they took.
    smallest_change, present_runs
        The change that the present number of runs a side would show with the same power, and that number.
    noise
        The standard deviation of one run, relative to the mean; of a paired design, what pairing leaves.
    detect, power, confidence, metric
        What was asked for.
    paired
        Whether the plan is for runs recorded in rounds.
    cohorts
        The labels of the cohorts within which the noise was measured.
    shorter_runs
        Where more and shorter runs would take less time: their `requests`, and the `saving`. Otherwise None.

    Examples
    --------
    >>> found = rrbstats.plan([100, 102, 98, 101, 99], detect=0.02, metric="time")
    >>> found.runs_low, found.runs, found.runs_high
    (5, 12, 84)
    """

    def document(self) -> Document:
        return plan_document(self)


def plan(
    runs: Side | Mapping[Any, Side],
    detect: float = 0.01,
    *,
    metric: str | None = None,
    power: float = USUAL_POWER,
    confidence: float = 0.95,
    paired: bool | None = None,
) -> Plan:
    """Work out from the noise in some runs how many a side would show a change of a given size.

    Parameters
    ----------
    runs
        A mapping of cohorts; or one side as `compare` takes it, which is split by the settings that vary.
        Noise is pooled within cohorts.
    detect
        The change to be able to show, as a fraction.
    metric
        By default throughput, or the foremost that the runs have.
    power
        The chance of showing that change, if it is real.
    confidence
        One minus the rate of false alarms.
    paired
        By default, runs recorded in rounds give the plan for a paired comparison, and no others.

    Returns
    -------
    Plan
        The `runs` a side, their interval, and the machine time.

    Examples
    --------
    >>> rrbstats.plan([100, 102, 98, 101, 99], detect=0.02, metric="time").runs
    12
    """
    check_fraction("detect", detect, example=0.01)
    check_fraction("power", power, example=0.8, least=0.5)
    Options(confidence=confidence, paired=paired)
    by_label = like_cohorts(runs, metric)
    baseline = by_label.pop(default_baseline(by_label))
    cohorts = [baseline, *by_label.values()]
    deciding = deciding_metric(cohorts, metric)
    if deciding.is_extreme:
        raise InputError("metric: a minimum or maximum never gets a verdict, however many runs there are")

    groups = [having(cohort.runs, deciding.quantity.name) for cohort in cohorts]
    pairs = [sides.having(deciding.quantity.name) for sides in paired_with_first(cohorts, paired)]
    spread, df = spread_of(groups, pairs, deciding)
    least_spread, most_spread = spread_interval(spread, df, confidence)
    design: dict[str, Any] = {"paired": bool(pairs), "confidence": confidence, "power": power}
    effect = math.log1p(detect)
    needed = runs_needed(effect, spread, **design)
    present = max(2, min(map(len, groups)))
    durations = [run.seconds for group in groups for run in group if run.seconds]
    return Plan(
        runs=needed,
        runs_low=runs_needed(effect, least_spread, **design),
        runs_high=runs_needed(effect, most_spread, **design),
        seconds=2 * needed * statistics.fmean(durations) if durations else None,
        smallest_change=math.expm1(min(50, smallest_effect(present, spread, **design))),
        present_runs=present,
        noise=spread / math.sqrt(2),
        detect=detect,
        power=power,
        confidence=confidence,
        metric=deciding,
        paired=bool(pairs),
        cohorts=[cohort.label for cohort in cohorts],
        shorter_runs=shorter_runs(pairs[0], deciding) if pairs else None,
    )


def stopping_levels(max_rounds: int) -> dict[int, float]:
    """Return the p-value below which `record --until-decided` stops after each round, for one candidate.

    Parameters
    ----------
    max_rounds
        The cap, from 3 to 1,000: the recorder's `--runs`.

    Returns
    -------
    dict
        The level by number of rounds. Together they spend 5% of false alarms.

    Examples
    --------
    >>> round(rrbstats.stopping_levels(10)[3], 4)
    0.0045
    """
    if not isinstance(max_rounds, numbers.Integral) or not FIRST_LOOK <= max_rounds <= MOST_ROUNDS:
        raise InputError(f"max_rounds: {max_rounds!r} is not a whole number from {FIRST_LOOK} to {MOST_ROUNDS}")
    design = SequentialDesign(max_rounds)
    return {rounds: design.level(rounds, 0.05) for rounds in range(FIRST_LOOK, max_rounds + 1)}
