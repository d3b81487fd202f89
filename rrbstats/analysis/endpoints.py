"""A comparison endpoint by endpoint. Each endpoint is tested over the same runs, to which it adds none."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rrbstats.analysis.answers import unlike_answers
from rrbstats.analysis.mix import Tally
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.rows import MORE_REDIRECTS, Tester, obstacle_of_runs
from rrbstats.analysis.verdicts import judge
from rrbstats.errors import InputError, listing
from rrbstats.runs import Requests, Run
from rrbstats.runs.metrics import Metric, metric_named
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.run import answers, has_endpoints, own_quantities, per_request_quantity, quantities_of

# An endpoint with fewer requests on a side is rare, and is not tested.
FEWEST_REQUESTS = 5
MOST_EXPLAINED = 5
CHANGED = (Verdict.REGRESSED, Verdict.IMPROVED)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EndpointOutcome:
    """`rrbstats.Endpoints` documents the fields, and adds the ways to show them."""

    overall: Outcome
    metric: Metric
    rows: Sequence[Row]
    shares: dict[str, float]
    requests: dict[str, tuple[int, int]]
    other_changes: Sequence[Row]
    rare: list[str]
    baseline_only: list[str]
    candidate_only: list[str]
    lost: list[str]


def by_endpoint(overall: Outcome, metric_name: str | None) -> EndpointOutcome:
    metric = _chosen_metric(overall, metric_name)
    sides = _with_endpoints(overall.sides, metric.quantity)
    a, b = Tally(sides.a, metric.quantity), Tally(sides.b, metric.quantity)
    common = [name for name in a.requests if name in b.requests]
    frequent = {name for name in common if min(a.requests[name], b.requests[name]) >= FEWEST_REQUESTS}
    rows = sorted(_rows(overall, metric, frequent), key=_worst_first)
    tested = {row.name for row in rows}
    changed = [row.name for row in rows if row.verdict in CHANGED][:MOST_EXPLAINED]
    return EndpointOutcome(
        overall=overall,
        metric=metric,
        rows=rows,
        shares=_shares(rows, a),
        requests={name: (a.requests[name], b.requests[name]) for name in a.requests | b.requests},
        other_changes=_other_changes(overall, metric, changed),
        rare=[name for name in common if name not in tested],
        baseline_only=[name for name, _ in a.requests.most_common() if name not in b.requests],
        candidate_only=[name for name, _ in b.requests.most_common() if name not in a.requests],
        lost=[name for name in a.requests if _is_lost(name, a, b)],
    )


def loss(row: Row) -> float:
    """Return a row's change, signed so that more is worse."""
    change = row.change
    if math.isnan(change):  # The baseline is zero.
        change = math.inf if row.difference else 0
    return -change if row.metric.quantity.higher_is_better else change


def _chosen_metric(overall: Outcome, name: str | None) -> Metric:
    if overall.is_suite:
        raise InputError("endpoints: these runs are of several benchmarks; select one")
    runs = overall.sides.runs
    for cohort in (overall.baseline, overall.candidate):
        if not any(map(answers, cohort)) and any(run.failures for run in cohort):
            raise InputError(f"endpoints: no request of {cohort.label} succeeded, so there is none to compare")
        if not any(run.requests.endpoints for run in cohort):
            raise InputError(
                f"endpoints: the runs of {cohort.label} do not say which endpoint each request went to. Those of "
                "`rrbstats record`, JMeter and k6 do; a table needs an `endpoint` column; a Rails log needs request ids"
            )
    possible = _quantities_by_endpoint(overall.sides)
    if name is not None:
        metric = metric_named(name, own_quantities(runs))
    elif overall.deciding.metric.quantity in possible:
        metric = overall.deciding.metric
    else:
        metric = Metric(per_request_quantity(runs) or overall.deciding.metric.quantity)
    if metric.quantity not in possible:
        known = listing(Metric(quantity).name for quantity in possible) or "none"
        raise InputError(
            f"metric: these runs have no {metric.name} by endpoint. They have: {known}. "
            "The recorder gives CPU time and Ruby's counts by endpoint where requests run one at a time"
        )
    return metric


