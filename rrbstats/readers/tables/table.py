"""From a table with one row a request, or a memory sample, to runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rrbstats.cohort import as_text
from rrbstats.errors import InputError, suggest
from rrbstats.readers.fields import present
from rrbstats.readers.tables import cells
from rrbstats.readers.tables.columns import Columns, column_name
from rrbstats.runs import Caveat, Requests, Run, Value
from rrbstats.stats import Floats, Integers

MOST_RUNS = 100_000

COARSE_CLOCK = Caveat(
    "coarse_clock",
    "Timestamps are whole seconds and a run spans under 100 of them, so its throughput may be off by over 1%. "
    "Run for longer, or save finer timestamps (k6: K6_CSV_TIME_FORMAT=unix_milli).",
)
IDLE_GAP = Caveat(
    "idle_gap",
    "The timestamps have a long gap with no request under way, which lowers throughput. If a file holds several "
    "tests (JMeter appends to one that exists), save each by itself; otherwise use --metric request_mean.",
)


@dataclass(frozen=True)
class _Rows:
    """A table's columns as arrays; None where it has no such column."""

    latency: Floats
    good: NDArray[np.bool_] | None
    thread: Integers | None
    start: Floats | None
    whole_seconds: bool

    def __getitem__(self, rows: Integers | NDArray[np.bool_]) -> "_Rows":
        arrays = {name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]


def read_table(frame: pd.DataFrame, columns: Columns) -> list[Run]:
    """Return a run for each value of the run columns; without any, the table is one run."""
    table = _Table(frame, columns)
    if columns.memory_mib:
        return [_memory_run(table, columns)]
    requests = _requests(table, columns)
    if not columns.run:
        return [_run(requests, {}, columns)]

    group = _run_of_each_row(table, columns)
    order = np.argsort(group, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(group))])
    keys = _constant_columns(table.frame, columns, group, firsts=order[bounds[:-1]])
    runs = []
    for index, (begin, end) in enumerate(pairwise(bounds)):
        settings: dict[str, Value] = {name: values[index] for name, values in keys.items()}
        runs.append(_run(requests[order[begin:end]], settings, columns))
    return runs


class _Table:
    """The rows that matter, with columns found in any letter case."""

    def __init__(self, frame: pd.DataFrame, columns: Columns) -> None:
        self.frame = frame
        self._names = [column_name(name) for name in frame.columns]
        for name in columns.required:
            if name not in self._names:
                raise InputError(f"no column {name!r}. {suggest(name, self._names)}")
        # Checking one column first spares a look at every cell.
        blank = _is_blank(self[columns.required[0]])
        if blank.any():
            blank[blank] = np.all([_is_blank(column) for _, column in frame[blank].items()], axis=0)
            self.frame = frame[~blank]
        if columns.only_rows:
            name, wanted = columns.only_rows
            codes, texts = cells.labels(self[name])
            is_wanted = np.array([text.casefold() == wanted for text in texts], dtype=bool)
            self.frame = self.frame[is_wanted[codes]]
            if self.frame.empty:
                raise InputError(f"the table has no {wanted} rows")
        if self.frame.empty:
            raise InputError("the table has no rows")

    def __contains__(self, name: str | None) -> bool:
        return name in self._names

    def __getitem__(self, name: str | None) -> pd.Series:
        if self._names.count(str(name)) > 1:
            raise InputError(f"two columns are named {name!r}")
        return self.frame.iloc[:, self._names.index(str(name))]


def _is_blank(column: pd.Series) -> NDArray[np.bool_]:
    if column.dtype.kind != "O":
        return np.array(column.isna())
    blanks = [cell for cell in column.unique() if not str(cell).strip()]
    return np.array(column.isna() | column.isin(blanks))


def _run_of_each_row(table: _Table, columns: Columns) -> Integers:
    """Number the runs from 0, in order of first appearance."""
    group = cells.labels(table[columns.run[0]])[0]
    for name in columns.run[1:]:
        codes, texts = cells.labels(table[name])
        group = pd.factorize(group * len(texts) + codes)[0]
    if group.max() >= MOST_RUNS:
        raise InputError(f"column {columns.run[0]!r}: more runs than the limit of {MOST_RUNS:,}")
    return group


