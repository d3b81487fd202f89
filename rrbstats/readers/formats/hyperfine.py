"""hyperfine's `--export-json`. Each execution of a command is a run."""

from typing import Any

from msgspec import Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import first_has_key, flat_keys, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, Run, Value


class _Result(Struct):
    command: str
    times: list[float]
    exit_codes: list[int | None] | None = None
    memory_usage_byte: list[float] | None = None
    parameters: dict[str, Any] = {}


def recognises(file: File) -> bool:
    return first_has_key(file.fields.get("results"), "command")


def read(file: File) -> list[Run]:
    runs: list[Run] = []
    names: list[str] = []
    for index, result in enumerate(shaped(file.fields["results"], list[_Result], "results")):
        times = measurements(result.times, f"results[{index}].times")
        memory = measurements(result.memory_usage_byte or [], f"results[{index}].memory_usage_byte")
        codes = [0] * len(times) if result.exit_codes is None else result.exit_codes
        if len(codes) != len(times) or len(memory) not in (0, len(times)):
            raise InputError(f"results[{index}]: times, exit_codes and memory_usage_byte differ in length")
        # The same command given twice, as a test of the machine's noise, must stay two cohorts.
        repeats = names.count(result.command)
        names.append(result.command)
        name = f"{result.command} ({repeats + 1})" if repeats else result.command
        settings = _settings(name, result.parameters)
        for place, (seconds, code) in enumerate(zip(times, codes, strict=True)):
            failed = code != 0
            samples = present(
                time=None if failed else seconds,
                memory=None if failed else memory[place : place + 1],
                error_rate=None if result.exit_codes is None else float(failed),
            )
            run = Run(
                samples=samples,
                failures=int(failed),
                settings=settings,
                causes={"command": (ANY_CAUSE,)},
                benchmark=str(settings["benchmark"]),
                is_baseline=index == 0,
                position=len(runs),
                seconds=seconds,
            )
            runs.append(run)
    return runs


def _settings(name: str, parameters: dict[str, Any]) -> dict[str, Value]:
    own = {"command": name, "benchmark": name}
    renamed = {}
    for key, value in parameters.items():
        free_key = f"parameter.{key}" if key in own else key
        renamed[free_key] = value
    return flat_keys(own | renamed)
