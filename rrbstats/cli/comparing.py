"""`rrbstats compare`, `gate` and `report`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import rrbstats
from rrbstats.analysis.inputs import labelled_baseline, marked_baseline, split_into_sides
from rrbstats.analysis.ranking import Ranking, rank
from rrbstats.analysis.settings import varying_keys
from rrbstats.api.breakdowns import Endpoints, Explanation
from rrbstats.api.gate import two_sides
from rrbstats.api.results import Comparison, Comparisons
from rrbstats.cli import arguments
from rrbstats.cli.arguments import Percentage, Reading, notice
from rrbstats.errors import listing
from rrbstats.report import export, outputs
from rrbstats.report.files import write_atomically
from rrbstats.report.page import Picture, page
from rrbstats.runs.cohort import Cohort

EXIT_STATUS = {"passed": 0, "failed": 1, "inconclusive": 3}


def _percentiles(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not a list such as 50,99,99.9") from error


comparison_arguments = arguments.together(
    click.argument("a"),
    click.argument("b", required=False),
    arguments.by_option,
    click.option(
        "--baseline",
        metavar="VALUE",
        help="What to compare with.  [default: a recording's own, or the first]",
    ),
    arguments.reading_options,
    arguments.metric_option,
    arguments.margin_option,
    arguments.confidence_option,
    arguments.paired_option,
    click.option("--endpoints", is_flag=True, help="Also compare endpoint by endpoint."),
    click.option("--explain", is_flag=True, help="Name the pages, queries and methods that account for the change."),
    click.option(
        "--percentiles", metavar="LIST", callback=_percentiles, help="Request percentiles.  [default: 50,90,95,99]"
    ),
    click.option("--resamples", default=10_000, show_default=True, help="Size of the bootstrap."),
    click.option(
        "--interval", type=click.Choice(["fieller", "bootstrap"]), default="fieller", help="Interval for means."
    ),
)
within_option = click.option(
    "--within", metavar="BUDGET", multiple=True, help="Rank only those that meet this, as in 'pss<600MiB'. Repeatable."
)


@click.command()
@comparison_arguments
@within_option
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json", "csv"]), default="text")
@arguments.full_option
@arguments.plots_option
def compare(form: str, full: bool, endpoints: bool, explain: bool, plots: Path | None, **options: Any) -> None:
    """Compare candidate B with baseline A, or the cohorts within A.

    A and B are files, folders or quoted globs. The exit status is 0 whatever the verdict; `gate` is for CI.

    \b
    Examples:
      rrbstats compare before/ after/
      rrbstats compare before/ after/ --endpoints
      rrbstats compare results/ --by RUBY_VERSION --where warmup_iterations=100
      rrbstats compare grid/ --within 'pss<600MiB'
      rrbstats compare results/ --by variant --baseline plain --format markdown --plots plots/
    """
    if explain and form == "csv":
        raise click.UsageError("An explanation is several tables, which CSV cannot hold. Use --format json.")
    result = _compare(options)
    by_endpoint = [each.endpoints() for each in result.comparisons] if endpoints else []
    explained = [each.explain() for each in result.comparisons] if explain else []
    click.echo(_whole_output(result, by_endpoint, explained, form, full).rstrip("\n"))
    if plots:
        from rrbstats.plot.gallery import slugs
        from rrbstats.plot.saving import save

        written = save(_drawings(result, by_endpoint, explained), plots)
        for each, name in zip(explained, slugs([each.overall.candidate.label for each in explained]), strict=True):
            written += each.write_stacks(plots if len(explained) == 1 else plots / name)
        notice(f"Wrote {listing(path.name for path in written)} to {plots}")


@click.command()
@comparison_arguments
@click.option("--max-regression", type=Percentage(), default="2%", show_default=True, help="The most that may be lost.")
@arguments.limit_option
@click.option("--format", "form", type=click.Choice(["markdown", "text", "json"]), default="markdown")
@arguments.full_option
def gate(max_regression: float, limits: dict[str, float], form: str, full: bool, **options: Any) -> None:
    """Pass or fail a change in CI, printing Markdown for the pull request.

    Exits 0 when the interval rules out a regression beyond the limit, 1 when it excludes no change and the
    estimate is beyond the limit (or errors clearly rose), 3 otherwise, and 2 for bad input. It never passes
    while a finding blocks that. Each benchmark of a suite is judged by itself, and with --endpoints each endpoint.

    \b
    Examples:
      rrbstats gate main/ branch/ --max-regression 2%
      rrbstats gate main/ branch/ --endpoints --metric allocations
      rrbstats gate results/ --by variant --baseline main --metric request_p99 --max-regression 10%
    """
    direction_given = _direction_is_given(options)
    baseline, candidate = two_sides(_cohorts(options), direction_given)
    outcome = rrbstats.gate(
        baseline, candidate, max_regression, limits=arguments.limits_here(max_regression, limits), **options
    )
    click.echo(outcome.to_json() if form == "json" else arguments.shown(outcome.full() if full else outcome, form))
    click.get_current_context().exit(EXIT_STATUS[outcome.status])


@click.command()
@comparison_arguments
@within_option
@click.option("--out", type=arguments.FILE, required=True, help="The HTML file to write.")
def report(out: Path, endpoints: bool, explain: bool, **options: Any) -> None:
    """Write a comparison as one HTML page that needs no network.

    \b
    Examples:
      rrbstats report before/ after/ --out report.html
      rrbstats report results/ --by RUBY_VERSION --out report.html
    """
    from rrbstats.plot.saving import render

    selection = " and ".join(f"{key} = {' or '.join(values)}" for key, values in options["where"].items())
    compared = _compare(options)
    results = compared.comparisons
    arguments.refuse_to_overwrite_input(out, [results[0].baseline, *(result.candidate for result in results)])
    by_endpoint = [result.endpoints() for result in results] if endpoints else []
    explained = [result.explain() for result in results] if explain else []
    drawings = _drawings(compared, by_endpoint, explained)
    pictures = {
        name: Picture(wide=render(drawing, ["svg"])[0], narrow=render(drawing, ["svg"], narrow=True)[0])
        for name, drawing in drawings.items()
    }
    write_atomically(
        out, page(results, pictures, selection, rrbstats.__version__, by_endpoint, explained, _ranking(compared))
    )
    click.echo(compared.document().blocks[0].to_text())
    notice(f"Wrote {out}")


def _ranking(result: Comparison | Comparisons) -> Ranking | None:
    return rank(result.comparisons, result.budgets) if isinstance(result, Comparisons) else None


def _drawings(
    result: Comparison | Comparisons, by_endpoint: list[Endpoints], explained: list[Explanation]
) -> dict[str, Callable[..., Any]]:
    from rrbstats.plot import gallery

    drawings = gallery.explanation_drawings(explained) | gallery.endpoint_drawings(by_endpoint)
    if isinstance(result, Comparisons):
        drawings |= gallery.grid_drawings(result, bool(result.budgets))
    return drawings | gallery.comparison_drawings(result.comparisons)


def _whole_output(
    result: Comparison | Comparisons, by_endpoint: list[Endpoints], explained: list[Explanation], form: str, full: bool
) -> str:
    if form == "json":
        return export.to_json(result.comparisons, ranking=_ranking(result), endpoints=by_endpoint, explained=explained)
    if form == "csv":
        return export.endpoints_to_csv(by_endpoint) if by_endpoint else result.to_csv()
    layout = outputs.full_document if full else outputs.short_document
    return arguments.shown(layout(result.comparisons, by_endpoint, explained, _ranking(result)), form)


def _compare(options: dict[str, Any]) -> Comparison | Comparisons:
    direction_given = _direction_is_given(options)
    cohorts = _cohorts(options)
    if not direction_given and marked_baseline(cohorts) is None:
        why = "going by its name" if labelled_baseline(cohorts) else "since it sorts first"
        notice(f"Taking {next(iter(cohorts))} as the baseline, {why}; --baseline names another.")
    results = rrbstats.compare_all(cohorts, next(iter(cohorts)), **options)
    return results if len(results) > 1 or results.budgets else results.comparisons[0]


def _direction_is_given(options: dict[str, Any]) -> bool:
    has_two_sides = options["b"] is not None and not options["by"]
    return has_two_sides or options["baseline"] is not None


def _cohorts(options: dict[str, Any]) -> dict[str, Cohort]:
    """Take the options that choose the sides out of `options`, and return the sides, the baseline first."""
    a, b, by, baseline = (options.pop(name) for name in ("a", "b", "by", "baseline"))
    reading = Reading.take_from(options)
    if b is not None and not by:
        if baseline is not None:
            raise click.UsageError("--baseline goes with --by. Of two paths, the first is the baseline.")
        sides = [reading.load(a), reading.load(b)]
        choices = [[side.label for side in sides], [a, b], ["baseline", "candidate"]]
        labels = next(labels for labels in choices if labels[0] != labels[1])
        return {label: replace(side, label=label) for label, side in zip(labels, sides, strict=True)}

    runs = reading.load(a if b is None else [a, b])
    cohorts = split_into_sides(replace(runs, label=a), by, baseline)
    if not by:
        notice(f"Comparing by {varying_keys(runs.runs)[0]}.")
    return cohorts