def _requests(table: _Table, columns: Columns) -> _Rows:
    good = _successes(table, columns)
    times = table[columns.latency]
    if good is not None and times.hasnans:  # A request that timed out may have no time.
        timed = good | ~_is_blank(times)
        latency = np.zeros(len(times))
        latency[timed] = cells.latencies(times[timed], columns)
    else:
        latency = cells.latencies(times, columns)

    start = moments = None
    if columns.start in table:
        start = moments = cells.seconds(table[columns.start], columns)
    elif columns.end in table:
        moments = cells.seconds(table[columns.end], columns)
        start = moments - latency
    whole_seconds = moments is not None and len(moments) > 1 and not (moments[:1000] % 1).any()
    thread = cells.labels(table[columns.thread])[0] if columns.thread in table else None
    return _Rows(latency, good, thread, start, whole_seconds)


def _successes(table: _Table, columns: Columns) -> NDArray[np.bool_] | None:
    has_status = columns.status in table
    if columns.success in table:
        flags = table[columns.success]
        # k6 keeps the column of a tag that it was told not to fill.
        if not has_status or flags.notna().any():
            return cells.successes(flags)
    if has_status:
        return cells.good_statuses(table[columns.status])
    return None


def _run(requests: _Rows, settings: dict[str, Value], columns: Columns) -> Run:
    span = started = None
    caveats: tuple[Caveat, ...] = ()
    if requests.start is not None:
        requests = requests[np.argsort(requests.start, kind="stable")]
    if requests.start is not None:
        first_start = float(requests.start[0])
        if cells.EARLIEST < first_start < cells.LATEST:
            started = first_start
        begins = requests.start - first_start
        busy_until = np.maximum.accumulate(begins + requests.latency)
        span = float(busy_until[-1])
        caveats = tuple(_clock_caveats(begins, busy_until, requests.whole_seconds))
    elif requests.thread is not None:
        span = float(np.bincount(requests.thread, requests.latency).max())

    good = requests if requests.good is None else requests[requests.good]
    times = good.latency
    sizes = np.array([len(times)])
    thread_times = None
    if good.thread is not None:
        sizes = np.bincount(good.thread)
        thread_times = np.bincount(good.thread, times).astype(float)[sizes > 0]
        times = times[np.argsort(good.thread, kind="stable")]
    failures = len(requests.latency) - len(times)
    return Run(
        samples=present(
            throughput=len(times) / span if span else None,
            request=times,
            thread=thread_times,
            error_rate=None if requests.good is None else failures / len(requests.latency),
        ),
        requests=Requests(times, thread_sizes=tuple(sizes[sizes > 0].tolist())),
        failures=failures,
        settings=settings,
        started=started,
        seconds=span,
        causes={key: (key,) for key in settings if column_name(key) not in columns.run},
        caveats=caveats,
    )


def _clock_caveats(begins: Floats, busy_until: Floats, whole_seconds: bool) -> Iterator[Caveat]:
    span = busy_until[-1]
    gap = (begins[1:] - busy_until[:-1]).max(initial=0)
    if whole_seconds and 0 < span < 100:
        yield COARSE_CLOCK
    # Pauses that are part of the test's pace are no gap.
    if gap > max(5, 0.01 * span, 20 * (span - gap) / len(begins)):
        yield IDLE_GAP


def _constant_columns(frame: pd.DataFrame, columns: Columns, group: Integers, firsts: Integers) -> dict[str, list[str]]:
    """Return each run's value of the columns that never change within a run: they are its settings."""

    def is_constant(column: pd.Series) -> bool:
        codes = pd.factorize(column.astype(str) if column.dtype == object else column)[0]
        return bool((codes == codes[firsts][group]).all())

    measured = {*columns.numbers, columns.thread, columns.success, columns.status}
    keys = {}
    for name, column in frame.items():
        may_be_setting = bool(str(name)) and column_name(name) not in measured
        if column_name(name) in columns.run or (may_be_setting and is_constant(column)):
            keys[str(name)] = [_setting(cell) for cell in column.iloc[firsts]]
    return keys


def _setting(cell: Any) -> str:
    return "" if pd.isna(cell) is True else as_text(cell)


def _memory_run(table: _Table, columns: Columns) -> Run:
    moments = cells.seconds(table[columns.start], columns)
    sizes = cells.numbers(table[columns.memory_mib], columns) * 2**20
    return Run(
        samples=present(memory=sizes.max()), memory_trace=np.column_stack([moments, sizes]), seconds=moments.max()
    )
