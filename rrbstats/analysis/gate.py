"""Judging an outcome against the largest regression that is allowed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from rrbstats.analysis.causes import by_query
from rrbstats.analysis.checks.schedules import seconds_waited
from rrbstats.analysis.endpoints import EndpointOutcome, by_endpoint, requests_differ, values_at
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.runs_needed import more_runs_to_clear
from rrbstats.analysis.work import cases_in, is_judged_by_work, reasons_against
from rrbstats.runs.estimates import own_values
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.limits import Limits
from rrbstats.runs.quantities import QUERIES, THROUGHPUT
from rrbstats.runs.run import has_endpoints
from rrbstats.runs.units import percent
from rrbstats.stats.intervals import Estimate, contrast, geometric_mean
from rrbstats.stats.sequential import FIRST_PASS

Status = Literal["passed", "failed", "inconclusive"]
# An endpoint whose estimate is this far beyond the limit is suspect, however much its runs vary.
SUSPECT_LOSS = 0.5
# A page that makes one query this many more times a request has a new N+1.
N_PLUS_ONE = 10


class Ruling(NamedTuple):
    """The `reasons` not to pass, the weightiest first. Where only the interval is too wide, `more_runs` would do."""

    status: Status
    reasons: list[Finding]
    more_runs: int | None = None


def rule(outcome: Outcome, limits: Limits, endpoints: EndpointOutcome | None = None) -> Ruling:
    row, alpha = outcome.deciding, 1 - outcome.options.confidence
    reasons = [each for each in outcome.findings if each.effect != Effect.INFORMS and each.bears_on(row.metric)]
    if is_judged_by_work(outcome):
        reasons = reasons_against(cases_in(outcome), limits, outcome.options.confidence) + reasons
        reasons.sort(key=lambda each: not each.fails_gate)
        return Ruling(status_of(reasons), reasons)
    limit = overall_limit(outcome, limits, endpoints)
    if outcome.is_suite:
        reasons += _of_benchmarks(outcome, limits)
    if endpoints:
        reasons += _of_endpoints(endpoints, limits)
        if outcome.options.metric is None:
            reasons += _new_n_plus_ones(outcome, limits)
    subject, scope = f"{row.metric.noun} beyond {percent(limit)}", f"metric:{row.metric.name}"
    never_fails = row.metric.is_failure_rate and row.no_spread and row.candidate == 0
    if is_clearly_beyond(row, limit, alpha):
        reasons.append(_regression(row, f"The {row.metric.noun} regressed", limit, scope))
    elif not (outcome.is_suite or row.findings or never_fails or row.worst_loss <= limit):
        reasons.append(finding("not_ruled_out", f"A regression in {subject} is not ruled out.", scope=scope))
    elif not reasons:
        reasons += _beside_the_interval(outcome, limit)

    reasons.sort(key=lambda each: (not each.fails_gate, each.effect != Effect.WITHHOLDS_VERDICT))
    if not reasons:
        return Ruling("passed", [])
    if reasons[0].fails_gate:
        return Ruling("failed", reasons)
    if reasons[0].code == "too_early":
        return Ruling("inconclusive", reasons, FIRST_PASS - outcome.sides.rounds)
    if reasons[0].code != "not_ruled_out":
        return Ruling("inconclusive", reasons)
    if outcome.is_suite:
        row = next((each for each in outcome.rows if reasons[0].scope == f"benchmark:{each.name}"), row)
        limit = limits.of(row.name)
    return Ruling("inconclusive", reasons, more_runs_to_clear(_gap(row, limit), row, outcome.sides, alpha))


def overall_limit(outcome: Outcome, limits: Limits, endpoints: EndpointOutcome | None) -> float:
    """A regression that is accepted in one part moves the whole too, and is accepted there."""
    if not limits.by_name:
        return limits.default
    sign = -1 if outcome.deciding.metric.quantity.higher_is_better else 1
    if outcome.is_suite:
        factors = [max(1 + sign * limits.of(row.name), 1e-9) for row in outcome.rows[1:]]
        return abs(geometric_mean(factors) - 1)
    if endpoints is None or endpoints.metric.percentile is not None:
        return limits.of(*filter(None, [outcome.sides.a[0].benchmark]))
    amounts = {row.name: endpoints.requests[row.name][0] * row.baseline for row in endpoints.rows}
    accepted = [row for row in endpoints.rows if limits.of(row.name) > limits.default and row.loss > 0]
    growth = sum(amounts[row.name] * min(row.loss, limits.of(row.name)) for row in accepted)
    return abs((1 + sign * limits.default) * (1 + growth / (sum(amounts.values()) or 1)) ** sign - 1)


def _regression(row: Row, seen: str, limit: float, scope: str) -> Finding:
    message = f"{seen}, by an estimate beyond the limit of {percent(limit)}."
    return replace(finding("regression", message, scope=scope, fails_gate=True), needed_limit=row.worst_loss)


def _of_benchmarks(outcome: Outcome, limits: Limits) -> Iterator[Finding]:
    """A failure is corrected for their number. A pass needs no correction, since every one of them must give it."""
    for row in sorted(outcome.rows[1:], key=lambda each: -each.loss):
        limit, scope = limits.of(row.name), f"benchmark:{row.name}"
        if is_clearly_beyond(row, limit, 1 - outcome.options.confidence):
            yield _regression(row, f"{row.name} regressed in {row.metric.noun}", limit, scope)
        elif not (row.findings or (row.loss if row.no_spread else row.worst_loss) <= limit):
            seen = f"a regression beyond {percent(limit)} in {row.name} is neither shown nor ruled out"
            yield finding("not_ruled_out", f"A{seen[1:]}.", summary=seen, scope=scope)


def status_of(reasons: list[Finding]) -> Status:
    if not reasons:
        return "passed"
    return "failed" if any(each.fails_gate for each in reasons) else "inconclusive"


def _beside_the_interval(outcome: Outcome, limit: float) -> Iterator[Finding]:
    """Yield what a pass must also rule out, although the deciding row's interval is within the limit."""
    row, sides = outcome.deciding, outcome.sides.having(outcome.deciding.metric.quantity.name)
    scope, confidence = f"metric:{row.metric.name}", 1 - outcome.sides.level(1 - outcome.options.confidence)
    design = sides.design
    if design and sides.rounds < min(FIRST_PASS, design.max_rounds) and not row.metric.quantity.is_counted:
        seen = f"{sides.rounds} quiet rounds do not rule out a regression that strikes only some boots"
        yield finding("too_early", f"{seen}.", summary=seen, scope=scope)
    if row.metric.quantity == THROUGHPUT and outcome.options.metric is None:
        yield from _slower_at_a_set_rate(outcome, limit)
    if not sides.shared_the_machine or outcome.is_suite or row.metric.is_failure_rate:
        return
    a, b = own_values(sides.a, row.metric), own_values(sides.b, row.metric)
    # The mean of the rounds' log ratios understates a few very bad boots, and users feel the plain mean.
    of_means = contrast(Estimate.mean_of(a), Estimate.mean_of(b), paired=True, confidence=confidence)
    if replace(row, change_low=of_means.change_low, change_high=of_means.change_high).worst_loss > limit:
        message = f"In the plain mean over rounds, a regression beyond {percent(limit)} is not ruled out."
        yield finding("not_ruled_out", message, scope=scope)
    if row.metric.quantity.is_cpu_time and not sides.a[0].schedule.has_wall_times:
        yield from _waiting_beyond(outcome, limit, confidence)


