"""Finding a column that says which requests failed, and that no role reads."""

import re
from collections.abc import Collection
from http import HTTPStatus

import pandas as pd

from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import OF_ERRORS, OF_STATUSES, column_name, is_named
from rrbstats.readers.tables.sheet import Sheet
from rrbstats.runs import Caveat

_NO_ERROR = re.compile(r"|0(\.0*)?%?|false|no|none|null|nil|-")
_GOOD_STATUS = re.compile(r"[23]\d\d(\.0)?|true|yes|ok|success|succeeded|pass(ed)?|1(\.0)?")
_CODES = {"", "0", *(str(status.value) for status in HTTPStatus)}


def noting_unread_outcomes(sheet: Sheet, settings: Collection[str] = ()) -> Sheet:
    """Failures are often quick, so a side that counts them as answers looks faster."""
    columns = sheet.columns
    reads_error_rate = any(measure.quantity.name == "error_rate" for measure in columns.measures)
    if columns.status in sheet or columns.success in sheet or reads_error_rate:
        return sheet
    used = {*columns.required, *columns.numbers}
    for name, column in sheet.frame.items():
        is_of_runs = columns.has_a_row_a_run or str(name) in settings
        if column_name(name) not in used and _may_hide_failures(column_name(name), column, is_of_runs):
            return sheet.noting(Caveat("unread_status", f"The column {name!r} may mark failures, and was not read."))
    return sheet


def _may_hide_failures(name: str, column: pd.Series, is_of_runs: bool) -> bool:
    texts = {text.removesuffix(".0") for text in cells.texts(column)[1]}
    # No role reads errors, or the status of a whole run, so these count only if they show a failure.
    if is_named(OF_ERRORS, name):
        return not all(map(_NO_ERROR.fullmatch, texts))
    if is_named(OF_STATUSES, name) and is_of_runs:
        good = _NO_ERROR if name.startswith(("exit", "return")) else _GOOD_STATUS
        return not all(map(good.fullmatch, texts - {""}))
    if is_named(OF_STATUSES, name):
        return texts != {""}
    # Under any other name, statuses are known by their values. A setting of runs may well be 200 or 500 too.
    words = {text.casefold().partition(" ")[0] for text in texts}
    if words & {"ok", "pass", "passed", "success"} and words & cells.FAILED - {"0", "no", "false"}:
        return True
    has_both = "200" in words and any(word == "0" or word >= "400" for word in words)
    return has_both and words <= _CODES and not is_of_runs
