"""Whatever a caller passes for a side, as a cohort."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from rrbstats.analysis.own_data import from_frame, from_values
from rrbstats.analysis.settings import configurations, varying_keys
from rrbstats.errors import InputError, listing, suggest
from rrbstats.readers.loading import Source, is_frame, load
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import metrics_of
from rrbstats.runs.metrics import Metric, in_full, metric_named, usual_metrics
from rrbstats.runs.quantities import REQUEST
from rrbstats.runs.run import has_percentiles, own_quantities, per_request_quantity

Side: TypeAlias = "Cohort | Run | Iterable[Run] | Source | Iterable[float] | Iterable[Iterable[float]]"
# A label that says that it is the baseline, the surest first.
BASELINE_LABELS = ("baseline", "before", "base", "control", "old", "main", "master", "trunk")


def as_cohort(side: Side, role: str, metric: str | None, unit: str | None = None, each: str | None = None) -> Cohort:
    """Return a labelled cohort, loading files or making one run of each plain number."""
    cohort = _unlabelled(side, role, metric, unit, each)
    if not cohort.runs:
        raise InputError(f"{role}: it has no runs")
    return replace(cohort, label=cohort.label or role)


def as_cohorts(
    sides: Mapping[Any, Side], metric: str | None, unit: str | None = None, each: str | None = None
) -> dict[str, Cohort]:
    cohorts = {}
    for key, side in sides.items():
        label = str(key)
        cohorts[label] = replace(as_cohort(side, label, metric, unit, each), label=label)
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


def labelled_baseline(labels: Collection[str]) -> str | None:
    """Only the one word by which a label differs from the others counts: "cache-control" is no control."""
    words = {label: set(re.split(r"[\W_]+", label.casefold())) for label in labels}
    shared = set.intersection(*words.values())
    for word in BASELINE_LABELS:
        holders = [label for label in labels if words[label] - shared == {word}]
        if len(holders) == 1:
            return holders[0]
    return None


def default_baseline(cohorts: Mapping[str, Cohort]) -> str:
    return marked_baseline(cohorts) or labelled_baseline(cohorts) or next(iter(cohorts))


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
        runs = [run for cohort in cohorts for run in cohort]
        is_own = any(name == each.name for each in own)
        if not is_own and re.fullmatch(r"p0?\.\d+", str(name)):
            raise InputError(f"metric: percentiles go from 0 to 100, so write 'p{100 * float(name[1:]):.10g}'")
        metric = metric_named(name if is_own else in_full(str(name), per_request_quantity(runs) or REQUEST), own)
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


def _unlabelled(side: Any, role: str, metric: str | None, unit: str | None, each: str | None) -> Cohort:
    if isinstance(side, Cohort):
        return side
    if isinstance(side, Mapping):
        raise InputError(f"{role}: got several cohorts; choose one, or use compare_all")
    if isinstance(side, np.ndarray):
        side = np.atleast_1d(side)
    if isinstance(side, numbers.Real | Run):
        side = [side]
    if is_frame(side):
        return from_frame(side, role, unit, each)
    if isinstance(side, str | bytes) or not isinstance(side, Iterable):
        return load(os.fsdecode(side) if isinstance(side, bytes) else side)

    items = list(side)
    if not items:
        return Cohort(())
    if isinstance(items[0], Cohort):
        raise InputError(f"{role}: got a list of cohorts; give one, or where several may go, {{label: cohort}}")
    if isinstance(items[0], str | os.PathLike):
        return load(items)
    if isinstance(items[0], Run):
        return _from_runs(items, role)
    return from_values(items, role, metric, unit, each)


def _from_runs(runs: list[Any], role: str) -> Cohort:
    for index, run in enumerate(runs):
        if not isinstance(run, Run):
            raise InputError(f"{role}[{index}]: {run!r} is not a run, as the first is")
    if len(set(runs)) < len(runs):
        raise InputError(f"{role}: a run is there twice, and would count as more evidence than it is")
    return Cohort(tuple(runs))
