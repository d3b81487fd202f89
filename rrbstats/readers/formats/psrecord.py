"""psrecord's `--log`, as CSV or plain. A file is a run."""

import re
from dataclasses import replace

from rrbstats.errors import InputError
from rrbstats.readers.content import refuse_nul_bytes
from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.header import first_lines
from rrbstats.readers.tables.reading import csv_reader, read_rows
from rrbstats.runs import Run

PRESET = Columns(
    tool="psrecord", required=("elapsed_time", "mem_real"), memory_mib="mem_real", start="elapsed_time", time_unit="s"
)
_PLAIN_HEADER = re.compile(r"#\s*elapsed time\s+cpu \(%\)\s+real \(mb\)", re.IGNORECASE)
_PLAIN_COLUMNS = ("elapsed_time", "cpu", "mem_real")


recognises, read = csv_reader(PRESET)


def recognises_plain(file: File) -> bool:
    return _header_line(file) is not None


def read_plain(file: File) -> list[Run]:
    refuse_nul_bytes(file.data)
    header_line = _header_line(file)
    assert header_line is not None
    rows = {}
    for number, line in enumerate(file.data.splitlines()[header_line:], header_line + 1):
        cells = line.decode().split()
        if cells:
            rows[number] = dict(zip(_PLAIN_COLUMNS, cells, strict=False))
    if not rows:
        raise InputError("the table has no rows")
    return read_rows(rows, replace(PRESET, decimal=file.roles.get("decimal")))


def _header_line(file: File) -> int | None:
    for number, line in enumerate(first_lines(file), 1):
        if _PLAIN_HEADER.match(line):
            return number
    return None
