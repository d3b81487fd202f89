"""pyperf's JSON. Each worker process is a run; its values are already per loop."""

from itertools import count
from typing import Any

from msgspec import Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import configured, first_has_key, flat_keys, measurements, present, shaped, unix_seconds
from rrbstats.readers.file import File
from rrbstats.runs import LeftOut, Load, Origin, Recording, Run

_QUANTITY_OF_UNIT = {"second": "time", "byte": "memory", "integer": "count"}
_CAUSES = {
    **dict.fromkeys(["python_version", "python_implementation"], ("Python",)),
    **dict.fromkeys(["hostname", "cpu_model_name", "platform"], ("machine",)),
    "timeit_stmt": ("statement",),
}


class _Run(Struct):
    values: list[float] = []
    samples: list[float] = []  # Format 5's name for `values`.
    warmups: list[Any] = []
    metadata: dict[str, Any] = {}


class _Benchmark(Struct):
    runs: list[_Run]
    metadata: dict[str, Any] = {}
    common_metadata: dict[str, Any] = {}  # Format 5's name for `metadata`.


class _File(Struct):
    version: str | int
    benchmarks: list[_Benchmark]
    metadata: dict[str, Any] = {}


def recognises(file: File) -> bool:
    return first_has_key(file.fields.get("benchmarks"), "runs")


def read(file: File) -> list[Run]:
    content = shaped(file.fields, _File)
    if content.version not in ("1.0", 6, 5):
        raise InputError(f"version: {content.version!r} is unknown; pyperf wrote 5, 6 or '1.0'")
    runs: list[Run] = []
    # Runs are numbered as `pyperf dump` lists them, so those that only calibrate count too.
    positions = count()
    for index, benchmark in enumerate(content.benchmarks):
        common = content.metadata | benchmark.common_metadata | benchmark.metadata
        if not any(run.values or run.samples for run in benchmark.runs):
            file.missing.append(f"the benchmark {common.get('name', index + 1)!r} has no run")
        for place, run in enumerate(benchmark.runs):
            field = f"benchmarks[{index}].runs[{place}]"
            position = next(positions)
            values = run.values or run.samples
            if not values:
                continue  # It only calibrated the loop count.
            metadata = flat_keys(common | run.metadata)
            unit = str(metadata.get("unit", "second"))
            name = str(metadata.get("name", f"benchmark {index + 1}"))
            if unit not in _QUANTITY_OF_UNIT:
                raise InputError(f"{field}: unit: {unit!r} is not one of {', '.join(_QUANTITY_OF_UNIT)}")
            duration = metadata.get("duration")
            seconds = duration if isinstance(duration, float) and 0 < duration < 1e9 else None
            warm_ups = (LeftOut("warm-up values", len(run.warmups), "left_out"),) if run.warmups else ()
            process = Run(
                samples=present(**{_QUANTITY_OF_UNIT[unit]: measurements(values, f"{field}.values")}),
                load=Load(left_out=warm_ups),
                origin=Origin(position=position, number=place + 1 if len(content.benchmarks) > 1 else None),
                configuration=configured({"benchmark": name}, metadata, _CAUSES),
                recording=Recording(started=unix_seconds(metadata.get("date")), seconds=seconds),
            )
            runs.append(process)
    return runs
