"""`rrbstats init`, `pr` and `bisect`."""

from pathlib import Path

import click

from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage
from rrbstats.cli.comparing import EXIT_STATUS, written_gate
from rrbstats.commits import init as initialising
from rrbstats.commits.bisecting import Bisector
from rrbstats.commits.pull_request import pull_request
from rrbstats.commits.record import experiment_file
from rrbstats.recorder.signals import stop_signals_raise
from rrbstats.runs import Goal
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
@click.argument("base", required=False)
@click.option("--max-regression", type=Percentage(), default="5%", show_default=True, help="The most that may be lost.")
@recording_options
@arguments.full_option
def pr(
    base: str | None,
    max_regression: float,
    file: str | None,
    metric: str | None,
    runs: int,
    jobs: int | None,
    out: Path | None,
    form: str,
    full: bool,
) -> None:
    """Compare the working tree with where it left BASE, and explain the change.

    BASE is by default the pull request's target, or main. Uncommitted changes count. It exits as `gate` does.

    \b
    Examples:
      rrbstats pr
      rrbstats pr origin/develop --max-regression 10% --format markdown
    """
    outcome = pull_request(experiment_file(file), base, Goal(metric, max_regression=max_regression), runs, jobs, out)
    click.echo(written_gate(outcome, form, full))
    click.get_current_context().exit(EXIT_STATUS[outcome.status])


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
