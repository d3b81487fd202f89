"""The REF.bench.txt files of derailed_benchmarks' `perf:library`. A line is a process, and so a run."""

import re

from rrbstats.readers.fields import flat_keys, present
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, Configuration, Load, Origin, Recording, Round, Run, Totals

# derailed runs its refs in turn, so the same line of any two files is a pair.
RECORDING = "derailed"
# From 100 seconds on, the first figure fills its column and touches the label.
_LINE = re.compile(
    r"((?P<requests>\d{1,12}) derailed requests\s*)?(\d+\.\d+\s+){3}\(\s*(?P<real>\d{1,12}\.\d+)\)", re.IGNORECASE
)
_ENDING = re.compile(r"(\.bench)?\.\w+(\.gz)?\Z", re.IGNORECASE)
_BENCHMARK_HEADER = ["user", "system", "total", "real"]


def recognises(file: File) -> bool:
    lines = [line.strip() for line in file.first_lines[:200] if line.strip()]
    timings = [match for match in map(_LINE.fullmatch, lines) if match]
    # Any program may print a line of Benchmark.measure, so lines without derailed's label must be the rule.
    is_derailed = any(match["requests"] for match in timings) or 0 < len(lines) <= 2 * len(timings)
    return is_derailed and not any(line.split() == _BENCHMARK_HEADER for line in lines)


def read(file: File) -> list[Run]:
    settings = flat_keys({"ref": _ENDING.sub("", file.path.name).replace(":", "/")})
    runs: list[Run] = []
    lines = [(number, line.strip()) for number, line in enumerate(file.text.splitlines(), 1) if line.strip()]
    for position, (number, line) in enumerate(lines):
        match = _LINE.fullmatch(line)
        if match is None:
            file.missing.append(f"line {number} has no timing")
            continue
        seconds = float(match["real"])
        run = Run(
            samples=present(time=seconds),
            load=Load(totals=Totals(int(match["requests"])) if match["requests"] else None),
            origin=Origin(position=position),
            configuration=Configuration(settings=settings, causes={"ref": (ANY_CAUSE,)}),
            recording=Recording(round_is_inferred=True, round=Round(RECORDING, position + 1), seconds=seconds),
        )
        runs.append(run)
    return runs
