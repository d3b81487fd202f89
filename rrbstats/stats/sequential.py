"""A group sequential t-test: Lan and DeMets's error spending, with Kim and DeMets's power function.

The test looks after every round. Each look gets a stricter level than `alpha`, chosen so that the chance
of any false alarm up to round n is alpha * (n / max_rounds) ** exponent.

The levels are exact for the t statistic, not borrowed from the normal case, which would be too lax with
few rounds. Write u = |sum(x)| / sqrt(sum(x ** 2)), which rises with |t|. Under the null hypothesis the
next u is |u cos(angle) + sin(angle)|, where sqrt(n) tan(angle) has the t distribution with n degrees of
freedom whatever came before. So the distribution of u can be carried from look to look on a grid.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from rrbstats.stats import Floats
from rrbstats.stats.student import critical_t, two_sided_p

FIRST_LOOK = 3
# A gate passes no earlier. Ten rounds hold a fault that strikes one boot in three 98% of the time; three rounds, 70%.
FIRST_PASS = 10
MOST_ROUNDS = 1000
_BINS = 120


@dataclass(frozen=True)
class SequentialDesign:
    """A stopping rule, fixed before the first run."""

    max_rounds: int
    exponent: float = 2.0

    def level(self, rounds: int, alpha: float) -> float:
        """Return the p-value that counts as significant after `rounds` rounds."""
        look = min(max(rounds, FIRST_LOOK), self.max_rounds)
        return _levels(self, alpha)[look - FIRST_LOOK]

    def spent(self, rounds: int, alpha: float) -> float:
        return float(alpha * (rounds / self.max_rounds) ** self.exponent)


@lru_cache(maxsize=64)
def _levels(design: SequentialDesign, alpha: float) -> list[float]:
    levels = [design.spent(FIRST_LOOK, alpha)]
    t = critical_t(FIRST_LOOK - 1, 1 - levels[0])
    edges = np.linspace(0, t * math.sqrt(FIRST_LOOK / (FIRST_LOOK - 1 + t * t)), _BINS + 1)
    mass = np.diff(2 * special.stdtr(FIRST_LOOK - 1, _t_of(edges, FIRST_LOOK)))
    for rounds in range(FIRST_LOOK + 1, design.max_rounds + 1):
        step = _Step(rounds - 1, (edges[1:] + edges[:-1]) / 2, mass)
        bound = step.bound_for(design.spent(rounds, alpha) - design.spent(rounds - 1, alpha))
        edges = np.linspace(0, bound, _BINS + 1)
        mass = -np.diff(step.chance_above(edges))
        level = two_sided_p(float(_t_of(edges, rounds)[-1]), rounds - 1)
        # The grid is too coarse for the tiny first levels of a long design, which must not exceed what is spent.
        levels.append(min(level, design.spent(rounds, alpha)))
    return levels


def _t_of(u: Floats, rounds: int) -> Floats:
    return u * np.sqrt((rounds - 1) / np.maximum(rounds - u * u, 1e-12))


class _Step:
    """One more round, for the tests still going after `rounds`, whose u has `mass` at `centres`."""

    def __init__(self, rounds: int, centres: Floats, mass: Floats) -> None:
        self._radius, self._phase, self._mass = np.hypot(1, centres), np.arctan(centres), mass
        self._angles = np.linspace(-np.pi / 2, np.pi / 2, 4001)
        self._angle_cdf = special.stdtr(rounds, math.sqrt(rounds) * np.tan(self._angles))

    def chance_above(self, bounds: Floats) -> Floats:
        # u cos(angle) + sin(angle) is radius * sin(angle + phase); the opposite phase gives the other tail.
        crossing = np.arcsin(np.minimum(1, bounds[:, None] / self._radius))
        chance = np.zeros_like(crossing)
        for phase in (self._phase, -self._phase):
            chance += np.interp(np.pi - crossing - phase, self._angles, self._angle_cdf)
            chance -= np.interp(crossing - phase, self._angles, self._angle_cdf)
        return chance @ self._mass

    def bound_for(self, chance: float) -> float:
        low, high = 0.0, float(self._radius.max())
        for _ in range(30):
            middle = (low + high) / 2
            if self.chance_above(np.array([middle]))[0] > chance:
                low = middle
            else:
                high = middle
        return high
