"""Reading a column as numbers, flags or times. What is ambiguous is an error, never a guess."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rrbstats.errors import InputError
from rrbstats.readers.fields import LARGEST_VALUE
from rrbstats.readers.tables.columns import Columns, Mask
from rrbstats.readers.tables.header import NO_VALUE
from rrbstats.readers.tables.measures import SECONDS_PER
from rrbstats.runs.dates import AmbiguousDates, moments_of
from rrbstats.runs.requests import EndpointColumn
from rrbstats.runs.statuses import succeeded
from rrbstats.stats import Floats, Integers

# With the words that spreadsheets write in German, French, Spanish, Italian and Dutch.
_TRUE = {"true", "t", "1", "1.0", "yes", "y", "ok", "success", "wahr", "vrai", "verdadero", "vero", "waar"}
_FALSE = {"false", "f", "0", "0.0", "no", "n", "ko", "error", "failure", "falsch", "faux", "falso", "onwaar"}
PASSED = _TRUE | {"pass", "passed", "passing", "succeeded", "successful", "completed", "done", "green", "fixed"}
FAILED = _FALSE | {"fail", "failed", "failing", "errored", "crash", "crashed", "timeout", "timed_out", "red", "broken"}
FAILED |= {"cancelled", "canceled", "aborted", "killed"}
NO_NAME = "(no name)"
_URL = re.compile(r"(https?://[^/?#]*|(?=/))(?P<path>[^?#]*)")
# Unix times from 2001 to 2286.
EARLIEST, LATEST = 1e9, 1e10


def refuse_any(column: pd.Series, wrong: Mask | bool, problem: str) -> None:
    """Raise an error that names the first `wrong` cell, if there is one. True stands for the first row."""
    if np.any(wrong):
        place = int(np.argmax(wrong))
        cell = column.iloc[place]
        shown = "an empty cell" if pd.isna(cell) is True else repr(str(cell)[:60])
        raise InputError(f"column {column.name!r}, row {column.index[place]}: {shown} {problem}")


def is_blank(column: pd.Series) -> Mask:
    if column.dtype.kind != "O":
        return np.array(column.isna())
    codes, distinct = texts(column)
    return np.array([not text for text in distinct], dtype=bool)[codes]


def texts(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Return each cell's index into the column's texts, stripped and in lower case. Empty cells get index -1, or ""."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # A data frame's cells may be lists.
        codes, distinct = pd.factorize(column.astype(str))
    return codes, [*(str(each).strip().casefold() for each in distinct.tolist()), ""]


def as_texts(frame: pd.DataFrame) -> pd.DataFrame:
    """Return every cell as text, which is empty for a gap."""
    named = frame.rename(columns=lambda name: str(name).strip())
    named = named.loc[:, (named.columns != "") | named.notna().any().to_numpy()]
    if named.columns.has_duplicates:
        raise InputError(f"two columns are named {named.columns[named.columns.duplicated()][0]!r}")
    written = [
        ["" if (text := str(cell).strip()).casefold() in NO_VALUE else text for cell in row]
        for row in named.to_numpy(object)
    ]
    return pd.DataFrame(written, named.index, named.columns, dtype=object)


def numbers(column: pd.Series, columns: Columns, largest: float = LARGEST_VALUE) -> Floats:
    parsed = column
    if column.dtype.kind == "m":
        parsed = column.dt.total_seconds()
    elif column.dtype.kind not in "iuf":
        parsed = pd.to_numeric(_with_decimal_points(column, columns), errors="coerce")
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    wrong = ~((values >= 0) & (values <= largest))
    refuse_any(column, wrong, "is not a measurement (a plain finite number, zero or more)")
    return values


def latencies(column: pd.Series, columns: Columns) -> Floats:
    values = numbers(column, columns)
    if column.dtype.kind == "m":
        return values
    if columns.whole_numbers:
        wrong = values != np.floor(values)
        refuse_any(column, wrong, f"is not whole, as {columns.tool}'s times are; save it without thousands separators")
    return values * SECONDS_PER[columns.unit]


def labels(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Return each cell's index into the column's distinct texts, in order of first appearance."""
    codes, distinct = pd.factorize(column)
    refuse_any(column, codes < 0, "stands where a value is needed; the file may be cut short")
    merged, names = pd.factorize(np.array([str(each).strip() for each in distinct], dtype=object))
    return merged[codes], list(names)


def endpoints(column: pd.Series) -> EndpointColumn:
    """Return each row's endpoint. Of a URL only the path counts: hosts differ, and a query may be private."""
    codes, distinct = pd.factorize(column.astype(str) if column.dtype == object else column)
    texts = [str(each).strip() for each in distinct.tolist()]
    paths = [(url["path"] or "/") if (url := _URL.match(text)) else text for text in texts]
    merged = EndpointColumn.of(name or NO_NAME for name in (*paths, ""))
    return EndpointColumn(merged.names, merged.indices[codes])


def successes(column: pd.Series) -> Mask:
    if column.dtype == bool:
        return column.to_numpy()
    codes, words = labels(column)
    unknown = np.array([word.casefold() not in _TRUE | _FALSE for word in words], dtype=bool)[codes]
    refuse_any(column, unknown, "is neither true nor false; name a column of HTTP codes as `status`")
    return np.array([word.casefold() in _TRUE for word in words], dtype=bool)[codes]


