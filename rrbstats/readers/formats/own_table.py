"""Any table with a row a request or a run, whose columns the user names."""

from typing import TYPE_CHECKING

from rrbstats.readers.tables.columns import Columns

if TYPE_CHECKING:
    from rrbstats.readers.tables.sheet import Sheet


def _select_requests(sheet: "Sheet") -> "Sheet":
    from rrbstats.readers.tables.totals import total_rows

    return sheet.leaving_out(total_rows(sheet), "rows of totals")


PRESET = Columns(endpoint="endpoint", select_requests=_select_requests)
