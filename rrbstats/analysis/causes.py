"""A comparison query by query, and method by method."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.breakdown import BreakdownOutcome, judged, rows_of_samples, rows_of_shares, shares_of
from rrbstats.analysis.endpoint_mix import counts_by_run, requests_by_endpoint
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.renames import new_names
from rrbstats.errors import InputError, suggest
from rrbstats.runs import Run
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import ALLOCATIONS, CPU, DB_TIME, QUERIES, REQUEST
from rrbstats.runs.run import answers

# The times of queries and of methods share one budget of false alarms.
FAMILIES_OF_TIMES = 2


class _Amount(NamedTuple):
    """How much of something one line of the app accounts for in one run."""

    name: str
    source: str
    amount: float


def by_query(overall: Outcome, metric_name: str = QUERIES.name, endpoint: str | None = None) -> BreakdownOutcome:
    if metric_name not in (QUERIES.name, DB_TIME.name):
        raise InputError(f"metric: a query has no {metric_name!r}. {suggest(str(metric_name), ['queries', 'db_time'])}")
    sides = _having(
        overall, lambda run: run.profile.queries is not None, "ruby_stats = true, on an app with Active Record"
    )
    if endpoint is not None:
        known = {query.endpoint for run in sides.runs for query in run.profile.queries or ()} - {""}
        if endpoint not in known:
            raise InputError(f"endpoint: no query is known to come from {endpoint!r}. {suggest(endpoint, known)}")
        sides = sides.without([run for run in sides.runs if endpoint not in counts_by_run([run])[0]])
    is_time = metric_name == DB_TIME.name
    mix = {endpoint: 1.0} if endpoint is not None else _mix(sides.runs)
    amounts = {run: list(_queries_a_request(run, mix, is_time)) for run in sides.runs}
    if not is_time:
        return _counted(overall, sides, "query", Metric(QUERIES), amounts)
    if any(run.profile.work for run in sides.runs):
        raise InputError("metric: runs of tests have no times")
    whole = Metric(REQUEST if all(REQUEST.name in run.samples for run in sides.runs) else CPU)
    shares = {run: {name: time / run.value(whole) for name, time in _by_name(amounts[run]).items()} for run in amounts}
    rows = rows_of_shares(overall, sides, Metric(DB_TIME), whole, shares)
    return _outcome(overall, sides, "query", Metric(DB_TIME), rows, amounts, FAMILIES_OF_TIMES)


def by_method(overall: Outcome) -> BreakdownOutcome:
    if all(run.profile.work for run in overall.sides.runs):
        return _allocations_by_method(overall)
    sides = _having(overall, lambda run: bool(run.profile.stacks) and CPU.name in run.samples, "profile = true")
    sizes = {run: sum(stack.samples for stack in run.profile.stacks) for run in sides.runs}
    amounts = {
        run: [_Amount(*stack.owner, stack.samples / sizes[run]) for stack in run.profile.stacks] for run in sizes
    }
    amounts = _under_new_names(sides, amounts, lambda run: run.value(Metric(CPU)))
    shares = {run: _by_name(each) for run, each in amounts.items()}
    one_sample = float(np.mean([1 / size for size in sizes.values()]))
    rows = rows_of_shares(overall, sides, Metric(CPU), Metric(CPU), shares, one_sample)
    return _outcome(overall, sides, "method", Metric(CPU), rows, amounts, FAMILIES_OF_TIMES)


def _allocations_by_method(overall: Outcome) -> BreakdownOutcome:
    amounts = {
        run: [_Amount(*stack.owner, stack.samples / answers(run)) for stack in run.profile.stacks]
        for run in overall.sides.runs
    }
    amounts = _under_new_names(overall.sides, amounts, lambda _: 1)
    return _counted(overall, overall.sides, "method", Metric(ALLOCATIONS), amounts)


def _under_new_names(
    sides: Sides, amounts: dict[Run, list[_Amount]], unit: Callable[[Run], float]
) -> dict[Run, list[_Amount]]:
    """Give a renamed method the candidate's name and line on both sides. `unit` turns a run's amounts into costs."""
    units = {run: unit(run) for run in sides.runs}
    before, after = (
        _by_name(each._replace(amount=each.amount * units[run] / len(side)) for run in side for each in amounts[run])
        for side in (sides.a, sides.b)
    )
    lines = _by_source(amounts, sides.b)
    moved = {old: (new, line_that_gained((), lines[new].items())) for old, new in new_names(before, after).items()}
    return {
        run: [_Amount(*moved.get(name, (name, source)), amount) for name, source, amount in each]
        for run, each in amounts.items()
    }


def _counted(
    overall: Outcome, sides: Sides, kind: str, metric: Metric, amounts: dict[Run, list[_Amount]]
) -> BreakdownOutcome:
    totals = {run: _by_name(each) for run, each in amounts.items()}
    names = {name for each in totals.values() for name in each}
    samples = {run: {name: np.array([round(totals[run].get(name, 0), 9)]) for name in names} for run in sides.runs}
    rows = rows_of_samples(overall, sides, metric, samples, names)
    return _outcome(overall, sides, kind, metric, rows, amounts, FAMILIES_OF_TIMES)


def _having(overall: Outcome, has_it: Callable[[Run], bool], how: str) -> Sides:
    sides = overall.sides.without([run for run in overall.sides.runs if not has_it(run)])
    if not (sides.a and sides.b):
        raise InputError(f"the runs of both sides must be recorded with {how}")
    return sides


def _mix(runs: Sequence[Run]) -> dict[str, float]:
    """Return each endpoint's weight, so that a round with one more request to a page does not have more queries."""
    requests, runs_with = requests_by_endpoint(runs), Counter(name for each in counts_by_run(runs) for name in each)
    return {name: count / requests.total() * len(runs) / runs_with[name] for name, count in requests.items()}


