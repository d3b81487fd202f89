"""What pairing and early stopping save, and what they risk: python -m benchmarks.fewer_runs

The tests are vectorised here; tests/recorder/test_stopping.py checks that the recorder stops by the same rule.
"""

import warnings

import numpy as np
from scipy import stats

import rrbstats
from benchmarks.simulation import print_table
from rrbstats.stats.sequential import FIRST_LOOK, FIRST_PASS

NOISE, EFFECT, POWER, ALPHA, MARGIN = 0.02, 0.03, 0.8, 0.05, 0.01


def simulate(rng, trials, rounds, *, effect, drift):
    """Return both sides' times. The machine's speed wanders with deviation `drift`, correlated 0.9 from run to run."""
    machine = np.empty((2 * rounds, trials))
    machine[0] = rng.normal(0, drift, trials)
    for step in range(1, 2 * rounds):
        machine[step] = 0.9 * machine[step - 1] + rng.normal(0, drift * np.sqrt(1 - 0.9**2), trials)
    times = np.exp(machine + rng.normal(0, NOISE, machine.shape)).T
    first, second, swapped = times[:, ::2], times[:, 1::2], rng.random((trials, rounds)) < 0.5
    return np.where(swapped, second, first), np.where(swapped, first, second) * (1 + effect)


def t_at(ratio, a, b):
    """Return the paired t of b - ratio * a, for each trial and look. Fieller's interval ends where it is critical."""
    n = np.arange(FIRST_LOOK, a.shape[1] + 1)
    differences = b - ratio * a
    sums, squares = (np.cumsum(each, axis=1)[:, FIRST_LOOK - 1 :] for each in (differences, differences**2))
    return sums / np.sqrt(n * (squares - sums**2 / n) / (n - 1))


def critical_values(levels):
    return stats.t.isf(np.array(levels) / 2, np.arange(len(levels)) + FIRST_LOOK - 1)


def at_first(stops, *outcomes):
    """Return each outcome at the first look that stops, or else the last; and the rounds by then."""
    look = np.where(stops.any(axis=1), stops.argmax(axis=1), stops.shape[1] - 1)
    return *(each[np.arange(len(stops)), look] for each in outcomes), look + FIRST_LOOK


def looks(a, b, levels):
    """Return, for each trial, whether it claims a difference and after how many rounds it stops."""
    critical = critical_values(levels)
    equivalent = (t_at(1 - MARGIN, a, b) > critical) & (t_at(1 + MARGIN, a, b) < -critical)
    differs = (np.abs(t_at(1, a, b)) > critical) & ~equivalent
    return at_first(differs | equivalent, differs)


def sequential(a, b):
    return looks(a, b, list(rrbstats.stopping_levels(a.shape[1]).values()))


def sequential_gate(a, b, limit):
    """Return, for each trial of times, whether it passes, whether it fails, and after how many rounds it stops."""
    critical = critical_values(list(rrbstats.stopping_levels(a.shape[1]).values()))
    may_pass = np.arange(FIRST_LOOK, a.shape[1] + 1) >= min(FIRST_PASS, a.shape[1])
    passes = (t_at(1 + limit, a, b) < -critical) & may_pass
    fails = (t_at(1, a, b) > critical) & (t_at(1 + limit, a, b) > 0)
    return at_first(passes | fails, passes, fails)


def gate_outcomes(rng):
    for effect in (0, 0.02, 0.03, 0.04, 0.05, 0.06, 0.1):
        passes, fails, rounds = sequential_gate(*simulate(rng, 200_000, 30, effect=effect, drift=0), limit=0.05)
        shares = (f"{each.mean():.1%}" for each in (passes, fails, ~passes & ~fails))
        yield [f"{effect:.0%}", *shares, f"{rounds.mean():.1f}"]


def fewest_rounds(claims, a, b):
    return next(n for n in range(FIRST_LOOK, a.shape[1]) if np.mean(claims(a[:, :n], b[:, :n])) >= POWER)


def savings(a, b, doubled):
    """Return table cells: the runs a side that each design needs for the same power."""
    unpaired = fewest_rounds(lambda x, y: stats.ttest_ind(x, y, axis=1, equal_var=False).pvalue < ALPHA, a, b)
    paired = fewest_rounds(lambda x, y: stats.ttest_rel(x, y, axis=1).pvalue < ALPHA, a, b)
    cap = next(n for n in range(paired, a.shape[1]) if sequential(a[:, :n], b[:, :n])[0].mean() >= POWER)
    mean, quick = (sequential(a[:, :cap], side[:, :cap])[1].mean() for side in (b, doubled))
    return [unpaired, paired, f"{mean:.1f} (cap {cap})", f"{mean / unpaired:.0%}", f"{quick / unpaired:.0%}"]


def false_alarms(rng):
    for cap in (10, 20, 50):
        for drift in (0, 0.04):
            a, b = simulate(rng, 200_000, cap, effect=0, drift=drift)
            naive = looks(a, b, [ALPHA] * (cap - FIRST_LOOK + 1))[0]
            yield [cap, f"{drift:.0%}", f"{sequential(a, b)[0].mean():.2%}", f"{naive.mean():.1%}"]


def simulated(rng):
    for drift in (0, 0.02, 0.04, 0.08):
        a, b = simulate(rng, 4000, 150, effect=EFFECT, drift=drift)
        yield [f"simulated, drift {drift:.0%}", f"{EFFECT:.0%}", *savings(a, b, b * (1 + EFFECT))]


def recorded(rng):
    """Resample whole recorded rounds, each variant rescaled to a common mean, and add a known change."""
    for experiment in ("ruby-2-6-jit", "allocators", "warmup", "ruby-versions", "ruby-2-4", "method-cache"):
        frame = rrbstats.load(rrbstats.studies.recorded(experiment)).to_frame()
        table = frame.pivot(index="round", columns="variant", values="throughput")
        table = (table / table.mean()).to_numpy()
        # A change the size of the noise needs about 17 unpaired runs, which keeps rounding out of the shares.
        effect = np.sqrt(table.var(axis=0, ddof=1).mean())
        pairs = np.array([rng.choice(table.shape[1], 2, replace=False) for _ in range(4000)])
        rounds = rng.integers(len(table), size=(4000, 100))
        a, b = table[rounds, pairs[:, :1]], table[rounds, pairs[:, 1:]] * (1 + effect)
        yield [f"recorded, {experiment}", f"{effect:.1%}", *savings(a, b, b * (1 + effect))]


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    print_table(["Cap", "Drift", "`--until-decided`", "Stop at the first p < 0.05"], false_alarms(generator))
    header = ["Noise", "Change", "Fixed, unpaired", "Fixed, paired", "Paired, until decided", "Share of unpaired"]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A resample can repeat one round.
        print_table([*header, "If the change is twice that"], [*simulated(generator), *recorded(generator)])
    print_table(["True regression", "Passes", "Fails", "Inconclusive", "Mean rounds"], gate_outcomes(generator))
