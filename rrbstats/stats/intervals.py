"""Intervals and tests for one estimate, and for the change between two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, nan

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.student import critical_t, satterthwaite, two_sided_p

# A relative spread below this is rounding error.
_NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A value and the evidence for it: the `units` per-run values behind a mean, or bootstrap replicates."""

    value: float
    units: int
    draws: Floats
    bootstrapped: bool = False
    # A few runs supply the tail beyond this percentile. No resample is more extreme than they are.
    lopsided: bool = False
    # Where neighbouring units are alike: how many are worth one, and the degrees of freedom of that figure.
    dependence: float = 1
    most_df: float = inf
    is_geometric: bool = False

    @classmethod
    def mean_of(cls, values: Floats) -> "Estimate":
        return cls(float(values.mean()), len(values), values)

    @classmethod
    def geometric_mean_of(cls, values: Floats) -> "Estimate":
        return cls(geometric_mean(values.tolist()), len(values), values, is_geometric=True)

    @property
    def testable(self) -> bool:
        return self.units >= 2 and len(self.draws) >= 2

    @property
    def df(self) -> float:
        return min(self.units - 1, self.most_df)

    @property
    def on_log_scale(self) -> bool:
        return self.bootstrapped and self.value > 0 and bool((self.draws > 0).all())

    def variance_of(self, draws: Floats) -> float:
        """Return the squared standard error of this estimate, given its draws on any scale."""
        spread = float(draws.var(ddof=1)) * self.dependence
        if self.bootstrapped:
            # Resampling n runs understates their variance by the factor (n - 1) / n.
            return spread * self.units / (self.units - 1)
        return spread / self.units

    def interval(self, confidence: float) -> tuple[float, float]:
        if not self.testable or np.ptp(self.draws) <= _NO_SPREAD * self.value:
            return nan, nan
        t = critical_t(self.df, confidence)
        if self.on_log_scale or self.is_geometric:
            half = t * math.sqrt(self.variance_of(np.log(self.draws)))
            return self.value * math.exp(-half), self.value * (1 + _growth(half))
        half = t * math.sqrt(self.variance_of(self.draws))
        return max(0.0, self.value - half), self.value + half


@dataclass(frozen=True)
class Contrast:
    """Candidate against baseline. `change` is their ratio minus one; what cannot be known is NaN."""

    change: float
    difference: float
    change_low: float = nan
    change_high: float = nan
    difference_low: float = nan
    difference_high: float = nan
    t: float = nan
    df: float = nan
    p_value: float = nan
    log_error: float = nan
    no_spread: bool = False


def contrast(a: Estimate, b: Estimate, *, paired: bool = False, confidence: float = 0.95) -> Contrast:
    """Test `b` against `a`. Paired estimates have their draws in step.

    Means get Welch's (or the paired) t-test and Fieller's interval. Bootstrapped estimates get the same
    test on their logarithms. Either interval excludes zero exactly when p < 1 - confidence.
    """
    change = b.value / a.value - 1 if a.value else nan
    plain = Contrast(change, difference=b.value - a.value)
    if not (a.testable and b.testable):
        return plain
    # Working near 1 keeps squares of very large or very small values finite.
    scale = float(max(a.draws.max(), b.draws.max())) or 1.0
    var_a, var_b, variance, df = _variances(a, b, a.draws / scale, b.draws / scale, paired)
    if math.sqrt(variance) <= _NO_SPREAD:
        return replace(plain, no_spread=True)

    critical, error = critical_t(df, confidence), math.sqrt(variance) * scale
    tested = replace(
        plain,
        difference_low=plain.difference - critical * error,
        difference_high=plain.difference + critical * error,
        t=plain.difference / error,
        df=df,
        p_value=two_sided_p(plain.difference / error, df),
    )
    if a.on_log_scale and b.on_log_scale:
        _, _, variance, df = _variances(a, b, np.log(a.draws), np.log(b.draws), paired)
        if math.sqrt(variance) <= _NO_SPREAD:
            return replace(plain, no_spread=True)
        return _log_test(tested, math.log(b.value) - math.log(a.value), math.sqrt(variance), df, confidence)
    if a.value == 0:
        return tested
    mean_a, mean_b = a.value / scale, b.value / scale
    covariance = (var_a + var_b - variance) / 2 if paired else 0.0
    low, high = fieller(mean_a, mean_b, var_a, var_b, covariance, critical)
    log_error = nan
    if mean_a * mean_b > _NO_SPREAD:
        log_error = math.sqrt(max(0.0, var_a / mean_a**2 + var_b / mean_b**2 - 2 * covariance / (mean_a * mean_b)))
    return replace(tested, change_low=low - 1, change_high=high - 1, log_error=log_error)


def ratio_contrast(a: Floats, b: Floats, confidence: float) -> Contrast:
    """Test the geometric mean of the ratios b[i] / a[i], which no factor common to a pair can move."""
    log_ratios, baseline = np.log(b) - np.log(a), geometric_mean(a.tolist())
    log_ratio = float(log_ratios.mean())
    plain = Contrast(_growth(log_ratio), difference=baseline * _growth(log_ratio))
    if len(a) < 2:
        return plain
    error = float(log_ratios.std(ddof=1)) / math.sqrt(len(a))
    if error <= _NO_SPREAD:
        return replace(plain, no_spread=True)
    found = _log_test(plain, log_ratio, error, len(a) - 1, confidence)
    return replace(found, difference_low=baseline * found.change_low, difference_high=baseline * found.change_high)


