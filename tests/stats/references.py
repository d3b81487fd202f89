"""Slow, obvious ways to the numbers that rrbstats reports, and runs made from plain numbers."""

import numpy as np
from scipy import optimize, stats

from benchmarks.simulation import make_run
from rrbstats import Cohort
from rrbstats.runs import Round

# Five values of mean 0 and standard error 1.
NOISE = np.array([-1.0, 2, 0, -2, 1]) * np.sqrt(2)
# The same values in an order that is uncorrelated with those.
OTHER_NOISE = np.array([2.0, 1, 0, -1, -2]) * np.sqrt(2)


def t_test(a, b, *, paired=False):
    return stats.ttest_rel(b, a) if paired else stats.ttest_ind(b, a, equal_var=False)


def fieller(a, b, confidence=0.95, *, paired=False):
    """Return the two changes at which a t-test of b against a multiple of a turns, by searching for them."""
    a, b = np.array(a, float), np.array(b, float)
    critical = stats.t.ppf((1 + confidence) / 2, t_test(a, b, paired=paired).df)

    def excess(ratio):
        variance = np.var(b - ratio * a, ddof=1) / len(a) if paired else _squared_error(b) + _squared_error(ratio * a)
        return abs(b.mean() - ratio * a.mean()) - critical * np.sqrt(variance)

    return tuple(optimize.brentq(excess, b.mean() / a.mean(), far) - 1 for far in (0, 100))


def _squared_error(values):
    return np.var(values, ddof=1) / len(values)


def runs(details=None, *, rounds=None, **quantities):
    """Return a cohort from each quantity's samples, a run at a time. None stands for a run without the quantity."""
    made = []
    for index, values in enumerate(zip(*quantities.values(), strict=True)):
        held = zip(quantities, values, strict=True)
        samples = {name: np.array(value, float, ndmin=1) for name, value in held if value is not None}
        in_round = None if rounds is None else Round("recording", rounds[index])
        made.append(make_run(samples=samples, round=in_round, **(details or {})))
    return Cohort(tuple(made))


def joined(*cohorts):
    return Cohort(tuple(run for cohort in cohorts for run in cohort))


def suite(**benchmarks):
    return joined(*(runs({"benchmark": name}, time=times) for name, times in benchmarks.items()))