def _slower_at_a_set_rate(outcome: Outcome, limit: float) -> Iterator[Finding]:
    """Where the load tool sets the rate, as wrk2 does, the throughput holds however slow the answers get."""
    for row in outcome.rows:
        # Under a load that waits for each answer, this rise would have cost `limit` of the throughput.
        if row.name == "request_mean" and row.verdict == Verdict.REGRESSED and row.least_loss * (1 - limit) > limit:
            seen = f"requests take {percent(row.loss)} longer, which the throughput does not show"
            yield finding("set_rate", f"{seen.capitalize()}.", summary=seen, scope=f"metric:{THROUGHPUT.name}")


def _waiting_beyond(outcome: Outcome, limit: float, confidence: float) -> Iterator[Finding]:
    """CPU time does not see waiting, so a clear rise in that counts against the limit too."""
    before, after = (np.array([seconds_waited(run) for run in side]) for side in (outcome.sides.a, outcome.sides.b))
    waits = contrast(Estimate.mean_of(before), Estimate.mean_of(after), paired=True, confidence=confidence)
    computing = outcome.deciding.baseline
    whole_loss = (waits.difference + computing * outcome.deciding.worst_loss) / (computing + before.mean())
    # A few boots that wait long widen the interval, so a rise that is beyond the limit by itself need not be clear.
    is_rise = waits.difference_low > 0 or waits.no_spread or waits.difference > limit * (computing + before.mean())
    if is_rise and whole_loss > limit:
        seen = f"{outcome.candidate.label} waits longer, and with that may be {percent(whole_loss)} slower"
        yield finding("waits_longer", f"{seen}.", summary=seen, scope=f"metric:{outcome.deciding.metric.name}")


