"""How often a value of one side is below one of the other, with an interval over runs.

Each run gets its own share against the whole other side, and those are the evidence, as in the test of Brunner and
Munzel (2000). Runs in pairs face only their partners.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbstats.stats import Floats
from rrbstats.stats.student import critical_t, satterthwaite


class Share(NamedTuple):
    """A fraction, and the ends of its interval. They are NaN where the runs give none."""

    value: float
    low: float = math.nan
    high: float = math.nan


def share_below(a: Sequence[Floats], b: Sequence[Floats], paired: bool, confidence: float) -> Share:
    """Return the chance that a value of `b` is below one of `a`. A tie counts half, and every run alike."""
    if paired:
        groups = [np.concatenate([_shares_above([ours], [theirs]) for ours, theirs in zip(a, b, strict=True)])]
    else:
        groups = [_shares_above(a, b), 1 - _shares_above(b, a)]
    value = float(groups[0].mean())
    if min(map(len, groups)) < 2:
        return Share(value)
    variances = [float(each.var(ddof=1)) / len(each) for each in groups]
    if not sum(variances) > 1e-24:
        return Share(value)
    critical = critical_t(satterthwaite(variances, [len(each) - 1 for each in groups]), confidence)
    # On the scale of log odds the interval stays between 0 and 1.
    middle, half = special.logit(value), critical * math.sqrt(sum(variances)) / (value * (1 - value))
    return Share(value, float(special.expit(middle - half)), float(special.expit(middle + half)))


def _shares_above(runs: Sequence[Floats], others: Sequence[Floats]) -> Floats:
    """Return for each run the chance that one of its values is above one of the others'."""
    values = np.concatenate(others)
    weights = np.concatenate([np.full(len(each), 1 / len(each) / len(others)) for each in others])
    order = values.argsort()
    values, below = values[order], np.concatenate([[0], weights[order].cumsum()])
    return np.array(
        [(below[values.searchsorted(run)] + below[values.searchsorted(run, "right")]).mean() / 2 for run in runs]
    )
