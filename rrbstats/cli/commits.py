"""`rrbstats init`, `pr` and `bisect`."""

import os
from pathlib import Path

import click

from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage
from rrbstats.cli.comparing import EXIT_STATUS
from rrbstats.commits import init as initialising
from rrbstats.commits.app_tests.setup import relative_to_app
from rrbstats.commits.bisecting import Bisector
from rrbstats.commits.git import Repository
from rrbstats.commits.limits_file import read_limits
from rrbstats.commits.pull_request import PullRequest, has_pages
from rrbstats.commits.record import experiment_file, nearest_experiment
from rrbstats.recorder.signals import stop_signals_raise
from rrbstats.report.annotations import error_annotation
from rrbstats.stats.sequential import FIRST_LOOK, MOST_ROUNDS

recording_options = arguments.together(
    click.option(
        "--experiment", "file", metavar="FILE", help="The experiment.  [default: rrbstats.toml, here or above]"
    ),
    arguments.metric_option,
    click.option(
        "--runs",
        type=click.IntRange(FIRST_LOOK, MOST_ROUNDS),
        default=20,
        show_default=True,
        help="The most rounds of a comparison.",
    ),
    click.option(
        "--jobs", type=click.IntRange(1), help="Rounds side by side.  [default: up to 4 if the file has {job}, else 1]"
    ),
    click.option("--out", type=arguments.FOLDER, help="The folder for the runs.  [default: in rrbstats's cache]"),
    click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text"),
)


@click.command()
@click.option("--log", type=click.Path(path_type=Path), help="Take the paths and their weights from this Rails log.")
def init(log: Path | None) -> None:
    """Write rrbstats.toml for the Rails app in this folder.

    It boots a copy of the app once, on copies of its databases, and keeps the pages that answer.

    \b
    Examples:
      rrbstats init
      rrbstats init --log log/production.log
    """
    with stop_signals_raise():
        click.echo(initialising.init(Path.cwd(), log))


@click.command()
@click.argument("words", nargs=-1, metavar="[BASE] [--tests [PATH]...]")
@click.option(
    "--tests", is_flag=True, help="Measure the app's tests, and no pages: those in each PATH, or that reach the change."
)
@click.option("--max-regression", type=Percentage(), default="5%", show_default=True, help="The most that may be lost.")
@arguments.limit_option
@recording_options
@arguments.full_option
def pr(
    words: tuple[str, ...],
    tests: bool,
    max_regression: float,
    limits: dict[str, float],
    file: str | None,
    metric: str | None,
    runs: int,
    jobs: int | None,
    out: Path | None,
    form: str,
    full: bool,
) -> None:
    """Compare the working tree with where it left BASE, and name the line at fault.

    It counts the queries and allocations of the tests that reach the change. With an rrbstats.toml it times that
    file's pages, and the tests take the rest. BASE is by default the pull request's target, or main. Uncommitted
    changes count. It exits as `gate` does.

    \b
    Examples:
      rrbstats pr
      rrbstats pr --tests test/controllers
      rrbstats pr origin/develop --max-regression 10% --format markdown
    """
    paths = [word for word in words if tests and (Path(word).exists() or word.startswith(("test/", "spec/")))]
    base, *others = [word for word in words if word not in paths] or [""]
    if others:
        raise click.UsageError(f"{others[0]!r} is not a file or folder of tests that follows --tests")
    experiment = Path(file) if file else nearest_experiment()
    request = PullRequest.of(experiment, base, read_limits(experiment, max_regression, limits), metric, out)
    if tests or not has_pages(experiment):
        ruling = request.by_tests(relative_to_app(paths, request.app))
    else:
        ruling = request.by_pages(runs, jobs)
    click.echo(ruling.to_json() if form == "json" else arguments.shown(ruling.full() if full else ruling, form))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        folder = request.app.relative_to(Repository(request.app).top)
        for source, message in ruling.faults().items():
            name, _, line = source.rpartition(":")
            # Standard output may be the job's summary.
            click.echo(error_annotation(str(folder / name), line, message), err=True)
    click.get_current_context().exit(EXIT_STATUS[ruling.status])


@click.command()
@click.argument("good")
@click.argument("bad")
@click.option("--endpoint", help="Go by this page alone.")
@recording_options
def bisect(
    good: str,
    bad: str,
    endpoint: str | None,
    file: str | None,
    metric: str | None,
    runs: int,
    jobs: int | None,
    out: Path | None,
    form: str,
) -> None:
    """Find the commit between GOOD and BAD that changed the speed.

    It follows first parents, and the same command resumes. It exits with 0 if it can name the commits, and else with 3.

    \b
    Examples:
      rrbstats bisect v2.1 main
      rrbstats bisect v2.1 main --endpoint /issues --metric queries --format json
    """
    found = Bisector(experiment_file(file), good, bad, metric, endpoint, runs, jobs).bisect(out)
    click.echo(found.to_json() if form == "json" else arguments.shown(found, form))
    is_named = found.culprits and all(each.after - each.before == 1 for each in found.culprits)
    click.get_current_context().exit(0 if is_named else EXIT_STATUS["inconclusive"])
