"""Steps and drift in one series: propose cuts, prune them, place them again, and find the slopes between."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.steps.candidates import SHORTEST_LEVEL, candidate_cuts
from rrbstats.stats.steps.levels import Level, place_between, placed_again
from rrbstats.stats.steps.noise import NO_NOISE, normal_scores, variance_inflation
from rrbstats.stats.steps.pruning import Pruner
from rrbstats.stats.steps.slopes import flat_or_sloping
from rrbstats.stats.student import critical_t, satterthwaite, two_sided_p

FEWEST_POINTS = 2 * SHORTEST_LEVEL


class Size(NamedTuple):
    before: float
    after: float
    change: float
    change_low: float
    change_high: float


class Jump(NamedTuple):
    """The first changed point, and the least and the most that it may be."""

    first: int
    earliest: int
    latest: int
    size: Size


class Slope(NamedTuple):
    first: int
    last: int
    size: Size


class StepsAndDrifts(NamedTuple):
    steps: list[Jump]
    drifts: list[Slope]
    levels: Floats


def fit_levels(values: Floats, alpha: float, confidence: float, margin: float) -> StepsAndDrifts:
    """Find the changes beyond `margin` in values from zero up. At most `alpha` of steady series get any."""
    if len(values) < FEWEST_POINTS or np.ptp(values) == 0:
        return StepsAndDrifts([], [], np.full(len(values), np.median(values)))
    offset = 0.0 if values.min() > 0 else float(np.median(values[values > 0]))  # Zero has no logarithm.
    logs, least = np.log(values + offset), math.log1p(margin) + NO_NOISE
    p_needed = alpha / len(values)  # A step could have been at any point.
    cuts = Pruner(logs, p_needed, least).prune(candidate_cuts(logs))
    levels = flat_or_sloping(logs, placed_again(logs, cuts), p_needed, least)
    inflation = variance_inflation([normal_scores(level.residuals) for level in levels])

    steps = []
    for before, after in pairwise(levels):
        edge = after.start - 0.5
        old, new = float(before.at(edge)), float(after.at(edge))
        variances = [before.variance_at(edge), after.variance_at(edge)]
        error, df = math.sqrt(sum(variances) * inflation), satterthwaite(variances, [before.df, after.df])
        # Where a drift begins or ends, the levels may meet.
        could_meet = (before.slope or after.slope) and two_sided_p((new - old) / (error + NO_NOISE), df) > p_needed
        if abs(new - old) > least and not could_meet:
            _, earliest, latest = place_between(logs, before, after, inflation)
            size = _size(old, new, critical_t(df, confidence) * error, offset)
            steps.append(Jump(after.start, min(earliest, after.start), max(latest, after.start), size))

    drifts: list[Slope] = []
    for slope, group in groupby(levels, key=lambda level: np.sign(level.slope)):
        if slope:
            drifts += _drifts(list(group), {step.first for step in steps}, inflation, confidence, offset)
    fitted = np.concatenate([level.at(np.arange(level.start, level.end, dtype=float)) for level in levels])
    return StepsAndDrifts(steps, drifts, _restored(fitted, offset))


def _drifts(lines: list[Level], steps: set[int], inflation: float, confidence: float, offset: float) -> Iterator[Slope]:
    """A curve is fitted as several lines. Unless a step parts them, they are one drift."""
    starts = [index for index, line in enumerate(lines) if index == 0 or line.start in steps]
    for start, end in pairwise([*starts, len(lines)]):
        first, last = lines[start], lines[end - 1]
        variance = sum(line.slope_variance * (len(line) - 1) ** 2 for line in lines[start:end])
        half = critical_t(min(first.df, last.df), confidence) * math.sqrt(variance * inflation)
        size = _size(float(first.at(first.start)), float(last.at(last.end - 1)), half, offset)
        yield Slope(first.start, last.end - 1, size)


def _restored(logs: Floats, offset: float) -> Floats:
    values = np.exp(logs) - offset
    return np.where(values > NO_NOISE * offset, values, 0)


def _size(old: float, new: float, half: float, offset: float) -> Size:
    half = half if half > NO_NOISE else 0
    before, *afters = _restored(np.array([old, new, new - half, new + half]), offset).tolist()
    change, low, high = (round(after / before - 1, 12) if before else math.inf for after in afters)
    return Size(before, afters[0], change, low, high)
