"""Finding the table in delimited text, whatever its separator, letter case and title."""

import contextlib
import csv
import re
from dataclasses import dataclass, replace

from rrbstats.errors import InputError
from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns, column_name, columns_of

MOST_TITLE_LINES = 50
# A cell with a unit or a clock's colon counts, so that it is refused and its column not passed over.
NUMBER = re.compile(r"[-+]?\d*\.?\d[\d, '’:]*(\.\d+)?(e[-+]?\d+)?(\s*([mnuµ]?s|%|[kmg]i?b)|\s+\S{1,8})?", re.IGNORECASE)
NO_VALUE = frozenset(["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>"])


@dataclass(frozen=True)
class Header:
    """The line, from 1, that names a table's columns, and what they mean."""

    columns: Columns
    names: list[str]
    separator: str
    line: int


def first_lines(file: File) -> list[str]:
    """Return the lines among which a table's header may stand."""
    if file.opens_an_object:
        return []
    return [line.decode(errors="replace") for line in file.head.splitlines()[:MOST_TITLE_LINES]]


def find_header(file: File, preset: Columns) -> Header | None:
    """Return the first line with the columns of `preset` and of the user; else one that lacks some of the user's."""
    partial = None
    for number, line in enumerate(first_lines(file), 1):
        # The separator that yields most cells comes first. A lone column gets the tab, so its commas stay decimal.
        for separator in sorted("\t,;|", key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            columns = columns_of(names, preset, file.roles)
            if columns is None:
                continue
            header = Header(replace(columns, semicolons=separator == ";"), names, separator, number)
            if columns.fits(set(map(column_name, names))):
                return header
            partial = partial or header
    return partial


def header_above_numbers(file: File) -> Header | None:
    """Return the header of a table whose columns may have any names."""
    lines = [line.decode(errors="replace") + "\n" for line in file.head.splitlines()]
    found = [header for separator in "\t;,|" if (header := _above_numbers(lines, separator))]
    header = min(found, key=lambda header: (header.line, -len(header.names)), default=None)
    if header and all(map(NUMBER.fullmatch, header.names)):
        raise InputError(f"line {header.line} has only numbers. Put a line above it that names the columns")
    return header


def _above_numbers(lines: list[str], separator: str) -> Header | None:
    """Go up from the first row of numbers, past rows with gaps, to the top line that names all their columns."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    above: list[tuple[int, list[str]]] = []
    with contextlib.suppress(csv.Error):
        for cells in reader:
            row = [cell.strip() for cell in cells]
            places = [place for place, cell in enumerate(row) if NUMBER.fullmatch(cell)]
            header = None
            for line, names in reversed(above if places else []):
                if not any(names) and not header:
                    continue
                is_title = bool(header and (len(row) == 1 or not any(names) or NUMBER.fullmatch(names[-1])))
                if len(names) != len(row) or is_title:
                    break
                # The first column may be an index, which has no name.
                if all(names[place].casefold() not in NO_VALUE for place in places if place or len(row) == 1):
                    header = Header(Columns(semicolons=separator == ";"), names, separator, line)
            if header and (len(row) > 1 or separator == "\t"):  # A lone column's commas stay decimal.
                return header
            above = [*above[-10 * MOST_TITLE_LINES :], (reader.line_num, row)]
    return None
