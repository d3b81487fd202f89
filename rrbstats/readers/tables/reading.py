"""What the formats ask of tables. pandas is imported only once there is one to read."""

from collections.abc import Mapping

from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.header import find_header
from rrbstats.runs import Run


def has_table(preset: Columns, file: File) -> bool:
    return find_header(file, preset) is not None


def read_csv(preset: Columns, file: File) -> list[Run]:
    from rrbstats.readers.tables.delimited import read_frame
    from rrbstats.readers.tables.table import read_table

    header = find_header(file, preset)
    assert header is not None
    return read_table(read_frame(file.data, header), header.columns)


def read_rows(rows: Mapping[int, Mapping[str, str]], columns: Columns) -> list[Run]:
    """Read rows that a format has parsed itself: by line number, each row's cells by column."""
    import pandas as pd

    from rrbstats.readers.tables.table import read_table

    return read_table(pd.DataFrame(list(rows.values()), index=list(rows)), columns)
