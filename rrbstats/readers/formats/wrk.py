"""The text that wrk and wrk2 print. A report is a run."""

import math
import re

from rrbstats.errors import InputError
from rrbstats.readers.file import File
from rrbstats.readers.reports import NUMBER, Layout, counted, read_reports, required
from rrbstats.readers.summaries import Times, summary_run
from rrbstats.runs import Caveat, Configuration, LeftOut, Load, Run, Totals

CLOSED_CONNECTIONS = Caveat(
    "closed_connections",
    "wrk counted a socket error for each answer, as it does when the server closes every connection. These do not "
    "count as failures, so dropped requests could hide among them.",
)
_NEARLY_ALL = 0.95
_SECONDS_PER = {"us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TIME = rf"({NUMBER})(us|ms|s|m|h)\b"
_LAYOUT = Layout(
    tool="wrk",
    opening=r"Running \d+\w test @ ",
    address=r"test @ (?:\w+://[^/?\s]*)?([^?\s]*)(\S*)",
    connections=r" threads and (\d{1,9}) connections",
    requests=rf"(?<!\d)(\d{{1,15}}) requests in {_TIME},",
)


def recognises(file: File) -> bool:
    return any(re.search(_LAYOUT.opening, line) for line in file.first_lines[:200])


def read(file: File) -> list[Run]:
    return read_reports(file.text, _LAYOUT, _read_report)


def _read_report(report: str, configuration: Configuration) -> Run:
    count, *length = required(_LAYOUT.requests, report, "the count of requests").groups()
    answers, bad_statuses = int(count), counted(report, "Non-2xx or 3xx responses:")
    rate = float(required(rf"Requests/sec:\s+({NUMBER})\s", report, "Requests/sec")[1])
    if bad_statuses > answers or not math.isclose(rate * _seconds(*length), answers, rel_tol=0.05, abs_tol=20):
        raise InputError(f"it contradicts itself: its rate or its errors do not fit its {answers} requests")

    broken = counted(report, ", read") + counted(report, ", write")
    # Where every connection is closed, the count of errors says nothing about how many requests were dropped.
    closed = broken >= _NEARLY_ALL * answers > 0
    unanswered = counted(report, "errors: connect") + (0 if closed else broken)
    # In wrk 4 a timeout is a late answer. wrk2 and wrk 3 count each silent connection anew every two seconds.
    timeouts = counted(report, ", timeout")
    late = 0 if timeouts > answers or re.search("Thread calibration|HdrHistogram", report) else timeouts
    good = max(0, answers - bad_statuses - late)

    # wrk's own rate is of answers alone.
    rate *= (answers + unanswered) / max(1, answers)
    left_out = (LeftOut("timeouts of connections", timeouts),) if timeouts > late else ()
    load = Load(failures=answers + unanswered - good, totals=Totals(good, rate), left_out=left_out)
    return summary_run(rate, _times(report), load, configuration, (CLOSED_CONNECTIONS,) if closed else ())


def _times(report: str) -> Times:
    # `wrk2 -U` prints the percentiles again, without the time that requests waited to be sent.
    report = report.partition("Uncorrected Latency")[0]
    printed = re.findall(rf"(?<!\S)(\d{{1,2}}(?:\.\d+)?)%[ \t]+{_TIME}", report)
    # A script's own percentiles come after wrk's, which must win.
    times: dict[float | None, float] = {float(percent): _seconds(*time) for percent, *time in reversed(printed)}
    if row := re.search(rf"Latency\s+{_TIME}\s+\S+\s+{_TIME}", report):
        times |= {None: _seconds(row[1], row[2]), 100: _seconds(row[3], row[4])}
    return times


def _seconds(number: str, unit: str) -> float:
    return float(number) * _SECONDS_PER[unit]
