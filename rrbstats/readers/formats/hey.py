"""hey's `-o csv`. A file is a run."""

from typing import TYPE_CHECKING

from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.lost_requests import noting_lost_requests
from rrbstats.runs import Caveat

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet

MOST_ROWS = 1_000_000
STOPPED_RECORDING = Caveat("missing_requests", f"hey records only its first {MOST_ROWS:,} answers. Make runs shorter.")


def _select_requests(sheet: "Sheet") -> "Sheet":
    sheet = noting_lost_requests(sheet)
    return sheet.noting(STOPPED_RECORDING) if len(sheet) == MOST_ROWS else sheet


PRESET = Columns(
    tool="hey",
    required=("response-time", "dns+dialup"),
    select_requests=_select_requests,
    latency="response-time",
    status="status-code",
    start="offset",
    time_unit="s",
)
