"""`rrbstats pr`: the working tree against its merge base."""

from pathlib import Path
from typing import Any

from rrbstats.commits.checkouts import checked_out
from rrbstats.commits.git import Repository
from rrbstats.commits.recording import check_before_starting, recorded, usual_jobs
from rrbstats.errors import InputError
from rrbstats.gating import Gate, gate
from rrbstats.recorder.experiment import Experiment, read_experiment
from rrbstats.recorder.progress import notice
from rrbstats.recorder.recording import StoppingRule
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

    experiment, rule = checked_out(experiment, out), StoppingRule(SequentialDesign(rounds), goal, by_endpoint)
    out = out or repository.cache / "runs" / f"pr-{experiment.digest(rule.stored())}"
    baseline, candidate = recorded(experiment, out, rounds, rule, jobs).cohorts().values()
    notice(f"The runs are in {out}")
    return gate(
        baseline, candidate, goal.max_regression, metric=goal.metric, endpoints=by_endpoint, explain=by_endpoint
    )


def repository_of(file: Path) -> Repository:
    return Repository(file.resolve().parent / in_turns(file, {"any": {}}).variants["any"].directory)


def in_turns(file: Path, variants: dict[str, dict[str, Any]]) -> Experiment:
    """Read an experiment with these variants in place of its own. Turns see waiting, and cancel the machine's noise."""
    own_keys = {name: {"schedule": "turns"} | keys for name, keys in variants.items()}
    return read_experiment(file, own_keys, defaults={"load_threads": 1})
