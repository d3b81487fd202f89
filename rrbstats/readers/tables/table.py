"""From a table with one row a request, a run or a memory sample to runs."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rrbstats.errors import InputError
from rrbstats.readers.fields import present
from rrbstats.readers.tables import cells, clock
from rrbstats.readers.tables.columns import Columns, Mask, column_name
from rrbstats.readers.tables.measures import SECONDS_PER
from rrbstats.readers.tables.outcomes import noting_unread_outcomes
from rrbstats.readers.tables.run_rows import runs_of_rows
from rrbstats.readers.tables.sheet import Sheet, rows_that_count
from rrbstats.runs import Configuration, EndpointColumn, Load, Origin, Recording, Requests, Run
from rrbstats.runs.cohort import as_text
from rrbstats.runs.quantities import QUANTITIES, Quantity
from rrbstats.runs.statuses import redirected
from rrbstats.stats import Floats, Integers

MOST_RUNS = 100_000

_NAMES_OF_ENDPOINTS = ("endpoint", "path", "url", "route", "page", "action")
# Fewer requests may have round times by chance.
_FEWEST_TO_SHOW_ROUNDING = 20


@dataclass(frozen=True)
class _Rows:
    """A table's columns as arrays; None where it has no such column."""

    latency: Floats
    good: Mask
    redirected: Mask
    thread: Integers | None
    endpoints: EndpointColumn | None
    # The user's other metrics. A request that failed need have no values, and gets 0.
    measured: dict[Quantity, Floats]
    # NaN where a request failed before it began.
    start: Floats | None
    # The seconds by which timestamps and request times move; 0 where they are fine.
    clock_step: float
    latency_step: float


def read_table(frame: pd.DataFrame, columns: Columns) -> list[Run]:
    """Return a run for each value of the run columns; without any, a table of requests is one run."""
    table = rows_that_count(frame, columns)
    if columns.memory_mib:
        return [_memory_run(table, columns)]
    if not columns.has_settings:
        table = noting_unread_outcomes(table)
        return [_run(_requests(table, columns), np.arange(len(table)), table.for_run(0, 1), {})]

    group = _run_of_each_row(table, columns)
    rows_of_runs = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    keys = _constant_columns(table.frame, columns, group, firsts=np.array([rows[0] for rows in rows_of_runs]))
    table = noting_unread_outcomes(table, settings=keys)
    if columns.has_a_row_a_run:
        return runs_of_rows(table, rows_of_runs, keys)
    requests = _requests(table, columns)
    # With run=boot and run=path, each boot is cut into a run a path. `part_of` says which runs share a boot.
    of_boots = set(columns.run) - {columns.endpoint, *_NAMES_OF_ENDPOINTS}
    this_table = object()
    runs = []
    for index, rows in enumerate(rows_of_runs):
        settings = {name: values[index] for name, values in keys.items()}
        boot = tuple(value for key, value in settings.items() if column_name(key) in of_boots)
        part_of = None if of_boots == set(columns.run) else (this_table, boot)
        runs.append(_run(requests, rows, table.for_run(index, len(rows_of_runs)), settings, part_of))
    return runs


def _run_of_each_row(table: Sheet, columns: Columns) -> Integers:
    """Number the runs from 0, in order of first appearance."""
    group = cells.labels(table[columns.run[0]])[0] if columns.run else np.arange(len(table))
    for name in columns.run[1:]:
        codes, texts = cells.labels(table[name])
        group = pd.factorize(group * len(texts) + codes)[0]
    if group.max() >= MOST_RUNS:
        raise InputError(f"more runs than the limit of {MOST_RUNS:,}")
    return group


def _requests(table: Sheet, columns: Columns) -> _Rows:
    good = _successes(table, columns)
    times = table[columns.latency]
    # A request that timed out may have no time.
    timed = good | ~cells.is_blank(times) if times.hasnans else slice(None)
    latency = np.zeros(len(times))
    latency[timed] = cells.latencies(times[timed], columns)

    start, clock_step = None, 0.0
    stamps = columns.start or columns.end
    if stamps in table:
        moments = cells.seconds(table[stamps], columns)
        clock_step = clock.step_of_timestamps(moments)
        start = moments if columns.start else moments - latency
        start = np.where(~good & clock.never_set(moments), np.nan, start)
    statuses = cells.http_codes(table[columns.status]) if columns.status in table else np.zeros(len(table))
    return _Rows(
        latency=latency,
        good=good,
        redirected=redirected(statuses),
        thread=cells.labels(table[columns.thread])[0] if columns.thread in table else None,
        endpoints=cells.endpoints(table[columns.endpoint]) if columns.endpoint in table else None,
        measured={each.quantity: table.numbers(each.column, good) * each.scale for each in columns.measures},
        start=start,
        clock_step=clock_step,
        latency_step=clock.step_of_times(latency, SECONDS_PER[columns.unit]),
    )


