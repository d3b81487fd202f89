"""Any table with a row a request, whose columns the user names."""

from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.reading import has_table, read_csv
from rrbstats.runs import Run

PRESET = Columns()


def recognises(file: File) -> bool:
    return has_table(file, PRESET)


def read(file: File) -> list[Run]:
    return read_csv(file, PRESET)
