"""benchmark-ips: the JSON of `json!` and `save!`, and its console text. An execution is one run of each entry."""

import re
from statistics import fmean
from typing import Annotated

from msgspec import Meta, Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import configured, first_has_key, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats import ips_console
from rrbstats.readers.formats.rrb_keys import causes_of
from rrbstats.runs import ANY_CAUSE, Origin, Run, Value
from rrbstats.runs.quantities import ITERATIONS

_RUBY = re.compile(r"\b(j|truffle)?ruby (?P<version>\d+\.\d+\.\d+)\S{0,40} .{0,200}\[\S{1,60}\]")


class _Entry(Struct):
    name: str | int | float
    ips: float


class _Saved(Struct):
    item: str | int | float
    samples: Annotated[list[float], Meta(min_length=1)]


def recognises_json(file: File) -> bool:
    is_saved = first_has_key(file.json, "measured_us") and first_has_key(file.json, "samples")
    return is_saved or first_has_key(file.json, "ips")


def read_json(file: File) -> list[Run]:
    rates: dict[str, list[float]] = {}
    for label, rate in _json_entries(file):
        if str(label) in rates:
            raise ips_console.comes_twice(str(label))
        rates[str(label)] = [rate]
    return _runs(rates, {})


def _json_entries(file: File) -> list[tuple[object, float]]:
    if first_has_key(file.json, "ips"):
        return [(entry.name, entry.ips) for entry in shaped(file.json, list[_Entry])]
    return [(each.item, fmean(measurements(each.samples, "samples"))) for each in shaped(file.json, list[_Saved])]


def recognises_text(file: File) -> bool:
    return any(ips_console.OPENING.match(line) or ips_console.RATE.search(line) for line in file.first_lines)


def read_text(file: File) -> list[Run]:
    rates, unfinished = ips_console.entries(file.text)
    if not rates:
        raise InputError("this output of benchmark-ips has no result, so it failed or the file is cut short")
    for label in unfinished:
        file.missing.append(f"the entry {label!r} has no result")
    ruby = _RUBY.search(file.text)
    return _runs(rates, {"RUBY_VERSION": ruby["version"], "RUBY_DESCRIPTION": ruby[0]} if ruby else {})


def _runs(rates: dict[str, list[float]], environment: dict[str, Value]) -> list[Run]:
    # The entries of a file are usually rivals at one job.
    causes = causes_of(environment) | ({"benchmark": (ANY_CAUSE,)} if len(rates) > 1 else {})
    runs: list[Run] = []
    for label, executions in rates.items():
        configuration = configured({"benchmark": label}, environment, causes, is_baseline=not runs and len(rates) > 1)
        for number, rate in enumerate(executions, 1):
            origin = Origin(number=number if len(executions) > 1 else None)
            samples = present(throughput=rate)
            runs.append(Run(samples=samples, own_quantities=(ITERATIONS,), origin=origin, configuration=configuration))
    return runs
