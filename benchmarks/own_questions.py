"""How often the intervals of a custom statistic and of `faster_share` hold: python -m benchmarks.own_questions"""

import numpy as np
from scipy import stats

import rrbstats
from benchmarks.simulation import in_parallel, print_table

TRIALS, RUNS, REQUESTS, MEDIAN, SPREAD, THRESHOLD = 1000, 10, 500, 0.2, 0.7, 0.5


def trial(case):
    """Request times and each run's luck are log-normal, so the true values have a closed form."""
    luck, factor, seed = case
    rng = np.random.default_rng(seed)
    a, b = (
        scale * rng.lognormal(0, luck, (RUNS, 1)) * rng.lognormal(0, SPREAD, (RUNS, REQUESTS))
        for scale in (MEDIAN, MEDIAN * factor)
    )
    result = rrbstats.compare(a, b, statistic=lambda times: (times > THRESHOLD).mean(), better="lower", percentiles=[])
    deviation = np.hypot(luck, SPREAD)
    before, after = stats.norm.sf(np.log(THRESHOLD / MEDIAN / np.array([1, factor])) / deviation)
    row, share = result.deciding, result.faster_share
    faster = stats.norm.cdf(-np.log(factor) / deviation / np.sqrt(2))
    return row.change_low <= after / before - 1 <= row.change_high, share.low <= faster <= share.high


if __name__ == "__main__":
    rows = []
    for luck, factor in ((0.02, 1), (0.08, 0.9), (0.2, 0.5)):
        held = np.mean(in_parallel(trial, [(luck, factor, seed) for seed in range(TRIALS)]), axis=0)
        rows.append([f"{luck:.0%}", f"{factor - 1:+.0%}", *(f"{each:.1%}" for each in held)])
    print_table(["Luck", "Change", "The share over half a second", "faster_share"], rows)
