"""The REF.bench.txt files of derailed_benchmarks' `perf:library`. A line is a process, and so a run."""

import re

from rrbstats.readers.fields import flat_keys, present
from rrbstats.readers.file import File
from rrbstats.runs import ANY_CAUSE, Round, Run
from rrbstats.runs.run import Totals

# It runs its refs in turn, so the same line of any two files is a pair.
RECORDING = "derailed"
_LINE = re.compile(
    r"((?P<requests>\d{1,12}) derailed requests\s+)?(\d+\.\d+\s+){3}\(\s*(?P<real>\d{1,12}\.\d+)\)", re.IGNORECASE
)
_ENDING = re.compile(r"(\.bench)?\.\w+(\.gz)?\Z", re.IGNORECASE)
_BENCHMARK_HEADER = ["user", "system", "total", "real"]


def recognises(file: File) -> bool:
    lines = file.first_lines[:200]
    is_of_benchmark_bm = any(line.split() == _BENCHMARK_HEADER for line in lines)
    return not is_of_benchmark_bm and any(_LINE.fullmatch(line.strip()) for line in lines)


def read(file: File) -> list[Run]:
    settings = flat_keys({"ref": _ENDING.sub("", file.path.name).replace(":", "/")})
    runs: list[Run] = []
    lines = [(number, line.strip()) for number, line in enumerate(file.text.splitlines(), 1) if line.strip()]
    for position, (number, line) in enumerate(lines):
        match = _LINE.fullmatch(line)
        if match is None:
            file.leave_out(f"line {number} has no timing")
            continue
        run = Run(
            samples=present(time=float(match["real"])),
            totals=Totals(int(match["requests"])) if match["requests"] else None,
            settings=settings,
            causes={"ref": (ANY_CAUSE,)},
            round=Round(RECORDING, position + 1),
            position=position,
            seconds=float(match["real"]),
        )
        runs.append(run)
    return runs
