"""Telling drift from steps. Flat levels follow a slope as a staircase, which one line fits better."""

import math
from itertools import pairwise

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.steps.levels import ENOUGH_POINTS, Level
from rrbstats.stats.steps.noise import normal_scores, variance_inflation

# What a slope or a further level must explain, in variances of the noise, times the logarithm of the series' length.
PENALTY = 3
# A slope that takes the place of steps has their evidence too, so it needs no correction for many tests.
P_IN_PLACE_OF_STEPS = 0.001
LEAST_NOISE = 1e-4


def flat_or_sloping(values: Floats, cuts: list[int], p_needed: float, least: float) -> list[Level]:
    """Return the levels that fit best, where one line may take the place of several flat ones."""
    edges = np.array([0, *cuts, len(values)])
    flats = [Level.through(values, start, end) for start, end in pairwise(edges.tolist())]
    sums, penalty = _running_sums(flats)[:, edges], PENALTY * math.log(len(values))
    least_costs: list[float] = [0]
    best_levels: list[list[Level]] = [[]]
    for last, flat in enumerate(flats):
        of_flats, of_lines = _squared_errors(sums[:, [last + 1]] - sums[:, : last + 1])
        cost, levels = least_costs[last] + of_flats[last] + penalty, [*best_levels[last], flat]
        costs = np.array(least_costs) + of_lines + 2 * penalty
        for first in sorted(np.flatnonzero(costs < cost).tolist(), key=costs.__getitem__)[:3]:
            line = _drift(values, flats[first].start, flat.end, p_needed if first == last else P_IN_PLACE_OF_STEPS)
            if line and abs(line.slope) * (len(line) - 1) > least:
                cost, levels = costs[first], [*best_levels[first], line]
                break
        least_costs.append(cost)
        best_levels.append(levels)
    return best_levels[-1]


def _drift(values: Floats, start: int, end: int, p_needed: float) -> Level | None:
    if end - start < ENOUGH_POINTS:
        return None
    line = Level.through(values, start, end, sloping=True)
    return line if line.p_of_slope(variance_inflation([normal_scores(line.residuals)])) < p_needed else None


def _running_sums(flats: list[Level]) -> Floats:
    """Return the sums that least squares needs, up to each point. Those of a noisier level weigh less."""
    noises = np.concatenate([np.full(len(flat), np.mean(np.diff(flat.residuals) ** 2) / 2) for flat in flats])
    weights = 1 / np.maximum(noises, max(float(np.median(noises)), LEAST_NOISE**2))
    y = np.concatenate([flat.mean - flats[0].mean + flat.residuals for flat in flats])
    x = np.arange(len(y))
    terms = weights * np.array([np.ones(len(y)), x, y, x * x, x * y, y * y])
    return np.pad(terms.cumsum(axis=1), [(0, 0), (1, 0)])


def _squared_errors(sums: Floats) -> tuple[Floats, Floats]:
    """Return the errors of a flat level and of a line, for the stretch of each column."""
    n, x, y, xx, xy, yy = sums
    of_flats = yy - y * y / n
    return of_flats, of_flats - (xy - x * y / n) ** 2 / np.maximum(xx - x * x / n, 1e-300)
