"""benchmark-ips: the JSON of `json!` and `save!`, and its console text. A file is one run of each of its entries."""

import re
from statistics import fmean
from typing import Annotated

from msgspec import Meta, Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import first_has_key, flat_keys, measurements, present, shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats.rrb_keys import causes_of
from rrbstats.runs import ANY_CAUSE, Run, Value
from rrbstats.runs.quantities import ITERATIONS

_FACTORS = {suffix: 1000**power for power, suffix in enumerate(["", "k", "M", "B", "T", "Q"])}
# The sign before the error is ±, in whatever way a terminal has mangled it.
_RATE = re.compile(r"(?<!\S)(?P<number>\d{1,15}(\.\d+)?)(?P<suffix>[kMBTQ]?) {1,9}\([^()]{1,20}\) i/s")
_RUBY = re.compile(r"(j|truffle)?ruby (?P<version>\d+\.\d+\.\d+)\S* .*\[\S+\]")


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
    if first_has_key(file.json, "ips"):
        return _runs([(str(entry.name), entry.ips) for entry in shaped(file.json, list[_Entry])], {})
    saved = shaped(file.json, list[_Saved])
    return _runs([(str(entry.item), fmean(measurements(entry.samples, "samples"))) for entry in saved], {})


def recognises_text(file: File) -> bool:
    return any(
        line.startswith(("Warming up ---", "Calculating ---")) or _RATE.search(line) for line in file.first_lines
    )


def read_text(file: File) -> list[Run]:
    reports: list[dict[str, float]] = [{}]
    environment: dict[str, Value] = {}
    line_before = ""
    for line in filter(None, map(str.strip, file.text.splitlines())):
        if line.startswith("Calculating ---"):
            reports.append({})
        elif rate := _RATE.search(line):
            # Early versions put a long label on a line of its own. With `iterations`, the last rate counts.
            label = line[: rate.start()].strip() or line_before
            reports[-1][label] = float(rate["number"]) * _FACTORS[rate["suffix"]]
        elif not environment and (ruby := _RUBY.match(line)):
            environment = {"RUBY_VERSION": ruby["version"], "RUBY_DESCRIPTION": ruby[0]}
        line_before = line
    rates = [pair for report in reports for pair in report.items()]
    if not rates:
        raise InputError("this output of benchmark-ips has no result, so it failed or the file is cut short")
    return _runs(rates, environment)


def _runs(rates: list[tuple[str, float]], environment: dict[str, Value]) -> list[Run]:
    causes = causes_of(environment)
    if len(rates) > 1:  # The entries of a file are usually rivals at one job.
        causes["benchmark"] = (ANY_CAUSE,)
    runs: dict[str, Run] = {}
    for label, rate in rates:
        settings = flat_keys({"benchmark": label})
        name = str(settings["benchmark"])
        if name in runs:
            raise InputError(
                f"the label {name!r} comes twice, which may be two runs or two benchmarks. "
                "Save each execution to a file of its own, and give each benchmark its own label"
            )
        runs[name] = Run(
            samples=present(throughput=rate),
            own_quantities=(ITERATIONS,),
            settings=settings,
            environment=environment,
            causes=causes,
            benchmark=name,
            is_baseline=not runs and len(rates) > 1,
        )
    return list(runs.values())
