"""k6's `--out csv` and `--out json`. A file is a run."""

import io
import re
from typing import TYPE_CHECKING, Any

from rrbstats.errors import InputError
from rrbstats.readers.content import parse_json
from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns, Mask, column_name, columns_of
from rrbstats.readers.tables.reading import has_table, read_csv, read_rows
from rrbstats.runs import Caveat, Run

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet

REQUEST, DROPPED = "http_req_duration", "dropped_iterations"
DROPPED_ITERATIONS = Caveat(
    "missing_requests",
    "k6 dropped iterations for want of VUs or time, so requests that the test calls for were never sent. "
    "Raise maxVUs or maxDuration, or lower the rate.",
)


def _select_requests(sheet: "Sheet") -> "Sheet":
    if sheet.matches("metric_name", DROPPED).any():
        sheet = sheet.noting(DROPPED_ITERATIONS)
    sheet = sheet.without(~sheet.matches("metric_name", REQUEST))
    if not sheet:
        raise InputError(f"the table has no {REQUEST} rows")
    return sheet.without(_setup_and_teardown(sheet))


def _setup_and_teardown(sheet: "Sheet") -> Mask:
    """They run outside any scenario, which tells them from a group that the script itself calls "setup"."""
    no_scenario = sheet.matches("scenario", "")
    if "group" not in sheet and not no_scenario.all():
        return no_scenario
    return no_scenario & sheet.matches("group", "::(setup|teardown)(::.*)?")


PRESET = Columns(
    tool="k6",
    required=("metric_name", "timestamp", "metric_value"),
    select_requests=_select_requests,
    latency="metric_value",
    unit="ms",
    success="expected_response",
    success_may_be_empty=True,  # It is, for a request without a response callback.
    status="status",
    endpoint="name",
    end="timestamp",
    time_unit="s",
)
_WANTED_METRIC = re.compile(f'"({REQUEST}|{DROPPED})"'.encode())
_JSON_LINE = re.compile(rb'\s*\{(?=.*"metric":)(?=.*"data":).*"type":\s*"(Metric|Point)"')


def recognises(file: File) -> bool:
    return has_table(file, PRESET)


def read(file: File) -> list[Run]:
    return read_csv(file, PRESET)


def recognises_json_lines(file: File) -> bool:
    return file.opens_an_object and bool(_JSON_LINE.match(file.head.splitlines()[0]))


def read_json_lines(file: File) -> list[Run]:
    columns = columns_of(PRESET.required, PRESET, file.roles) or PRESET
    wanted_tags = {"expected_response", "status", "group", "scenario", "name", *columns.required}
    rows = {}
    for number, line in enumerate(io.BytesIO(file.data), 1):
        # An unfinished last line is parsed whatever its metric, to tell whether the file was cut short.
        if not _WANTED_METRIC.search(line) and line.endswith(b"\n"):
            continue
        try:
            entry = parse_json(line)
            if entry["type"] == "Point" and entry["metric"] in (REQUEST, DROPPED):
                rows[number] = _row(entry, wanted_tags)
        except (InputError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"line {number}: not a whole k6 sample ({error})") from error
    if not rows:
        raise InputError(f"it has no {REQUEST} samples")
    return read_rows(rows, columns)


def _row(entry: dict[str, Any], wanted_tags: set[str]) -> dict[str, str]:
    """Give a sample the columns of k6's CSV."""
    point = entry["data"]
    tags = point.get("tags") or {}
    cells = {"metric_name": entry["metric"], "timestamp": point["time"], "metric_value": point["value"]}
    cells |= {tag: value for tag, value in tags.items() if column_name(tag) in wanted_tags}
    return {name: str(cell) for name, cell in cells.items()}
