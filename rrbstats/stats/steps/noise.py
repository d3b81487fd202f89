"""Measures of a series' noise that outliers and steps do not upset."""

import numpy as np
from scipy import special

from rrbstats.stats import Floats

MOST_CORRELATION = 0.9
# Steps get through just where chance makes the correlation look low. This factor was set by simulation.
UNDERSTATED = 1.25
# A spread of logarithms below this is rounding error.
NO_NOISE = 1e-9


def normal_scores(values: Floats) -> Floats:
    """Replace values by where their ranks would lie in a normal sample, so that no outlier weighs much."""
    in_order = np.sort(values)
    ranks = (in_order.searchsorted(values, "left") + in_order.searchsorted(values, "right") + 1) / 2
    scores: Floats = special.ndtri(ranks / (len(values) + 1))
    return scores


def robust_deviation(values: Floats) -> float:
    """Return what is the standard deviation of normal values, from their median distance to their median."""
    return 1.4826 * float(np.median(np.abs(values - np.median(values))))


def variance_inflation(pieces: list[Floats], is_cautious: bool = True) -> float:
    """Return how many neighbouring points are worth one, given the normal scores of each level's points.

    Fitting a level, and choosing where it ends, each hide about 1 / n of the correlation between neighbours.
    """
    scores = np.concatenate(pieces)
    squares = float(scores @ scores)
    correlation = float(scores[1:] @ scores[:-1]) / squares + 2 * len(pieces) / len(scores) if squares else 0
    correlation = min(max(correlation * (UNDERSTATED if is_cautious else 1), 0), MOST_CORRELATION)
    return (1 + correlation) / (1 - correlation)
