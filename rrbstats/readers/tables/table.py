"""From a table with one row a request, a run or a memory sample to runs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rrbstats.cohort import as_text
from rrbstats.errors import InputError
from rrbstats.readers.fields import present
from rrbstats.readers.tables import cells, clock
from rrbstats.readers.tables.columns import Columns, Mask, column_name
from rrbstats.readers.tables.measures import SECONDS_PER
from rrbstats.readers.tables.run_rows import runs_of_rows
from rrbstats.readers.tables.sheet import Sheet, rows_that_count
from rrbstats.runs import Configuration, EndpointColumn, LeftOut, Load, Origin, Recording, Requests, Run
from rrbstats.runs.quantities import QUANTITIES
from rrbstats.runs.statuses import redirected
from rrbstats.stats import Floats, Integers

MOST_RUNS = 100_000

_NAMES_OF_ENDPOINTS = ("endpoint", "path", "url", "route", "page", "action")
# Fewer requests may have round times by chance.
_FEWEST_TO_SHOW_ROUNDING = 20


@dataclass(frozen=True)
class _Rows:
    """A table's columns as arrays; None where it has no such column."""

    place: Integers
    latency: Floats
    good: Mask | None
    redirected: Mask
    thread: Integers | None
    endpoint: Integers | None
    endpoint_names: Sequence[str]
    # A column for each of the user's measures.
    measured: Floats
    # NaN where a request failed before it began.
    start: Floats | None
    # The seconds by which timestamps and request times move; 0 where they are fine.
    clock_step: float
    latency_step: float

    def __getitem__(self, rows: Integers | Mask) -> "_Rows":
        arrays = {name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]


def read_table(frame: pd.DataFrame, columns: Columns) -> list[Run]:
    """Return a run for each value of the run columns; without any, a table of requests is one run."""
    table = rows_that_count(frame, columns)
    if columns.memory_mib:
        return [_memory_run(table, columns)]
    if not columns.has_settings:
        return [_run(_requests(table, columns), table, {}, table.share_left_out(0, 1))]

    group = _run_of_each_row(table, columns)
    rows_of_runs = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])
    keys = _constant_columns(table.frame, columns, group, firsts=np.array([rows[0] for rows in rows_of_runs]))
    if columns.has_a_row_a_run:
        return runs_of_rows(table, rows_of_runs, keys)
    requests = _requests(table, columns)
    # Where a `run` column holds endpoints, the runs that agree in the other `run` columns are pieces of one boot.
    of_boots = set(columns.run) - {columns.endpoint, *_NAMES_OF_ENDPOINTS}
    this_table = object()
    runs = []
    for index, rows in enumerate(rows_of_runs):
        settings = {name: values[index] for name, values in keys.items()}
        boot = tuple(value for key, value in settings.items() if column_name(key) in of_boots)
        part_of = None if of_boots == set(columns.run) else (this_table, boot)
        runs.append(_run(requests[rows], table, settings, table.share_left_out(index, len(rows_of_runs)), part_of))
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
    timed = good | ~cells.is_blank(times) if good is not None and times.hasnans else slice(None)
    latency = np.zeros(len(times))
    latency[timed] = cells.latencies(times[timed], columns)

    start, clock_step = None, 0.0
    stamps = columns.start or columns.end
    if stamps in table:
        moments = cells.seconds(table[stamps], columns)
        clock_step = clock.step_of_timestamps(moments)
        start = moments if columns.start else moments - latency
        if good is not None:
            start = np.where(~good & clock.never_set(moments), np.nan, start)
    endpoints = cells.endpoints(table[columns.endpoint]) if columns.endpoint in table else None
    statuses = cells.http_codes(table[columns.status]) if columns.status in table else np.zeros(len(table))
    return _Rows(
        place=np.arange(len(table)),
        latency=latency,
        good=good,
        redirected=redirected(statuses),
        thread=cells.labels(table[columns.thread])[0] if columns.thread in table else None,
        endpoint=endpoints.indices if endpoints else None,
        endpoint_names=endpoints.names if endpoints else (),
        measured=_measured(table, good),
        start=start,
        clock_step=clock_step,
        latency_step=clock.step_of_times(latency, SECONDS_PER[columns.unit]),
    )


def _measured(table: Sheet, good: Mask | None) -> Floats:
    measures = table.columns.measures
    rows = slice(None) if good is None else good  # A request that failed need have no values.
    values = np.zeros((len(table), len(measures)))
    for place, measure in enumerate(measures):
        values[rows, place] = cells.numbers(table[measure.column][rows], table.columns) * measure.scale
    return values


