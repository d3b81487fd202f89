"""What few runs cannot show, on simulated times: python -m benchmarks.blind_spots"""

import numpy as np
from scipy import optimize, stats

import rrbstats
from benchmarks.simulation import in_parallel, make_run, print_table
from rrbstats.analysis.budgets import Fit
from rrbstats.analysis.ranking import rank
from rrbstats.runs import Round
from rrbstats.stats.sequential import FIRST_LOOK, SequentialDesign

TRIALS = 2000


def steady(rng, runs):
    return rng.normal(1, 0.01, runs)


def long_tailed(rng, runs):
    return 1 + 0.03 * rng.lognormal(0, 1, runs)


def rarely_slow(rng, runs):
    return steady(rng, runs) * np.where(rng.random(runs) < 0.1, 1.5, 1)


NOISES = {"normal": steady, "log-normal delays": long_tailed, "one boot in ten is 50% slower": rarely_slow}


def lopsided(noise, sizes, trials):
    """Return, between identical programs, the shares of false alarms, of the caveat, and of alarms without it."""
    rng, alarms, warned = np.random.default_rng(sizes), [], []
    for _ in range(trials):
        result = rrbstats.compare(*(NOISES[noise](rng, runs) for runs in sizes), metric="time")
        alarms.append(result.deciding.p_value < 0.05)
        warned.append(any(caveat.code == "unequal_runs" for caveat in result.caveats))
    return np.mean(alarms), np.mean(warned), np.mean(np.array(alarms) & ~np.array(warned))


def lopsided_row(case):
    noise, sizes = case
    return [noise, "{} v {}".format(*sizes), *(f"{share:.1%}" for share in lopsided(noise, sizes, TRIALS))]


def passes_with_slow_boots(runs):
    rng = np.random.default_rng(runs)
    passed = [
        bool(rrbstats.gate(steady(rng, runs), rarely_slow(rng, runs), 0.02, metric="time")) for _ in range(TRIALS)
    ]
    return [runs, f"{np.mean(passed):.1%}"]


def stops_with_a_pass(rng, share, cap=30):
    """Gate turns after every round, as the recorder does. A `share` of the boots is slow, by 10% on average."""
    machine, design = rng.lognormal(0, 0.05, cap), SequentialDesign(cap)
    slowdowns = (1, np.where(rng.random(cap) < share, 1 + 0.1 / share, 1))
    a, b = (
        [
            make_run(samples={"time": np.array([time])}, round=Round("", number), schedule="turns", design=design)
            for number, time in enumerate(machine * steady(rng, cap) * slowdown)
        ]
        for slowdown in slowdowns
    )
    gates = (rrbstats.gate(a[:rounds], b[:rounds], 0.05) for rounds in range(FIRST_LOOK, cap + 1))
    return next((each.status for each in gates if each.status != "inconclusive"), "") == "passed"


def bad_boots_row(one_in, trials=400):
    rng = np.random.default_rng(one_in)
    passed = np.mean([stops_with_a_pass(rng, 1 / one_in) for _ in range(trials)])
    return [f"1 in {one_in}", f"{0.1 * one_in:.0%}", f"{passed:.1%}"]


def true_p99(slow_share, slowdown, spread):
    """Return the p99 over all boots, for log-normal requests with a median of 0.1 s and 2% luck."""
    usual = stats.lognorm(np.hypot(spread, 0.02), scale=0.1)
    return optimize.brentq(lambda x: (1 - slow_share) * usual.sf(x) + slow_share * usual.sf(x / slowdown) - 0.01, 0, 99)


def called_within(runs, slow_share, slowdown, room, spread=0.5, trials=100):
    """Return the share of cohorts that are called within a budget of `room` times their true p99."""
    rng = np.random.default_rng(runs)
    budget, called = f"request_p99<{room * true_p99(slow_share, slowdown, spread):.6f}s", 0
    for _ in range(trials // 2):
        speeds = rng.lognormal(0, 0.02, (2, runs)) * np.where(rng.random((2, runs)) < slow_share, slowdown, 1)
        cohorts = {
            label: [make_run({"request": speed * rng.lognormal(np.log(0.1), spread, 500)}) for speed in boots]
            for label, boots in zip("ab", speeds, strict=True)
        }
        results = rrbstats.compare_all(cohorts, within=budget, percentiles=[], resamples=200)
        called += len(rank(results.comparisons, results.budgets).labels_that(Fit.WITHIN))
    return called / trials


# The share of slow boots, their slowdown, and the budget over the true p99.
BUDGETS = [(0.1, 1.5, 0.99), (0.1, 2, 0.99), (0.03, 2, 0.99), (0, 1, 1.2), (0, 1, 1.35), (0, 1, 1.5)]


def budget_row(case):
    return [*case, *(f"{called_within(runs, *case):.0%}" for runs in (6, 10, 30))]


if __name__ == "__main__":
    cases = [(noise, sizes) for noise in NOISES for sizes in ((5, 50), (10, 10))]
    header = ["Noise", "Runs", "False alarms", "`unequal_runs`", "False alarms without it"]
    print_table(header, in_parallel(lopsided_row, cases))
    print_table(["Runs a side", "Passes a 2% gate"], in_parallel(passes_with_slow_boots, [5, 10, 20, 30]))
    print_table(["Slow boots", "Slower by", "Passes"], in_parallel(bad_boots_row, [1, 2, 3, 5, 10]))
    header = ["Slow boots", "Slowdown", "Budget / true p99", "Within, of 6 runs", "10", "30"]
    print_table(header, in_parallel(budget_row, BUDGETS))
