"""A table as the formats' rules see it, to choose the rows that are requests."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rrbstats.errors import InputError, suggest
from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Columns, Mask, column_name
from rrbstats.runs import Caveat, LeftOut
from rrbstats.stats import Floats, Integers


@dataclass(frozen=True)
class Sheet:
    """Rows whose columns are found in any letter case, with the file's caveats and what was left out of it."""

    frame: pd.DataFrame
    columns: Columns
    caveats: tuple[Caveat, ...] = ()
    left_out: tuple[LeftOut, ...] = ()

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, name: str | None) -> bool:
        return name in self._names

    def __getitem__(self, name: str | None) -> pd.Series:
        if self._names.count(str(name)) > 1:
            raise InputError(f"two columns are named {name!r}")
        return self.frame.iloc[:, self._names.index(str(name))]

    @property
    def _names(self) -> list[str]:
        return [column_name(name) for name in self.frame.columns]

    def without(self, rows: Mask) -> "Sheet":
        return replace(self, frame=self.frame[~rows]) if rows.any() else self

    def leaving_out(self, rows: Mask, reason: str) -> "Sheet":
        """Drop and count rows that look like requests but are no part of the measurement."""
        return self.without(rows).counting(LeftOut(reason, int(rows.sum()), "left_out"))

    def counting(self, lines: LeftOut) -> "Sheet":
        return replace(self, left_out=(*self.left_out, lines))

    def for_run(self, run: int, runs: int) -> "Sheet":
        """Return the sheet with one run's even share of the rows left out, so that the runs add up to the file."""
        shares = (each._replace(lines=len(range(run, each.lines, runs))) for each in self.left_out)
        return replace(self, left_out=tuple(share for share in shares if share.lines))

    def noting(self, caveat: Caveat) -> "Sheet":
        return replace(self, caveats=(*self.caveats, caveat))

    def texts(self, name: str) -> tuple[Integers, list[str]]:
        """Return each row's index into a column's texts, in lower case. A column that is absent counts as empty."""
        return cells.texts(self[name]) if name in self else (np.zeros(len(self), dtype=int), [""])

    def matches(self, name: str, pattern: str) -> Mask:
        """Tell which of a column's `texts` are `pattern`, from end to end."""
        codes, texts = self.texts(name)
        return np.array([bool(re.fullmatch(pattern, text)) for text in texts], dtype=bool)[codes]

    def numbers(self, name: str, rows: Mask | None = None) -> Floats:
        """Return a column as written, with 0 outside `rows`, which by default are those with a value."""
        values = np.zeros(len(self))
        if name in self:
            filled = ~cells.is_blank(self[name]) if rows is None else rows
            values[filled] = cells.numbers(self[name][filled], self.columns)
        return values

    def seconds(self, name: str, unit: str) -> Floats:
        return cells.seconds(self[name], replace(self.columns, time_unit=unit))


def rows_that_count(frame: pd.DataFrame, columns: Columns) -> Sheet:
    """Leave out blank rows and those that the format says are no requests. No row is left out anywhere else."""
    sheet = Sheet(frame, columns)
    for name in columns.required:
        if name not in sheet:
            raise InputError(f"no column {name!r}. {suggest(name, map(column_name, frame.columns))}")
    # Checking one column first spares a look at every cell.
    blank = cells.is_blank(sheet[columns.required[0]])
    if blank.any():
        blank[blank] = np.all([cells.is_blank(column) for _, column in frame[blank].items()], axis=0)
    sheet = sheet.without(blank)
    if not sheet:
        raise InputError("the table has no rows")
    if columns.select_requests:
        sheet = columns.select_requests(sheet)
    if columns.status in sheet and columns.success not in sheet:
        # A WebSocket's row (101) lasts as long as its connection, and is neither a success nor a failure.
        sheet = sheet.leaving_out(cells.http_codes(sheet[columns.status]) // 100 == 1, "rows with a 1xx status")
    if not sheet:
        raise InputError("none of its rows is a request of the test itself (see docs/reference/formats.md)")
    return sheet
