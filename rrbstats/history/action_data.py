"""The data.js of github-action-benchmark: suites of entries, each a commit with its benchmarks' values."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from rrbstats.history import names
from rrbstats.history.order import visits
from rrbstats.history.series import Benchmark, History, Observation, Point, gathered
from rrbstats.readers.content import parse_json
from rrbstats.readers.fields import LARGEST_VALUE, shaped, unix_seconds
from rrbstats.readers.file import File

FILE_NAME = "data.js"
_PREFIX = b"window.BENCHMARK_DATA"
_STATED_DIRECTION = {"customBiggerIsBetter": True, "customSmallerIsBetter": False}


class _Commit(Struct):
    id: str
    timestamp: str | None = None


class _Bench(Struct):
    name: str
    value: Any = None
    unit: str | None = None


class _Entry(Struct):
    commit: _Commit
    date: float
    benches: list[_Bench]
    tool: str | None = None


def recognises(file: File) -> bool:
    """With `external-data-json-path` the action writes the same as plain JSON."""
    return file.head.lstrip().startswith(_PREFIX) or {"entries", "lastUpdate"} <= file.fields.keys()


def read(file: File) -> History:
    document = file.json or parse_json(file.data.partition(b"=")[2].strip().removesuffix(b";"))
    suites = shaped(shaped(document, dict[str, object]).get("entries"), dict[str, list[_Entry]], "entries")
    # Early versions of the action wrote no tool.
    tools = {suite: entry.tool for suite, entries in suites.items() for entry in entries if entry.tool}
    runs = sorted(((suite, entry) for suite in suites for entry in suites[suite]), key=lambda run: run[1].date)
    points = visits((_point(entry), suite, entry.date / 1000) for suite, entry in runs)
    observations = [
        Observation(point.label, benchmark, "", value)
        for point, (suite, entry) in zip(points, runs, strict=True)
        for benchmark, value in _values(entry, f"{suite}: " if len(suites) > 1 else "", entry.tool or tools.get(suite))
    ]
    firsts = {point.label: point for point in points}
    in_order = sorted(firsts.values(), key=lambda point: point.moment or 0)
    return History(in_order, gathered(in_order, observations), "by the time of their commits")


def _point(entry: _Entry) -> Point:
    return Point(entry.commit.id, entry.commit.id, unix_seconds(entry.commit.timestamp) or entry.date / 1000)


def _values(entry: _Entry, prefix: str, tool: str | None) -> Iterator[tuple[Benchmark, float]]:
    """The action takes all of JMH's and Go's values as the lower the better, even rates. So the unit decides."""
    seen: Counter[Benchmark] = Counter()
    for bench in entry.benches:
        # Go's further metrics follow a tab.
        benchmark, size = names.in_unit(prefix + bench.name, (bench.unit or "").partition("\t")[0].strip())
        benchmark = benchmark._replace(higher_is_better=_STATED_DIRECTION.get(tool or "", benchmark.higher_is_better))
        seen[benchmark] += 1
        if seen[benchmark] > 1:  # Two packages may each have a benchmark of this name.
            benchmark = benchmark._replace(name=f"{benchmark.name} ({seen[benchmark]})")
        try:
            value = float(str(bench.value))
        except ValueError:
            continue
        if 0 < value <= LARGEST_VALUE or (value == 0 and not names.is_time(benchmark)):
            yield benchmark, value * size
