"""`rrbstats hotspots`."""

from pathlib import Path

import click

from rrbstats.analysis.hotspots import in_runs
from rrbstats.cli import arguments
from rrbstats.commits.app_tests.setup import FOLDERS, relative_to_app
from rrbstats.commits.hotspots import hotspots_of_tests
from rrbstats.commits.pull_request import app_folder
from rrbstats.commits.record import nearest_experiment
from rrbstats.readers.loading import load
from rrbstats.report.export import as_json
from rrbstats.report.work import hotspots_document
from rrbstats.runs.units import count


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--seconds", type=click.IntRange(1), default=120, show_default=True, help="Start no test after this.")
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
@arguments.full_option
def hotspots(paths: tuple[str, ...], seconds: int, form: str, full: bool) -> None:
    """Rank the N+1s that the app has today, each with its page or job, query, count and line.

    PATHS are recorded runs, or files and folders of tests. Without any, it runs tests from all over the app.

    \b
    Examples:
      rrbstats hotspots
      rrbstats hotspots test/controllers
      rrbstats hotspots runs/
    """
    file = nearest_experiment()
    app = app_folder(file)
    tests = relative_to_app(paths, app)
    if all(path.partition("/")[0] in FOLDERS and Path(path).suffix in ("", ".rb") for path in tests):
        found, where = hotspots_of_tests(app, file, tests, seconds)
    else:
        runs = load(list(paths)).runs
        found, where = in_runs(runs), count(len(runs), "run")
    if form == "json":
        records = [
            {
                "endpoint": each.name,
                "query": each.shape,
                "count": each.times,
                "source": each.source,
                "others": each.others,
            }
            for each in found
        ]
        click.echo(as_json({"searched": where, "hotspots": records}))
    else:
        click.echo(arguments.shown(hotspots_document(found, where, full), form))
