"""psrecord's `--log`, as CSV or plain. A file is a run."""

import re
from dataclasses import replace

from rrbstats.errors import InputError
from rrbstats.readers.content import refuse_nul_bytes
from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.header import first_lines
from rrbstats.readers.tables.reading import read_rows
from rrbstats.runs import Run

PRESET = Columns(
    tool="psrecord", required=("elapsed_time", "mem_real"), memory_mib="mem_real", start="elapsed_time", time_unit="s"
)
_PLAIN_HEADER = re.compile(r"#\s*elapsed time\s+cpu \(%\)\s+real \(mb\)", re.IGNORECASE)
_PLAIN_COLUMNS = ("elapsed_time", "cpu", "mem_real")


def recognises_plain(file: File) -> bool:
    return any(map(_PLAIN_HEADER.match, first_lines(file)))


def read_plain(file: File) -> list[Run]:
    refuse_nul_bytes(file.data)
    header = next(number for number, line in enumerate(first_lines(file), 1) if _PLAIN_HEADER.match(line))
    lines = enumerate(file.text.split("\n")[header:], header + 1)
    rows = {number: dict(zip(_PLAIN_COLUMNS, line.split(), strict=False)) for number, line in lines if line.strip()}
    if not rows:
        raise InputError("the table has no rows")
    return read_rows(rows, replace(PRESET, decimal=file.roles.get("decimal")))
