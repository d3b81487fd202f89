"""pytest-benchmark's JSON. A benchmark's rounds share one process, so a file holds one run of each benchmark."""

from typing import Any

from msgspec import Struct

from rrbstats.readers.fields import configured, first_has_key, measurements, present, shaped, unix_seconds
from rrbstats.readers.file import File
from rrbstats.runs import Recording, Run

_CAUSES = {
    **dict.fromkeys(["python_version", "python_implementation"], ("Python",)),
    **dict.fromkeys(["node", "machine", "system"], ("machine",)),
}


class _Stats(Struct):
    mean: float
    data: list[float] = []  # `--benchmark-save` leaves out the rounds.


class _Benchmark(Struct):
    fullname: str
    stats: _Stats


class _File(Struct):
    benchmarks: list[_Benchmark]
    machine_info: dict[str, Any] = {}
    datetime: str = ""


def recognises(file: File) -> bool:
    return first_has_key(file.fields.get("benchmarks"), "fullname") or "machine_info" in file.fields


def read(file: File) -> list[Run]:
    content = shaped(file.fields, _File)
    machine = {key: value for key, value in content.machine_info.items() if key in _CAUSES}
    return [
        Run(
            samples=present(time=measurements(each.stats.data or [each.stats.mean], f"benchmarks[{index}].stats")),
            configuration=configured({"benchmark": each.fullname}, machine, _CAUSES),
            recording=Recording(started=unix_seconds(content.datetime)),
        )
        for index, each in enumerate(content.benchmarks)
    ]
