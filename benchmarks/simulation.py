"""Simulated runs whose truth is known. They serve calibration and tests, never a measurement."""

import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from rrbstats import Cohort
from rrbstats.runs import Requests, Round, Run
from rrbstats.runs.shortcuts import Shortcut

START = 1_700_000_000


def request_times(rng, *, scale=1.0, luck=0.02, spread=0.7, threads=10, requests=100):
    """Return one run's times, a row a thread: log-normal like RRB's, all multiplied by that run's luck."""
    return scale * rng.lognormal(0, luck) * rng.lognormal(np.log(0.14), spread, (threads, requests))


def changed(run, **details):
    """Return a copy of a run. `details` are its own fields, or those of its parts, such as `round`."""
    for name, value in details.items():
        shortcut = vars(Run).get(name)
        if isinstance(shortcut, Shortcut):
            run = replace(run, **{shortcut.part: replace(getattr(run, shortcut.part), **{name: value})})
        else:
            run = replace(run, **{name: value})
    return run


def make_run(samples, **details):
    return changed(Run(samples=samples), **details)


def run_of(times, **details):
    totals = times.sum(axis=1)
    samples = {"request": times.ravel(), "thread": totals, "throughput": np.array([times.size / totals.max()])}
    requests = Requests(samples["request"], thread_sizes=(times.shape[1],) * len(times))
    return make_run(samples, requests=requests, **details)


def cohort(rng, runs, **shape):
    return Cohort(tuple(run_of(request_times(rng, **shape)) for _ in range(runs)))


def interleaved(rng, runs, *, in_rounds=False, scales=None, alter=None):
    """Return two cohorts recorded in shuffled rounds, a minute a run. `scales` is the machine's speed at each run."""
    sides = ([], [])
    for number in range(runs):
        for place, side in enumerate(rng.permutation(2)):
            step = 2 * number + place
            times = request_times(rng, scale=1.0 if scales is None else scales[step])
            times = alter(times, side, number) if alter else times
            sides[side].append(run_of(times, started=START + 60 * step, round=Round("", number) if in_rounds else None))
    return Cohort(tuple(sides[0])), Cohort(tuple(sides[1]))


def rrb_text(times, ruby):
    """Return a version 3 file, laid out as Ruby's pretty printer does."""
    document = {
        "version": 3,
        "settings": {"worker_iterations": times.size, "workers": len(times), "random_seed": 16541799507913229037},
        "environment": {"RUBY_VERSION": ruby},
        "startup": {"times": []},
        "warmup": {"times": times[:25, :4].round(9).tolist()},
        "requests": {"times": times.round(9).tolist()},
    }
    return json.dumps(document, indent=2) + "\n"


def in_parallel(function, cases):
    with ProcessPoolExecutor() as workers:
        return list(workers.map(function, cases))


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
