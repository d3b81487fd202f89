"""Cutting a series where its level may change. It errs towards too many cuts, which `pruning.py` then tests."""

import math
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rrbstats.stats import Floats
from rrbstats.stats.steps.noise import NO_NOISE, normal_scores, robust_deviation

SHORTEST_LEVEL = 3
# What a cut in the values themselves must explain, in variances of the noise.
LARGE_STEP = 200


def candidate_cuts(values: Floats) -> list[int]:
    """Ranks find the small steps. They cannot see how large one is, so the values find the large and short ones."""
    running_median = np.median(sliding_window_view(np.pad(values, 2, mode="reflect"), 5), axis=1)
    noise = robust_deviation(np.diff(values)) ** 2 / 2 + NO_NOISE
    large = optimal_cuts(running_median - values.mean(), LARGE_STEP * noise)
    small = _cuts_by_rank(values, penalty=2 * math.log(len(values)))
    return sorted([*large, *(cut for cut in small if all(abs(cut - each) >= SHORTEST_LEVEL for each in large))])


def _cuts_by_rank(values: Floats, penalty: float) -> list[int]:
    """Cut by normal scores, and then each piece by its own. Among all ranks, a short level can hide beside another."""
    if len(values) < 2 * SHORTEST_LEVEL:
        return []
    scores = normal_scores(values)
    noise = float(np.mean(np.diff(scores) ** 2)) / 2
    cuts = optimal_cuts(scores, penalty * noise) if noise else []
    if not cuts:
        return []
    found = list(cuts)
    for start, end in pairwise([0, *cuts, len(values)]):
        found += [start + cut for cut in _cuts_by_rank(values[start:end], penalty)]
    return sorted(found)


def optimal_cuts(values: Floats, penalty: float) -> list[int]:
    """Return the cuts with the least squared error around their pieces' means, at a `penalty` for each cut.

    This is optimal partitioning (Jackson and others, 2005): the best way to each end extends the best to a start.
    """
    sums, places = np.append(0, values.cumsum()), np.arange(len(values) + 1)
    least = np.full(len(values) + 1, math.inf)
    least[0] = 0
    last_start = np.zeros(len(values) + 1, dtype=int)
    for end in range(SHORTEST_LEVEL, len(values) + 1):
        starts = slice(end - SHORTEST_LEVEL + 1)
        # The sum of squares is the same for all ways to cut, so only what the means explain counts.
        costs = least[starts] - (sums[end] - sums[starts]) ** 2 / (end - places[starts])
        last_start[end] = costs.argmin()
        least[end] = costs[last_start[end]] + penalty
    cuts, cut = [], last_start[-1]
    while cut:
        cuts.append(int(cut))
        cut = last_start[cut]
    return cuts[::-1]
