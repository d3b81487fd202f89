"""Queries and methods on Redmine: python -m benchmarks.causes [JOB...]

It needs the subjects that data/replications/setup.sh puts in $LAB, two idle cores, and ten minutes.
"""

import sys

import msgspec
import numpy as np

import rrbstats
from benchmarks.schedules import SUBJECTS, change, record, redmine
from benchmarks.simulation import changed, print_table
from rrbstats.recorder.experiment import read_experiment
from rrbstats.recorder.signals import stop_signals_raise

VARIANTS = read_experiment(SUBJECTS.parent / "find-the-cause/experiment.toml").variants


def with_env(variant, **env):
    return msgspec.structs.replace(variant, env=variant.env | env)


def two_workers():
    """The experiment find-the-cause, with two Puma workers in place of one process."""
    cohorts = record({name: with_env(each, WEB_CONCURRENCY=2) for name, each in VARIANTS.items()}, rounds=4, jobs=2)
    main = cohorts.pop("main")
    results = {name: rrbstats.compare(main, cohort) for name, cohort in cohorts.items()}
    rows = [[name, each.explain().sentence, each.methods().rows[0].name] for name, each in results.items()]
    print_table(["Branch", "Explanation", "First method"], rows)


def false_alarms(recorded=6, draws=200):
    """Four copies of `main`. Each comparison takes some of the rounds, and two of each one's runs at random."""
    main, copies = VARIANTS["main"], {}
    for name in "abcd":
        prepare = main.prepare.replace("main-{job}", f"{name}-{{job}}")
        copies[name] = msgspec.structs.replace(with_env(main, DATABASE=f"{name}-{{job}}"), prepare=prepare)
    rounds = list(zip(*record(copies, rounds=recorded, jobs=2).values(), strict=True))
    rng, table = np.random.default_rng(1), []
    for size in (2, 4):
        flagged = []
        for _ in range(draws):
            pairs = [
                rng.choice(rounds[number], 2, replace=False) for number in rng.choice(recorded, size, replace=False)
            ]
            a, b = ([changed(run, settings={}) for run in side] for side in zip(*pairs, strict=True))
            result = rrbstats.compare(a, b, percentiles=[])
            tables = (result.queries(), result.queries("db_time"), result.methods())
            flagged.append([any(row.verdict in ("improved", "regressed") for row in each.rows) for each in tables])
        shares = [*np.mean(flagged, axis=0), np.any(flagged, axis=1).mean()]
        table.append([size, *(f"{share:.1%}" for share in shares)])
    print_table(["Rounds", "A query's count", "A query's time", "A method", "Any"], table)


def cost(seconds=90):
    """The same Redmine with and without ruby_stats, which is read after every request."""
    keys = {"boot": "together", "warmup": 12}
    variants = {
        name: msgspec.structs.replace(redmine("duet", f"{name}-{{job}}", requests=96), ruby_stats=is_probed, **keys)
        for name, is_probed in (("plain", False), ("probed", True))
    }
    row = rrbstats.compare(*record(variants, seconds=seconds, jobs=2).values()).deciding
    print_table(["CPU time", "A request"], [[change(row), f"{row.difference * 1000:+.2f} ms"]])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (two_workers, false_alarms, cost)}
    with stop_signals_raise():
        for name in sys.argv[1:] or jobs:
            jobs[name]()
