"""The commands that made stored/, and how to read back what they stored and sent."""

from collections import defaultdict

import numpy as np

from tests.release.checks import contents as earlier_contents

# The arguments of `record`, by folder.
FINISHED = {
    "turns": "turns.toml --runs 3",
    "duet": "duet.toml --runs 3 --gzip",
    "sessions": "sessions.toml --runs 3 --gzip",
    "ruby": "ruby.toml --runs 3 --gzip",
    "command-turns": "command-turns.toml --runs 3 --gzip",
    "command-duet": "command-duet.toml --runs 3",
    "gated": "rounds.toml --runs 8 --until-decided --max-regression 5% --metric request_mean --margin 2% --gzip",
}
INTERRUPTED = {
    "rounds-interrupted": "rounds.toml --runs 3 --gzip",
    "threads-interrupted": "threads.toml --runs 3 --gzip",
    "turns-interrupted": "turns.toml --runs 3",
    "duet-interrupted": "duet.toml --runs 3 --gzip",
    "sessions-interrupted": "sessions.toml --runs 3 --gzip",
    "ruby-interrupted": "ruby.toml --runs 3 --gzip",
    "gated-interrupted": "turns.toml --runs 5 --until-decided --max-regression 5% --gzip",
    "command-turns-interrupted": "command-turns.toml --runs 3 --gzip",
    "command-duet-interrupted": "command-duet.toml --runs 3 --gzip",
    # Release 8504865 made these two, since its own stored server keeps no log.
    "8504865-rounds-interrupted": "rounds.toml --runs 3 --gzip",
    "8504865-threads-interrupted": "threads.toml --runs 3 --gzip",
}
# The arguments of `compare`, by export.
EXPORTS = {name: name for name in FINISHED} | {
    "sessions-endpoints": "sessions --endpoints",
    "duet-endpoints": "duet --endpoints",
    "ruby-endpoints": "ruby --endpoints --metric allocations",
    "several-candidates-endpoints": "turns --by round --endpoints",
}


def endpoints_of(run):
    """Return the endpoint of each good timed request, one load thread after another."""
    column = run.requests.endpoints
    return None if column is None else [column.names[index] for index in column.indices]


def contents(run):
    """Return what was read from a run's file, as plain data."""
    column = run.requests.endpoints
    return earlier_contents(run) | {
        "schedule": str(run.schedule),
        "waiting": run.waiting,
        "background": run.background,
        "goal": [run.goal.metric, run.goal.margin, run.goal.max_regression],
        "gc_stats": [dict(each) for each in run.gc_stats],
        "request_times": np.asarray(run.requests.times).tolist(),
        "endpoints": endpoints_of(run),
        "endpoint_failures": None if column is None else dict(column.failures),
        "endpoint_redirects": None if column is None else dict(column.redirects),
    }


def requests_in(log, experiment):
    """Return the warmup and the timed requests in one boot's log, each as a list for each load thread.

    Only a login tells load threads apart. Several without one race each other, so their requests are sorted.
    """
    lines = log.read_text().splitlines()
    is_racing = experiment.get("load_threads", 1) > 1 and "login" not in experiment
    phases = {"warmup": lines[: experiment["warmup"]], "timed": lines[experiment["warmup"] :]}
    found = {}
    for phase, part in phases.items():
        threads = defaultdict(list)
        for line in sorted(part) if is_racing else part:
            visitor, _, request = line.partition(" ")
            threads[visitor].append(request)
        found[phase] = sorted(threads.values())
    return found
