"""Judging an outcome against the largest regression that is allowed."""

import math
from typing import Literal, NamedTuple

from rrbstats.analysis.doubts import doubts
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.runs_needed import more_runs_to_clear
from rrbstats.errors import listing

Status = Literal["passed", "failed", "inconclusive"]
# An endpoint whose estimate is this far beyond the limit does not pass, however noisy it is.
SUSPECT_LOSS = 0.5


class Ruling(NamedTuple):
    """An inconclusive ruling has a `doubt` that no interval can lift or, if that can be known, the runs it needs."""

    status: Status
    doubt: str = ""
    more_runs: int | None = None


def rule(outcome: Outcome, limit: float, endpoints: EndpointOutcome | None = None) -> Ruling:
    row, alpha = outcome.deciding, 1 - outcome.options.confidence
    if row.broken or is_clearly_beyond(row, limit, alpha) or (endpoints and failing(endpoints, limit)):
        return Ruling("failed")
    if doubt := next(doubts(outcome), ""):
        return Ruling("inconclusive", doubt)
    if endpoints and (doubt := _endpoint_doubt(endpoints, limit)):
        return Ruling("inconclusive", doubt)
    if row.metric.is_failure_rate and row.no_spread:  # Without a doubt, this means no failures at all.
        return Ruling("passed")
    if _worst_loss(row) <= limit:
        return Ruling("passed")
    return Ruling("inconclusive", more_runs=more_runs_to_clear(_gap(row, limit), row, outcome.sides, alpha))


def is_clearly_beyond(row: Row, limit: float, alpha: float) -> bool:
    return _estimate_is_beyond(row, limit) and row.p_adjusted < alpha and not row.obstacle


def failing(endpoints: EndpointOutcome, limit: float) -> list[Row]:
    alpha = 1 - endpoints.overall.options.confidence
    return [row for row in endpoints.rows if is_clearly_beyond(row, limit, alpha)]


def not_ruled_out(endpoints: EndpointOutcome, limit: float) -> list[Row]:
    return [row for row in endpoints.rows if row.obstacle or not _worst_loss(row) <= limit]


def suspects(endpoints: EndpointOutcome, limit: float) -> list[Row]:
    return [row for row in endpoints.rows if row.verdict == Verdict.REGRESSED or _estimate_is_beyond(row, limit)]


def _endpoint_doubt(endpoints: EndpointOutcome, limit: float) -> str:
    if endpoints.lost:
        return f"{endpoints.overall.candidate.label} has next to no good answers from {listing(endpoints.lost, 3)}"
    if not endpoints.rows:
        return "no endpoint could be compared"
    for row in endpoints.rows:
        least_loss = -row.change_high if row.metric.quantity.higher_is_better else row.change_low
        is_far_beyond = _estimate_is_beyond(row, limit if row.no_spread else limit + SUSPECT_LOSS)
        if least_loss > limit or is_far_beyond:
            reason = row.obstacle or "among so many endpoints that could be chance"
            return f"{row.name} seems to have regressed beyond the limit, but {reason}"
    return ""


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
