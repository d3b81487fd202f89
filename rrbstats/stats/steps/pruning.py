"""Dropping the cuts that are small, could be chance, or only mark a blip."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.steps.noise import NO_NOISE, normal_scores, robust_deviation, variance_inflation
from rrbstats.stats.student import two_sided_p

# A t-test on the values trusts that they are normal, so it must hold even if the noise were this many times as large.
DISTRUST_OF_VALUES = 2.5
POINTS_A_STRAY = 8
# A step whose p-value was once this many times below the level is sure. It stays while it passes a plain test.
SURE_STEP_FACTOR, P_OF_A_BLURRED_STEP = 300, 0.05
# A sharp step shows in this many points on either side, whatever the levels do further off.
NEARBY = 12
# A level that is left again for about the one before is a blip, if it lasts for at most this share of the series.
BLIP, FAINT_BLIP = 0.01, 0.05
# A faint one is under this many standard deviations away.
FAINT = 3


class Pruner:
    """`level` is the p-value that a step must stay under, and `least` the size that it must exceed."""

    def __init__(self, values: Floats, level: float, least: float) -> None:
        self._values, self._level, self._least = values, level, least
        # Dropping a cut changes only its neighbours, so nearly everything can be used again.
        self._median = cache(lambda start, end: float(np.median(values[start:end])))
        self._scores = cache(lambda start, end: normal_scores(values[start:end]))
        self._evidence = cache(self._weigh)

    def prune(self, cuts: list[int]) -> list[int]:
        """Drop the weakest cut again and again, since that lengthens its neighbours' levels."""
        edges = [0, *cuts, len(self._values)]
        sure: set[int] = set()
        while len(edges) > 2:
            inflation = variance_inflation([self._scores(start, end) for start, end in pairwise(edges)])
            doubts = {cut: self._doubt(start, cut, end, inflation) for start, cut, end in _windows(edges, 3)}
            # Dropping a neighbour may blur a step that was beyond doubt, and must not cost it its place.
            sure |= {cut for cut, (_, p) in doubts.items() if p <= self._level / SURE_STEP_FACTOR}
            sure -= {cut for cut, (_, p) in doubts.items() if p > P_OF_A_BLURRED_STEP}
            if failed := [cut for cut, (_, p) in doubts.items() if p > self._level and cut not in sure]:
                edges.remove(max(failed, key=doubts.__getitem__))
            elif blips := [window[1:3] for window in _windows(edges, 4) if self._is_blip(*window)]:
                edges.remove(min(blips, key=lambda blip: blip[1] - blip[0])[1])
            else:
                break
        return edges[1:-1]

    def _doubt(self, start: int, cut: int, end: int, inflation: float) -> tuple[float, float]:
        """Return how soon a cut should go, and its p-value. Those that are too small go first, the smallest first."""
        size, df = abs(self._median(cut, end) - self._median(start, cut)), end - start - 2
        if size <= self._least:
            return 2 - size, 1
        t_of_ranks, t_of_values = self._evidence(start, cut, end)
        t_of_ranks /= math.sqrt(inflation)
        # A large step beside a short level may pass only once that has grown, so the order goes by all the evidence.
        return -max(t_of_ranks, t_of_values), two_sided_p(max(t_of_ranks, t_of_values / DISTRUST_OF_VALUES), df)

    def _weigh(self, start: int, cut: int, end: int) -> tuple[float, float]:
        """Return a t of the ranks and, since those cannot see how large a step is, one of the values."""
        scores, values = self._scores(start, end), self._values
        t_of_values = _t_if_apart(values[start:cut], values[cut:end])
        if min(cut - start, end - cut) >= NEARBY:
            t_of_values = max(t_of_values, _t_if_apart(values[cut - NEARBY : cut], values[cut : cut + NEARBY]))
        return _student_t(scores[: cut - start], scores[cut - start :]), t_of_values

    def _excursion(self, before: int, start: int, end: int, after: int) -> float:
        """Return how far a level is from its two neighbours, if those are about the same; otherwise zero."""
        left, middle, right = self._median(before, start), self._median(start, end), self._median(end, after)
        away = min(abs(middle - left), abs(middle - right))
        return away if abs(right - left) <= away / 4 else 0

    def _is_blip(self, before: int, start: int, end: int, after: int) -> bool:
        if end - start > FAINT_BLIP * len(self._values) or not (away := self._excursion(before, start, end, after)):
            return False
        noise = (robust_deviation(self._values[before:start]) + robust_deviation(self._values[end:after])) / 2
        return end - start <= BLIP * len(self._values) or away < FAINT * noise


def _t_if_apart(before: Floats, after: Floats) -> float:
    """Levels are apart if only strays overlap. Those count as the nearest of the other points."""
    strays = min(len(before), len(after)) // POINTS_A_STRAY
    (low_a, high_a), (low_b, high_b) = (np.sort(side)[[strays, -1 - strays]] for side in (before, after))
    if high_a < low_b or high_b < low_a:
        return _student_t(before.clip(low_a, high_a), after.clip(low_b, high_b))
    return 0


def _student_t(before: Floats, after: Floats) -> float:
    old, new = before.sum() / len(before), after.sum() / len(after)
    squares = (before - old) @ (before - old) + (after - new) @ (after - new)
    variance = squares / (len(before) + len(after) - 2) * (1 / len(before) + 1 / len(after))
    return float(abs(new - old)) / max(math.sqrt(variance), NO_NOISE)


def _windows(edges: list[int], length: int) -> list[list[int]]:
    return [edges[place : place + length] for place in range(len(edges) - length + 1)]
