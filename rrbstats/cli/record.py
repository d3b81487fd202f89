"""`rrbstats record`."""

import re
import sys
import time
from pathlib import Path

import click
from tqdm import tqdm

import rrbstats
from rrbstats.analysis.run_length import shorter_runs
from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage, notice
from rrbstats.errors import InputError, listing
from rrbstats.recorder.cpu import can_pin
from rrbstats.recorder.experiment import Experiment, read_experiment
from rrbstats.recorder.process import RunFailed
from rrbstats.recorder.recording import Session, StoppingRule, sole_recorder
from rrbstats.recorder.signals import Interrupted, stop_signals_raise
from rrbstats.report import wording
from rrbstats.report.document import Document, Paragraph, one_line
from rrbstats.report.endpoints import document as endpoint_document
from rrbstats.report.inventory import summary
from rrbstats.runs import Goal
from rrbstats.runs.metrics import metric_named
from rrbstats.runs.options import Options, check_fraction
from rrbstats.runs.units import count
from rrbstats.stats.sequential import FIRST_LOOK, MOST_ROUNDS, SequentialDesign


@click.command()
@click.argument("experiment_file", metavar="EXPERIMENT.toml", type=click.Path(path_type=Path))
@click.option(
    "--runs", type=click.IntRange(1, MOST_ROUNDS), default=10, show_default=True, help="Runs of each variant."
)
@click.option("--out", type=arguments.FOLDER, required=True, help="The folder for the runs.")
@click.option("--until-decided", is_flag=True, help="Stop early once there is a verdict; --runs is the cap.")
@click.option(
    "--max-regression", type=Percentage(), help="With --until-decided: stop once a gate with this limit is decided."
)
@arguments.metric_option
@arguments.margin_option
@click.option("--endpoints", is_flag=True, help="Also compare endpoint by endpoint; --until-decided heeds that.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="Make this many rounds side by side, a core each.")
@click.option("--gzip", "compress", is_flag=True, help="Compress the files.")
def record(
    experiment_file: Path,
    runs: int,
    out: Path,
    until_decided: bool,
    max_regression: float | None,
    metric: str | None,
    margin: float,
    endpoints: bool,
    jobs: int,
    compress: bool,
) -> None:
    """Measure an application into RRB files, and compare its variants.

    Each run boots the server afresh. On a noisy machine, add schedule = "turns" or, for CPU time, "duet".
    The same command resumes an interrupted experiment.

    \b
    Example, with this experiment.toml:
      command = "puma -b tcp://127.0.0.1:{port}"
      paths = ["/", "/issues"]
      requests = 1500
      warmup = 100
      load_threads = 8
      [variants.plain]
      [variants.yjit]
      env = { RUBYOPT = "--yjit" }

    \b
      rrbstats record experiment.toml --runs 10 --out results/
      rrbstats record experiment.toml --runs 40 --until-decided --jobs 4 --out results/
      rrbstats record experiment.toml --runs 40 --until-decided --max-regression 5% --out results/
    """
    experiment = read_experiment(experiment_file)
    _check_before_starting(experiment, Options(metric=metric, margin=margin), endpoints, jobs)
    if max_regression is not None:
        check_fraction("--max-regression", max_regression, example=0.02, least=0)
        if not until_decided:
            raise click.UsageError("--max-regression goes with --until-decided. For other runs, give it to `gate`.")
    rule = None
    if until_decided:
        if runs < FIRST_LOOK or len(experiment.variants) < 2:
            raise click.UsageError(f"--until-decided needs two variants, and --runs of {FIRST_LOOK} or more.")
        rule = StoppingRule(SequentialDesign(runs), Goal(metric, margin, max_regression), endpoints)

    with sole_recorder(out):
        session = Session(experiment, out, rule, compress, jobs)
        if session.set_aside:
            moved = count(len(session.set_aside), "run")
            notice(f"Moved {moved} of rounds that were not whole to {session.set_aside[0].parent}.")
        found_there = len(session.finished)
        try:
            with stop_signals_raise():
                _record_with_progress(session, runs, runs * len(experiment.variants))
        except RunFailed as error:
            error.add_note(_what_is_kept(session, out))
            raise
        except Interrupted as stop:
            click.echo(f"Interrupted by {stop.signal.name}; all that it started has been stopped.", err=True)
            for log_tail in getattr(stop, "__notes__", []):
                click.echo(log_tail, err=True)
            click.echo(_what_is_kept(session, out), err=True)
            click.get_current_context().exit(128 + stop.signal)

    rounds = max(number for number, _ in session.finished)
    if len(session.finished) == found_there:
        notice(f"Nothing was recorded: {out} is complete. If the application has changed since, choose a new --out.")
    elif rounds < runs:
        notice(f"Decided after {rounds} of {runs} rounds.")
    else:
        notice(f"Recorded {count(rounds, 'round')} in {out}.")
    if rule and max_regression is not None:
        click.echo("\n\n".join(map(str, session.gates(max_regression, rule))))
    elif len(experiment.variants) > 1:
        click.echo(_comparison(session.compare(metric=metric, margin=margin), endpoints))
    else:
        [cohort] = session.cohorts().values()
        click.echo(f"{summary(cohort)}\n\n{rrbstats.check(cohort, metric=metric)}")


def _comparison(results: rrbstats.Comparisons, by_endpoint: bool) -> Document:
    blocks = list(results.document().blocks)
    for result in results.values() if by_endpoint else ():
        blocks += endpoint_document(result.endpoints(), alone=False).blocks
    first = results.comparisons[0]
    advice = wording.shorter_runs_advice(shorter_runs(first.sides, first.deciding.metric))
    return Document(*blocks, Paragraph(advice) if advice else None)


def _check_before_starting(experiment: Experiment, options: Options, by_endpoint: bool, jobs: int) -> None:
    """Catch now what would otherwise spoil the comparison after hours of recording."""
    measured = experiment.quantities
    if not measured:
        raise InputError("some variants have `paths` and some have none, so they could not be compared")
    if not can_pin() and any(variant.is_pinned for variant in experiment.variants.values()):
        notice("Warning: this system cannot keep a process to one core, so less of its noise will cancel.")
    first = next(iter(experiment.variants.values()))
    if by_endpoint and not (first.is_server and first.requests):
        raise InputError("--endpoints: this experiment makes no requests")
    if rare := first.rare_endpoints:
        notice(f"Warning: some runs will have no timed request for {listing(rare, 8)}. Raise `requests`.")
    if jobs > 1 and first.prepare and first.with_placeholder("job", "") == first:
        notice("Warning: the jobs run the same `prepare`. If it resets a database, put {job} in that one's path.")
    if options.metric and metric_named(options.metric).quantity.name not in measured:
        raise InputError(f"--metric: this experiment measures {', '.join(sorted(measured))}, not {options.metric}")


def _record_with_progress(session: Session, rounds: int, total: int) -> None:
    done = sum(number <= rounds for number, _ in session.finished)
    if done:
        notice(f"Resuming: {done} of {total} runs are already recorded, and are taken to be of the same application.")
    warned = set()
    is_log = not sys.stderr.isatty()  # A log gets a line a run in place of a bar.
    with tqdm(total=total, initial=done, unit="run", smoothing=0, disable=is_log, leave=False) as bar:
        begun = time.monotonic()
        made = 0
        for batches in session.pending(rounds):
            what = "; ".join(f"round {number}, {listing(names, 3)}" for number, names in batches)
            bar.set_description(one_line(what))
            for number, name, text in session.record(batches):
                warning = (name, _without_figures(text))
                if warning not in warned:
                    warned.add(warning)
                    bar.write(f"Warning: {one_line(name)}, round {number}: {text}", file=sys.stderr)
            runs = sum(len(batch.names) for batch in batches)
            made += runs
            bar.update(runs)
            if bar.disable:
                seconds_a_run = (time.monotonic() - begun) / made
                left = bar.format_interval(seconds_a_run * (total - done - made))
                notice(f"[{done + made}/{total}] {what}; {left} left")


def _without_figures(warning: str) -> str:
    """Return what stays the same when a warning comes again in a later round."""
    first_line = warning.partition("\n")[0]
    return re.sub(r"\d+", "", first_line)


def _what_is_kept(session: Session, out: Path) -> str:
    return f"{count(len(session.finished), 'finished run')} kept in {out}; the same command resumes."
