"""Whatever a caller passes for a side, as a cohort."""

from __future__ import annotations

import numbers
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np

from rrbstats.analysis.settings import configurations, varying_keys
from rrbstats.errors import InputError, listing, suggest
from rrbstats.readers.fields import measurements
from rrbstats.readers.loading import Source, is_frame, load
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import metrics_of
from rrbstats.runs.metrics import Metric, metric_named, usual_metrics
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.run import has_percentiles, own_quantities

Side: TypeAlias = "Cohort | Run | Iterable[Run] | Source | Iterable[float]"


def as_cohort(side: Side, role: str, metric: str | None) -> Cohort:
    """Return a labelled cohort, loading files or making one run of each plain number."""
    cohort = _unlabelled(side, role, metric)
    if not cohort.runs:
        raise InputError(f"{role}: it has no runs")
    return replace(cohort, label=cohort.label or role)


def as_cohorts(sides: Mapping[Any, Side], metric: str | None) -> dict[str, Cohort]:
    cohorts = {}
    for key, side in sides.items():
        label = str(key)
        cohorts[label] = replace(as_cohort(side, label, metric), label=label)
    return cohorts


def like_cohorts(runs: Side | Mapping[Any, Side], metric: str | None) -> dict[str, Cohort]:
    """Return cohorts as given, or else the runs that have the deciding metric, split by configuration."""
    if isinstance(runs, Mapping):
        if not runs:
            raise InputError("runs: the mapping is empty")
        return as_cohorts(runs, metric)
    cohort = as_cohort(runs, "the runs", metric)
    quantity = deciding_metric([cohort], metric).quantity.name
    return {label: each for label, each in configurations(cohort).items() if quantity in each.quantities}


def marked_baseline(cohorts: Mapping[str, Cohort]) -> str | None:
    """Return the configuration that its author listed first, where the files say."""
    marked = [label for label, cohort in cohorts.items() if all(run.is_baseline for run in cohort)]
    return marked[0] if len(marked) == 1 else None


def default_baseline(cohorts: Mapping[str, Cohort]) -> str:
    return marked_baseline(cohorts) or next(iter(cohorts))


def split_into_sides(runs: Cohort, by: str | Sequence[str], baseline: str | None) -> dict[str, Cohort]:
    """Split runs `by` some keys, or else by the one setting that varies. The baseline comes first."""
    keys = [by] if isinstance(by, str) else list(by) or varying_keys(runs.runs)
    place = runs.label or "runs"
    if not by and len(keys) != 1:
        seen = f"several settings vary: {listing(keys)}" if keys else "no setting that affects speed varies"
        raise InputError(f"{place}: {seen}. Give a second path, or --by KEY; `rrbstats ls` lists the keys.")
    cohorts = runs.split(keys)
    if len(cohorts) < 2:
        raise InputError(f"{place}: every run has {listing(keys)} = {listing(cohorts)}, so there is nothing to compare")
    first = default_baseline(cohorts) if baseline is None else str(baseline)
    if first not in cohorts:
        raise InputError(f"--baseline: no run has {listing(keys)} = {first!r}. {suggest(first, cohorts)}")
    return {first: cohorts[first]} | cohorts


def deciding_metric(cohorts: Collection[Cohort], name: str | None) -> Metric:
    """Return the metric named, or the foremost that every cohort has."""
    own = own_quantities(run for cohort in cohorts for run in cohort)
    if name is not None:
        metric = metric_named(name, own)
        for cohort in cohorts:
            has_only_means = metric.percentile is not None and not has_percentiles(cohort.runs, metric.quantity)
            if metric.quantity.name not in cohort.quantities or has_only_means:
                raise InputError(f"metric: {cohort.label} has no {metric.name}. It has: {_metric_names(cohort)}")
        return metric
    shared = usual_metrics(set.intersection(*(cohort.quantities for cohort in cohorts)), own=own)
    if not shared:
        have = "; ".join(f"{cohort.label} has {_metric_names(cohort)}" for cohort in cohorts)
        raise InputError(f"the sides have no metric in common: {have}")
    return shared[0]


def _metric_names(cohort: Cohort) -> str:
    return listing(metric.name for metric in metrics_of(cohort.runs))


def _unlabelled(side: Any, role: str, metric: str | None) -> Cohort:
    if isinstance(side, Cohort):
        return side
    if isinstance(side, Mapping):
        raise InputError(f"{role}: got several cohorts; choose one, or use compare_all")
    if isinstance(side, np.ndarray):
        side = np.atleast_1d(side)
    if isinstance(side, numbers.Real | Run):
        side = [side]
    if isinstance(side, str | bytes) or is_frame(side) or not isinstance(side, Iterable):
        return load(side)

    items = list(side)
    if not items:
        return Cohort(())
    if isinstance(items[0], Cohort):
        raise InputError(f"{role}: got a list of cohorts; give one, or where several may go, {{label: cohort}}")
    if isinstance(items[0], str | os.PathLike):
        return load(items)
    if isinstance(items[0], Run):
        return _from_runs(items, role)
    return _from_numbers(items, role, metric)


def _from_runs(runs: list[Any], role: str) -> Cohort:
    for index, run in enumerate(runs):
        if not isinstance(run, Run):
            raise InputError(f"{role}[{index}]: {run!r} is not a run, as the first is")
    if len(set(runs)) < len(runs):
        raise InputError(f"{role}: a run is there twice, and would count as more evidence than it is")
    return Cohort(tuple(runs))


def _from_numbers(values: list[Any], role: str, metric: str | None) -> Cohort:
    if metric is None:
        raise InputError(
            "plain numbers need metric='throughput', 'time' or 'memory': which direction is better is never guessed"
        )
    quantity = metric_named(metric).quantity
    if quantity.is_distribution:
        raise InputError(f"metric: {metric} needs each run's own samples. For one such time a run, use metric='time'")
    for index, value in enumerate(values):
        if isinstance(value, timedelta | np.timedelta64):
            values[index] = _seconds(value, quantity, f"{role}[{index}]")
        elif isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise InputError(f"{role}[{index}]: {value!r} is not a number; give one number a run")
    runs = [Run(samples={quantity.name: np.array([value])}) for value in measurements(values, role)]
    return Cohort(tuple(runs))


def _seconds(duration: timedelta | np.timedelta64, quantity: Quantity, place: str) -> float:
    if quantity.unit != "s":
        raise InputError(f"{place}: {duration!r} is a duration, which is no {quantity.noun}")
    if isinstance(duration, np.timedelta64) and np.datetime_data(duration.dtype)[0] in ("generic", "Y", "M"):
        raise InputError(f"{place}: {duration!r} has no fixed length in seconds")
    return float(duration / np.timedelta64(1, "s"))
