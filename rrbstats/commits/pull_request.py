"""`rrbstats pr`: the working tree against its merge base."""

import time
from pathlib import Path
from typing import Any

from rrbstats.api.gate import Gate, gate, with_reach
from rrbstats.commits.changes import changes_between
from rrbstats.commits.git import Repository
from rrbstats.commits.init_draft import lacks_only_pages
from rrbstats.commits.reach import try_out
from rrbstats.commits.record import check_before_starting, made_ready, recorded, usual_jobs
from rrbstats.errors import InputError
from rrbstats.recorder.experiment import Experiment, read_experiment
from rrbstats.recorder.fence import database_urls
from rrbstats.recorder.progress import notice
from rrbstats.recorder.session import StoppingRule
from rrbstats.runs import Goal
from rrbstats.stats.sequential import SequentialDesign


def pull_request(file: Path, base: str | None, goal: Goal, rounds: int, jobs: int | None, out: Path | None) -> Gate:
    assert goal.max_regression is not None
    repository = repository_of(file)
    base = base or repository.usual_base()
    start = repository.merge_base(base)
    if repository.is_same_tree(start):
        raise InputError(f"nothing differs from {base}. To measure the last commit, run `rrbstats pr HEAD~1`")
    experiment = in_turns(file, {"base": {"ref": start}, "branch": {"ref": ""}})
    first = experiment.variants["base"]
    by_endpoint, jobs = bool(first.is_server and first.requests), jobs or usual_jobs(experiment)
    check_before_starting(experiment, goal, by_endpoint, jobs)
    notice(f"Comparing the working tree with {start[:10]}, where it left {base}: {repository.subject_of(start)}")

    rule = StoppingRule(SequentialDesign(rounds), goal, by_endpoint)
    with made_ready(experiment, out) as ready:
        ready, reach, findings = try_out(ready, changes_between(*ready.variants.values()))
        if reach.not_run:
            notice(f"This cannot pass. {reach.findings()[0].message}")
        folder = out or repository.cache / "runs" / f"pr-{ready.digest(rule.stored())}"
        baseline, candidate = recorded(ready, folder, rounds, rule, jobs).cohorts().values()
    if not out and _has_outside_data(experiment):
        # Under another name, the same command will not take these runs for its own.
        folder = folder.rename(f"{folder}-{time.time_ns()}")
    notice(f"The runs are in {folder}")
    outcome = gate(
        baseline, candidate, goal.max_regression, metric=goal.metric, endpoints=by_endpoint, explain=by_endpoint
    )
    return with_reach(outcome, reach, findings)


def repository_of(file: Path) -> Repository:
    if lacks_only_pages(file):
        raise InputError(f"{file} has no `paths` yet. `rrbstats init` finds them")
    return Repository(file.resolve().parent / in_turns(file, {"any": {}}).variants["any"].directory)


def in_turns(file: Path, variants: dict[str, dict[str, Any]]) -> Experiment:
    """Read an experiment with these variants in place of its own. Turns see waiting, and cancel the machine's noise."""
    own_keys = {name: {"schedule": "turns"} | keys for name, keys in variants.items()}
    return read_experiment(file, own_keys, defaults={"load_threads": 1, "allow": []})


def _has_outside_data(experiment: Experiment) -> bool:
    """Whether the app reads data that may change without changing the experiment's fingerprint."""
    variant = experiment.variants["base"]
    is_inside = [
        "sqlite" in url["adapter"] and not Path(url["database"]).is_absolute() for url in database_urls(variant)
    ]
    return bool(variant.allow) or not all(is_inside)