def is_clearly_beyond(row: Row, limit: float, alpha: float) -> bool:
    return row.loss > limit and row.p_adjusted < alpha and all(each.flatters for each in row.findings)


def failing(endpoints: EndpointOutcome, limits: Limits) -> list[Row]:
    alpha = 1 - endpoints.overall.options.confidence
    return [row for row in endpoints.rows if is_clearly_beyond(row, limits.of(row.name), alpha)]


def _of_endpoints(endpoints: EndpointOutcome, limits: Limits) -> Iterator[Finding]:
    if not endpoints.rows:
        yield finding("no_endpoints", "No endpoint could be compared.", summary="no endpoint could be compared")
    failed = {row.name for row in failing(endpoints, limits)}
    for row in endpoints.rows:
        limit, scope = limits.of(row.name), f"endpoint:{row.name}"
        is_steady = row.no_spread or row.metric.quantity.is_counted
        is_suspect = row.least_loss > limit or row.loss > (limit if is_steady else limit + SUSPECT_LOSS)
        if row.name in failed:
            yield _regression(row, f"{row.name} regressed in {row.metric.noun}", limit, scope)
        # Among many rare endpoints, some always look suspect because they drew a few slow requests.
        elif row.least_loss > limit + SUSPECT_LOSS or (is_suspect and requests_differ(endpoints, row.name)):
            reason = row.obstacle or "among so many endpoints that could be chance"
            message = f"{row.name} seems to have regressed beyond the limit, but {reason}."
            yield finding("suspect_endpoint", message, scope=scope)
    # Paired runs make the same requests, so even one of them can show that a count has risen.
    if endpoints.metric.quantity.is_counted and endpoints.overall.sides.paired:
        for name in endpoints.rare:
            before, after = values_at(endpoints, name)
            if before.size and after.size and after.min() > before.max() * (1 + limits.of(name)):
                message = f"{name} seems to have regressed beyond the limit, but has too few requests to test."
                yield finding("suspect_endpoint", message, scope=f"endpoint:{name}")


def _new_n_plus_ones(outcome: Outcome, limits: Limits) -> Iterator[Finding]:
    """An N+1 costs little on a benchmark's small, local database, and much in production."""
    if not all(run.profile.queries and has_endpoints(run, QUERIES) for run in outcome.sides.runs):
        return
    for page in failing(by_endpoint(outcome, QUERIES.name), limits):
        if page.difference >= N_PLUS_ONE and by_query(outcome, endpoint=page.name).rows[0].difference >= N_PLUS_ONE:
            seen = f"{page.name} has a new N+1, with {page.difference:,.0f} more queries a request"
            found = finding("n_plus_one", f"{seen}.", summary=seen, scope=f"endpoint:{page.name}", fails_gate=True)
            yield replace(found, needed_limit=page.loss)


def _gap(row: Row, limit: float) -> float:
    """Return how narrow the interval must get, as a log ratio: to fail it must exclude zero, to pass the limit."""
    if not row.change > -1:
        return math.nan
    effect = math.log1p(row.change)
    if row.loss > limit:
        return abs(effect)
    return abs(effect - math.log1p(-limit if row.metric.quantity.higher_is_better else limit))
