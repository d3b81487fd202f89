"""The text that ApacheBench (ab) prints. A report is a run."""

import re

from rrbstats.readers.file import File
from rrbstats.readers.reports import NUMBER, Layout, counted, read_reports, required
from rrbstats.readers.summaries import summary_run
from rrbstats.runs import Caveat, Configuration, Load, Run, Totals

WHOLE_MILLISECOND = 0.001
# Dynamic pages vary around the first one's length. A mean far below it shows that answers were cut off.
LEAST_SHARE_OF_LENGTH = 0.9
VARYING_LENGTH = Caveat(
    "varying_length",
    "ab calls an answer failed when its length differs from the first one's. Dynamic pages do, so these count as "
    "successes, and a few broken answers could hide among them.",
)
_BANNER, _FIRST_FIELD = "This is ApacheBench", "Server Hostname:"
_LAYOUT = Layout(
    "ab", _BANNER, r"Document Path:\s+([^?\s]*)(\S*)", r"Concurrency Level:\s+(\d{1,9})", "Complete requests:"
)


def recognises(file: File) -> bool:
    return any(_BANNER in line or _FIRST_FIELD in line for line in file.first_lines[:200])


def read(file: File) -> list[Run]:
    # A test that fails prints only the banner, and one that is pasted often lacks it.
    layout = _LAYOUT if _BANNER in file.text else _LAYOUT._replace(opening=_FIRST_FIELD)
    return read_reports(file.text, layout, _read_report)


def _read_report(report: str, configuration: Configuration) -> Run:
    def figure(label: str) -> float:
        return float(required(rf"{label}:\s+({NUMBER})\s", report, f"the line {label!r}")[1])

    requests, rate = int(figure("Complete requests")), figure("Requests per second")
    other_lengths, bad_statuses = counted(report, ", Length:"), counted(report, "Non-2xx responses:")
    whole_pages = requests * counted(report, "Document Length:")
    cut_off = other_lengths if counted(report, "HTML transferred:") < LEAST_SHARE_OF_LENGTH * whole_pages else 0
    broken = max(0, int(figure("Failed requests")) - other_lengths) + counted(report, "Write errors:")
    # An error page usually has another length too, and must not count twice.
    failures = min(requests, broken + max(bad_statuses, cut_off))

    printed = re.findall(r"(?<!\S)(\d\d|100)%[ \t]+(\d{1,15})\s", report)
    times: dict[float | None, float] = {float(percent): int(milliseconds) / 1000 for percent, milliseconds in printed}
    times[None] = figure("Time per request") / 1000
    load = Load(failures=failures, totals=Totals(requests - failures, rate), resolution=WHOLE_MILLISECOND)
    caveats = (VARYING_LENGTH,) if other_lengths - cut_off > bad_statuses else ()
    return summary_run(rate, times, load, configuration, caveats)
