"""What each column of a history's table is for, going by its name and its cells."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rrbstats.errors import InputError, listing, suggest
from rrbstats.history import names
from rrbstats.history.order import are_numbered
from rrbstats.readers.tables.cells import FAILED, PASSED
from rrbstats.readers.tables.header import NUMBER
from rrbstats.runs.dates import moments_of

_FRACTION = re.compile(r"\d+[.,]\d+")
_LONG_FRACTION = re.compile(r"\d+[.,]\d{3,}")
_RUN_NUMBER = re.compile(r"(run|pipeline|job)( id| number| no)?|id|nr|no")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?")
# A value that names a series or a machine comes back at least this often.
_FEWEST_ROWS_A_VALUE = 3


@dataclass(frozen=True)
class Roles:
    """Names of columns. `labels` names the points, `keys` tell series apart, and `clock` has times of day.

    `builds` has numbers that put the points in order, and `statuses` say whether a row failed.
    """

    labels: str | None
    commits: str | None
    dates: str | None
    clock: str | None
    machines: str | None
    builds: str | None
    statuses: list[str]
    keys: list[str]
    measured: list[str]
    unused: list[str]


def roles_of(texts: pd.DataFrame, by: str | None) -> Roles:
    dates = _date_column(texts)
    # A benchmark may be called "hash" or "index", so the cells decide. A first column of builds may be in any order.
    whole = [name for name in texts.columns if not _mostly(texts[name], _FRACTION)]
    first = texts.columns[0] if not dates and texts.iloc[:, 0].value_counts().nunique() == 1 else None
    describing = [name for name in whole if name == first or not _wavers(texts[name])]
    statuses = [name for name in describing if _is_status(texts[name])]
    clock = next((name for name in texts.columns if dates and _is_clock(texts[name])), None)
    commits = names.first_named(names.COMMIT, describing)
    versions = [name for name in texts.columns if names.VERSION.fullmatch(names.words(name))]
    versions = [name for name in versions if name in describing or "version" in names.words(name)]
    versions = [name for name in versions if not _mostly(texts[name], _LONG_FRACTION)]
    labels = (
        _column_called(by, texts) or commits or dates or next(iter(versions), None) or _run_numbers(texts[describing])
    )
    machines = names.first_named(names.MACHINE, describing)
    notes = [name for name in describing if names.COUNTER.fullmatch(names.words(name))] + versions
    notes += [name for name in texts.columns if names.SPREAD.fullmatch(names.words(name))]
    notes += [name for name in whole if names.SIZE.fullmatch(names.words(name))]
    builds = next((name for name in describing if labels and _numbers_points(texts[name], texts[labels])), None)
    notes += [builds] if builds else []
    others = [
        name for name in texts.columns if name not in (labels, commits, dates, clock, machines, *notes, *statuses)
    ]
    measured = [name for name in others if _holds_measurements(texts[name])]
    if not measured:
        raise InputError(f"no column has measurements. Its columns are: {listing(texts.columns, 8)}")
    if labels is None and texts.columns[0] in others and texts.columns[0] not in measured:
        labels = texts.columns[0]

    keys = []
    if labels:
        points = texts[labels] + texts[clock] if clock and labels == dates else texts[labels]
        keys = [
            name
            for name in (*others, *versions)
            if name not in (labels, *measured) and _names_series(texts[name], points)
        ]
        for name in measured[:-1]:
            if _is_numeric_setting(texts, name, [points, *(texts[key] for key in keys)]):
                keys.append(name)
    if machines and not _repeats(texts[machines]):  # Throwaway hosts each have a new name.
        machines = None
    measured = [name for name in measured if name not in keys]
    used = (labels, commits, dates, clock, machines, builds, *statuses, *keys, *measured)
    unused = [name for name in texts.columns if name not in used and name]
    return Roles(labels, commits, dates, clock, machines, builds, statuses, keys, measured, unused)


def _column_called(by: str | None, texts: pd.DataFrame) -> str | None:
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
        if filled and (is_unix_time or (not filled[0].replace(".", "", 1).isdigit() and moments_of(filled))):
            return str(name)
    return None


def _run_numbers(texts: pd.DataFrame) -> str | None:
    name = "#" if "#" in texts else names.first_named(_RUN_NUMBER, texts.columns)
    return name if name and texts[name].is_unique else None


def _wavers(column: pd.Series) -> bool:
    """Tell whole numbers that stay near a level from those that count the rows, and from random ones."""
    if re.search(r" (id|number|no)$", names.words(column.name)):
        return False
    filled = [cell for cell in column.tolist() if cell]
    if not all(cell.isdecimal() and len(cell) < 16 for cell in filled) or len(set(filled)) < 2:
        return False
    values = np.array(filled, dtype=float)
    distinct = pd.unique(values)
    is_sorted = len(distinct) > 4 and abs(np.sign(np.diff(distinct)).sum()) == len(distinct) - 1
    is_dense = np.ptp(values) == len(distinct) - 1 and column.value_counts().nunique() == 1
    is_level = np.median(values) > 3 and np.median(abs(np.diff(np.log1p(values)))) < 0.2
    return bool(is_level and not is_sorted and not is_dense)


def _is_status(column: pd.Series) -> bool:
    said, name = {cell.casefold() for cell in column.tolist()} - {""}, names.words(column.name)
    if names.STATUS.fullmatch(name) or names.FAILURE.fullmatch(name):
        has_codes = bool(re.search("status|code|exit|^rc", name))
        return bool(said) and (has_codes or said <= {"0", "1", "0.0", "1.0"} or not _mostly(column, NUMBER))
    # Under any other name it takes such words as "passed" and "failed"; "true" may be a setting.
    return bool(said & {"ok", "pass", "passed", "success"}) and bool(said & FAILED - {"0", "no", "false"})


def failed_rows(column: pd.Series) -> pd.Series:
    """Where the cells do not say what is good, as with 0 and 1 under "status", a clear majority is."""
    said, name = column.str.casefold().str.removesuffix(".0"), names.words(column.name)
    if names.FAILURE.fullmatch(name):
        return ~said.isin(["", "0", "false", "f", "no", "n"])
    is_unclear = "status" in name and said.isin(["0", "1"]).any()
    good = said.isin(PASSED) | said.str.fullmatch(r"[23]\d\d")
    if is_unclear or not (good | said.isin(FAILED)).any():
        good = said == said[said != ""].mode()[0]
        if good[said != ""].mean() < 0.75 or not good[said != ""].head(3).any():
            raise InputError(f"the column {column.name!r} does not show which rows failed. Write ok and failed in it")
    return ~good & (said != "")


def _numbers_points(column: pd.Series, points: pd.Series) -> bool:
    """A build's number belongs to one point, unlike that of a run among a point's runs."""
    if not (column.name == "#" or names.BUILD.fullmatch(names.words(column.name))) or (column == "").any():
        return False
    return len(set(zip(column, points, strict=True))) == column.nunique() and are_numbered(list(column.unique()))


def _is_clock(column: pd.Series) -> bool:
    return names.words(column.name) in ("time", "hour") and _mostly(column, _CLOCK)


def _holds_measurements(column: pd.Series) -> bool:
    """One that is named like a measurement counts even if most of it says "FAILED", which is then refused."""
    is_named_so = names.described("", str(column.name))[0].higher_is_better is not None
    return _mostly(column, NUMBER) or (is_named_so and any(map(NUMBER.fullmatch, column)))


def _mostly(column: pd.Series, pattern: re.Pattern[str]) -> bool:
    filled = [cell for cell in column.tolist() if cell]
    return sum(bool(pattern.fullmatch(cell)) for cell in filled) > len(filled) / 2


def _repeats(column: pd.Series) -> bool:
    return column.nunique() * _FEWEST_ROWS_A_VALUE <= len(column)


def _names_series(column: pd.Series, points: pd.Series) -> bool:
    """Tell a column such as the benchmark's name from notes on a commit, and from what only numbers its runs."""
    if names.BENCHMARK.fullmatch(names.words(column.name)) and column.nunique() < len(column):
        return True
    varies_within_a_point = len(set(zip(points, column, strict=True))) > points.nunique()
    return varies_within_a_point and _repeats(column)


def _is_numeric_setting(texts: pd.DataFrame, name: str, others: list[pd.Series]) -> bool:
    """It is one if most points have each of its values once, as they would each number of threads."""
    places = list(zip(*others, strict=True))
    if len(set(places)) == len(places) or len(set(zip(places, texts[name], strict=True))) < len(places):
        return False
    return bool(texts[name].value_counts().min() > len(set(places)) / 2)
