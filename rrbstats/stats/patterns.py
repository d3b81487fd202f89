"""Trends, outliers, skew and dependence in per-run values, and differences between counts."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from rrbstats.stats import Floats
from rrbstats.stats.student import two_sided_p

CHANCE_DEVIATIONS = 3
# Quicker waves are mostly sampling noise, which hides a long memory. The slowest few carry most of the estimate.
SLOW_WAVES, DEPENDENCE_DF = 12, 4
# In values. Memories are tried up to half the series, and in a short series up to LONG_MEMORY.
SHORTEST_MEMORY, LONG_MEMORY = 0.2, 6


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


def shares_differ(before: float, ours: int, after: float, theirs: int, least_gap: float) -> bool:
    """Tell whether shares of `ours` and of `theirs` requests differ by more than `least_gap`, and than chance."""
    gap = abs(after - before)
    if gap == 1 and min(ours, theirs) > 1:
        return True
    share = (before * ours + after * theirs) / (ours + theirs)
    deviation = math.sqrt(max(0, share * (1 - share)) * (1 / ours + 1 / theirs))
    return gap > max(least_gap, CHANCE_DEVIATIONS * deviation)


def bad_run(rates: Sequence[float]) -> float:
    """Return the rate of a bad but normal run: the worst one's, up to twice the median.

    Errors such as 404s come in bursts, so the mean is too strict a yardstick. One broken run is too lax a one.
    """
    return max(statistics.fmean(rates), min(max(rates), 2 * statistics.median(rates)))


def homogeneity_p(samples: Sequence[Mapping[str, int]]) -> float:
    """Return the p-value of Pearson's test that these counts by category all come from one distribution."""
    totals: Counter[str] = Counter()
    for counts in samples:
        totals.update(counts)
    df = (len(samples) - 1) * (len(totals) - 1)
    if df <= 0:
        return 1.0
    # This form of the statistic needs only the cells that are not empty.
    parts = [sum(n * n / totals[name] for name, n in counts.items()) / sum(counts.values()) for counts in samples]
    return float(special.chdtrc(df, max(0, totals.total() * (math.fsum(parts) - 1))))


def dependence(series: Floats) -> float:
    """Return how many neighbouring values are worth one independent one, with DEPENDENCE_DF degrees of freedom.

    Noise with a memory has more variance in its slow waves than in its quick ones, and a mean is the slowest wave
    of all, so even the slowest that can be seen understates it. Each length of memory implies a variance of the
    mean. These are averaged by how well each length fits the slow waves.
    """
    variance = series.var(ddof=1)
    if not variance > 0:
        return 1.0
    expected = _wave_variances(len(series))
    of_mean, of_waves = expected[:, 0], expected[:, 1:]
    waves = of_waves.shape[1]
    seen = fft.dct(series - series.mean(), norm="ortho")[1 : waves + 1] ** 2 / variance
    if not seen.any():
        return 1.0
    scales = (seen / of_waves).mean(axis=1)
    log_likelihoods = -(waves * np.log(scales) + np.log(of_waves).sum(axis=1)) / 2
    return max(1.0, float(special.softmax(log_likelihoods) @ (scales * of_mean)))


@lru_cache
def _wave_variances(length: int) -> Floats:
    """Return the variances of the mean's wave and the slow cosines in autoregressive noise, a row for each memory."""
    memories = np.geomspace(SHORTEST_MEMORY, max(length / 2, LONG_MEMORY), 20)
    waves = fft.idct(np.eye(min(length, SLOW_WAVES + 1), length), norm="ortho")
    # Each wave's product with itself at every lag. All lags but zero occur in both directions.
    overlaps = fft.irfft(np.abs(fft.rfft(waves, 2 * length)) ** 2)[:, :length]
    overlaps[:, 1:] *= 2
    correlations = np.exp(-np.arange(length) / memories[:, np.newaxis])
    return np.asarray(correlations @ overlaps.T)
