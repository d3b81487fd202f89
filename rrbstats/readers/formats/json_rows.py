"""JSON Lines, or a JSON list of objects, as a table whose columns the user names."""

from collections.abc import Iterator
from typing import Any

from rrbstats.errors import InputError
from rrbstats.readers.content import check_json_size, parse_json
from rrbstats.readers.fields import flat_keys
from rrbstats.readers.file import File
from rrbstats.readers.formats.own_table import PRESET
from rrbstats.readers.tables.columns import Columns, column_name, columns_of
from rrbstats.readers.tables.reading import read_rows
from rrbstats.runs import Run, Value

FIRST_ROWS = 50


def recognises(file: File) -> bool:
    return _columns(file) is not None


def read(file: File) -> list[Run]:
    columns = _columns(file)
    assert columns is not None
    check_json_size(file.data)
    wanted = set(columns.required)
    keys = {column_name(key) for row in _first_rows(file) for key in row}
    names = {key.rpartition(".")[2] for key in keys}
    # The other fields of a log of requests hold paths and addresses, which must not be shown as settings.
    if "method" not in names or names.isdisjoint(("path", "controller")):
        wanted |= keys
    outcomes = {columns.leading, columns.status, columns.success}
    rows = {}
    for number, row in _rows(file):
        cells = {key: "" if cell is None else str(cell) for key, cell in row.items() if column_name(key) in wanted}
        if not outcomes.isdisjoint(map(column_name, cells)):  # Any other is an event of another kind.
            rows[number] = cells
    return read_rows(rows, columns)


def _columns(file: File) -> Columns | None:
    if not file.roles:
        return None
    return columns_of({key for row in _first_rows(file) for key in row}, PRESET, file.roles)


def _first_rows(file: File) -> list[dict[str, Value]]:
    entries = file.json[:FIRST_ROWS] if isinstance(file.json, list) else []
    if file.is_json_lines:
        entries = [_parsed(line) for line in file.first_lines[:FIRST_ROWS]]
    return [flat_keys(entry) for entry in entries if isinstance(entry, dict)]


def _parsed(line: str) -> Any:
    try:
        return parse_json(line.encode())
    except InputError:
        return None


def _rows(file: File) -> Iterator[tuple[int, dict[str, Value]]]:
    entries: Iterator[tuple[int, Any]]
    if isinstance(file.json, list):
        entries = enumerate(file.json, 1)
    else:
        entries = ((number, _parsed(line)) for number, line in enumerate(file.text.split("\n"), 1) if line.strip())
    for number, entry in entries:
        if not isinstance(entry, dict):
            raise InputError(f"row {number}: not a whole JSON object")
        yield number, flat_keys(entry)
