"""Testing many small parts of a whole over few runs, such as each method's part of the CPU time.

With few runs a part's own variance is too rough to test by. So each part is taken as its share of its run, in which
the machine's speed cancels, and on the scale of square roots, where counts have one variance whatever their size.
That variance is moderated towards those of parts of like size (Smyth, 2004), and is never less than counting gives.
"""

import math
from collections.abc import Iterator

import numpy as np

from rrbstats.stats import Floats
from rrbstats.stats.intervals import Contrast, fieller
from rrbstats.stats.student import critical_t, satterthwaite, two_sided_p

# Each part borrows from this many on either side of it in size, with the weight of so many degrees of freedom.
NEIGHBOURS, BORROWED_DF = 10, 8


def part_contrasts(
    a: Floats, b: Floats, whole: Contrast, baseline: float, one_count: float, level: float
) -> Iterator[Contrast]:
    """Yield the change in each part's amount, which is its share times the whole.

    `a` and `b` hold shares, a row a run and a column a part. `whole` is the change in the whole, which is `baseline`
    in the baseline. `one_count` is the share that a single sample stands for, or 0 where nothing is sampled.
    """
    growth = 1 + whole.change
    is_testable = min(len(a), len(b)) > 1 and (whole.no_spread or whole.log_error >= 0)
    variances, df = _moderated_variances(a, b) if is_testable else (np.zeros(a.shape[1]), 0)
    for before, after, variance in zip(a.mean(axis=0), growth * b.mean(axis=0), variances, strict=True):
        plain = Contrast(float(after / before - 1) if before else math.nan, float(baseline * (after - before)))
        variance = max(variance, one_count / 4)
        if not (is_testable and variance):
            yield plain
            continue
        old, new = math.sqrt(before), math.sqrt(after)
        of_a, of_b = variance / len(a), growth * variance / len(b)
        of_whole = 0 if whole.no_spread else (new * whole.log_error / 2) ** 2
        error = math.sqrt(of_a + of_b + of_whole)
        own_df = satterthwaite([of_a + of_b, of_whole], [df, whole.df]) if of_whole else df
        critical = critical_t(own_df, 1 - level)
        low, high = fieller(old, new, of_a, of_b + of_whole, 0, critical) if before else (math.nan, math.nan)
        # The difference of two squares is that of the roots times their sum.
        reach = baseline * critical * error * (old + new)
        yield Contrast(
            plain.change,
            plain.difference,
            change_low=low**2 - 1,
            change_high=high**2 - 1,
            difference_low=plain.difference - reach,
            difference_high=plain.difference + reach,
            t=(new - old) / error,
            df=own_df,
            p_value=two_sided_p((new - old) / error, own_df),
        )


def _moderated_variances(a: Floats, b: Floats) -> tuple[Floats, float]:
    own_df = len(a) + len(b) - 2
    own = (np.sqrt(a).var(axis=0) * len(a) + np.sqrt(b).var(axis=0) * len(b)) / own_df
    by_size = np.argsort(a.mean(axis=0) + b.mean(axis=0))
    of_like_parts = np.empty(len(own))
    for place, part in enumerate(by_size):
        of_like_parts[part] = own[by_size[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1]].mean()
    borrowed_df = min(BORROWED_DF, len(own) - 1)
    moderated = (own_df * own + borrowed_df * of_like_parts) / (own_df + borrowed_df)
    # Some parts, such as garbage collection, truly vary more than their like, so borrowing only ever adds.
    return np.maximum(own, moderated), own_df + borrowed_df
