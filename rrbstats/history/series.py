"""A history: points in order, such as commits, and the series of values that were measured at them."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rrbstats.errors import InputError, suggest
from rrbstats.runs.findings import Finding
from rrbstats.runs.metrics import Metric
from rrbstats.stats import Floats

# Finding steps takes time with the square of a series' length.
MOST_POINTS = 10_000
MOST_VALUES = 5_000_000
SHORTEST_HASH = 7


class Point(NamedTuple):
    """A commit, a day or a version. `moment` is its Unix time, where that is known."""

    label: str
    commit: str | None = None
    moment: float | None = None


class Benchmark(NamedTuple):
    """What a series measures. `higher_is_better` is None where nothing says.

    Of runs it has its `metric`, and of a table its `column`.
    """

    name: str
    unit: str = ""
    higher_is_better: bool | None = None
    metric: Metric | None = None
    column: str = ""


class Observation(NamedTuple):
    """One run's value. `point` is its point's label."""

    point: str
    benchmark: Benchmark
    machine: str
    value: float


@dataclass(frozen=True, eq=False)
class Series:
    """One benchmark on one machine: a value for each point of the history, and NaN where it has none."""

    name: str
    benchmark: Benchmark
    machine: str
    values: Floats


@dataclass(frozen=True)
class History:
    """`order` says in words what put the points in order, and `unused` names the columns that play no part."""

    points: Sequence[Point]
    series: Sequence[Series]
    order: str
    findings: Sequence[Finding] = ()
    unused: Sequence[str] = ()


def index_of(label: str, points: Sequence[Point]) -> int:
    """Return the first point with this label, or with a commit that starts with it."""
    places = [place for place, point in enumerate(points) if point.label == label]
    if len(label) >= SHORTEST_HASH:
        places += [place for place, point in enumerate(points) if (point.commit or "").startswith(label)]
    if not places:
        raise InputError(
            f"since: no point is called {label!r}. {suggest(label, (each.label for each in points[::-1]))}"
        )
    return places[0]


def recent_points(points: Sequence[Point], recent: int) -> int:
    """Widen the last `recent` points to whole commits: a commit stays recent for as long as it is measured again."""
    start = max(0, len(points) - recent)
    while start and points[start].commit and points[start - 1].commit == points[start].commit:
        start -= 1
    return max(recent, len(points) - start)


def check_size(points: int, series: int = 1) -> None:
    if points > MOST_POINTS:
        raise InputError(f"it has {points:,} points, and the limit is {MOST_POINTS:,}. Give the latest ones")
    if points * series > MOST_VALUES:
        raise InputError(f"its series of {points:,} points hold more values than the limit of {MOST_VALUES:,}")


def gathered(points: Sequence[Point], observations: Iterable[Observation]) -> list[Series]:
    """Take the median of each point's runs. Machines differ in speed, so each has a series of its own."""
    places = {point.label: place for place, point in enumerate(points)}
    cells: dict[tuple[Benchmark, str], dict[int, list[float]]] = {}
    for point, benchmark, machine, value in observations:
        if (benchmark, machine) not in cells:
            check_size(len(points), len(cells) + 1)
            cells[benchmark, machine] = {}
        cells[benchmark, machine].setdefault(places[point], []).append(value)
    if not cells:
        raise InputError("it has no values")
    has_machines = len({machine for _, machine in cells}) > 1
    series = []
    for (benchmark, machine), by_place in cells.items():
        values = np.full(len(points), np.nan)
        values[list(by_place)] = [statistics.median(runs) for runs in by_place.values()]
        name = f"{benchmark.name} on {machine or 'an unknown machine'}" if has_machines else benchmark.name
        series.append(Series(name, benchmark, machine, values))
    return series
