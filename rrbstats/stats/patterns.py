"""Trends, outliers and skew in per-run values."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.student import two_sided_p


class Line(NamedTuple):
    slope: float
    error: float
    df: int

    @property
    def p_value(self) -> float:
        if self.error == 0:
            return 0.0 if self.slope else 1.0
        return two_sided_p(self.slope / self.error, self.df)


def common_slope(groups: Sequence[tuple[Floats, Floats]]) -> Line:
    """Fit parallel least-squares lines, one to each group of (x, y)."""
    x = np.concatenate([xs - xs.mean() for xs, _ in groups])
    y = np.concatenate([ys - ys.mean() for _, ys in groups])
    df = len(x) - len(groups) - 1
    slope = float(x @ y / (x @ x))
    residuals = y - slope * x
    if df <= 0:
        return Line(slope, math.nan, df)
    return Line(slope, math.sqrt(residuals @ residuals / df / (x @ x)), df)


def outliers(values: Floats, alpha: float) -> list[int]:
    """Return the indices that Rosner's generalised ESD test flags, seeking up to a fifth of the values.

    Removing suspects one by one keeps two outliers from hiding each other.
    """
    if len(values) < 4:
        return []
    most = min(10, max(1, len(values) // 5))
    remaining, suspects, found = np.arange(len(values)), [], 0
    for _ in range(most):
        farthest = int(np.abs(values[remaining] - values[remaining].mean()).argmax())
        suspects.append(int(remaining[farthest]))
        remaining = np.delete(remaining, farthest)
        if _stands_apart(values[suspects[-1]], values[remaining], alpha):
            found = len(suspects)
    return suspects[:found]


def _stands_apart(value: float, rest: Floats, alpha: float) -> bool:
    """Test `value` against the prediction interval of the rest, allowing for its being the farthest of all."""
    distance = abs(value - rest.mean())
    if distance <= 1e-12:
        return False
    error = rest.std(ddof=1) * math.sqrt(1 + 1 / len(rest))
    return bool(error == 0 or (len(rest) + 1) * two_sided_p(distance / error, len(rest) - 1) < alpha)


def is_skewed(values: Floats) -> bool:
    """Tell whether the skewness is beyond what normal values have about one time in twenty."""
    deviations, n = values - values.mean(), len(values)
    if deviations.std() <= 1e-12 * abs(values.mean()):
        return False
    skewness = np.mean((deviations / deviations.std()) ** 3)
    return bool(abs(skewness) > 2 * math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3))))