def good_statuses(column: pd.Series) -> Mask:
    """Zero, an empty cell and text such as "Non HTTP response code" stand for errors of transport."""
    refuse_any(column, bool(column.isna().all()), "stands where a status is needed, as in every row")
    codes, statuses = texts(column)
    flags = np.array([status in _TRUE for status in statuses])[codes]
    refuse_any(column, flags, "is not an HTTP code; name a column of true and false as `success`")
    return succeeded(http_codes(column))


def http_codes(column: pd.Series) -> Integers:
    """Return each row's status, or 0 where it has none."""
    codes, statuses = texts(column)
    found = (re.match(r"(?:http\S* )?(\d\d\d)\b", status) for status in statuses)
    return np.array([int(code[1]) if code else 0 for code in found])[codes]


def seconds(column: pd.Series, columns: Columns) -> Floats:
    """Return timestamps, which are numbers in `columns.time_unit` or dates that begin with the year."""
    if column.dtype.kind == "m":
        return numbers(column, columns)
    first = str(column.iloc[0]).strip()
    if column.dtype.kind == "M" or re.search(r"[:/]|\d-\d", first):
        return _dates(column)
    if columns.time_unit is None:
        raise InputError(f"column {column.name!r} holds numbers: give their time_unit, which is never guessed")
    values = numbers(column, columns, largest=1e19)
    is_rounded = _lost_last_digits(values, written_whole=column.dtype.kind == "i")
    refuse_any(column, is_rounded, "has lost its last digits, as spreadsheets do to long numbers; use the original")
    if columns.tool:  # The tools can write Unix time in several units, which its size gives away.
        usual = np.median(values[values > 0]) if values.any() else 0
        for scale in SECONDS_PER.values():
            if EARLIEST < usual * scale < LATEST:
                return values * scale
    return values * SECONDS_PER[columns.time_unit]


def moments(column: pd.Series) -> list[float] | None:
    """Return dates in any spelling, or Unix times, as seconds; None for numbers that only count up."""
    if dates := moments_of(list(column)):
        return dates
    values = pd.to_numeric(column, errors="coerce").to_numpy(float)
    for scale in SECONDS_PER.values():
        if EARLIEST < values.min() * scale <= values.max() * scale < LATEST:
            return list(values * scale)
    if np.isnan(values).any() or (np.diff(values) < 0).any():
        has_no_date = np.array([not _is_date(cell) for cell in column])
        refuse_any(column, has_no_date if has_no_date.any() else True, "is not a date; write it as 2026-02-01")
    return None


def _is_date(cell: str) -> bool:
    try:
        return moments_of([cell]) is not None
    except AmbiguousDates:
        return True


def _lost_last_digits(timestamps: Floats, written_whole: bool) -> bool:
    """A spreadsheet writes 1.70123E+12, and when that is saved again, 1701230000000."""
    shortest_at_risk = 1e12 if written_whole else EARLIEST
    if len(timestamps) < 2 or timestamps.min() < shortest_at_risk:
        return False
    seventh_digit = 10 ** (int(np.log10(timestamps.max())) - 6)
    return not (timestamps[:1000] % seventh_digit).any()


def _dates(column: pd.Series) -> Floats:
    text = column.astype(str).str.strip()
    problem = "does not begin with the year, and day and month are never guessed; write 2024-02-01 10:00:00"
    refuse_any(column, not text.iloc[0][:4].isdigit(), problem)
    for written, meant in (("/", "-"), (",", "."), (" UTC", "Z")):
        text = text.str.replace(written, meant)
    moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    refuse_any(column, moments.isna().to_numpy(), "is not a date and time")
    return moments.dt.as_unit("us").astype("int64").to_numpy() / 1e6


def _with_decimal_points(column: pd.Series, columns: Columns) -> pd.Series:
    text = column.astype(str).str.strip()
    if columns.decimal != "," and not columns.semicolons and "," not in "".join(text.dropna().tolist()):
        return text
    decimal = columns.decimal or _decimal_mark(column, text, columns.semicolons)
    thousands = "." if decimal == "," else ","
    grouped = text.str.fullmatch(rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?", na=False)
    wrong = (text.str.contains(thousands, regex=False, na=False) & ~grouped).to_numpy()
    refuse_any(column, wrong, f"does not fit the decimal mark {decimal!r}")
    return text.str.replace(thousands, "", regex=False).str.replace(",", ".", regex=False)


def _decimal_mark(column: pd.Series, text: pd.Series, semicolons: bool) -> str:
    holders = {mark: cells for mark in ",." if (cells := text.str.contains(mark, regex=False, na=False)).any()}
    if "," not in holders and not semicolons:
        return "."
    for mark, cells in holders.items():
        may_be_thousands = text[cells].str.fullmatch(rf"[1-9]\d{{0,2}}([{mark}]\d{{3}})+").all()
        if len(holders) > 1 or may_be_thousands:
            kind = "comma" if mark == "," else "point"
            problem = f"may have a decimal {kind} or a thousands separator; set decimal to ',' or '.'"
            refuse_any(column, cells.to_numpy(), problem)
    return next(iter(holders), ".")
