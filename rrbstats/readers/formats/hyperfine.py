"""hyperfine's `--export-json`, of 1.x and of 2.x (schema 2). Each execution of a command is a run."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import first_has_key, flat_keys, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, Configuration, Load, Origin, Recording, Run, Value


class _Result1(Struct):
    """`memory_usage_byte` is not read: it is the highest peak of any command so far, not this execution's."""

    command: str
    times: list[float]
    exit_codes: list[int | None] | None = None
    parameters: dict[str, Any] = {}


class _Seconds(Struct):
    value: float
    unit: Literal["second"]


class _Bytes(Struct):
    value: float
    unit: Literal["byte"]


class _Measurement(Struct):
    time_wall_clock: _Seconds
    exit_code: int | None
    memory_peak_resident: _Bytes | None = None


class _Parameter(Struct):
    value: str


class _Result2(Struct):
    command: str
    measurements: list[_Measurement]
    name: str | None = None
    parameters: dict[str, _Parameter] = {}
    environment: dict[str, str] = {}


class _Execution(NamedTuple):
    seconds: float
    failed: bool | None  # Early versions do not say.
    memory: float | None = None


class _Command(NamedTuple):
    """What both schemas come to."""

    name: str
    executions: list[_Execution]
    parameters: dict[str, Any]
    environment: dict[str, Value]


def recognises(file: File) -> bool:
    metadata = file.fields.get("metadata")
    names_itself = isinstance(metadata, dict) and "hyperfine_version" in metadata
    return names_itself or first_has_key(file.fields.get("results"), "command")


def read(file: File) -> list[Run]:
    commands = _commands(file.fields)
    runs: list[Run] = []
    seen: Counter[str] = Counter()
    for index, command in enumerate(commands):
        # The same command given twice, as a test of the machine's noise, must stay two cohorts.
        seen[command.name] += 1
        name = command.name if seen[command.name] == 1 else f"{command.name} ({seen[command.name]})"
        settings = _settings(name, command.parameters)
        if not command.executions:
            file.leave_out(f"the command {name!r} has no run")
        configuration = Configuration(
            settings=settings,
            environment=command.environment,
            causes={"command": (ANY_CAUSE,)},
            benchmark=str(settings["benchmark"]),
            is_baseline=index == 0,
        )
        for number, (seconds, failed, memory) in enumerate(command.executions, start=1):
            run = Run(
                samples=present(error_rate=1) if failed else present(time=seconds, memory=memory, error_rate=failed),
                load=Load(failures=1 if failed else 0),
                origin=Origin(position=len(runs), number=number if len(commands) > 1 else None),
                configuration=configuration,
                recording=Recording(seconds=seconds),
            )
            runs.append(run)
    return runs


def _commands(document: dict[str, Any]) -> list[_Command]:
    schema = document.get("schema_version")
    if schema not in (None, 2):
        raise InputError(f"schema_version: {schema!r} is unknown; hyperfine 1.x writes none, and 2.0 writes 2")
    read_result = _schema_1 if schema is None else _schema_2
    results = shaped(document.get("results"), list[Any], "results")
    return [read_result(result, f"results[{index}]") for index, result in enumerate(results)]


def _schema_1(content: Any, field: str) -> _Command:
    result = shaped(content, _Result1, field)
    times = measurements(result.times, f"{field}.times")
    failures = [None] * len(times) if result.exit_codes is None else [code != 0 for code in result.exit_codes]
    if len(failures) != len(times):
        raise InputError(f"{field}: times and exit_codes differ in length")
    executions = list(map(_Execution, times, failures))
    return _Command(result.command, executions, result.parameters, {})


def _schema_2(content: Any, field: str) -> _Command:
    result = shaped(content, _Result2, field)
    times = measurements([each.time_wall_clock.value for each in result.measurements], f"{field}.measurements")
    executions = []
    for seconds, each in zip(times, result.measurements, strict=True):
        peak = each.memory_peak_resident
        executions.append(_Execution(seconds, each.exit_code != 0, peak.value if peak else None))
    parameters = {key: parameter.value for key, parameter in result.parameters.items()}
    environment = flat_keys({"command_line": result.command}) | flat_keys(result.environment, "env-")
    # 1.x stores the name in place of the command, so going by the name lets the two schemas be compared.
    return _Command(result.name or result.command, executions, parameters, environment)


def _settings(name: str, parameters: dict[str, Any]) -> dict[str, Value]:
    own = {"command": name, "benchmark": name}
    return flat_keys(own | {f"parameter.{key}" if key in own else key: value for key, value in parameters.items()})
