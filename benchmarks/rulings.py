"""How often `trend` and a suite's gate rule wrongly, with a limit of 5%: python -m benchmarks.rulings [TRIALS]"""

import sys

import numpy as np
from scipy import signal

import rrbstats
from benchmarks.simulation import in_parallel, make_run, print_table

LIMIT = 0.05


def normal(rng, points):
    return rng.normal(0, 1, points)


def outliers(rng, points):
    return normal(rng, points) + (rng.random(points) < 0.05) * rng.uniform(5, 15, points)


def autocorrelated(rng, points):
    return signal.lfilter([np.sqrt(0.75)], [1, -0.5], normal(rng, points + 20))[20:]


def history(case):
    """Draw the length, the number of series, the size of the noise and the bad nights evenly from their ranges."""
    noise, is_healthy, most_series, seed = case
    rng = np.random.default_rng([seed, is_healthy])
    points, spread = rng.integers(30 if is_healthy else 10, 101), rng.uniform(1, 2)
    columns = {f"time {number}": 100 + spread * noise(rng, points) for number in range(rng.integers(most_series) + 1)}
    if not is_healthy:
        columns["time 0"][-rng.integers(1, min(10, points - 1) + 1) :] *= 1.1
    return rrbstats.trend(columns, max_regression=LIMIT).status


def suite(seed):
    rng = np.random.default_rng(seed)
    sides = [
        [
            make_run(samples={"time": rng.normal(1, 0.01, 1)}, benchmark=str(name))
            for name in range(40)
            for _ in range(10)
        ]
        for _ in "ab"
    ]
    return rrbstats.gate(*sides, LIMIT).status


def shares(statuses):
    return [f"{statuses.count(each) / len(statuses):.1%}" for each in ("passed", "inconclusive", "failed")]


def main(trials=300):
    rows = []
    for is_healthy, most_series in ((False, 20), (True, 1), (True, 20)):
        for noise in (normal, outliers, autocorrelated):
            statuses = in_parallel(history, [(noise, is_healthy, most_series, seed) for seed in range(int(trials))])
            kind = "healthy" if is_healthy else "10% worse"
            rows.append([f"{kind}, up to {most_series} series, {noise.__name__}", *shares(statuses)])
    rows.append(["a healthy suite of 40", *shares(in_parallel(suite, range(int(trials) // 3)))])
    print_table(["Case", "Passes", "Inconclusive", "Fails"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
