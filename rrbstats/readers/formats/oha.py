"""oha's `--output-format csv` and `json`. A file is a run."""

import re

from msgspec import Struct

from rrbstats.readers.fields import shaped
from rrbstats.readers.file import File
from rrbstats.readers.summaries import Count, Figure, summary_run
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.lost_requests import noting_lost_requests
from rrbstats.runs import Configuration, LeftOut, Load, Run, Totals
from rrbstats.runs.statuses import redirected, succeeded

PRESET = Columns(
    tool="oha",
    required=("request-duration", "request-start", "dns+dialup", "status"),
    select_requests=noting_lost_requests,
    latency="request-duration",
    status="status",
    start="request-start",
    time_unit="s",
)
_OUT_OF_TIME = "aborted due to deadline"
_PERCENTILE = re.compile(r"p\d\d?(\.\d+)?")


class _Summary(Struct):
    total: Figure
    average: Figure | None = None
    slowest: Figure | None = None


class _Report(Struct, rename="camel"):
    summary: _Summary
    latency_percentiles: dict[str, Figure | None]
    status_code_distribution: dict[str, Count]
    error_distribution: dict[str, Count]


def recognises_report(file: File) -> bool:
    return "latencyPercentiles" in file.fields


def read_report(file: File) -> list[Run]:
    report = shaped(file.fields, _Report)
    statuses = {int(code): n for code, n in report.status_code_distribution.items() if re.fullmatch(r"\d{3}", code)}
    good = sum(count for status, count in statuses.items() if succeeded(status))
    aborted = report.error_distribution.get(_OUT_OF_TIME, 0)
    requests = sum(report.status_code_distribution.values()) + sum(report.error_distribution.values()) - aborted
    rate = requests / report.summary.total if report.summary.total else 0
    printed = {float(key[1:]): time for key, time in report.latency_percentiles.items() if _PERCENTILE.fullmatch(key)}
    times: dict[float | None, float | None] = {None: report.summary.average, 100: report.summary.slowest}
    times.update(printed.items())
    load = Load(
        failures=requests - good,
        redirects=sum(count for status, count in statuses.items() if redirected(status)),
        totals=Totals(good, rate),
        left_out=(LeftOut("requests still under way when the test ends", aborted, "left_out"),) if aborted else (),
    )
    return [summary_run(rate, {key: time for key, time in times.items() if time is not None}, load, Configuration())]
