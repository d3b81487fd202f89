"""The data.js of github-action-benchmark: suites of entries, each a commit with its benchmarks' values."""

from msgspec import Struct

from rrbstats.history.names import described
from rrbstats.history.series import Benchmark, History, Observation, Point, gathered
from rrbstats.readers.content import parse_json
from rrbstats.readers.fields import measurements, shaped, unix_seconds
from rrbstats.readers.file import File

FILE_NAME = "data.js"
_PREFIX = b"window.BENCHMARK_DATA"
_STATED_DIRECTION = {"customBiggerIsBetter": True, "customSmallerIsBetter": False}


class _Commit(Struct):
    id: str
    timestamp: str | None = None


class _Bench(Struct):
    name: str
    value: float | None
    unit: str = ""


class _Entry(Struct):
    commit: _Commit
    date: float
    tool: str
    benches: list[_Bench]


def recognises(file: File) -> bool:
    """With `external-data-json-path` the action writes the same as plain JSON."""
    return file.head.lstrip().startswith(_PREFIX) or {"entries", "lastUpdate"} <= file.fields.keys()


def read(file: File) -> History:
    document = file.json or parse_json(file.data.partition(b"=")[2].strip().removesuffix(b";"))
    suites = shaped(shaped(document, dict[str, object]).get("entries"), dict[str, list[_Entry]], "entries")
    points: dict[str, Point] = {}
    for entry in sorted((entry for entries in suites.values() for entry in entries), key=lambda entry: entry.date):
        moment = unix_seconds(entry.commit.timestamp) or entry.date / 1000
        points.setdefault(entry.commit.id, Point(entry.commit.id, entry.commit.id, moment))
    observations = []
    for suite, entries in suites.items():
        for entry in entries:
            benches = [bench for bench in entry.benches if bench.value is not None]
            values = measurements([bench.value or 0 for bench in benches], f"{suite}, {entry.commit.id[:10]}: benches")
            for bench, value in zip(benches, values.tolist(), strict=True):
                name = f"{suite}: {bench.name}" if len(suites) > 1 else bench.name
                benchmark, size = _benchmark(name, bench.unit, entry.tool)
                observations.append(Observation(entry.commit.id, benchmark, "", value * size))
    in_order = sorted(points.values(), key=lambda point: point.moment or 0)
    return History(in_order, gathered(in_order, observations), "by the time of their commits")


def _benchmark(name: str, unit: str, tool: str) -> tuple[Benchmark, float]:
    """The action takes all of JMH's and Go's values as the lower the better, even rates. So the unit decides."""
    # Go's further metrics follow a tab, and a tool may go from us to ms between entries.
    unit = unit.partition("\t")[0].strip()
    benchmark, size = described(name, unit)
    direction = _STATED_DIRECTION.get(tool, benchmark.higher_is_better)
    return benchmark._replace(unit=benchmark.unit or unit, higher_is_better=direction), size
