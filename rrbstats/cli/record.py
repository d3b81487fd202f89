"""`rrbstats record`."""

from pathlib import Path

import click

import rrbstats
from rrbstats.analysis.ranking import rank
from rrbstats.analysis.run_length import shorter_runs
from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage
from rrbstats.commits.record import record_file
from rrbstats.report import outputs, wording
from rrbstats.report.document import Document, Paragraph
from rrbstats.report.inventory import summary
from rrbstats.runs import Goal
from rrbstats.stats.sequential import MOST_ROUNDS


@click.command()
@click.argument("experiment_file", metavar="[EXPERIMENT.toml]", required=False, type=click.Path(path_type=Path))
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
    experiment_file: Path | None,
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
    The same command resumes an interrupted experiment. Without a file, it takes rrbstats.toml.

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
    goal = Goal(metric, margin, max_regression)
    session = record_file(experiment_file, runs, out, goal, until_decided, endpoints, jobs, compress)
    if session.rule and max_regression is not None:
        click.echo("\n\n".join(map(str, session.gates(max_regression, session.rule))))
    elif len(session.experiment.variants) > 1:
        click.echo(_comparison(session.compare(metric=metric, margin=margin), endpoints))
    else:
        [cohort] = session.cohorts().values()
        click.echo(f"{summary(cohort)}\n\n{rrbstats.check(cohort, metric=metric)}")


def _comparison(results: rrbstats.Comparisons, by_endpoint: bool) -> Document:
    pages = [result.endpoints() for result in results.values()] if by_endpoint else []
    ranked = rank(results.comparisons) if len(results) > 1 else None
    blocks = outputs.short_document(results.comparisons, pages, ranked=ranked).blocks
    first = results.comparisons[0]
    advice = wording.shorter_runs_advice(shorter_runs(first.sides, first.deciding.metric))
    return Document(*blocks, Paragraph(advice) if advice else None)