def _quantities_by_endpoint(sides: Sides) -> list[Quantity]:
    usable = {quantity: _with_endpoints(sides, quantity) for quantity in quantities_of(sides.runs)}
    return [quantity for quantity, held in usable.items() if held.a and held.b]


def _with_endpoints(sides: Sides, quantity: Quantity) -> Sides:
    return sides.without([run for run in sides.runs if not has_endpoints(run, quantity)])


def _rows(overall: Outcome, metric: Metric, names: Collection[str]) -> list[Row]:
    """Test those of the endpoints that enough runs have, as one family."""
    sides, quantity = _with_endpoints(overall.sides, metric.quantity), metric.quantity.name
    values = {run: run.requests.endpoints.split(run.samples[quantity]) for run in sides.runs if run.requests.endpoints}
    fewest_runs = min(2, len(sides.a), len(sides.b))
    obstacle = obstacle_of_runs(metric.quantity, sides)

    unlike = unlike_answers(overall.sides)
    failing = {seen.endpoint for seen in unlike if seen.is_failure}
    redirected = {seen.endpoint for seen in unlike if not seen.is_failure}

    def part(run: Run, name: str) -> Run:
        return replace(run, samples={quantity: values[run][name]}, requests=Requests(), redirects=0)

    family = []
    for name in sorted(names):
        held = sides.without([run for run in sides.runs if name not in values[run]])
        if min(len(held.a), len(held.b)) < fewest_runs:
            continue
        parts = Sides([part(run, name) for run in held.a], [part(run, name) for run in held.b], held.paired)
        # The looks of a recording that could stop early are those of all its rounds.
        [row] = Tester(overall.options).rows(parts, [metric], level_of=sides)
        reason = MORE_REDIRECTS if name in redirected else row.obstacle or obstacle
        fails_more = overall.deciding.fails_more or name in failing
        family.append((replace(row, name=name, obstacle=reason, fails_more=fails_more), sides))
    return judge(family, overall.options, families=overall.candidates)


def _worst_first(row: Row) -> tuple[bool, float]:
    return row.verdict != Verdict.REGRESSED, -loss(row)


def _shares(rows: Sequence[Row], baseline: Tally) -> dict[str, float]:
    """Return each endpoint's part of the change in the mean over all of them, at the baseline's mix."""
    parts = {row.name: baseline.requests[row.name] * row.difference for row in rows}
    total = math.fsum(parts.values())
    if not total or rows[0].metric.percentile is not None:
        return dict.fromkeys(parts, math.nan)
    return {name: part / total for name, part in parts.items()}


def _other_changes(overall: Outcome, metric: Metric, names: list[str]) -> list[Row]:
    """Return what else changed at these endpoints, which may be the cause."""
    if not names:
        return []
    rows = []
    has_speed = metric.quantity.is_speed  # One way to say how fast it went is enough.
    for quantity in _quantities_by_endpoint(overall.sides):
        if quantity != metric.quantity and not (quantity.is_speed and has_speed):
            rows += [row for row in _rows(overall, Metric(quantity), names) if row.verdict in CHANGED]
            has_speed = has_speed or quantity.is_speed
    return rows


def _is_lost(name: str, a: Tally, b: Tally) -> bool:
    """Tell whether the candidate has next to none of an endpoint's requests, where it should have many."""
    expected = a.requests[name] * b.requests.total() / a.requests.total()
    in_every_run = all(name in totals for totals in a.of_runs)
    is_untested = b.requests[name] < FEWEST_REQUESTS
    return in_every_run and is_untested and expected >= FEWEST_REQUESTS and b.requests[name] < expected / 5
