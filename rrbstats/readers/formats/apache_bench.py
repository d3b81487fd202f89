"""The text that ApacheBench (ab) prints. A report is a run."""

import re
from dataclasses import replace

from rrbstats.readers.file import File
from rrbstats.readers.summaries import NUMBER, read_reports, required, summary_run
from rrbstats.runs import Caveat, Run, Value

WHOLE_MILLISECOND = 0.001
# Pages that vary do so around the first one's length. Far less on average means answers that were cut off.
LEAST_SHARE_OF_LENGTH = 0.9
VARYING_LENGTH = Caveat(
    "varying_length",
    "ab calls an answer failed when its length differs from the first one's. Dynamic pages do, so these count as "
    "successes, and a few broken answers could hide among them. Check the server's log, and pass -l to ab.",
)
_BANNER = re.compile("This is ApacheBench")
_FIRST_FIELD = re.compile("Server Hostname:")


def recognises(file: File) -> bool:
    return any(_BANNER.search(line) or _FIRST_FIELD.search(line) for line in file.first_lines[:200])


def read(file: File) -> list[Run]:
    # A test that fails prints only the banner, and one that is pasted often lacks it.
    return read_reports(file, _BANNER if _BANNER.search(file.text) else _FIRST_FIELD, _read_report)


def _read_report(report: str) -> Run:
    def figure(label: str) -> float:
        return float(required(rf"{label}:\s+({NUMBER})\s", report, f"the line {label!r}")[1])

    def counted(label: str) -> int:
        match = re.search(rf"{label}:\s+(\d{{1,15}})", report)
        return int(match[1]) if match else 0

    requests = int(figure("Complete requests"))
    other_lengths = counted(", Length")
    if counted("HTML transferred") < LEAST_SHARE_OF_LENGTH * requests * counted("Document Length"):
        other_lengths = 0
    bad_statuses = counted("Non-2xx responses")
    # An error page usually has another length too, and must not count twice.
    broken = int(figure("Failed requests")) - counted(", Length")
    failures = max(0, broken) + max(bad_statuses, counted(", Length") - other_lengths) + counted("Write errors")

    printed = re.findall(r"(?<!\S)(\d\d)%[ \t]+(\d{1,15})\s", report)
    times: dict[float | None, float] = {float(percent): int(milliseconds) / 1000 for percent, milliseconds in printed}
    times[None] = figure("Time per request") / 1000
    path = required(r"Document Path:\s+([^?\s]*)", report, "the line 'Document Path'")[1]
    settings: dict[str, Value] = {"tool": "ab", "benchmark": path, "connections": int(figure("Concurrency Level"))}
    run = summary_run(requests, failures, figure("Requests per second"), times, settings)
    return replace(run, resolution=WHOLE_MILLISECOND, caveats=(VARYING_LENGTH,) if other_lengths > bad_statuses else ())
