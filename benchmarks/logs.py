"""Streaming a Rails log against its targets: python -m benchmarks.logs [MEGABYTES]"""

import compileall
import contextlib
import gzip
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import rrbstats
from benchmarks.simulation import print_table
from benchmarks.speed import ROOT, medians, process

PLAIN_LOOP = r"""
import re, sys
pattern, times = re.compile(r"Completed (\d+) .* in (\d+)ms"), []
for line in open(sys.argv[1]):
    if match := pattern.search(line):
        times.append(int(match[2]))
"""
LOAD = "import sys, rrbstats; rrbstats.load(sys.argv[1])"
REQUEST = "method=GET path=/ controller=A action=a status=200 duration=1.00"
# Each makes a log whose size is in proportion to its argument.
AWKWARD = {
    "Lines of unclosed JSON": lambda size: (f"{REQUEST} " + '{"a' * size + "\n") * 500,
    "Lines of unclosed tags": lambda size: ("[" * size + "Completed 200 OK in 1ms\n") * 500 + REQUEST,
    "Open requests without tags": lambda size: (
        "Processing by A#a as HTML\nProcessing by B#b as HTML\n" * size + "Completed 200 OK in 1ms\n" * 2 * size
    ),
}


def repeat(text, size, path):
    with path.open("wb") as file:
        for _ in range(size // len(text)):
            file.write(text)
    return path


def measure(name, text, size, folder):
    small, large = repeat(text, size // 10, folder / "small.log"), repeat(text, size, folder / "large.log")
    jobs = [partial(process, "-c", *job) for job in ((PLAIN_LOOP, large), (LOAD, large), (LOAD, small))]
    (plain, _), (ours, memory), (tenth, _) = medians(jobs, repeats=3)
    requests = text.count(b"Completed ") * (size // len(text))
    row = [name, f"{requests:,}", f"{ours:.1f} s", f"{ours / plain:.1f}", f"{ours / tenth:.1f}", f"{memory:.0f} MiB"]
    return row, ours <= 3 * plain and ours <= 12 * tenth and memory <= 500


def growth(make, folder):
    """Return how many times longer ten times the log takes."""
    seconds = []
    for size in (2_000, 20_000):
        path = folder / "awkward.log"
        path.write_text(make(size))
        start = time.process_time()
        with contextlib.suppress(rrbstats.InputError):
            rrbstats.load(path)
        seconds.append(time.process_time() - start)
    return seconds[1] / seconds[0]


if __name__ == "__main__":
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
    size = megabytes * 10**6
    compileall.compile_dir(ROOT / "rrbstats", quiet=1)
    files = sorted(rrbstats.studies.recorded("redmine-logs").glob("*/*.gz"))
    whole = b"".join(gzip.decompress(path.read_bytes()) for path in files)
    bare = b"".join(re.findall(rb".*(?:Started|Processing by|Completed) .*\n", whole))
    with tempfile.TemporaryDirectory() as folder:
        row, is_met = measure("Redmine's, repeated", whole, size, Path(folder))
        dense, _ = measure("The same, with only three lines a request", bare, size, Path(folder))
        growths = {name: growth(make, Path(folder)) for name, make in AWKWARD.items()}
    print_table(["Awkward log", "Times a tenth of it (limit 20)"], [[name, f"{g:.1f}"] for name, g in growths.items()])
    header = [f"{megabytes:,} MB of log", "Requests", "`load`", "Times the plain loop (limit 3)"]
    print_table([*header, "Times a tenth of it (12)", "Peak memory (500 MiB)"], [row, dense])
    sys.exit(not is_met or max(growths.values()) > 20)