def _successes(table: Sheet, columns: Columns) -> Mask:
    if columns.success not in table:
        return cells.good_statuses(table[columns.status]) if columns.status in table else np.ones(len(table), bool)
    flags = table[columns.success]
    empty = cells.is_blank(flags)
    may_be_empty = columns.success_may_be_empty or empty.all()
    if not (empty.any() and may_be_empty and columns.status in table):
        return cells.successes(flags)
    good = cells.good_statuses(table[columns.status])
    good[~empty] = cells.successes(flags[~empty])
    return good


def _run(requests: _Rows, rows: Integers, table: Sheet, settings: dict[str, str], part_of: Hashable = None) -> Run:
    """Return the run that `rows` make. Its requests are in order of their thread, and then of their start."""
    if requests.start is not None:
        rows = rows[np.argsort(requests.start[rows], kind="stable")]
    span = _span(requests, rows, table)
    good, failed = rows[requests.good[rows]], rows[~requests.good[rows]]
    moved = good[requests.redirected[good]]

    # Without a thread column, all requests are of one thread, whose total time means nothing.
    threads = np.zeros(len(good), dtype=int) if requests.thread is None else requests.thread[good]
    sizes, busy = np.bincount(threads), np.bincount(threads, requests.latency[good])
    good = good[np.argsort(threads, kind="stable")]
    times = requests.latency[good]

    caveats = table.caveats + span.caveats
    if _mostly_under(times, 2.5 * requests.latency_step):
        caveats += (clock.ROUGH_TIMES,)
        has_clock = requests.start is not None and span.seconds
        if _mostly_under(times, requests.latency_step / 2) and not has_clock:
            problem = "most times are rounded to 0, and no timestamps give a throughput; save finer times"
            raise InputError(f"column {table[table.columns.latency].name!r}: {problem}")

    has_outcomes = table.columns.success in table or table.columns.status in table
    samples = present(
        throughput=len(good) / span.seconds if span.seconds else None,
        request=times,
        thread=None if requests.thread is None else busy[sizes > 0].astype(float),
        error_rate=len(failed) / len(rows) if has_outcomes else None,
    )
    endpoints = requests.endpoints
    if endpoints is not None:
        counts = [EndpointColumn(endpoints.names, endpoints.indices[each]).counts() for each in (failed, moved)]
        endpoints = EndpointColumn(endpoints.names, endpoints.indices[good], *counts)
    causes = {key: (key,) for key in settings if column_name(key) not in table.columns.run}
    return Run(
        samples=samples | {each.name: values[good] for each, values in requests.measured.items() if len(good)},
        own_quantities=tuple(quantity for quantity in requests.measured if quantity.name not in QUANTITIES),
        requests=Requests(times, thread_sizes=tuple(sizes[sizes > 0].tolist()), endpoints=endpoints),
        load=Load(failures=len(failed), redirects=len(moved), left_out=table.left_out),
        origin=Origin(part_of=part_of, caveats=caveats),
        configuration=Configuration(settings=settings, causes=causes),
        recording=Recording(started=span.started, seconds=span.seconds),
    )


def _span(requests: _Rows, rows: Integers, table: Sheet) -> clock.Span:
    """Measure the run of `rows`, which are in order of their start."""
    if requests.start is None:
        if requests.thread is None:
            return clock.Span()
        return clock.Span(seconds=float(np.bincount(requests.thread[rows], requests.latency[rows]).max()))

    begun = rows[~np.isnan(requests.start[rows])]
    if not len(begun):
        return clock.Span()
    starts = requests.start[begun]
    if (strays := clock.strays(starts)).any():
        stamps = table[table.columns.start or table.columns.end].iloc[begun]
        cells.refuse_any(stamps, strays, "puts this request far from the rest of its run; mend or remove the row")
    return clock.span_of(starts, requests.latency[begun], requests.clock_step)


def _mostly_under(times: Floats, limit: float) -> bool:
    return len(times) >= _FEWEST_TO_SHOW_ROUNDING and bool(np.mean(times < limit) > 0.5)


def _constant_columns(frame: pd.DataFrame, columns: Columns, group: Integers, firsts: Integers) -> dict[str, list[str]]:
    """Return each run's value of the columns that never change within a run: they are its settings."""

    def is_constant(column: pd.Series) -> bool:
        codes = pd.factorize(column.astype(str) if column.dtype == object else column)[0]
        return bool((codes == codes[firsts][group]).all())

    measured = {*columns.numbers, columns.thread, columns.success, columns.status, *columns.unshown}
    keys = {}
    for name, column in frame.items():
        may_be_setting = bool(str(name)) and column_name(name) not in measured
        if column_name(name) in columns.run or (may_be_setting and is_constant(column)):
            keys[str(name)] = ["" if pd.isna(cell) is True else as_text(cell) for cell in column.iloc[firsts]]
    return keys


def _memory_run(table: Sheet, columns: Columns) -> Run:
    moments = cells.seconds(table[columns.start], columns)
    sizes = cells.numbers(table[columns.memory_mib], columns) * 2**20
    trace = np.column_stack([moments, sizes])
    return Run(samples=present(memory=sizes.max()), memory_trace=trace, recording=Recording(seconds=moments.max()))
