"""Times that their file rounded, as Rails's log does to whole milliseconds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rrbstats.analysis.pairing import Sides
from rrbstats.runs import Run, pool
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import REQUEST, printed_time
from rrbstats.stats.rounding import is_smooth_at, spread_ties

# In a mean of more steps than this, half a step is under 2.5%.
FEW_STEPS = 20


def step_of(metric: Metric, sides: Sides) -> float:
    """Return the step to which a metric's values were rounded, unless that averages out."""
    step = max(run.resolution for run in sides.runs)
    if not step or not metric.quantity.is_speed or metric.quantity.unit != "s":
        return 0
    if metric.quantity.is_printed:
        return step if metric.quantity != printed_time(None) else 0
    if metric.percentile is not None:
        return step
    # In a mean it does average out, unless the times are so short and alike that most round the same way.
    times = [run.samples[metric.quantity.name] for run in sides.runs]
    return step if any(each.mean() < FEW_STEPS * step and each.std() < step / 2 for each in times) else 0


def can_be_interpolated(metrics: Sequence[Metric], sides: Sides) -> list[Metric]:
    """Return the percentiles that can be placed within their step of rounding, on both sides."""
    percentiles = [metric for metric in metrics if metric.quantity == REQUEST and metric.percentile is not None]
    step = max(run.resolution for run in sides.runs)
    if not (percentiles and step) or any(run.requests.counts is not None for run in sides.runs):
        return []
    for side in (sides.a, sides.b):
        pooled = pool(side, REQUEST.name)
        values = pooled.percentiles([metric.percentile or 0 for metric in percentiles])
        is_smooth = [is_smooth_at(pooled.values, value, step) for value in values]
        percentiles = [metric for metric, smooth in zip(percentiles, is_smooth, strict=True) if smooth]
    return percentiles


def unrounded(sides: Sides) -> Sides:
    return replace(sides, a=list(map(_unrounded, sides.a)), b=list(map(_unrounded, sides.b)))


def _unrounded(run: Run) -> Run:
    times = np.abs(spread_ties(run.samples[REQUEST.name], run.resolution))
    return replace(run, samples={REQUEST.name: times}, load=replace(run.load, resolution=0))
