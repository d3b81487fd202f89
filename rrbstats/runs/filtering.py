"""A run with only some of its requests. It stays one run, of the same round."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from rrbstats.errors import InputError
from rrbstats.runs.profiles import Profile
from rrbstats.runs.quantities import ERROR_RATE, REQUEST, Quantity
from rrbstats.runs.requests import EndpointColumn, Requests
from rrbstats.runs.run import Run, answers, quantities_of


def of_each_request(run: Run) -> list[Quantity]:
    """Return the quantities of which each request has its own value."""
    rows = len(run.requests.times) or answers(run)
    return [each for each in quantities_of([run]) if each.per_request and len(run.samples[each.name]) == rows]


def holds_for_any_part(quantity: Quantity) -> bool:
    """Throughput and the like are of all of a run's requests, and say nothing of some. Its memory stays what it was."""
    return not (quantity.per_request or quantity.is_speed)


def with_fewer_requests(run: Run, endpoints: Collection[str] | None, skip: int) -> Run:
    """Drop the first `skip` requests, and then those to other `endpoints`."""
    own, requests = of_each_request(run), run.requests
    # A histogram has lost the order, and so has a tool that sorts the times.
    is_unsorted = requests.counts is None and (np.diff(requests.times) < 0).any()
    is_in_order = requests.thread_sizes or is_unsorted or not run.schedule.has_wall_times
    if not own or REQUEST.name in run.pooled or (skip and not is_in_order):
        raise InputError(f"requests: {run.name} does not hold its requests{' in order' * bool(own)}")
    sizes = requests.thread_sizes or (len(run.samples[own[0].name]),)
    # The threads ran side by side, so the first requests are the first of each.
    progress = np.concatenate([np.arange(size) / size for size in sizes])
    kept = np.ones(len(progress), dtype=bool)
    kept[np.argsort(progress, kind="stable")[:skip]] = False

    column, load = requests.endpoints, replace(run.load, is_filtered=True)
    samples = {each.name: run.samples[each.name] for each in quantities_of([run]) if holds_for_any_part(each)}
    if endpoints is not None:
        if column is None:
            raise InputError(f"endpoint: {run.name} does not say which endpoint each request went to")
        kept &= np.isin(column.indices, [place for place, name in enumerate(column.names) if name in endpoints])
        column = replace(
            column, failures=_only(column.failures, endpoints), redirects=_only(column.redirects, endpoints)
        )
        load = replace(load, failures=sum(column.failures.values()), redirects=sum(column.redirects.values()))
        if ERROR_RATE.name in samples:
            samples[ERROR_RATE.name] = np.array([load.failures / max(1, load.failures + kept.sum())])
    if kept.any():
        samples |= {each.name: run.samples[each.name][kept] for each in own}
    in_threads = (int(part.sum()) for part in np.split(kept, np.cumsum(sizes)[:-1]))
    fewer = Requests(
        counts=None if requests.counts is None else requests.counts[kept],
        thread_sizes=tuple(filter(None, in_threads)) if requests.thread_sizes else (),
        endpoints=None
        if column is None
        else EndpointColumn(column.names, column.indices[kept], column.failures, column.redirects),
    )
    # Queries are stored by endpoint, and not by request.
    queries = [each for each in run.profile.queries or () if each.endpoint in (endpoints or ())]
    return replace(run, samples=samples, requests=fewer, load=load, profile=Profile(None if skip else queries or None))


def _only(counts: Mapping[str, int], endpoints: Collection[str]) -> dict[str, int]:
    return {name: count for name, count in counts.items() if name in endpoints}
