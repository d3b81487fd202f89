"""The level of a stretch of a series, which is flat or slopes, and the place where one gives way to the next."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rrbstats.stats import Floats, Integers
from rrbstats.stats.steps.candidates import SHORTEST_LEVEL
from rrbstats.stats.steps.noise import NO_NOISE, robust_deviation
from rrbstats.stats.student import two_sided_p

# Points further from their level than this many standard deviations count as if they were that far.
REACH = 2.5
# Fewer points say too little of their own spread, or of a slope.
ENOUGH_POINTS = 10
# Half of Siegmund's (1988) bound on the likelihood ratio, for a set that holds a change point 95% of the time.
PLAUSIBLE = 3.68
TAIL_DF = 4


@dataclass(frozen=True)
class Level:
    """A line through the points from `start` up to `end`. Its `residuals` have the outliers reined in."""

    start: int
    end: int
    mean: float
    slope: float
    residuals: Floats
    # The variance that a point adds to the line. One that was reined in tells less about it.
    variance: float

    @classmethod
    def through(cls, values: Floats, start: int, end: int, *, sloping: bool = False) -> "Level":
        own, offsets = values[start:end], np.arange(end - start) - (end - start - 1) / 2
        line, slope = np.zeros(len(own)), 0.0
        for _ in range(3 if sloping else 1):  # Outliers are known only once there is a line.
            median = np.median(own - line)
            reach = REACH * robust_deviation(own - line) if len(own) > 2 * SHORTEST_LEVEL else math.inf
            reined_in = own.clip(line + median - reach, line + median + reach)
            slope = float(offsets @ reined_in / (offsets @ offsets)) if sloping else 0.0
            line = slope * offsets
        residuals = reined_in - line - reined_in.mean()
        variance = residuals @ residuals / (len(own) - 1 - sloping) / max(0.5, np.mean(reined_in == own)) ** 2
        return cls(start, end, float(reined_in.mean()), slope, residuals, float(variance))

    def __len__(self) -> int:
        return self.end - self.start

    @property
    def df(self) -> int:
        return len(self) - 1 - bool(self.slope)

    @property
    def slope_variance(self) -> float:
        return 12 * self.variance / (len(self) ** 3 - len(self)) if self.slope else 0

    def at(self, places: Floats | float) -> Floats:
        return np.asarray(self.mean + self.slope * (places - (self.start + self.end - 1) / 2))

    def variance_at(self, place: float) -> float:
        return self.variance / len(self) + self.slope_variance * (place - (self.start + self.end - 1) / 2) ** 2

    def p_of_slope(self, inflation: float) -> float:
        return two_sided_p(self.slope / max(math.sqrt(self.slope_variance * inflation), NO_NOISE), self.df)


class StepPosition(NamedTuple):
    """The likeliest first point of a level, and the least and the most that it may be."""

    first: int
    earliest: int
    latest: int


def place_between(values: Floats, before: Level, after: Level, inflation: float = 1) -> StepPosition:
    """Go by the likelihood of Student's t, whose long tails keep an outlier from moving the step."""
    places = np.arange(before.start, after.end)
    spreads = [math.sqrt(level.variance * inflation) + NO_NOISE for level in (before, after)]
    if min(len(before), len(after)) < ENOUGH_POINTS or max(spreads) < 2 * min(spreads):
        spreads = [math.sqrt(np.average(np.square(spreads), weights=[before.df, after.df]))] * 2
    old, new = _surprise(values, before, places, spreads[0]), _surprise(values, after, places, spreads[1])
    # The cost of each first point of `after`, from the second point of `before` on.
    firsts, costs = places[1:], (old - new).cumsum()[:-1]
    allowed = (firsts >= before.start + SHORTEST_LEVEL) & (firsts <= after.end - SHORTEST_LEVEL)
    plausible = firsts[costs <= costs[allowed].min() + PLAUSIBLE]
    return StepPosition(int(firsts[allowed][costs[allowed].argmin()]), int(plausible[0]), int(plausible[-1]))


def _surprise(values: Floats, level: Level, places: Integers, spread: float) -> Floats:
    """Return minus the log-likelihood of each point, if it belongs to `level`."""
    distances = (values[places] - level.at(places.astype(float))) / spread
    return (TAIL_DF + 1) / 2 * np.log1p(distances**2 / TAIL_DF) + math.log(spread)


def placed_again(values: Floats, cuts: list[int]) -> list[int]:
    edges = [0, *cuts, len(values)]
    for index in range(1, len(edges) - 1):
        before, after = (Level.through(values, start, end) for start, end in pairwise(edges[index - 1 : index + 2]))
        edges[index] = place_between(values, before, after).first
    return edges[1:-1]