def _successes(table: Sheet, columns: Columns) -> Mask | None:
    if columns.success not in table:
        return cells.good_statuses(table[columns.status]) if columns.status in table else None
    flags = table[columns.success]
    empty = cells.is_blank(flags)
    may_be_empty = columns.success_may_be_empty or empty.all()
    if not (empty.any() and may_be_empty and columns.status in table):
        return cells.successes(flags)
    good = cells.good_statuses(table[columns.status])
    good[~empty] = cells.successes(flags[~empty])
    return good


def _run(
    requests: _Rows, table: Sheet, settings: dict[str, str], left_out: tuple[LeftOut, ...], part_of: Hashable = None
) -> Run:
    if requests.start is not None:
        requests = requests[np.argsort(requests.start, kind="stable")]
    span = _span(requests, table)
    good = requests if requests.good is None or requests.good.all() else requests[requests.good]
    times = good.latency
    caveats = table.caveats + span.caveats
    if _mostly_under(times, 2.5 * requests.latency_step):
        caveats += (clock.ROUGH_TIMES,)
        has_clock = requests.start is not None and span.seconds
        if _mostly_under(times, requests.latency_step / 2) and not has_clock:
            problem = "most times are rounded to 0, and no timestamps give a throughput; save finer times"
            raise InputError(f"column {table[table.columns.latency].name!r}: {problem}")

    # Without a thread column, all requests are of one thread, whose total time means nothing.
    threads = np.zeros(len(times), dtype=int) if good.thread is None else good.thread
    sizes, in_order = np.bincount(threads), np.argsort(threads, kind="stable")
    thread_times = None if good.thread is None else np.bincount(threads, times).astype(float)[sizes > 0]
    times = times[in_order]
    measured = dict(zip((each.quantity for each in table.columns.measures), good.measured[in_order].T, strict=True))
    failures = len(requests.latency) - len(times)
    samples = present(
        throughput=len(times) / span.seconds if span.seconds else None,
        request=times,
        thread=thread_times,
        error_rate=None if requests.good is None else failures / len(requests.latency),
    )
    thread_sizes = tuple(sizes[sizes > 0].tolist())
    causes = {key: (key,) for key in settings if column_name(key) not in table.columns.run}
    return Run(
        samples=samples | {quantity.name: values for quantity, values in measured.items() if len(values)},
        own_quantities=tuple(quantity for quantity in measured if quantity.name not in QUANTITIES),
        requests=Requests(times, thread_sizes=thread_sizes, endpoints=_endpoints(requests, in_order)),
        load=Load(failures=failures, redirects=int(good.redirected.sum()), left_out=left_out),
        origin=Origin(part_of=part_of, caveats=caveats),
        configuration=Configuration(settings=settings, causes=causes),
        recording=Recording(started=span.started, seconds=span.seconds),
    )


def _endpoints(requests: _Rows, in_order: Integers) -> EndpointColumn | None:
    names, indices = requests.endpoint_names, requests.endpoint
    if indices is None:
        return None
    good = np.ones(len(indices), dtype=bool) if requests.good is None else requests.good
    failures, redirects = (
        EndpointColumn(names, indices[rows]).counts() for rows in (~good, good & requests.redirected)
    )
    return EndpointColumn(names, indices[good][in_order], failures, redirects)


def _span(requests: _Rows, table: Sheet) -> clock.Span:
    """Measure `requests`, which are in order of their start."""
    if requests.start is None:
        busiest = None if requests.thread is None else float(np.bincount(requests.thread, requests.latency).max())
        return clock.Span(seconds=busiest)

    begun = np.count_nonzero(~np.isnan(requests.start))  # NaN sorts last.
    if not begun:
        return clock.Span()
    starts = requests.start[:begun]
    if (strays := clock.strays(starts)).any():
        stamps = table[table.columns.start or table.columns.end].iloc[requests.place[:begun]]
        cells.refuse_any(stamps, strays, "puts this request far from the rest of its run; mend or remove the row")
    return clock.span_of(starts, requests.latency[:begun], requests.clock_step)


def _mostly_under(times: Floats, limit: float) -> bool:
    return len(times) >= _FEWEST_TO_SHOW_ROUNDING and bool(np.mean(times < limit) > 0.5)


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
            keys[str(name)] = ["" if pd.isna(cell) is True else as_text(cell) for cell in column.iloc[firsts]]
    return keys


def _memory_run(table: Sheet, columns: Columns) -> Run:
    moments = cells.seconds(table[columns.start], columns)
    sizes = cells.numbers(table[columns.memory_mib], columns) * 2**20
    trace = np.column_stack([moments, sizes])
    return Run(samples=present(memory=sizes.max()), memory_trace=trace, recording=Recording(seconds=moments.max()))
