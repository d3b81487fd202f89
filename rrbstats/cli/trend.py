"""`rrbstats trend`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import rrbstats
from rrbstats.api.trend import RECENT
from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage, Reading, notice
from rrbstats.cli.comparing import EXIT_STATUS
from rrbstats.errors import listing
from rrbstats.history.sources import history_file

MOST_PLOTS = 20


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--metric", help="The metric of runs to follow, or the one column of a table.  [default: throughput; all]"
)
@click.option("--by", metavar="KEY", help="The key or column that names the points.  [default: the commit, or date]")
@click.option("--branch", metavar="NAME", help="The branch whose points count.  [default: main, master or trunk]")
@click.option("--better", type=click.Choice(["lower", "higher"]), help="Which way is better, if the file does not say.")
@click.option("--max-regression", type=Percentage(), help="Pass only if the recent points rule out such a loss.")
@arguments.limit_option
@click.option("--since", metavar="POINT", help="Accept all before this point, such as an old machine's level.")
@click.option("--recent", type=click.IntRange(1), default=RECENT, show_default=True, help="How many points are recent.")
@click.option("--margin", type=Percentage(), default="0.5%", show_default=True, help="Leave out smaller changes.")
@arguments.confidence_option
@arguments.reading_options
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json", "csv"]), default="text")
@arguments.full_option
@arguments.plots_option
def trend(paths: tuple[str, ...], form: str, full: bool, plots: Path | None, **options: Any) -> None:
    """Find the commits at which a history changed.

    PATH is a folder of runs, a table with a row a commit, or the data.js of github-action-benchmark. With
    --max-regression it exits as `gate` does, and prints the `bisect` command to run.

    \b
    Examples:
      rrbstats trend nightly/ --plots plots/
      rrbstats trend history.csv --better lower --max-regression 5%
    """
    reading = Reading.take_from(options)
    file = history_file(paths[0]) if len(paths) == 1 and not reading.column else None
    if file and (reading.where or reading.window):
        raise click.UsageError("--where and --window choose among runs. Of a table, --metric keeps one column.")
    if options["max_regression"] is not None:
        options["limits"] = arguments.limits_here(options["max_regression"], options["limits"])
    history = rrbstats.trend(file or reading.load(paths), **options)
    if form in ("json", "csv"):
        click.echo((history.to_json() if form == "json" else history.to_csv()).rstrip("\n"))
    else:
        click.echo(arguments.shown(history.full() if full else history, form))
    if plots:
        _save_plots(history, plots)
    click.get_current_context().exit(EXIT_STATUS[history.status or "passed"])


def _save_plots(history: rrbstats.Trend, folder: Path) -> None:
    from rrbstats.plot import history as plotting
    from rrbstats.plot.gallery import slugs
    from rrbstats.plot.saving import save

    names = plotting.benchmarks_by_interest(history)[:MOST_PLOTS]
    drawings = {
        f"trend_{slug}": partial(plotting.trend, history, name) for slug, name in zip(slugs(names), names, strict=True)
    }
    notice(f"Wrote {listing((path.name for path in save(drawings, folder)), 8)} to {folder}")
