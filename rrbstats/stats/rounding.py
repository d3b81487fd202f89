"""Undoing rounding, as the textbook percentile of grouped data does."""

import numpy as np

from rrbstats.stats import Floats

FEWEST_TIES = 10
LEAST_NEIGHBOUR_SHARE = 0.1


def spread_ties(values: Floats, step: float) -> Floats:
    """Spread each group of equal values evenly over the step that was rounded to it, keeping their order."""
    order = np.argsort(values, kind="stable")
    _, firsts, sizes = np.unique(values[order], return_index=True, return_counts=True)
    place_in_group = np.arange(len(values)) - np.repeat(firsts, sizes)
    spread = values.copy()
    spread[order] += step * ((place_in_group + 0.5) / np.repeat(sizes, sizes) - 0.5)
    return spread


def is_smooth_at(ascending: Floats, value: float, step: float) -> bool:
    """Tell whether the steps on both sides of `value` are filled too. A lone spike may lie anywhere in its step."""
    edges = step * (round(value / step) + np.array([-1.5, -0.5, 0.5, 1.5]))
    below, ties, above = np.diff(np.searchsorted(ascending, edges))
    return bool(ties >= FEWEST_TIES and min(below, above) >= LEAST_NEIGHBOUR_SHARE * ties)
