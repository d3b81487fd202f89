"""Judging an outcome against the largest regression that is allowed."""

import math
from typing import Literal, NamedTuple

from rrbstats.analysis.doubts import doubts
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.runs_needed import more_runs_to_clear

Status = Literal["passed", "failed", "inconclusive"]


class Ruling(NamedTuple):
    """An inconclusive ruling has a `doubt` that no interval can lift or, if that can be known, the runs it needs."""

    status: Status
    doubt: str = ""
    more_runs: int | None = None


def rule(outcome: Outcome, limit: float) -> Ruling:
    row, alpha = outcome.deciding, 1 - outcome.options.confidence
    clearly_beyond = _estimate_is_beyond(row, limit) and row.p_adjusted < alpha and not row.obstacle
    if row.broken or clearly_beyond:
        return Ruling("failed")
    if doubt := next(doubts(outcome), ""):
        return Ruling("inconclusive", doubt)
    if row.metric.is_failure_rate and row.no_spread:  # Without a doubt, this means no failures at all.
        return Ruling("passed")
    if _worst_loss(row) <= limit:
        return Ruling("passed")
    return Ruling("inconclusive", more_runs=more_runs_to_clear(_gap(row, limit), row, outcome.sides, alpha))


def _as_loss(row: Row, change: float) -> float:
    """Turn a change into a loss, which is positive when things get worse; or a loss into a change."""
    return -change if row.metric.quantity.higher_is_better else change


def _worst_loss(row: Row) -> float:
    return -row.change_low if row.metric.quantity.higher_is_better else row.change_high


def _estimate_is_beyond(row: Row, limit: float) -> bool:
    if row.baseline == 0:
        # The change is undefined, and any rise is beyond every limit.
        return _as_loss(row, row.difference) > 0
    return _as_loss(row, row.change) > limit


def _gap(row: Row, limit: float) -> float:
    """Return the log ratio from the estimate to what its interval must exclude: no change, or the limit."""
    if not row.change > -1:
        return math.nan
    effect = math.log1p(row.change)
    if _estimate_is_beyond(row, limit):
        return abs(effect)
    return abs(effect - math.log1p(_as_loss(row, limit)))
