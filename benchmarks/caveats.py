"""How often the checks fire, on healthy and on faulty simulated runs: python -m benchmarks.caveats"""

import numpy as np

import rrbstats
from benchmarks.simulation import in_parallel, interleaved, print_table

TRIALS = 1000


def one_slow_run(factor):
    return lambda runs: {"alter": lambda times, side, number: times * (factor if (side, number) == (1, 2) else 1)}


def cold_start(times, side, number):
    return times * np.where(np.arange(times.shape[1]) < 10, 1.5, 1)


FAULTS = {
    "none": (None, lambda runs: {}),
    "the machine slows by 20% from first run to last": (
        "drift",
        lambda runs: {"scales": np.linspace(1, 1.2, 2 * runs)},
    ),
    "one run takes 30% longer": ("outlier_run", one_slow_run(1.3)),
    "one run takes 60% longer": ("outlier_run", one_slow_run(1.6)),
    "the first tenth of requests takes 50% longer": ("not_warmed_up", lambda runs: {"alter": cold_start}),
}


def firing_rate(fault, runs, trials):
    """Return the share of comparisons with the fault's caveat or, for healthy runs, with any caveat."""
    rng, (code, setup), fired = np.random.default_rng(runs), FAULTS[fault], []
    for trial in range(trials):
        sides = interleaved(rng, runs, in_rounds=trial % 2, **setup(runs))
        codes = {caveat.code for caveat in rrbstats.compare(*sides, resamples=200).caveats}
        fired.append(code in codes if code else bool(codes))
    return np.mean(fired)


def row(fault):
    code = FAULTS[fault][0]
    trials = TRIALS // 5 if code else TRIALS
    return [fault, f"`{code}`" if code else "any", *(f"{firing_rate(fault, runs, trials):.1%}" for runs in (5, 11, 30))]


if __name__ == "__main__":
    print_table(["Fault", "Finding", "5 runs a side", "11", "30"], in_parallel(row, list(FAULTS)))
