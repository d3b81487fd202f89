"""Finding the entries in what benchmark-ips prints. Each call of `Benchmark.ips` prints a block of them."""

import re
from collections import Counter
from dataclasses import dataclass, field

from rrbstats.errors import InputError

OPENING = re.compile(r"(Warming up|Calculating) -{3}")
# The sign before the error is ±, in whatever way a terminal has mangled it.
RATE = re.compile(r"(?<!\S)(?P<number>\d{1,15}(\.\d+)?)(?P<suffix>[kMBTQ]?)( {1,9}\([^()]{1,20}\) i/s| {1,9}i/100ms)")
_FACTORS = {suffix: 1000**power for power, suffix in enumerate(["", "k", "M", "B", "T", "Q"])}
# The lines of benchmark-ips and Ruby themselves, numbered repeats such as "Run 2", and rules.
_NO_HEADING = re.compile(
    r"(?i)Comparison:|.* i/s|with \S+ confidence|\w*ruby \d.*\]|.*warning:|\W*(run|round|pass|attempt)\W*\d|\W*\Z"
)
# The most by which the rates of one entry differ within a process, and between processes.
_SPREAD_OF_ITERATIONS, _SPREAD_OF_RUNS = 1.3, 3


@dataclass
class _Block:
    heading: str
    warmed: list[str] = field(default_factory=list)
    rates: list[tuple[str, float]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def entries(text: str) -> tuple[dict[str, list[float]], list[str]]:
    """Return each benchmark's rate in each execution, and the labels that were warmed up but have no rate."""
    blocks = _blocks(_without_prefix(text))
    headings: dict[str, set[str]] = {}
    for block in blocks:
        for label, _ in block.rates:
            headings.setdefault(label, set()).add(block.heading)
    rates: dict[str, list[float]] = {}
    for block in blocks:
        for label, rate in _last_rates(block).items():
            name = f"{block.heading}: {label}" if len(headings[label]) > 1 and block.heading else label
            rates.setdefault(name, []).append(rate)

    printed = [tuple(block.lines) for block in blocks if block.rates]
    for name, each in rates.items():
        has_copies = len(set(each)) < len(each) and len(set(printed)) < len(printed)
        if has_copies or max(each) > _SPREAD_OF_RUNS * min(each):
            raise comes_twice(name)
    return rates, [label for block in blocks for label in sorted(set(block.warmed) - dict(block.rates).keys())]


def comes_twice(label: str) -> InputError:
    problem = f"the label {label!r} comes twice, which may be two runs or two benchmarks"
    return InputError(f"{problem}. Save each execution to a file of its own, and give each benchmark its own label")


def _without_prefix(text: str) -> list[str]:
    """Docker Compose and CI logs begin each line alike, apart from digits. Other lines are theirs, unless results."""
    lines = text.splitlines()
    prefix = next((line[: opening.start()].rstrip() for line in lines if (opening := OPENING.search(line))), "")
    alike = re.compile("^" + re.sub(r"\d", r"\\d", re.escape(prefix[:200])))
    return [alike.sub("", line).strip() for line in lines if alike.match(line) or "i/" in line or "---" in line]


def _blocks(lines: list[str]) -> list[_Block]:
    """A block's heading is the last line that the script itself printed above it."""
    blocks = [_Block("")]
    heading = line_before = stage = ""
    for line in filter(None, lines):
        if opening := OPENING.search(line):
            if (stage, opening[1]) != ("Warming up", "Calculating"):
                blocks.append(_Block(heading or blocks[-1].heading))
            stage = opening[1]
        elif rate := RATE.search(line):
            # Early versions put a long label on a line of its own.
            label, heading = line[: rate.start()].strip() or line_before, ""
            blocks[-1].lines.append(line)
            if rate[0].endswith("i/100ms"):
                blocks[-1].warmed.append(label)
            else:
                blocks[-1].rates.append((label, float(rate["number"]) * _FACTORS[rate["suffix"]]))
        elif not _NO_HEADING.match(line):
            heading = line.strip("=-#*~_: ")
        line_before = line
    return blocks


def _last_rates(block: _Block) -> dict[str, float]:
    """`iterations:` repeats the whole list of entries at much the same rates, and benchmark-ips keeps the last."""
    last = dict(block.rates)
    labels = [label for label, _ in block.rates]
    if len(labels) == len(last) or block.warmed == list(last):
        return last
    repeats_whole = labels == list(last) * (len(labels) // len(last)) and (len(last) > 1 or block.warmed == labels)
    ranges = [sorted((rate, last[label])) for label, rate in block.rates[-2 * len(last) :]]
    if not repeats_whole or any(high > _SPREAD_OF_ITERATIONS * low for low, high in ranges):
        raise comes_twice(Counter(labels).most_common(1)[0][0])
    return last
