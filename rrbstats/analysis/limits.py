"""Judging an outcome against the largest regression that is allowed."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rrbstats.analysis.endpoints import EndpointOutcome, requests_differ
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.runs_needed import more_runs_to_clear
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.units import percent

Status = Literal["passed", "failed", "inconclusive"]
# An endpoint whose estimate is this far beyond the limit is suspect, however much its runs vary.
SUSPECT_LOSS = 0.5


class Ruling(NamedTuple):
    """The `reasons` not to pass, the weightiest first. Where only the interval is too wide, `more_runs` would do."""

    status: Status
    reasons: list[Finding]
    more_runs: int | None = None


def rule(outcome: Outcome, limit: float, endpoints: EndpointOutcome | None = None) -> Ruling:
    row, alpha = outcome.deciding, 1 - outcome.options.confidence
    reasons = [each for each in outcome.findings if each.effect != Effect.INFORMS and each.bears_on(row.metric)]
    if endpoints:
        reasons += _of_endpoints(endpoints, limit)
    subject, scope = f"{row.metric.noun} beyond {percent(limit)}", f"metric:{row.metric.name}"
    never_fails = row.metric.is_failure_rate and row.no_spread and row.candidate == 0
    if is_clearly_beyond(row, limit, alpha):
        message = f"The {row.metric.noun} regressed, by an estimate beyond the limit of {percent(limit)}."
        reasons.append(finding("regression", message, scope=scope, fails_gate=True))
    elif not (row.findings or never_fails or row.worst_loss <= limit):
        reasons.append(finding("not_ruled_out", f"A regression in {subject} is not ruled out.", scope=scope))

    reasons.sort(key=lambda each: (not each.fails_gate, each.effect != Effect.WITHHOLDS_VERDICT))
    if not reasons:
        return Ruling("passed", [])
    if reasons[0].fails_gate:
        return Ruling("failed", reasons)
    if reasons[0].code != "not_ruled_out":
        return Ruling("inconclusive", reasons)
    return Ruling("inconclusive", reasons, more_runs_to_clear(_gap(row, limit), row, outcome.sides, alpha))


def is_clearly_beyond(row: Row, limit: float, alpha: float) -> bool:
    return row.loss > limit and row.p_adjusted < alpha and all(each.flatters for each in row.findings)


def failing(endpoints: EndpointOutcome, limit: float) -> list[Row]:
    alpha = 1 - endpoints.overall.options.confidence
    return [row for row in endpoints.rows if is_clearly_beyond(row, limit, alpha)]


def _of_endpoints(endpoints: EndpointOutcome, limit: float) -> Iterator[Finding]:
    if not endpoints.rows:
        yield finding("no_endpoints", "No endpoint could be compared.", summary="no endpoint could be compared")
    failed = {row.name for row in failing(endpoints, limit)}
    for row in endpoints.rows:
        scope = f"endpoint:{row.name}"
        is_suspect = row.least_loss > limit or row.loss > (limit if row.no_spread else limit + SUSPECT_LOSS)
        if row.name in failed:
            message = f"{row.name} regressed in {row.metric.noun}, by an estimate beyond the limit of {percent(limit)}."
            yield finding("regression", message, scope=scope, fails_gate=True)
        # Among many rare endpoints, some always look suspect because they drew a few slow requests.
        elif row.least_loss > limit + SUSPECT_LOSS or (is_suspect and requests_differ(endpoints, row.name)):
            reason = row.obstacle or "among so many endpoints that could be chance"
            message = f"{row.name} seems to have regressed beyond the limit, but {reason}."
            yield finding("suspect_endpoint", message, scope=scope)


def _gap(row: Row, limit: float) -> float:
    """Return how narrow the interval must get, as a log ratio: to fail it must exclude zero, to pass the limit."""
    if not row.change > -1:
        return math.nan
    effect = math.log1p(row.change)
    if row.loss > limit:
        return abs(effect)
    return abs(effect - math.log1p(-limit if row.metric.quantity.higher_is_better else limit))
