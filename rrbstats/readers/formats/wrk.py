"""The text that wrk and wrk2 print. A report is a run."""

import re

from rrbstats.readers.file import File
from rrbstats.readers.summaries import NUMBER, read_reports, required, summary_run
from rrbstats.runs import Run, Value

_SECONDS_PER = {"us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TIME = rf"({NUMBER})(us|ms|s|m|h)\b"
_OPENING = re.compile(r"Running \d+\w test @ (?:\w+://[^/\s]*)?(?P<path>[^?\s]*)")


def recognises(file: File) -> bool:
    return any(map(_OPENING.search, file.first_lines[:200]))


def read(file: File) -> list[Run]:
    return read_reports(file, _OPENING, _read_report)


def _read_report(report: str) -> Run:
    answers = int(required(r"(?<!\d)(\d{1,15}) requests in ", report, "the count of requests")[1])
    rate = float(required(rf"Requests/sec:\s+({NUMBER})\s", report, "Requests/sec")[1])
    load = required(r"(?<!\d)(\d{1,9}) threads and (\d{1,9}) connections", report, "the connections")
    # A timeout is among its answers, but not among their times.
    bad_answers = _counted(report, "Non-2xx or 3xx responses:", ", timeout")
    unanswered = _counted(report, "errors: connect", ", read", ", write")

    printed = re.findall(rf"(?<!\S)(\d{{1,2}}(?:\.\d+)?)%[ \t]+{_TIME}", report)
    times: dict[float | None, float] = {float(percent): _seconds(*time) for percent, *time in printed}
    if mean := re.search(rf"Latency\s+{_TIME}", report):
        times[None] = _seconds(*mean.groups())
    path = required(_OPENING.pattern, report, "its address")["path"] or "/"
    settings: dict[str, Value] = {"tool": "wrk", "benchmark": path, "connections": int(load[2])}
    # Its count and its rate are of answers, good and bad.
    requests = answers + unanswered
    failures = unanswered + bad_answers
    return summary_run(requests, failures, rate * requests / max(1, answers), times, settings)


def _counted(report: str, *labels: str) -> int:
    return sum(int(number) for label in labels for number in re.findall(rf"{label} (\d{{1,15}})", report))


def _seconds(number: str, unit: str) -> float:
    return float(number) * _SECONDS_PER[unit]
