"""From a table with one row a run to runs."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rrbstats.errors import InputError
from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import column_name
from rrbstats.readers.tables.sheet import Sheet
from rrbstats.runs import Configuration, Load, Origin, Run
from rrbstats.runs.quantities import QUANTITIES


def runs_of_rows(table: Sheet, rows_of_runs: list[np.ndarray], keys: dict[str, list[str]]) -> list[Run]:
    """`keys` has each run's value of the other columns. Rows that the user put into one run are its samples."""
    measured = {}
    for column, quantity, scale in table.columns.measures:
        values = cells.numbers(table[column], table.columns) * scale
        if quantity.unit == "fraction" and values.max() > 1:
            raise InputError(f"column {column!r}: a share is from 0 to 1; for percentages, write {column}:%")
        # The rows of one run are not its requests.
        measured[quantity if quantity.name in QUANTITIES else replace(quantity, per_request=False)] = values
    named = set(table.columns.run)
    causes = {key: (key,) for key in _settings_among(keys) if column_name(key) not in named or len(named) > 1}
    runs = []
    for index, rows in enumerate(rows_of_runs):
        settings = {name: values[index] for name, values in keys.items()}
        run = Run(
            samples={quantity.name: values[rows].mean(keepdims=True) for quantity, values in measured.items()},
            own_quantities=tuple(quantity for quantity in measured if quantity.name not in QUANTITIES),
            load=Load(left_out=table.for_run(index, len(rows_of_runs)).left_out),
            origin=Origin(number=index + 1, caveats=table.caveats),
            configuration=Configuration(settings=settings, causes=causes),
        )
        runs.append(run)
    return runs


def _settings_among(keys: dict[str, list[str]]) -> list[str]:
    """Tell the columns that describe a configuration from other results, and from those that only number the runs."""
    repeating = [key for key, values in keys.items() if len(set(values)) <= max(1, len(values) / 2)]
    settings = []
    for key in repeating:
        others = [keys[other] for other in repeating if other != key]
        tells_runs_apart = max(Counter(zip(keys[key], *others, strict=True)).values()) == 1
        if not (tells_runs_apart and _counts_up(set(keys[key]))):
            settings.append(key)
    return settings


def _counts_up(values: set[str]) -> bool:
    return any(values == set(map(str, range(first, first + len(values)))) for first in (0, 1))
