"""A table with a row a commit: a column for each benchmark, or one that names the benchmark beside its value."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from rrbstats.errors import InputError, listing, suggest
from rrbstats.readers.file import File
from rrbstats.readers.histories import names
from rrbstats.readers.histories.order import by_ancestry, by_moment
from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.delimited import read_frame
from rrbstats.readers.tables.header import Header, first_lines
from rrbstats.runs.dates import moments_of
from rrbstats.runs.history import MOST_VALUES, History, Observation, Point, check_size, gathered

_NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>"]
# A cell with its unit counts, so that it is refused and its column not passed over.
_NUMBER = re.compile(r"[-+]?[\d,]*\.?\d[\d,]*(e[-+]?\d+)?\s*([mnuµ]?s|%|[kmg]i?b)?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?")
_FEWEST_ROWS_A_VALUE = 3


def read_file(file: File, by: str | None) -> History:
    if isinstance(file.json, list):
        return read_table(pd.DataFrame(file.json).rename(columns={0: "value"}), by)
    header = _header(file)
    return read_table(read_frame(file.data, header), by, header.columns, [file.path.parent, Path.cwd()])


def read_table(
    frame: pd.DataFrame, by: str | None, columns: Columns | None = None, folders: Sequence[Path] = ()
) -> History:
    """`by` names the column of the points, and `folders` may be in a repository that knows their commits."""
    if frame.size > MOST_VALUES:
        raise InputError(f"it has {frame.size:,} cells, and the limit is {MOST_VALUES:,}")
    texts = _texts(frame)
    dates = _date_column(texts)
    commits = names.first_named(names.COMMIT, texts.columns)
    labels = _label_column(texts, by) or commits or names.first_named(names.VERSION, texts.columns) or dates
    machines = names.first_named(names.MACHINE, texts.columns)
    described = {dates, commits, labels, machines}
    others = [name for name in texts.columns if name not in described and not _only_describes(name)]
    measured = [name for name in others if _holds_numbers(texts[name])]
    if not measured:
        raise InputError(f"no column has measurements. Its columns are: {listing(texts.columns, 8)}")
    if labels is None and len(texts.columns) > 1 and texts.columns[0] not in measured:
        labels = texts.columns[0]

    if labels:
        is_total = texts[labels].map(names.words).str.fullmatch(_TOTAL.pattern)
        if dates:
            is_total |= texts[dates].map(names.words).str.fullmatch(_TOTAL.pattern)
        texts = texts[~is_total & (texts != "").any(axis="columns")]
    of_rows = _points(texts, labels, commits, dates)
    points, order = _in_order(of_rows, folders)
    keys = [name for name in others if name not in (labels, *measured) and _names_series(texts[name], of_rows)]
    observations = _observations(texts, of_rows, measured, keys, machines, columns or Columns(decimal="."))
    return History(points, gathered(points, observations), order)


def _header(file: File) -> Header:
    """The header is the line above the first that has a number, and as many cells."""
    lines = [(number, line) for number, line in enumerate(first_lines(file), 1) if line.strip(" \t,;|")]
    for (number, line), (_, below) in pairwise(lines):
        separator = max("\t;,|", key=line.count)
        if not any(mark in line for mark in "\t;,|"):  # A lone column's commas stay decimal.
            separator = "\t"
        header, row = ([cell.strip() for cell in cells] for cells in csv.reader([line, below], delimiter=separator))
        if all(_NUMBER.fullmatch(cell) for cell in header):
            raise InputError(f"line {number} has only numbers. Put a line above it that names the columns")
        is_alone = len(header) == 1 and not _NUMBER.fullmatch(below.strip())
        if len(header) == len(row) and not is_alone and any(_NUMBER.fullmatch(cell) for cell in row):
            return Header(Columns(semicolons=separator == ";"), header, separator, number)
    raise InputError("it is not a history: give a folder of runs, a data.js, or a table with a row for each commit")


def _texts(frame: pd.DataFrame) -> pd.DataFrame:
    """Return every cell as text, which is empty for a gap."""
    texts = frame.rename(columns=lambda name: str(name).strip())
    texts = texts.loc[:, (texts.columns != "") | texts.notna().any().to_numpy()]
    if texts.columns.has_duplicates:
        raise InputError(f"two columns are named {texts.columns[texts.columns.duplicated()][0]!r}")
    written = [
        ["" if (text := str(cell).strip()).casefold() in _NO_VALUE else text for cell in row]
        for row in texts.to_numpy(object)
    ]
    return pd.DataFrame(written, texts.index, texts.columns, dtype=object)


def _label_column(texts: pd.DataFrame, by: str | None) -> str | None:
    if by is None:
        return None
    for name in texts.columns:
        if names.words(name) == names.words(by):
            return name
    raise InputError(f"by: no column {by!r}. {suggest(str(by), texts.columns)}")


def _date_column(texts: pd.DataFrame) -> str | None:
    """A column called "time" may hold durations, so other names count only with dates under them."""
    if named := names.first_named(names.DATE, texts.columns):
        return named
    for name, column in texts.items():
        filled = list(column[column != ""])
        is_unix_time = names.words(name) == "time" and all(re.fullmatch(r"1\d{9}(\d{3})?", cell) for cell in filled)
        if filled and (is_unix_time or (not _holds_numbers(column) and moments_of(filled))):
            return str(name)
    return None


def _only_describes(name: str) -> bool:
    return any(pattern.fullmatch(names.words(name)) for pattern in (names.COUNTER, names.VERSION, names.DATE))


def _holds_numbers(column: pd.Series) -> bool:
    filled = [cell for cell in column if cell]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in filled) > len(filled) / 2


def _points(texts: pd.DataFrame, labels: str | None, commits: str | None, dates: str | None) -> list[Point]:
    """Return each row's point."""
    if labels is None:
        return [Point(str(place)) for place in range(len(texts))]
    named = texts[labels]
    if dates:
        named = named.where(named != "", texts[dates])
    cells.refuse_any(named, (named == "").to_numpy(), "stands where the row's commit or date should")
    hashes = texts[commits] if commits else [""] * len(texts)
    moments = _moments(texts[dates]) if dates else [None] * len(texts)
    return [Point(label, commit or None, moment) for label, commit, moment in zip(named, hashes, moments, strict=True)]


