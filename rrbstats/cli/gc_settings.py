"""`rrbstats gc-settings`."""

from typing import Any

import click

from rrbstats.analysis.inputs import marked_baseline
from rrbstats.analysis.settings import configurations
from rrbstats.cli import arguments
from rrbstats.cli.arguments import Reading, notice
from rrbstats.errors import InputError, listing
from rrbstats.recorder.experiment import SOLE_VARIANT
from rrbstats.recorder.gc_settings import settings_from


@click.command("gc-settings")
@click.argument("path")
@arguments.reading_options
def gc_settings(path: str, **options: Any) -> None:
    """Print a variant whose heap starts at the size of a warm process.

    PATH holds runs that were recorded with ruby_stats = true. Add the variant to the experiment file, and record again
    to see whether it helps.

    \b
    Examples:
      rrbstats gc-settings results/ >> experiment.toml
      rrbstats gc-settings results/ --where variant=yjit
    """
    cohorts = configurations(Reading.take_from(options).load(path))
    label = next(iter(cohorts)) if len(cohorts) == 1 else marked_baseline(cohorts)
    if label is None:
        raise InputError(f"{path}: it holds several configurations ({listing(cohorts)}); choose one with --where")
    try:
        settings = settings_from(cohorts[label].runs)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if len(cohorts) > 1:
        notice(f"Taking the runs of {label}; --where chooses others.")
    lines = [""]  # So that it can be appended to a file whose last line has no end.
    source = cohorts[label].runs[0].settings.get("variant")
    if source == SOLE_VARIANT:
        lines += [f"[variants.{SOLE_VARIANT}]", ""]
    else:
        lines.append(f"# Also give it whatever the variant {source!r} sets for itself.")
    lines += ["[variants.gc-settings.env]", *(f"{name} = {value:_}" for name, value in settings.items())]
    click.echo("\n".join(lines))
