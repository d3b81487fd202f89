"""What `vegeta encode` writes as JSON or CSV, and `vegeta report -type json`. A file is a run."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from rrbstats.errors import InputError
from rrbstats.readers.fields import shaped
from rrbstats.readers.file import File
from rrbstats.readers.formats import json_rows
from rrbstats.readers.summaries import Count, Figure, summary_run
from rrbstats.readers.tables.columns import Columns, columns_of
from rrbstats.readers.tables.reading import read_rows
from rrbstats.runs import Configuration, Load, Run, Totals

PRESET = Columns(
    tool="vegeta",
    required=("latency", "code", "timestamp"),
    latency="latency",
    unit="ns",
    status="code",
    start="timestamp",
    time_unit="ns",
)
_KEYS = {"latency", "code", "timestamp", "bytes_in", "bytes_out", "error"}
# The CSV has no header. Only the first character of the error is kept.
_CSV_ROW = re.compile(r"(?P<timestamp>\d{19}),(?P<code>\d{1,3}),(?P<latency>\d+),\d+,\d+,(?P<error>[^,]?).*,")
_PERCENTS: dict[str, float | None] = {"mean": None, "50th": 50, "90th": 90, "95th": 95, "99th": 99, "max": 100}


class _Report(Struct):
    latencies: dict[str, Figure]
    requests: Count
    rate: Figure
    throughput: Figure
    success: Annotated[float, Meta(ge=0, le=1)]


def recognises(file: File) -> bool:
    is_csv = bool(_CSV_ROW.match(file.head[:4096].decode(errors="replace")))
    return is_csv or (b'"bytes_out"' in file.head and json_rows.first_keys(file) >= _KEYS)


def read(file: File) -> list[Run]:
    columns = columns_of(_KEYS, PRESET, file.roles)
    if columns is None:
        raise InputError("vegeta's results are read without --column")
    rows = {}
    for number, entry in json_rows.entries(file) if file.may_be_json else _csv_entries(file):
        if not isinstance(entry, dict) or not entry.keys() >= {*PRESET.required, "error"}:
            raise InputError(f"row {number}: not a whole result of vegeta")
        rows[number] = {key: str(entry[key]) for key in columns.required if key in entry}
        if entry["error"]:  # An answer may break off after its status of 200.
            rows[number]["code"] = "0"
    return read_rows(rows, columns)


def recognises_report(file: File) -> bool:
    return file.fields.keys() >= {"latencies", "status_codes"}


def read_report(file: File) -> list[Run]:
    report = shaped(file.fields, _Report)
    good = round(report.requests * report.success)
    # vegeta's `rate` is that of sending, and its `throughput` that of good answers.
    rate = report.throughput * report.requests / good if good else report.rate
    times = {percent: report.latencies[key] / 1e9 for key, percent in _PERCENTS.items() if key in report.latencies}
    load = Load(failures=report.requests - good, totals=Totals(good, rate))
    return [summary_run(rate, times, load, Configuration())]


def _csv_entries(file: File) -> Iterator[tuple[int, dict[str, str] | None]]:
    for number, line in enumerate(file.text.split("\n"), 1):
        if line.strip():
            row = _CSV_ROW.match(line)
            yield number, row.groupdict() if row else None