def _moments(column: pd.Series) -> Sequence[float | None]:
    if moments := moments_of(list(column)):
        return moments
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float)
    for seconds_per_unit in (1, 1e-3):
        if cells.EARLIEST < numbers.min() * seconds_per_unit <= numbers.max() * seconds_per_unit < cells.LATEST:
            return list(numbers * seconds_per_unit)
    if (np.diff(numbers) >= 0).all() and not np.isnan(numbers).any():  # Days that are only counted.
        return [None] * len(column)
    is_wrong = np.array([not re.search(r"\d{4}", cell) or _is_no_date(cell) for cell in column])
    cells.refuse_any(column, is_wrong if is_wrong.any() else True, "is not a date; write it as 2026-02-01")
    raise AssertionError("refuse_any raises")


def _is_no_date(cell: str) -> bool:
    try:
        return moments_of([cell]) is None
    except InputError:
        return False


def _in_order(of_rows: list[Point], folders: Sequence[Path]) -> tuple[list[Point], str]:
    if not of_rows:
        raise InputError("the table has no rows")
    is_dated = of_rows[0].moment is not None
    firsts: dict[str, Point] = {}
    for point in by_moment(of_rows) if is_dated else of_rows:
        firsts.setdefault(point.label, point)
    points = list(firsts.values())
    check_size(len(points))
    if ordered := by_ancestry(points, folders):
        return ordered, "as git has their commits"
    return points, "by date" if is_dated else "as given"


def _names_series(column: pd.Series, of_rows: list[Point]) -> bool:
    """Tell a column such as the benchmark's name from notes on a commit, and from what only numbers its runs."""
    if names.BENCHMARK.fullmatch(names.words(column.name)) and column.nunique() < len(column):
        return True
    labels = [point.label for point in of_rows]
    varies_within_a_point = len(set(zip(labels, column, strict=True))) > len(set(labels))
    return varies_within_a_point and column.nunique() * _FEWEST_ROWS_A_VALUE <= len(column)


def _observations(
    texts: pd.DataFrame, of_rows: list[Point], measured: list[str], keys: list[str], machines: str | None, how: Columns
) -> Iterator[Observation]:
    units = [key for key in keys if names.words(key) == "unit"]
    prefixes = [" ".join(row) for row in texts[[key for key in keys if key not in units]].to_numpy()]
    of_units = [" ".join(row) for row in texts[units].to_numpy()]
    hosts = list(texts[machines]) if machines else [""] * len(texts)
    for heading in measured:
        rows = np.flatnonzero(texts[heading] != "")
        values = _numbers(texts[heading].iloc[rows], how)
        known = {}
        for row, value in zip(rows.tolist(), values, strict=True):
            prefix, unit = kind = prefixes[row], of_units[row]
            if kind not in known:
                name = prefix if prefix and len(measured) == 1 else f"{prefix} {heading}".strip()
                # The unit says most about a value, then its heading, and its benchmark's name least.
                readings = [names.described(name, hint) for hint in (unit, heading, prefix)]
                known[kind] = next((each for each in readings if each[0].higher_is_better is not None), readings[0])
            benchmark, size = known[kind]
            yield Observation(of_rows[row].label, benchmark, hosts[row], value * size)


def _numbers(column: pd.Series, how: Columns) -> list[float]:
    if not (how.semicolons or "," in "".join(column)):  # No decimal mark is in doubt, so this is quick.
        parsed = pd.to_numeric(column, errors="coerce")
        column = column if parsed.hasnans else parsed
    return list(cells.numbers(column, how).tolist())
