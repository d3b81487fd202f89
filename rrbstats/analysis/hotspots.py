"""The N+1s that an app has today."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rrbstats.analysis.endpoint_mix import requests_by_endpoint
from rrbstats.errors import InputError
from rrbstats.runs import Run
from rrbstats.runs.work import Work

# A server's runs do not tell a loop from two calls of one helper, so it takes more repeats to count.
FEWEST_UNDER_A_SERVER = 3


class Hotspot(NamedTuple):
    """A query that one line repeats: the page or job where it does so most, how often, and the others."""

    name: str
    shape: str
    times: float
    source: str
    others: list[str]


def in_work(work: Iterable[Work]) -> list[Hotspot]:
    return _ranked(
        Hotspot(each.name, query.shape, query.times, query.source, [])
        for each in work
        for query in each.queries
        if query.is_n_plus_one
    )


def in_runs(runs: Sequence[Run]) -> list[Hotspot]:
    if work := [each for run in runs for each in run.profile.work]:
        return in_work(work)
    runs = [run for run in runs if any(query.endpoint for query in run.profile.queries or ())]
    if not runs:
        raise InputError("these runs have no queries by page. Record with ruby_stats = true and load_threads = 1")
    return _ranked(_repeated(runs))


def _repeated(runs: Sequence[Run]) -> Iterator[Hotspot]:
    requests, totals = requests_by_endpoint(runs), Counter[tuple[str, str, str]]()
    for query in (query for run in runs for query in run.profile.queries or ()):
        totals[query.endpoint, query.shape, query.source] += query.executions
    for (name, shape, source), total in totals.items():
        times = total / requests[name] if requests[name] else 0
        if times >= FEWEST_UNDER_A_SERVER and shape.upper().startswith("SELECT"):
            yield Hotspot(name, shape, times, source, [])


def _ranked(found: Iterable[Hotspot]) -> list[Hotspot]:
    """One line is mended once, however many pages suffer from it."""
    groups: defaultdict[tuple[str, str], list[Hotspot]] = defaultdict(list)
    for each in sorted(found, key=lambda each: (-each.times, each.name, each.source, each.shape)):
        groups[each.source, each.shape].append(each)
    return [
        worst._replace(others=list(dict.fromkeys(each.name for each in rest if each.name != worst.name)))
        for worst, *rest in groups.values()
    ]
