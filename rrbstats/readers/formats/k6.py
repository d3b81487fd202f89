"""k6's `--out csv` and `--out json`. A file is a run."""

import io
import re
from typing import Any

from rrbstats.errors import InputError
from rrbstats.readers.content import parse_json
from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns, column_name, columns_of
from rrbstats.readers.tables.reading import has_table, read_csv, read_rows
from rrbstats.runs import Run

PRESET = Columns(
    tool="k6",
    required=("metric_name", "timestamp", "metric_value"),
    only_rows=("metric_name", "http_req_duration"),
    latency="metric_value",
    unit="ms",
    success="expected_response",
    status="status",
    end="timestamp",
    time_unit="s",
)
_JSON_LINE = re.compile(rb'\s*\{(?=.*"metric":)(?=.*"data":).*"type":\s*"(Metric|Point)"')


def recognises(file: File) -> bool:
    return has_table(file, PRESET)


def read(file: File) -> list[Run]:
    return read_csv(file, PRESET)


def recognises_json_lines(file: File) -> bool:
    return file.opens_an_object and bool(_JSON_LINE.match(file.head.splitlines()[0]))


def read_json_lines(file: File) -> list[Run]:
    columns = columns_of(PRESET.required, PRESET, file.roles) or PRESET
    wanted_tags = {"expected_response", "status", *columns.required}
    rows = {}
    for number, line in enumerate(io.BytesIO(file.data), 1):
        # An unfinished last line is parsed whatever its metric, to tell whether the file was cut short.
        if b'"http_req_duration"' not in line and line.endswith(b"\n"):
            continue
        try:
            entry = parse_json(line)
            if entry["type"] == "Point" and entry["metric"] == "http_req_duration":
                rows[number] = _row(entry, wanted_tags)
        except (InputError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"line {number}: not a whole k6 sample ({error})") from error
    if not rows:
        raise InputError("it has no http_req_duration samples")
    return read_rows(rows, columns)


def _row(entry: dict[str, Any], wanted_tags: set[str]) -> dict[str, str]:
    """Give a sample the columns of k6's CSV."""
    point = entry["data"]
    tags = point.get("tags") or {}
    cells = {"metric_name": entry["metric"], "timestamp": point["time"], "metric_value": point["value"]}
    cells |= {tag: value for tag, value in tags.items() if column_name(tag) in wanted_tags}
    return {name: str(cell) for name, cell in cells.items()}
