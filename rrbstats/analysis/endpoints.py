"""A comparison endpoint by endpoint. Each endpoint is tested over the same runs, to which it adds none."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rrbstats.analysis.breakdown import CHANGED, BreakdownOutcome, judged, rows_of_samples, shares_of
from rrbstats.analysis.endpoint_mix import requests_by_endpoint
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.pairing import Sides
from rrbstats.errors import InputError, listing
from rrbstats.runs import Run
from rrbstats.runs.metrics import Metric, metric_named
from rrbstats.runs.quantities import QUERIES, Quantity
from rrbstats.runs.run import answers, has_endpoints, own_quantities, per_request_quantity, quantities_of
from rrbstats.stats import Floats
from rrbstats.stats.intervals import Estimate, contrast

# An endpoint with fewer requests on a side is rare, and is not tested. Queries hardly vary, and need fewer.
FEWEST_REQUESTS, FEWEST_COUNTED = 5, 2
MOST_EXPLAINED = 5
# The share of healthy comparisons in which the requests of some endpoint seem to differ.
SUSPECT_LEVEL = 0.02


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EndpointOutcome(BreakdownOutcome):
    """`rrbstats.Endpoints` documents the fields, and adds the ways to show them."""

    requests: dict[str, tuple[int, int]]
    other_changes: Sequence[Row]
    rare: list[str]
    baseline_only: list[str]
    candidate_only: list[str]


def by_endpoint(overall: Outcome, metric_name: str | None) -> EndpointOutcome:
    metric = _chosen_metric(overall, metric_name)
    sides = _with_endpoints(overall.sides, metric.quantity)
    a, b = requests_by_endpoint(sides.a), requests_by_endpoint(sides.b)
    common = [name for name in a if name in b]
    fewest = FEWEST_COUNTED if metric.quantity == QUERIES or sides.a[0].profile.work else FEWEST_REQUESTS
    frequent = {name for name in common if min(a[name], b[name]) >= fewest}
    rows = _rows(overall, metric, frequent)
    tested = {row.name for row in rows}
    changed = [row.name for row in rows if row.verdict in CHANGED][:MOST_EXPLAINED]
    return EndpointOutcome(
        overall=overall,
        metric=metric,
        rows=rows,
        shares=_shares(rows, a),
        requests={name: (a[name], b[name]) for name in a | b},
        other_changes=_other_changes(overall, metric, changed),
        rare=[name for name in common if name not in tested],
        baseline_only=[name for name, _ in a.most_common() if name not in b],
        candidate_only=[name for name, _ in b.most_common() if name not in a],
    )


def requests_differ(endpoints: EndpointOutcome, name: str) -> bool:
    """Tell whether an endpoint's sides differ by more than the luck of which requests they happened to get.

    This takes each request as evidence, so it can clear an endpoint but never convict one.
    """
    a, b = values_at(endpoints, name)
    if min(a.min(), b.min()) > 0:
        a, b = np.log(a), np.log(b)
    lowest = min(a.min(), b.min())
    found = contrast(Estimate.mean_of(a - lowest), Estimate.mean_of(b - lowest))
    return found.no_spread or found.p_value < SUSPECT_LEVEL / len(endpoints.rows)


def values_at(endpoints: EndpointOutcome, name: str) -> tuple[Floats, Floats]:
    """Return the value of each request to one endpoint, for the baseline and for the candidate."""
    quantity = endpoints.metric.quantity
    sides = _with_endpoints(endpoints.overall.sides, quantity)
    a, b = (np.concatenate([_split(run, quantity).get(name, []) for run in side]) for side in (sides.a, sides.b))
    return a, b


def _split(run: Run, quantity: Quantity) -> dict[str, Floats]:
    return run.requests.endpoints.split(run.samples[quantity.name]) if run.requests.endpoints else {}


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
    sides = _with_endpoints(overall.sides, metric.quantity)
    samples = {run: _split(run, metric.quantity) for run in sides.runs}
    return judged(
        overall, sides, "endpoint", rows_of_samples(overall, sides, metric, samples, names), lambda row: row.loss
    )


def _shares(rows: Sequence[Row], baseline: Counter[str]) -> dict[str, float]:
    """Shares are of the change in the mean at the baseline's mix. Percentiles do not add up, and have none."""
    return shares_of({row.name: baseline[row.name] * row.difference * (row.metric.percentile is None) for row in rows})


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
