"""How far the last few points of a level lie from the rest of it."""

import math
from typing import NamedTuple

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.steps import FEWEST_POINTS
from rrbstats.stats.steps.noise import normal_scores, robust_deviation, variance_inflation

# A point further out than this many standard deviations counts as if it lay there.
FARTHEST = 2.5
# Of a normal sample's standard deviation, that leaves this share.
KEPT_SPREAD = 0.98
LONGEST_REFERENCE = 50


class Noise(NamedTuple):
    """`inflation` is how many neighbouring points are worth one."""

    deviation: float
    inflation: float
    df: int
    is_known: bool

    def of_mean(self, *sizes: int) -> float:
        """Return the standard error of a difference between the means of so many neighbouring points."""
        likeness = (self.inflation - 1) / (self.inflation + 1)
        # This is exact where each point resembles only the one before it, and through that the others.
        factors = (self.inflation - 2 * likeness * (1 - likeness**size) / size / (1 - likeness) ** 2 for size in sizes)
        return self.deviation * math.sqrt(sum(factor / size for factor, size in zip(factors, sizes, strict=True)))


def noise_of(residuals: list[Floats]) -> Noise:
    pooled = np.concatenate(residuals)
    deviation = float(_pulled_in(pooled, robust_deviation(pooled)).std(ddof=1)) / KEPT_SPREAD if len(pooled) > 1 else 0
    inflation = variance_inflation(list(map(normal_scores, residuals)), is_cautious=False)
    return Noise(deviation, inflation, max(1, len(pooled) - len(residuals)), len(pooled) >= FEWEST_POINTS)


def tail_against_the_rest(values: Floats, points: int, noise: Noise) -> tuple[float, float]:
    """Return by how much the last `points` exceed those before them, and the standard error of that."""
    before, tail = values[:-points][-LONGEST_REFERENCE:], values[-points:]
    rise = _pulled_in(tail, noise.deviation).mean() - _pulled_in(before, noise.deviation).mean()
    return float(rise), noise.of_mean(len(before), points)


def _pulled_in(values: Floats, deviation: float) -> Floats:
    middle = np.median(values)
    return np.clip(values, middle - FARTHEST * deviation, middle + FARTHEST * deviation)
