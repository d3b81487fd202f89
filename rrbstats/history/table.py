"""A table with a row a commit: a column for each benchmark, or one that names the benchmark beside its value."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from rrbstats.errors import InputError
from rrbstats.history import names
from rrbstats.history.order import are_numbered, by_moment, by_title, checked_by_git
from rrbstats.history.roles import NUMBER, Roles, roles_of
from rrbstats.history.series import MOST_VALUES, History, Observation, Point, check_size, gathered
from rrbstats.readers.file import File
from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Columns
from rrbstats.readers.tables.delimited import read_frame
from rrbstats.readers.tables.header import Header, first_lines
from rrbstats.runs.dates import AmbiguousDates, moments_of

_NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>"]
_TOTAL = re.compile(r"(grand )?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?")


def read_file(file: File, by: str | None) -> History:
    if isinstance(file.json, list):
        return read_table(pd.DataFrame(file.json).rename(columns={0: "value"}), by)
    header = _header(file)
    # One row past the limit is enough to refuse the table.
    frame = read_frame(file.data, header, most_rows=MOST_VALUES // len(header.names) + 1)
    return read_table(frame, by, header.columns, [file.path.parent, Path.cwd()])


def read_table(
    frame: pd.DataFrame, by: str | None, columns: Columns | None = None, folders: Sequence[Path] = ()
) -> History:
    """`by` names the column of the points, and `folders` may be in a repository that knows their commits."""
    if frame.size > MOST_VALUES:
        raise InputError(f"it has more cells than the limit of {MOST_VALUES:,}")
    texts = _texts(frame)
    texts = texts[(texts != "").any(axis="columns") | (len(texts.columns) == 1)]
    roles = roles_of(texts, by)
    for name in filter(None, (roles.labels, roles.dates)):
        texts = texts[~texts[name].map(names.words).str.fullmatch(_TOTAL.pattern)]
    if roles.clock and roles.dates:
        texts[roles.dates] += " " + texts[roles.clock]
    of_rows = _points(texts, roles)
    points, order = _in_order(of_rows, roles, folders)
    observations = _observations(texts, of_rows, roles, columns or Columns(decimal="."))
    return History(points, gathered(points, observations), order, unused=roles.unused)


def _header(file: File) -> Header:
    """The header is the line above the first that has a number, and as many cells."""
    lines = [(number, line) for number, line in enumerate(first_lines(file), 1) if line.strip(" \t,;|")]
    for (number, line), (_, below) in pairwise(lines):
        separator = max("\t;,|", key=line.count)
        if not any(mark in line for mark in "\t;,|"):  # A lone column's commas stay decimal.
            separator = "\t"
        header, row = ([cell.strip() for cell in cells] for cells in csv.reader([line, below], delimiter=separator))
        if all(NUMBER.fullmatch(cell) for cell in header):
            raise InputError(f"line {number} has only numbers. Put a line above it that names the columns")
        is_alone = len(header) == 1 and not NUMBER.fullmatch(below.strip())
        if len(header) == len(row) and not is_alone and any(NUMBER.fullmatch(cell) for cell in row):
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


def _points(texts: pd.DataFrame, roles: Roles) -> list[Point]:
    """Return each row's point."""
    labels, commits, dates = roles.labels, roles.commits, roles.dates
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
    are_counted = (np.diff(numbers) >= 0).all() and not np.isnan(numbers).any()
    if not are_counted:
        has_no_date = np.array([not _is_date(cell) for cell in column])
        cells.refuse_any(column, has_no_date if has_no_date.any() else True, "is not a date; write it as 2026-02-01")
    return [None] * len(column)


def _is_date(cell: str) -> bool:
    try:
        return moments_of([cell]) is not None
    except AmbiguousDates:
        return True


def _in_order(of_rows: list[Point], roles: Roles, folders: Sequence[Path]) -> tuple[list[Point], str]:
    if not of_rows:
        raise InputError("the table has no rows")
    is_dated = of_rows[0].moment is not None
    firsts: dict[str, Point] = {}
    for point in by_moment(of_rows) if is_dated else of_rows:
        firsts.setdefault(point.label, point)
    points = list(firsts.values())
    check_size(len(points))
    if not is_dated and roles.labels not in (None, roles.commits) and are_numbered(list(firsts)):
        return checked_by_git(by_title(points, list(firsts), None), "by name", folders)
    return checked_by_git(points, "by date" if is_dated else "as given", folders)


def _observations(texts: pd.DataFrame, of_rows: list[Point], roles: Roles, how: Columns) -> Iterator[Observation]:
    measured, keys, machines = roles.measured, roles.keys, roles.machines
    units = [key for key in keys if names.words(key) == "unit"]
    named = [key for key in keys if key not in units]
    prefixes = [
        " ".join(f"{key}={cell}" if cell.isdigit() else cell for key, cell in zip(named, row, strict=True))
        for row in texts[named].to_numpy()
    ]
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
                benchmark, size = next((each for each in readings if each[0].higher_is_better is not None), readings[0])
                known[kind] = benchmark._replace(column=heading), size
            benchmark, size = known[kind]
            if value or benchmark.unit != "s":  # Scripts write a time of zero for a crash, so it is a gap.
                yield Observation(of_rows[row].label, benchmark, hosts[row], value * size)


def _numbers(column: pd.Series, how: Columns) -> list[float]:
    if not (how.semicolons or "," in "".join(column)):  # No decimal mark is in doubt, so this is quick.
        parsed = pd.to_numeric(column, errors="coerce")
        column = column if parsed.hasnans else parsed
    return list(cells.numbers(column, how).tolist())
