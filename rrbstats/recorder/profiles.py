"""Gathering the queries and stacks that the probe wrote in each Ruby process."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from rrbstats.runs.profiles import Frame, Query, Stack

_ADDRESS = re.compile(r":0x[0-9a-f]{6,}[^>]*")
# A compiled template's method is named after its full path and its object's id.
_TEMPLATE = re.compile(r"(?<![A-Za-z0-9])_\w*_\d{6,}_\d+")


def read_queries(folder: Path, endpoints: Mapping[tuple[int, int], str]) -> list[Query]:
    """Add up the timed queries. `endpoints` has, by process and report, the endpoint served before that report."""
    counts: Counter[tuple[str, str, str]] = Counter()
    nanoseconds: Counter[tuple[str, str, str]] = Counter()
    for pid, (report, count, time, source, shape) in _lines(folder, "queries"):
        if (pid, int(report)) in endpoints:
            key = shape, endpoints[pid, int(report)], source
            counts[key] += int(count)
            nanoseconds[key] += int(time)
    return [Query(*key, count, round(nanoseconds[key] / 1e9, 7)) for key, count in counts.items()]


def read_stacks(folder: Path) -> list[Stack]:
    """Keep the app's frames, and those below the last of them. The rest is the same server and middleware each time."""
    samples: Counter[tuple[Frame, ...]] = Counter()
    for _, (count, *labels) in _lines(folder, "stacks"):
        frames = list(map(_frame, labels))
        last_own = max((place for place, frame in enumerate(frames) if frame.source), default=0)
        samples[tuple(frame for place, frame in enumerate(frames) if frame.source or place >= last_own)] += int(count)
    return [Stack(frames, count) for frames, count in samples.items()]


def _frame(label: str) -> Frame:
    """Name a frame alike in every process and checkout."""
    name, _, source = label.partition("|")
    file = source.rpartition(":")[0]
    if _TEMPLATE.search(name):
        return Frame(file or "(a gem's template)", source)
    name = _ADDRESS.sub("", name)
    return Frame(f"{name} ({file})" if file else name, source)


def _lines(folder: Path, kind: str) -> Iterator[tuple[int, list[str]]]:
    for path in folder.glob(f"{kind}-*"):
        for line in path.read_text(errors="replace").split("\n")[:-1]:
            yield int(path.name.partition("-")[2]), line.split("\t")
