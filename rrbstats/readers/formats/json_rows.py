"""JSON Lines, or a JSON list of objects, as a table whose columns the user names."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rrbstats.errors import InputError
from rrbstats.readers.content import check_json_size, parse_json
from rrbstats.readers.fields import flat_keys
from rrbstats.readers.file import File
from rrbstats.readers.formats.own_table import PRESET
from rrbstats.readers.tables.columns import OF_ERRORS, OF_STATUSES, Columns, column_name, columns_of, is_named
from rrbstats.readers.tables.reading import read_rows
from rrbstats.runs import Run

FIRST_ROWS = 50


def recognises(file: File) -> bool:
    return _columns(file) is not None


def read(file: File) -> list[Run]:
    columns = _columns(file)
    assert columns is not None
    check_json_size(file.data)
    wanted = set(columns.required)
    keys = first_keys(file)
    names = {key.rpartition(".")[2] for key in keys}
    # The other fields of a log of requests hold paths and addresses, which must not be shown as settings.
    if "method" not in names or names.isdisjoint(("path", "controller")):
        wanted |= keys
    outcomes = {columns.leading, columns.status, columns.success}
    rows = {}
    for number, entry in entries(file):
        if not isinstance(entry, dict):
            raise InputError(f"row {number}: not a whole JSON object")
        row = flat_keys(entry)
        kept = [key for key in row if column_name(key) in wanted or _is_outcome(key)]
        if not outcomes.isdisjoint(map(column_name, kept)):  # Other objects are not requests.
            rows[number] = {key: "" if row[key] is None else str(row[key]) for key in kept}
    # Statuses and errors that nobody named are kept only to tell that they went unread.
    unshown = {column_name(key) for row in rows.values() for key in row} - wanted
    return read_rows(rows, replace(columns, unshown=tuple(unshown)))


@lru_cache(maxsize=1024)
def _is_outcome(key: str) -> bool:
    return is_named(f"{OF_STATUSES}|{OF_ERRORS}", column_name(key))


def _columns(file: File) -> Columns | None:
    return columns_of(first_keys(file), PRESET, file.roles) if file.roles else None


def first_keys(file: File) -> set[str]:
    first = file.json[:FIRST_ROWS] if isinstance(file.json, list) else []
    if file.is_json_lines:
        first = [_parsed(line) for line in file.first_lines[:FIRST_ROWS]]
    return {column_name(key) for entry in first if isinstance(entry, dict) for key in flat_keys(entry)}


def entries(file: File) -> Iterator[tuple[int, Any]]:
    if isinstance(file.json, list):
        return enumerate(file.json, 1)
    return ((number, _parsed(line)) for number, line in enumerate(file.text.split("\n"), 1) if line.strip())


def _parsed(line: str) -> Any:
    try:
        return parse_json(line.encode())
    except InputError:
        return None
