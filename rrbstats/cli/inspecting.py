"""`rrbstats ls`, `endpoints`, `check` and `plan`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import rrbstats
from rrbstats.analysis.inputs import like_cohorts
from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage, Reading, notice
from rrbstats.errors import listing
from rrbstats.report import slowest
from rrbstats.report.inventory import inventory
from rrbstats.runs.cohort import Cohort

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)


@click.command()
@paths_argument
@arguments.reading_options
def ls(paths: tuple[str, ...], **options: Any) -> None:
    """Show what is in a folder: runs, keys, duplicates, unreadable files.

    \b
    Examples:
      rrbstats ls results/
      rrbstats ls results/ --where RUBY_VERSION=2.5.0
    """
    click.echo(inventory(replace(Reading.take_from(options), skip_broken=True).load(paths)))


@click.command()
@paths_argument
@click.option(
    "--sort", type=click.Choice(["mean", "p95", "share", "requests"]), default="mean", help="What puts one on top."
)
@arguments.reading_options
@click.option("--format", "form", type=click.Choice(["text", "markdown", "csv"]), default="text")
@arguments.full_option
def endpoints(paths: tuple[str, ...], sort: str, form: str, full: bool, **options: Any) -> None:
    """List the slowest endpoints of a log, or of any runs that have them.

    An endpoint's share is its part of the time of all requests. Nothing is compared; `compare --endpoints` does that.

    \b
    Examples:
      rrbstats endpoints log/production.log
      rrbstats endpoints log/production.log --sort share --full
    """
    runs = Reading.take_from(options).load(paths)
    if form == "csv":
        click.echo(slowest.to_csv(runs, sort), nl=False)
    else:
        click.echo(arguments.shown(slowest.document(runs, sort, full), form))


@click.command()
@paths_argument
@arguments.by_option
@arguments.reading_options
@arguments.metric_option
@arguments.plots_option
def check(paths: tuple[str, ...], by: tuple[str, ...], metric: str | None, plots: Path | None, **options: Any) -> None:
    """Look for run order, drift, outliers and missing warmup.

    Without --by, the runs are split by the folders given and the settings that vary.

    \b
    Examples:
      rrbstats check results/
      rrbstats check results/ --by variant --plots plots/
    """
    found = rrbstats.check(_cohorts(paths, by, Reading.take_from(options), metric), metric=metric)
    click.echo(found)
    if plots:
        from rrbstats.plot.gallery import diagnostic_drawings
        from rrbstats.plot.saving import save

        written = save(diagnostic_drawings(found.cohorts, found.metric), plots)
        names = listing(path.name for path in written) or "nothing: the runs have no times to plot"
        notice(f"Wrote {names} to {plots}")


@click.command()
@paths_argument
@click.option("--detect", type=Percentage(), default="1%", show_default=True, help="The change to be able to show.")
@click.option("--power", type=Percentage(1), default="80%", show_default=True, help="The chance of showing it.")
@arguments.by_option
@arguments.reading_options
@arguments.metric_option
@arguments.confidence_option
@arguments.paired_option
def plan(paths: tuple[str, ...], by: tuple[str, ...], **options: Any) -> None:
    """Say how many runs a side it takes to detect a change.

    The noise is learnt from the runs in PATH, within each configuration.

    \b
    Examples:
      rrbstats plan results/ --detect 1%
      rrbstats plan results/ --detect 5% --metric request_p99 --power 90%
    """
    cohorts = _cohorts(paths, by, Reading.take_from(options), options["metric"])
    for path, reason in dict.fromkeys(each for cohort in cohorts.values() for each in cohort.skipped):
        notice(f"Left out {path}: {reason}")
    click.echo(rrbstats.plan(cohorts, **options))


def _cohorts(paths: tuple[str, ...], by: tuple[str, ...], reading: Reading, metric: str | None) -> dict[str, Cohort]:
    runs = reading.load(paths)
    if by:
        return runs.split(by)
    folders = {}
    for path in paths:
        held = tuple(run for run in runs if run.path and run.path.is_relative_to(path))
        if held:
            folders[path] = held
    is_divided = sum(map(len, folders.values())) == len(runs) and all(Path(path).is_dir() for path in folders)
    if not (is_divided and 1 < len(folders) < len(runs)):
        return like_cohorts(runs, metric)
    # As in `compare`, two folders are two sides even where no setting tells them apart.
    cohorts: dict[str, Cohort] = {}
    for path, held in folders.items():
        parts = like_cohorts(replace(runs, runs=held), metric)
        for label, part in parts.items():
            cohorts[path if len(parts) == 1 else f"{path}: {label}"] = part
    return cohorts
