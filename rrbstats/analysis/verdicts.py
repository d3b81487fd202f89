"""Correcting tests for their number, and turning each into a verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rrbstats.analysis.outcome import Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.runs.options import Options
from rrbstats.stats.intervals import holm


def judge(family: Sequence[tuple[Row, Sides]], options: Options, families: int = 1) -> list[Row]:
    """Give verdicts to rows that share one budget of false alarms, or an equal part of one among `families`."""
    alpha = 1 - options.confidence
    adjusted = holm([row.p_value for row, _ in family])
    tests = sum(not math.isnan(p) for p in adjusted)
    judged = []
    for (row, sides), p in zip(family, adjusted, strict=True):
        if sides.design and not math.isnan(p):
            # Bonferroni's share of alpha, spent over the looks.
            level = sides.level(alpha / tests)
            p = min(1.0, row.p_value * alpha / level)
        if not math.isnan(p):
            p = min(1.0, p * families)
        judged.append(replace(row, p_adjusted=p, verdict=verdict_of(row, p < alpha, options.margin)))
    return judged


def verdict_of(row: Row, significant: bool, margin: float) -> Verdict:
    if row.obstacle:
        return Verdict.INCONCLUSIVE
    verdict = _verdict_of_numbers(row, significant, margin)
    if row.fails_more and verdict != Verdict.REGRESSED:
        return Verdict.INCONCLUSIVE
    return verdict


def _verdict_of_numbers(row: Row, significant: bool, margin: float) -> Verdict:
    if -margin < row.change_low and row.change_high < margin:
        return Verdict.EQUIVALENT
    if not significant:
        return Verdict.INCONCLUSIVE
    rose = row.t > 0
    if rose == row.metric.quantity.higher_is_better:
        return Verdict.IMPROVED
    return Verdict.REGRESSED
