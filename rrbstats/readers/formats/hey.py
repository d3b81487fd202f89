"""hey's `-o csv`. A file is a run."""

from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.reading import has_table, read_csv
from rrbstats.runs import Run

PRESET = Columns(
    tool="hey",
    required=("response-time", "dns+dialup"),
    latency="response-time",
    status="status-code",
    start="offset",
    time_unit="s",
)


def recognises(file: File) -> bool:
    return has_table(file, PRESET)


def read(file: File) -> list[Run]:
    return read_csv(file, PRESET)
