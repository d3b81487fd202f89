"""Finding the table in delimited text, whatever its separator, letter case and title."""

import csv
from dataclasses import dataclass, replace

from rrbstats.readers.file import File
from rrbstats.readers.tables.columns import Columns, column_name, columns_of

MOST_TITLE_LINES = 50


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
