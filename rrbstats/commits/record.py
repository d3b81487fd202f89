"""`rrbstats.record`: from an experiment file to its runs."""

import contextlib
import numbers
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from rrbstats.commits.checkouts import checked_out, set_up
from rrbstats.commits.database_copies import with_database_copies
from rrbstats.errors import InputError, listing
from rrbstats.recorder.cpu import can_pin
from rrbstats.recorder.experiment import Experiment, read_experiment
from rrbstats.recorder.jobs import usable_cores
from rrbstats.recorder.progress import notice, record_with_progress
from rrbstats.recorder.session import Session, StoppingRule, sole_recorder
from rrbstats.recorder.signals import stop_signals_raise
from rrbstats.runs import Goal
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.options import Options, check_fraction
from rrbstats.runs.units import count
from rrbstats.stats.sequential import FIRST_LOOK, MOST_ROUNDS, SequentialDesign

FILE_NAME = "rrbstats.toml"
MOST_USUAL_JOBS = 4


def record(
    experiment: str | os.PathLike[str] | None = None,
    runs: int = 10,
    *,
    out: str | os.PathLike[str],
    until_decided: bool = False,
    max_regression: float | None = None,
    metric: str | None = None,
    margin: float = 0.01,
    endpoints: bool = False,
    jobs: int = 1,
    gzip: bool = False,
) -> dict[str, Cohort]:
    """Measure an application, as the command `rrbstats record` does. The same call resumes after an interruption.

    Parameters
    ----------
    experiment
        An experiment file; by default the `rrbstats.toml` in this folder or above it.
    runs
        The runs of each variant, and with `until_decided` their cap.
    out
        The folder for the runs.
    until_decided
        Stop early once there is a verdict or, with `max_regression`, once a gate with that limit is decided.
    max_regression, metric, margin, endpoints
        What is to be decided: see `gate`.
    jobs
        How many rounds to make side by side, each on its own core.
    gzip
        Compress the files.

    Returns
    -------
    dict
        Each variant's `Cohort`, the baseline first.

    Examples
    --------
    >>> cohorts = rrbstats.record("rrbstats.toml", runs=10, out="runs/")  # doctest: +SKIP
    >>> rrbstats.compare_all(cohorts)  # doctest: +SKIP
    """
    goal = Goal(metric, margin, max_regression)
    return record_file(experiment, runs, Path(out), goal, until_decided, endpoints, jobs, gzip).cohorts()


def record_file(
    file: str | os.PathLike[str] | None,
    runs: int,
    out: Path,
    goal: Goal,
    until_decided: bool,
    endpoints: bool,
    jobs: int,
    gzip: bool,
) -> Session:
    experiment = read_experiment(experiment_file(file))
    if not isinstance(runs, numbers.Integral) or not 1 <= runs <= MOST_ROUNDS:
        raise InputError(f"runs: {runs!r} is not a whole number from 1 to {MOST_ROUNDS:,}")
    if goal.max_regression is not None and not until_decided:
        raise InputError("--max-regression goes with --until-decided. For other runs, give it to `gate`.")
    if until_decided and (runs < FIRST_LOOK or len(experiment.variants) < 2):
        raise InputError(f"--until-decided needs two variants, and --runs of {FIRST_LOOK} or more.")
    check_before_starting(experiment, goal, endpoints, jobs)
    rule = StoppingRule(SequentialDesign(runs), goal, endpoints) if until_decided else None
    with made_ready(experiment, out) as ready:
        session = recorded(ready, out, runs, rule, jobs, gzip)
    rounds = max(number for number, _ in session.finished)
    if not session.has_recorded:
        notice(f"Nothing was recorded: {out} is complete. If the application has changed since, choose a new --out.")
    elif rounds < runs:
        notice(f"Decided after {rounds} of {runs} rounds.")
    else:
        notice(f"Recorded {count(rounds, 'round')} in {out}.")
    return session


@contextlib.contextmanager
def made_ready(experiment: Experiment, out: Path | None = None, always_check_out: bool = False) -> Iterator[Experiment]:
    """Check the variants out, give them their databases, and set them up."""
    apps = {name: (experiment.folder / each.directory).resolve() for name, each in experiment.variants.items()}
    with (
        stop_signals_raise(),
        checked_out(experiment, out, always_check_out) as placed,
        with_database_copies(placed, apps) as ready,
    ):
        set_up(ready)
        yield ready


def recorded(
    experiment: Experiment,
    out: Path,
    runs: int,
    rule: StoppingRule | None,
    jobs: int,
    gzip: bool = True,
    is_decided: Callable[[dict[str, Cohort]], bool] | None = None,
) -> Session:
    """Make the runs that `out` lacks."""
    with sole_recorder(out):
        session = Session(experiment, out, rule, gzip, jobs, is_decided)
        record_with_progress(session, runs)
    return session


def nearest_experiment() -> Path | None:
    files = (folder / FILE_NAME for folder in (Path.cwd(), *Path.cwd().parents))
    return next(filter(Path.is_file, files), None)


def experiment_file(given: str | os.PathLike[str] | None) -> Path:
    file = nearest_experiment() if given is None else Path(given)
    if file is None:
        raise InputError(f"there is no {FILE_NAME} in this folder or above it. `rrbstats init` writes one")
    return file


def usual_jobs(experiment: Experiment) -> int:
    """An experiment that has `{job}` is made for rounds side by side."""
    first = next(iter(experiment.variants.values()))
    has_jobs = (first.copy_databases or first.with_placeholder("job", "") != first) and not first.port
    return min(len(usable_cores()), MOST_USUAL_JOBS) if has_jobs else 1


def check_before_starting(experiment: Experiment, goal: Goal, by_endpoint: bool, jobs: int) -> None:
    """Catch now what would otherwise spoil the comparison after hours of recording."""
    Options(margin=goal.margin)
    if goal.max_regression is not None:
        check_fraction("--max-regression", goal.max_regression, example=0.02, least=0)
    measured, first = experiment.quantities, next(iter(experiment.variants.values()))
    if not measured:
        raise InputError("some variants have `paths` and some have none, so they could not be compared")
    if goal.metric and metric_named(goal.metric).quantity.name not in measured:
        raise InputError(f"--metric: this experiment measures {', '.join(sorted(measured))}, not {goal.metric}")
    if by_endpoint and not (first.is_server and first.requests):
        raise InputError("--endpoints: this experiment makes no requests")
    if not can_pin() and any(variant.is_pinned for variant in experiment.variants.values()):
        notice("Warning: this system cannot keep a process to one core, so less of its noise will cancel.")
    if rare := first.rare_endpoints:
        notice(f"Warning: some runs will have no timed request for {listing(rare, 8)}. Raise `requests`.")
    if jobs > 1 and first.prepare and first.with_placeholder("job", "") == first:
        notice("Warning: the jobs run the same `prepare`. If it resets a database, put {job} in that one's path.")
