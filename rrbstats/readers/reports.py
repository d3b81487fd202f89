"""Dividing what wrk or ab printed into reports, and telling repeats of a test from other tests and warm-ups."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rrbstats.errors import InputError
from rrbstats.readers.fields import configured
from rrbstats.runs import Configuration, LeftOut, Run

NUMBER = r"\d{1,15}(?:\.\d+)?"
_WARM_UP = re.compile(r"(?<![/\w-])(warm(ing)?[-_ ]?up|primer|priming)\b", re.IGNORECASE)
_ITS_END = re.compile(r"\b(done|completed?|finished|ended|after|no|without)\b", re.IGNORECASE)
_HEADING_LINES = 5
# Repeats of a test agree in their length or in their number of requests.
_LEAST_SHARE_OF_A_REPEAT = 0.8


class Layout(NamedTuple):
    """Patterns for a tool's report. `address` captures the path and the query, and the last two a number."""

    tool: str
    opening: str
    address: str
    connections: str
    requests: str


def read_reports(text: str, layout: Layout, read_one: Callable[[str, Configuration], Run]) -> list[Run]:
    """Return a run for each report that is no warm-up."""
    pieces = re.split(f"(?={layout.opening})", text)
    if len(re.findall(layout.requests, text)) >= len(pieces):
        raise InputError("it has more results than reports, so the first lines of a report are missing")
    measured = {place: pieces[place] for place in range(1, len(pieces)) if not _announces_warm_up(pieces[place - 1])}
    # Where every report follows such words, the warm-ups themselves were not saved.
    measured = measured or dict(enumerate(pieces[1:], 1))

    runs = []
    for (place, report), configuration in zip(measured.items(), _configurations(measured, layout), strict=True):
        try:
            run = read_one(report, configuration)
        except InputError as error:
            raise InputError(f"report {place}: {error}" if len(pieces) > 2 else str(error)) from None
        runs.append(replace(run, origin=replace(run.origin, position=place - 1 if len(pieces) > 2 else None)))
    _refuse_unequal_repeats(runs)
    if warm_ups := len(pieces) - 1 - len(runs):
        left_out = (*runs[0].load.left_out, LeftOut("reports of warm-ups", warm_ups, "left_out"))
        runs[0] = replace(runs[0], load=replace(runs[0].load, left_out=left_out))
    return runs


def required(pattern: str, report: str, what: str) -> re.Match[str]:
    match = re.search(pattern, report)
    if match is None:
        raise InputError(f"it lacks {what}, so the test failed or the file is cut short")
    return match


def counted(report: str, label: str) -> int:
    """Return the number after `label`. The tools omit a line whose counts are 0."""
    match = re.search(rf"{label}\s+(\d{{1,15}})", report)
    return int(match[1]) if match else 0


def _announces_warm_up(text_above: str) -> bool:
    heading = list(filter(str.strip, text_above.splitlines()))[-_HEADING_LINES:]
    return any(_WARM_UP.search(line) and not _ITS_END.search(line) for line in heading)


def _configurations(reports: dict[int, str], layout: Layout) -> list[Configuration]:
    """A benchmark is named by its path, and by whatever else differs between the file's reports of that path."""
    tests = []
    queries: dict[str, dict[str, int]] = {}
    loads: dict[str, set[int]] = {}
    for place, report in reports.items():
        path, query = required(layout.address, report, f"the address of report {place}").groups()
        connections = int(required(layout.connections, report, f"the connections of report {place}")[1])
        # A query may be private, so it gets a number.
        numbers = queries.setdefault(path, {})
        tests.append((path, numbers.setdefault(query, len(numbers) + 1), connections))
        loads.setdefault(path, set()).add(connections)

    configurations = []
    for path, number, connections in tests:
        name = path or "/"
        name += f" (query {number})" if len(queries[path]) > 1 else ""
        name += f" (concurrency {connections})" if len(loads[path]) > 1 else ""
        settings = {"tool": layout.tool, "benchmark": name, "connections": connections}
        configurations.append(configured(settings, {}, {"tool": ("tool",), "connections": ("connections",)}))
    return configurations


def _refuse_unequal_repeats(runs: list[Run]) -> None:
    sizes: dict[str | None, list[tuple[float, int]]] = {}
    for run in runs:
        if run.seconds and run.totals:
            sizes.setdefault(run.benchmark, []).append((run.seconds, run.totals.answers + run.failures))
    for name, repeats in sizes.items():
        if all(min(figures) < _LEAST_SHARE_OF_A_REPEAT * max(figures) for figures in zip(*repeats, strict=True)):
            problem = f"its reports of {name} differ in length, so they are not repeats of one test"
            raise InputError(f"{problem}. Remove any warm-up, or write a line 'Warm-up' above it")
