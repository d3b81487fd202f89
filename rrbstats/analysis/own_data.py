"""Numbers, arrays and DataFrames as runs, and a caller's own statistic of runs."""

from __future__ import annotations

import numbers
import re
import reprlib
from collections.abc import Callable, Sized
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from rrbstats.errors import InputError, listing
from rrbstats.readers.fields import measurements
from rrbstats.readers.loading import load
from rrbstats.readers.tables.measures import SCALES, SECONDS_PER
from rrbstats.runs import Caveat, Load, Origin, Requests, Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.frames import INFO
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.quantities import REQUEST, TIME, Quantity
from rrbstats.runs.run import per_request_quantity
from rrbstats.stats import Floats

if TYPE_CHECKING:
    import pandas as pd

STATISTIC = "statistic"
# A run is a boot, and few people make more. So many numbers are more likely the requests of one.
MOST_LIKELY_RUNS = 100
# So are a few dozen that scatter as requests do: runs seldom differ by a third.
MOST_SCATTERED_RUNS, SCATTER = 30, 1 / 3
_MANY = Caveat("many_numbers", "So many plain numbers may be the requests of one run.")
_RUN = re.compile(r"(run|boot|trial|round)(_(id|number|no))?")
_VARIANT = re.compile(r"variant|version|branch|side|label|group|config(uration)?|commit")
_TIMES = re.compile(
    r"((request|response)_)?(latency|time|elapsed|duration)(_(?P<unit>\w+))?|(?P<alone>seconds|[mun]?s)"
)


def from_values(items: list[Any], role: str, metric: str | None, unit: str | None, each: str | None) -> Cohort:
    """The items are one array of request times a run, or else numbers, of which `each` may say what they are."""
    if each not in (None, "run", "request"):
        raise InputError(f"each: {each!r} is neither 'run' nor 'request'")
    if isinstance(items[0], Sized) and not isinstance(items[0], str):
        return _doubting_many(
            [_of_requests(times, f"{role}[{place}]", unit) for place, times in enumerate(items)], each
        )
    if each == "request":
        return Cohort((_of_requests(items, role, unit),))
    if metric is None and unit not in SECONDS_PER:
        raise InputError(
            "plain numbers need metric='throughput', 'time' or 'memory': which direction is better is never guessed"
        )
    quantity = metric_named(metric).quantity if metric else TIME
    if quantity.is_distribution:
        raise InputError(
            f"metric: {metric} needs each run's own samples, as a list of arrays. For one time a run, use metric='time'"
        )
    values = _measured(items, quantity, role, unit)
    is_scattered = quantity == TIME and values.std() > SCATTER * values.mean()
    is_many = len(values) > (MOST_SCATTERED_RUNS if is_scattered else MOST_LIKELY_RUNS)
    origin = Origin(caveats=(_MANY,) if each is None and is_many else ())
    return Cohort(tuple(Run(samples={quantity.name: np.array([value])}, origin=origin) for value in values))


def from_frame(frame: pd.DataFrame, role: str, unit: str | None, each: str | None) -> Cohort:
    """Read a table with a row a request, if the names of its columns leave no doubt."""
    names = [str(name).strip().casefold() for name in (*frame.columns, *filter(None, frame.index.names))]
    times = [match for match in map(_TIMES.fullmatch, names) if match]
    runs = list(filter(_RUN.fullmatch, names))
    if INFO in names and unit not in (None, "s"):
        raise InputError(f"{role}: a frame from requests_frame() is in seconds, not {unit!r}")
    if INFO in names or (unit is None and not (len(times) == 1 and runs)):
        return load(frame)
    if len(times) != 1 or not runs:
        raise InputError(
            f"{role}: it needs one column such as `latency` and one such as `run`, and has {listing(names, 8)}. "
            "Name them with load(frame, columns={'latency': ..., 'unit': ..., 'run': ...})"
        )
    named = (times[0]["unit"] or times[0]["alone"] or "").replace("seconds", "s")
    if unit and named in SECONDS_PER and SECONDS_PER[named] != SECONDS_PER.get(unit):
        raise InputError(f"{role}: unit is {unit!r}, but the column is called {times[0][0]!r}")
    if not unit and named not in SECONDS_PER:
        raise InputError(f"{role}: give the unit of the column {times[0][0]!r}, as in unit='ms'")
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=lambda name: str(name).strip().casefold()).reset_index(drop=True)
    outcomes: dict[str, str] = {name: name for name in ("status", "success") if name in names}
    # The numbers of runs start anew in each of several variants.
    runs += filter(_VARIANT.fullmatch, names)
    measured = frame.drop(columns=[*runs, *outcomes]).select_dtypes("number")
    if "time" in measured and (len(measured.columns) > 1 or measured["time"].min() > 1e9):
        raise InputError(f"{role}: the column 'time' may hold moments. Call the column of request times 'latency'")
    in_order = frame.sort_values(runs, kind="stable")
    columns: dict[str, Any] = {"latency": times[0][0], "unit": unit or named, "run": runs, **outcomes}
    return _doubting_many(list(load(in_order, columns=columns)), each)


