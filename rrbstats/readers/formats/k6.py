"""k6's `--out csv` and `--out json`. A file is a run."""

import io
import re
from typing import TYPE_CHECKING, Any

from rrbstats.errors import InputError
from rrbstats.readers.content import parse_json
from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns, Mask, column_name, columns_of
from rrbstats.readers.tables.reading import read_rows
from rrbstats.runs import LeftOut, Run

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet

REQUEST, DROPPED = "http_req_duration", "dropped_iterations"
DROPPED_ITERATIONS = "iterations that k6 dropped for want of VUs or time"


def _select_requests(sheet: "Sheet") -> "Sheet":
    dropped = sheet.without(~sheet.matches("metric_name", DROPPED)).numbers("metric_value").sum()
    sheet = sheet.counting(LeftOut(DROPPED_ITERATIONS, int(dropped)))
    sheet = sheet.without(~sheet.matches("metric_name", REQUEST))
    if not sheet:
        raise InputError(f"the table has no {REQUEST} rows")
    return sheet.leaving_out(_setup_and_teardown(sheet), "requests of setup() and teardown()")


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
    success_may_be_empty=True,  # k6 leaves it empty where a request has no response callback.
    status="status",
    endpoint="name",
    end="timestamp",
    time_unit="s",
)
_WANTED_METRIC = re.compile(f'"({REQUEST}|{DROPPED})"'.encode())
_JSON_LINE = re.compile(rb'\s*\{(?=.*"metric":)(?=.*"data":).*"type":\s*"(Metric|Point)"')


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
