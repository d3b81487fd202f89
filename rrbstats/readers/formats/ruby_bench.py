"""ruby-bench (once yjit-bench). One process, an executable running a benchmark, is a run."""

from typing import Any

from msgspec import Struct

from rrbstats.errors import InputError, listing
from rrbstats.readers.fields import configured, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, LeftOut, Load, Recording, Run

# What harness-bips stores in place of times.
PLACEHOLDER = [1.0]
_CAUSES = {"executable": (ANY_CAUSE,), "RUBY_DESCRIPTION": ("Ruby",)}


class _Process(Struct):
    rss: float | None = None


class _Record(Struct):
    bench: list[float]
    warmup: list[float] = []
    rss: float | None = None
    RUBY_DESCRIPTION: str | None = None
    bench_by_ractors: dict[str, list[float]] = {}
    warmup_by_ractors: dict[str, list[float]] = {}
    results_by_ractors: dict[str, _Process] = {}


def recognises(file: File) -> bool:
    is_whole_output = "raw_data" in file.fields and "metadata" in file.fields
    is_one_record = "bench" in file.fields and "RUBY_DESCRIPTION" in file.fields
    return is_whole_output or is_one_record


def read(file: File) -> list[Run]:
    if "raw_data" not in file.fields:
        return _runs(file, file.fields, "", {})
    executables = shaped(file.fields["raw_data"], dict[str, dict[str, Any]], "raw_data")
    every_name = set().union(*executables.values())
    runs = []
    for place, (executable, benchmarks) in enumerate(executables.items()):
        # Every executable is given every benchmark, and one that fails leaves no record.
        if failed := sorted(every_name - benchmarks.keys()):
            file.missing.append(f"{executable!r} has no run of {listing(map(repr, failed), most=3)}")
        for name, record in benchmarks.items():
            keys = {"executable": executable, "benchmark": name}
            runs += _runs(file, record, f"raw_data.{executable}.{name}.", keys, first=place == 0)
    return runs


def _runs(file: File, content: Any, prefix: str, keys: dict[str, str], first: bool = False) -> list[Run]:
    """Return a record's run, or one for each count of Ractors, whose times `bench` mixes."""
    record = shaped(content, _Record, prefix.rstrip("."))
    if not record.bench_by_ractors:
        if record.bench == PLACEHOLDER:
            file.missing.append(f"{prefix}bench: [1.0] is a placeholder, from a harness that stores no times")
            return []
        return [_run(record, prefix, "", keys, first)]
    runs = []
    # Where one process ran several counts, its memory is that of none of them.
    shared = _Process(record.rss if len(record.bench_by_ractors) == 1 else None)
    for count, times in record.bench_by_ractors.items():
        ractors = "1 Ractor" if count == "1" else f"{count} Ractors"
        name = f"{keys['benchmark']} ({ractors})" if keys else ractors
        rss = record.results_by_ractors.get(count, shared).rss
        part = _Record(times, record.warmup_by_ractors.get(count, []), rss, record.RUBY_DESCRIPTION)
        runs.append(_run(part, prefix, f"_by_ractors.{count}", keys | {"benchmark": name, "ractors": count}, first))
    return runs


def _run(record: _Record, prefix: str, suffix: str, keys: dict[str, str], first: bool) -> Run:
    """`prefix` and `suffix` complete the names of its fields, for errors."""
    times = measurements(record.bench, f"{prefix}bench{suffix}")
    warmup = measurements(record.warmup, f"{prefix}warmup{suffix}")
    if not len(times):
        raise InputError(f"{prefix}bench{suffix}: it holds no time")
    configuration = configured(keys, {"RUBY_DESCRIPTION": record.RUBY_DESCRIPTION}, _CAUSES, is_baseline=first)
    load = Load(left_out=(LeftOut("warm-up iterations", len(warmup), "left_out"),) if len(warmup) else ())
    recording = Recording(seconds=times.sum() + warmup.sum())
    samples = present(time=times, memory=record.rss)
    return Run(samples=samples, load=load, configuration=configuration, recording=recording)
