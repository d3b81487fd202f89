"""ruby-bench (once yjit-bench). One process, an executable running a benchmark, is a run."""

from typing import Any

from msgspec import Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import flat_keys, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, Run


class _Record(Struct):
    bench: list[float]
    warmup: list[float] = []
    rss: float | None = None
    RUBY_DESCRIPTION: str | None = None


def recognises(file: File) -> bool:
    is_whole_output = "raw_data" in file.fields and "metadata" in file.fields
    is_one_record = "bench" in file.fields and "RUBY_DESCRIPTION" in file.fields
    return is_whole_output or is_one_record


def read(file: File) -> list[Run]:
    if "raw_data" not in file.fields:
        return [_run(file.fields, "", {})]
    executables = shaped(file.fields["raw_data"], dict[str, dict[str, Any]], "raw_data")
    runs = []
    for place, (executable, benchmarks) in enumerate(executables.items()):
        for name, record in benchmarks.items():
            keys = {"executable": executable, "benchmark": name}
            runs.append(_run(record, f"raw_data.{executable}.{name}.", keys, first=place == 0))
    return runs


def _run(content: Any, prefix: str, keys: dict[str, str], first: bool = False) -> Run:
    record = shaped(content, _Record, prefix.rstrip("."))
    times = measurements(record.bench, f"{prefix}bench")
    warmup = measurements(record.warmup, f"{prefix}warmup")
    if not len(times):
        raise InputError(f"{prefix}bench: it holds no time")
    settings = flat_keys(keys)
    return Run(
        samples=present(time=times, memory=record.rss),
        settings=settings,
        environment=flat_keys({"RUBY_DESCRIPTION": record.RUBY_DESCRIPTION}),
        causes={"executable": (ANY_CAUSE,), "RUBY_DESCRIPTION": ("Ruby",)},
        benchmark=str(settings["benchmark"]) if keys else None,
        is_baseline=first,
        seconds=times.sum() + warmup.sum(),
    )
