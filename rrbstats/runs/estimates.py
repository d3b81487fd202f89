"""From runs to estimates, with the run as the unit of evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rrbstats.runs.metrics import Metric, usual_metrics
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.run import Run, has_percentiles, having, own_quantities, pool
from rrbstats.stats import Floats
from rrbstats.stats.bootstrap import resampled_means
from rrbstats.stats.intervals import Estimate
from rrbstats.stats.patterns import DEPENDENCE_DF, dependence

_NO_DRAWS = np.empty(0)
# A tail is the outer quarter of the samples. It is lopsided when, in effect, under two thirds of the runs supply it.
TAIL_PERCENT, LEAST_SHARE_OF_RUNS = 25, 2 / 3


def estimate(runs: Sequence[Run], metrics: Sequence[Metric], options: Options) -> dict[Metric, Estimate]:
    """Estimate each metric from those of `runs` that have its quantity."""
    found: dict[Metric, Estimate] = {}
    for quantity, wanted in by_quantity(metrics).items():
        holders = having(runs, quantity.name)
        if not holders:
            continue
        if Metric(quantity) in wanted:
            found[Metric(quantity)] = _mean(holders, Metric(quantity), options)
        percents = [metric.percentile for metric in wanted if metric.percentile is not None]
        if percents:
            found |= _percentiles(holders, quantity, percents, options)
    return {metric: _allowing_for_windows(found[metric], runs, metric) for metric in metrics if metric in found}


def estimate_alone(runs: Sequence[Run], metrics: Sequence[Metric], options: Options) -> dict[Metric, Estimate]:
    """Estimate one cohort as a comparison with the other variants of its rounds would."""
    found: dict[Metric, Estimate] = {}
    for quantity, wanted in by_quantity(metrics).items():
        holders = having(runs, quantity.name)
        if (
            len(holders) > 1
            and all(run.schedule.shares_the_machine for run in holders)
            and have_ratios(holders, wanted)
        ):
            found |= {metric: Estimate.geometric_mean_of(own_values(holders, metric)) for metric in wanted}
        else:
            found |= estimate(runs, wanted, options)
    return found


def have_ratios(runs: Sequence[Run], metrics: Sequence[Metric]) -> bool:
    """A zero leaves a round without one."""
    return all(not metric.quantity.counts_failures and own_values(runs, metric).min() > 0 for metric in metrics)


def _allowing_for_windows(found: Estimate, runs: Sequence[Run], metric: Metric) -> Estimate:
    """Windows of one log are not independent: a server that is slow now is likely slow in half an hour."""
    holders = having(runs, metric.quantity.name)
    if len(holders) < 2 or not any(run.origin.is_window for run in holders):
        return found
    # Windows resemble their neighbours in their own file, and those of other servers at the same hour.
    in_files = own_values(holders, metric)
    in_time = in_files[np.argsort([run.started or 0 for run in holders], kind="stable")]
    return replace(found, dependence=max(dependence(in_files), dependence(in_time)), most_df=DEPENDENCE_DF)


def metrics_of(runs: Sequence[Run], percentiles: Iterable[float] | None = None) -> list[Metric]:
    """Return the usual metrics that these runs can give."""
    metrics = usual_metrics({quantity for run in runs for quantity in run.samples}, percentiles, own_quantities(runs))
    return [metric for metric in metrics if metric.percentile is None or has_percentiles(runs, metric.quantity)]


def by_quantity(metrics: Sequence[Metric]) -> dict[Quantity, list[Metric]]:
    groups: dict[Quantity, list[Metric]] = {}
    for metric in metrics:
        groups.setdefault(metric.quantity, []).append(metric)
    return groups


def own_values(runs: Sequence[Run], metric: Metric) -> Floats:
    """Return each run's own value, even of a percentile."""
    return np.array([run.value(metric) for run in runs], dtype=np.float64)


def boots_are_units(runs: Sequence[Run], metric: Metric) -> bool:
    """Tell whether a lone file's boots stand in for runs, each being a fresh start of the server."""
    if not metric.quantity.per_boot or metric.percentile is not None:
        return False
    holders = having(runs, metric.quantity.name)
    return len(holders) == 1 and holders[0].size(metric.quantity.name) > 1


def is_pooled(runs: Sequence[Run], quantity: str) -> bool:
    return any(quantity in run.pooled for run in runs)


def _mean(runs: Sequence[Run], metric: Metric, options: Options) -> Estimate:
    values = own_values(runs, metric)
    if is_pooled(runs, metric.quantity.name):
        return Estimate(float(values.mean()), len(runs), _NO_DRAWS)
    if boots_are_units(runs, metric):
        values = runs[0].samples[metric.quantity.name]
    if options.interval == "bootstrap" and len(values) > 1:
        draws = resampled_means(values, options.resamples, options.seed)
        return Estimate(float(values.mean()), len(values), draws, bootstrapped=True)
    return Estimate.mean_of(values)


def _percentiles(
    runs: Sequence[Run], quantity: Quantity, percents: list[float], options: Options
) -> dict[Metric, Estimate]:
    pooled = pool(runs, quantity.name)
    inner = [percent for percent in percents if not Metric(quantity, percent).is_extreme]
    draws = {}
    if inner and len(runs) > 1 and not is_pooled(runs, quantity.name):
        replicates = pooled.resampled_percentiles(inner, options.resamples, options.seed)
        draws = dict(zip(inner, replicates, strict=True))
    estimates = {}
    for percent, value in zip(percents, pooled.percentiles(percents).tolist(), strict=True):
        in_tail = percent in draws and min(percent, 100 - percent) < TAIL_PERCENT
        lopsided = in_tail and pooled.effective_runs(value, above=percent > 50) < LEAST_SHARE_OF_RUNS * len(runs)
        estimates[Metric(quantity, percent)] = Estimate(
            value, len(runs), draws.get(percent, _NO_DRAWS), bootstrapped=True, lopsided=lopsided
        )
    return estimates