def _doubting_many(runs: list[Run], each: str | None) -> Cohort:
    """The rows of a matrix, or a column that numbers requests, look like very many runs of very few requests."""
    is_thin = np.median([len(run.requests.times) for run in runs]) < MOST_SCATTERED_RUNS
    if each != "run" and len(runs) > (MOST_SCATTERED_RUNS if is_thin else MOST_LIKELY_RUNS):
        runs = [replace(run, origin=replace(run.origin, caveats=(*run.origin.caveats, _MANY))) for run in runs]
    return Cohort(tuple(runs))


def with_statistic(cohort: Cohort, statistic: Callable[[Floats], float], better: str | None) -> Cohort:
    if not callable(statistic):
        raise InputError(f"statistic: {statistic!r} is not a function of a run's request times")
    if better not in ("lower", "higher"):
        raise InputError("statistic: say which way is better, with better='lower' or better='higher'")
    quantity = Quantity(STATISTIC, "", STATISTIC, better == "higher", may_be_constant=True)
    runs = []
    for run in cohort:
        if (times := request_times(run)) is not None:
            value = statistic(times.copy())
            if not isinstance(value, numbers.Real | np.bool_) or not 0 <= float(value) < np.inf:
                raise InputError(f"statistic: of {run.name} it gave {value!r}, which is no number from zero up")
            own = (*(each for each in run.own_quantities if each.name != STATISTIC), quantity)
            run = replace(run, samples={**run.samples, STATISTIC: np.array([float(value)])}, own_quantities=own)
        runs.append(run)
    if not any(STATISTIC in run.samples for run in runs):
        raise InputError(f"statistic: the runs of {cohort.label} do not hold their own request times")
    return replace(cohort, runs=tuple(runs))


def request_times(run: Run) -> Floats | None:
    """Return one value a request, even from a histogram. Of a duet, that is its CPU time."""
    quantity = per_request_quantity([run])
    if quantity is None or quantity.name in run.pooled:
        return None
    counts = run.requests.counts
    return run.samples[quantity.name] if counts is None else np.repeat(run.samples[quantity.name], counts.astype(int))


def _of_requests(times: Any, place: str, unit: str | None) -> Run:
    if not isinstance(times, Sized) or not len(times):
        raise InputError(f"{place}: give an array of request times for each run, with at least one")
    seconds = _measured(times, REQUEST, place, unit)
    # Nothing says how many requests the runs were meant to have.
    return Run(
        samples={REQUEST.name: seconds}, requests=Requests(thread_sizes=(len(seconds),)), load=Load(is_filtered=True)
    )


def _measured(items: Any, quantity: Quantity, place: str, unit: str | None) -> Floats:
    scales = SCALES.get(quantity.unit, {quantity.unit: 1})
    if unit is not None and unit not in scales:
        raise InputError(f"unit: {unit!r} is no unit of {quantity.noun}. Those are: {listing(scales)}")
    scale = scales[unit] if unit else 1
    if getattr(getattr(items, "dtype", None), "kind", "O") in "iuf" and items.ndim == 1:
        return measurements(np.asarray(items, dtype=float).tolist(), place) * scale
    values = []
    for index, value in enumerate(items):
        if isinstance(value, timedelta | np.timedelta64):
            value = _seconds(value, quantity, f"{place}[{index}]") / scale
        elif isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise InputError(f"{place}[{index}]: {reprlib.repr(value)} is not a number; give one number a run")
        values.append(value)
    return measurements(values, place) * scale


def _seconds(duration: timedelta | np.timedelta64, quantity: Quantity, place: str) -> float:
    if quantity.unit != "s":
        raise InputError(f"{place}: {duration!r} is a duration, which is no {quantity.noun}")
    if isinstance(duration, np.timedelta64) and np.datetime_data(duration.dtype)[0] in ("generic", "Y", "M"):
        raise InputError(f"{place}: {duration!r} has no fixed length in seconds")
    return float(duration / np.timedelta64(1, "s"))