def _queries_a_request(run: Run, mix: dict[str, float], is_time: bool) -> Iterator[_Amount]:
    [requests] = counts_by_run([run])
    # Under several load threads no query has an endpoint.
    weights = {name: mix.get(name, 0) / count for name, count in requests.items()} | {"": 1 / answers(run)}
    for query in run.profile.queries or ():
        if weight := weights.get(query.endpoint):
            yield _Amount(query.shape, query.source, weight * (query.seconds if is_time else query.executions))


def _by_name(amounts: Iterable[_Amount]) -> dict[str, float]:
    totals: defaultdict[str, float] = defaultdict(float)
    for name, _, amount in amounts:
        totals[name] += amount
    return totals


def _outcome(
    overall: Outcome,
    sides: Sides,
    kind: str,
    metric: Metric,
    rows: Iterator[Row],
    amounts: dict[Run, list[_Amount]],
    families: int,
) -> BreakdownOutcome:
    ranked = judged(overall, sides, kind, rows, lambda row: row.difference, families)
    before, after = (_by_source(amounts, side) for side in (sides.a, sides.b))
    sources = {row.name: line_that_gained(before[row.name].items(), after[row.name].items()) for row in ranked}
    shares = shares_of({row.name: row.difference for row in ranked})
    return BreakdownOutcome(overall=overall, metric=metric, rows=ranked, shares=shares, kind=kind, sources=sources)


def _by_source(amounts: dict[Run, list[_Amount]], runs: Sequence[Run]) -> dict[str, dict[str, float]]:
    found: defaultdict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for run in runs:
        for name, source, amount in amounts[run]:
            found[name][source] += amount / len(runs)
    return found


def line_that_gained(before: Iterable[tuple[str, float]], after: Iterable[tuple[str, float]]) -> str:
    """Return the busiest line of the file that gained most, or in a fall, lost most. Lines move between commits."""
    less: defaultdict[str, float] = defaultdict(float)
    more: defaultdict[str, float] = defaultdict(float)
    for totals, amounts in ((less, before), (more, after)):
        for source, amount in amounts:
            totals[source] += amount
    if sum(more.values()) < sum(less.values()):
        less, more = more, less
    gains: defaultdict[str, float] = defaultdict(float)
    for sign, totals in ((1, more), (-1, less)):
        for source, amount in totals.items():
            gains[source.rpartition(":")[0]] += sign * amount
    return max(more, key=lambda line: (gains[line.rpartition(":")[0]], more[line] - less.get(line, 0)), default="")
