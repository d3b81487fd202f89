"""What the readers of load tools' summaries share. A summary is one run, and holds no request's own time."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from rrbstats.errors import InputError
from rrbstats.readers.fields import present
from rrbstats.readers.file import File
from rrbstats.runs import Run, Value
from rrbstats.runs.quantities import printed_time
from rrbstats.runs.run import Totals

NUMBER = r"\d{1,15}(?:\.\d+)?"


def summary_run(
    requests: int, failures: int, rate: float, times: Mapping[float | None, float], settings: dict[str, Value]
) -> Run:
    """`requests` and their `rate` include the failures. `times` are seconds by percentile, with None for the mean."""
    if not requests:
        raise InputError("it reports no request")
    good = max(0, requests - failures)
    in_order = sorted(times, key=lambda percent: -1 if percent is None else percent) if good else []
    printed = {printed_time(percent): times[percent] for percent in in_order if percent not in (0, 100)}
    samples = present(throughput=rate * good / requests, error_rate=1 - good / requests)
    return Run(
        samples=samples | present(**{quantity.name: value for quantity, value in printed.items()}),
        own_quantities=tuple(printed),
        failures=requests - good,
        totals=Totals(good, pace=rate),
        seconds=requests / rate if rate else None,
        settings=settings,
        causes={key: (key,) for key in settings if key != "benchmark"},
        benchmark=str(settings["benchmark"]) if "benchmark" in settings else None,
    )


def read_reports(file: File, opening: re.Pattern[str], read_one: Callable[[str], Run]) -> list[Run]:
    """Read each report in a file to which several may have been appended."""
    text = file.text
    starts = [match.start() for match in opening.finditer(text)]
    reports = [text[begin:end] for begin, end in zip(starts, [*starts[1:], None], strict=False)]
    if len(reports) == 1:
        return [read_one(reports[0])]
    runs = []
    for position, report in enumerate(reports):
        try:
            runs.append(replace(read_one(report), position=position))
        except InputError as error:
            raise InputError(f"report {position + 1}: {error}") from None
    return runs


def required(pattern: str, report: str, what: str) -> re.Match[str]:
    match = re.search(pattern, report, re.IGNORECASE)
    if match is None:
        raise InputError(f"it lacks {what}, so the test failed or the file is cut short")
    return match
