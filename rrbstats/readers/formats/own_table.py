"""Any table with a row a request or a run, whose columns the user names."""

from typing import TYPE_CHECKING

from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.reading import has_table, read_csv
from rrbstats.runs import Run

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet


def _select_requests(sheet: "Sheet") -> "Sheet":
    from rrbstats.readers.tables.totals import total_rows

    return sheet.without(total_rows(sheet))


PRESET = Columns(endpoint="endpoint", select_requests=_select_requests)


def recognises(file: File) -> bool:
    return has_table(file, PRESET)


def read(file: File) -> list[Run]:
    return read_csv(file, PRESET)
