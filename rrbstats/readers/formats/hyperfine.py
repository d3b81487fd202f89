"""hyperfine's `--export-json`, of 1.x and of 2.x (schema 2). Each execution of a command is a run."""

from collections import Counter
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import configured, first_has_key, flat_keys, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, Configuration, Load, Origin, Recording, Run

Unit = TypeVar("Unit")


class _Figure(Struct, Generic[Unit]):
    value: float
    unit: Unit


class _Measurement(Struct):
    time_wall_clock: _Figure[Literal["second"]]
    exit_code: int | None
    memory_peak_resident: _Figure[Literal["byte"]] | None = None


class _Parameter(Struct):
    value: str


class _Result2(Struct):
    command: str
    measurements: list[_Measurement]
    name: str | None = None
    parameters: dict[str, _Parameter] = {}
    environment: dict[str, str] = {}


class _Result(Struct):
    """Schema 1, to which schema 2 is converted. Only that has `peaks` and `environment`.

    `memory_usage_byte` is not read: it is the highest peak of any command so far, not this execution's.
    """

    command: str
    times: list[float]
    exit_codes: list[int | None] | None = None
    parameters: dict[str, Any] = {}
    peaks: dict[int, float] = {}
    environment: dict[str, Any] = {}


def recognises(file: File) -> bool:
    metadata = file.fields.get("metadata")
    names_itself = isinstance(metadata, dict) and "hyperfine_version" in metadata
    return names_itself or first_has_key(file.fields.get("results"), "command")


def read(file: File) -> list[Run]:
    results = _results(file.fields)
    runs: list[Run] = []
    seen: Counter[str] = Counter()
    for index, result in enumerate(results):
        # The same command given twice, as a test of the machine's noise, must stay two cohorts.
        seen[result.command] += 1
        name = result.command if seen[result.command] == 1 else f"{result.command} ({seen[result.command]})"
        configuration = _configuration(name, result, is_baseline=index == 0)
        times, codes = measurements(result.times, f"results[{index}].times"), result.exit_codes
        if codes is not None and len(codes) != len(times):
            raise InputError(f"results[{index}]: times and exit_codes differ in length")
        if not len(times):
            file.missing.append(f"the command {name!r} has no run")
        for place, seconds in enumerate(times):
            failed = None if codes is None else codes[place] != 0  # Early versions do not say.
            measured = {} if failed else present(time=seconds, memory=result.peaks.get(place))
            run = Run(
                samples=measured | present(error_rate=failed),
                load=Load(failures=1 if failed else 0),
                origin=Origin(position=len(runs), number=place + 1 if len(results) > 1 else None),
                configuration=configuration,
                recording=Recording(seconds=seconds),
            )
            runs.append(run)
    return runs


def _results(document: dict[str, Any]) -> list[_Result]:
    schema = document.get("schema_version")
    if schema is None:
        return shaped(document.get("results"), list[_Result], "results")
    if schema != 2:
        raise InputError(f"schema_version: {schema!r} is unknown; hyperfine 1.x writes none, and 2.0 writes 2")
    return list(map(_from_schema_2, shaped(document.get("results"), list[_Result2], "results")))


def _from_schema_2(result: _Result2) -> _Result:
    peaks = [each.memory_peak_resident for each in result.measurements]
    return _Result(
        # 1.x stores the name in place of the command, so going by the name lets the two schemas be compared.
        command=result.name or result.command,
        times=[each.time_wall_clock.value for each in result.measurements],
        exit_codes=[each.exit_code for each in result.measurements],
        parameters={key: parameter.value for key, parameter in result.parameters.items()},
        peaks={place: peak.value for place, peak in enumerate(peaks) if peak},
        environment={"command_line": result.command} | flat_keys(result.environment, "env-"),
    )


def _configuration(name: str, result: _Result, is_baseline: bool) -> Configuration:
    own = {"command": name, "benchmark": name}
    parameters = {f"parameter.{key}" if key in own else key: value for key, value in result.parameters.items()}
    return configured(own | parameters, result.environment, {"command": (ANY_CAUSE,)}, is_baseline)
