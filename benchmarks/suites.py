"""False alarms and coverage of a suite's overall interval, on simulated passes: python -m benchmarks.suites"""

from pathlib import Path

import numpy as np

import rrbstats
from benchmarks.simulation import in_parallel, make_run, print_table

BENCHMARKS, NOISE, SLOWDOWN, TRIALS = 10, 0.05, 1.1, 1000


def suite(rng, passes, correlation, *, in_files, scale=1.0):
    """Return passes whose benchmarks share that much of their variance: a file each, or with nothing to tell them."""
    shared, own = rng.normal(size=(passes, 1)), rng.normal(size=(passes, BENCHMARKS))
    times = scale * np.exp(NOISE * (np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own))
    return [
        make_run(
            samples={"time": np.array([(1 + benchmark) * time])},
            benchmark=f"b{benchmark}",
            path=Path(f"{number}.json") if in_files else None,
        )
        for (number, benchmark), time in np.ndenumerate(times)
    ]


def rates(passes, correlation, in_files, trials):
    rng, alarms, covered = np.random.default_rng([passes, round(100 * correlation)]), [], []
    for _ in range(trials):
        baseline, twin, slower = (
            suite(rng, passes, correlation, in_files=in_files, scale=scale) for scale in (1, 1, SLOWDOWN)
        )
        alarms.append(rrbstats.compare(baseline, twin).deciding.p_value < 0.05)
        row = rrbstats.compare(baseline, slower).deciding
        covered.append(row.change_low < SLOWDOWN - 1 < row.change_high)
    return np.mean(alarms), np.mean(covered)


def row(case):
    correlation, passes = case
    cells = ("{:.1%} / {:.1%}".format(*rates(passes, correlation, in_files, TRIALS)) for in_files in (True, False))
    return [correlation, passes, *cells]


if __name__ == "__main__":
    cases = [(0, 10), (0.1, 10), (0.3, 10), (0.3, 4), (0.9, 10)]
    print_table(["Correlation", "Passes a side", "A file a pass", "Passes unknown"], in_parallel(row, cases))