def exact(found: Contrast) -> Contrast:
    """Take a change that every run bears out alike as certain. That is right for counts, and wrong for timings."""
    differs = found.difference != 0
    change = found.change if differs else 0.0
    return Contrast(
        change,
        found.difference,
        change_low=change,
        change_high=change,
        difference_low=found.difference,
        difference_high=found.difference,
        t=math.copysign(inf, found.difference) if differs else 0.0,
        p_value=0.0 if differs else 1.0,
        log_error=0.0,
    )


def allowing_for_rounding(found: Contrast, baseline: float, step: float) -> Contrast:
    """Widen a contrast of two values that may each be off by half a `step`, in the same way in every run."""
    if math.isnan(found.p_value):
        return found
    half, slack = step / 2, math.copysign(step, found.difference)
    beyond_rounding = max(0.0, 1 - step / abs(found.difference)) if found.difference else 0.0
    if beyond_rounding and baseline and found.change > -1:  # Percentiles are tested on their logarithms.
        beyond_rounding = min(beyond_rounding, 1 - math.log1p(slack / baseline) / math.log1p(found.change))
    t = found.t * beyond_rounding
    return replace(
        found,
        change_low=max((baseline * (1 + found.change_low) - half) / (baseline + half) - 1, -1),
        change_high=(baseline * (1 + found.change_high) + half) / (baseline - half) - 1 if baseline > half else inf,
        difference_low=found.difference_low - step,
        difference_high=found.difference_high + step,
        t=t,
        # More runs do not lessen rounding, so where it matters there is no telling how many would be enough.
        log_error=found.log_error if step < baseline / 200 else nan,
        p_value=max(found.p_value, two_sided_p(t, found.df)),
    )


def confirmed(found: Contrast, check: Contrast) -> Contrast:
    """Claim only what a second test bears out: take the larger p, and intervals that span both."""
    if math.isnan(found.p_value) or math.isnan(check.p_value):
        return found
    weaker = max(found, check, key=lambda each: each.p_value)
    # Planning works from the error, which must therefore be as large as the weaker test makes it.
    implied_error = abs(found.t / weaker.t) * found.log_error if weaker.t else 0
    return replace(
        found,
        change_low=min(found.change_low, check.change_low),
        change_high=max(found.change_high, check.change_high),
        difference_low=min(found.difference_low, check.difference_low),
        difference_high=max(found.difference_high, check.difference_high),
        t=weaker.t,
        df=weaker.df,
        p_value=weaker.p_value if found.t * check.t > 0 else 1.0,
        log_error=max(found.log_error, check.log_error, implied_error),
    )


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(math.fsum(map(math.log, values)) / len(values))


def overall_contrast(parts: Sequence[Contrast], confidence: float) -> Contrast:
    """Return the geometric mean of ratios that may be correlated in any way.

    The standard error of a sum is at most the sum of the standard errors, which it reaches at a correlation of 1.
    """
    log_ratio = math.fsum(math.log1p(part.change) for part in parts) / len(parts)
    plain = Contrast(_growth(log_ratio), nan)
    varying = [part for part in parts if not part.no_spread]
    error = math.fsum(part.log_error for part in varying) / len(parts)
    if not error > 0:
        return replace(plain, no_spread=not math.isnan(error))
    return _log_test(plain, log_ratio, error, min(part.df for part in varying), confidence)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's adjusted p-values. NaN, a test that could not be made, is no member of the family."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if not math.isnan(p))
    adjusted, floor = [nan] * len(p_values), 0.0
    for place, (p, index) in enumerate(tested):
        floor = max(floor, min(1.0, p * (len(tested) - place)))
        adjusted[index] = floor
    return adjusted


def _variances(a: Estimate, b: Estimate, xs: Floats, ys: Floats, paired: bool) -> tuple[float, float, float, float]:
    """Return the variance of each side and of their difference, and its degrees of freedom."""
    var_a, var_b = a.variance_of(xs), b.variance_of(ys)
    if paired:
        return var_a, var_b, max(a.variance_of(ys - xs), b.variance_of(ys - xs)), min(a.df, b.df)
    return var_a, var_b, var_a + var_b, satterthwaite([var_a, var_b], [a.df, b.df])


def _log_test(base: Contrast, log_ratio: float, error: float, df: float, confidence: float) -> Contrast:
    half = critical_t(df, confidence) * error
    t = log_ratio / error
    low, high = _growth(log_ratio - half), _growth(log_ratio + half)
    return replace(base, change_low=low, change_high=high, t=t, df=df, p_value=two_sided_p(t, df), log_error=error)


def fieller(a: float, b: float, var_a: float, var_b: float, covariance: float, t: float) -> tuple[float, float]:
    """Return the ratios r >= 0, around b / a, for which a t-test accepts that b - r a is zero."""
    square, linear = a * a - t * t * var_a, a * b - t * t * covariance
    # linear**2 - square * constant, expanded so that tiny variances are not lost to cancellation
    discriminant = t * t * (a * a * var_b + b * b * var_a - 2 * a * b * covariance)
    discriminant -= t**4 * (var_a * var_b - covariance**2)
    root = math.sqrt(max(0.0, discriminant))
    if square > 0:
        return max(0.0, (linear - root) / square), (linear + root) / square
    # The baseline could be zero, so the accepted ratios lie outside the roots.
    if discriminant <= 0 or square == 0:
        return 0.0, inf
    lower, upper = (linear + root) / square, (linear - root) / square
    # Keep the ray that holds the estimate, and the other too if that holds "no change".
    if b <= a * lower:
        if upper > 1:
            return 0.0, lower
    elif lower < 1:
        return max(0.0, upper), inf
    return 0.0, inf


def _growth(log_ratio: float) -> float:
    return math.expm1(log_ratio) if log_ratio < 700 else inf
