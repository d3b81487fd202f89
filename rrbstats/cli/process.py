"""`rrbstats process`."""

import glob
import json
import os
import re
from pathlib import Path

import click

from rrbstats.analysis import rrb_digest
from rrbstats.analysis.checks import of_one_cohort
from rrbstats.cli.arguments import notice, progress_bar, refuse_to_overwrite_input
from rrbstats.errors import InputError, listing, suggest
from rrbstats.readers.loading import load
from rrbstats.report import process_rb
from rrbstats.report.files import write_atomically
from rrbstats.runs import Run, having
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import as_caveats
from rrbstats.runs.quantities import THROUGHPUT

OUTPUT = Path("process_output.json")


@click.command()
@click.option("-i", "--input-glob", default=rrb_digest.DEFAULT_GLOB, show_default=True, help="The files to read.")
@click.option("-c", "--cohorts-by", default=rrb_digest.DEFAULT_KEYS, show_default=True, help="Keys to group by.")
@click.option("--skip-broken", is_flag=True, help="Leave out unreadable result files, and list them.")
def process(input_glob: str, cohorts_by: str, skip_broken: bool) -> None:
    """Stand in for RRB's process.rb: same flags, text and process_output.json.

    \b
    Examples:
      rrbstats process
      rrbstats process -i 'data/*.json' -c RUBY_VERSION,puma_threads
    """
    matches = {path for pattern in _without_braces(input_glob) for path in glob.glob(pattern, recursive=True)}
    files = sorted(path for path in matches if os.path.isfile(path) and Path(path).name != OUTPUT.name)
    if not files and OUTPUT.exists():
        raise InputError(f"no file matches {input_glob}, so the earlier {OUTPUT} is kept")
    if not files:
        notice(f"No file matches {input_glob}.")
    loaded = load(files, on_error="skip" if skip_broken else "raise", progress=progress_bar) if files else Cohort(())
    keys = [key.strip() for key in cohorts_by.split(",") if key.strip()]
    for run in loaded:
        if run.requests.counts is not None or run.pooled or run.benchmark:
            raise InputError(f"{run.path}: `process` reads only RRB's runs; `rrbstats compare` reads this format")
    _check_keys(loaded, keys, typed=cohorts_by != rrb_digest.DEFAULT_KEYS)

    cohorts = rrb_digest.group(loaded.runs, keys)
    _warn(loaded, cohorts)
    read = {run.path for run in loaded}
    output = rrb_digest.digest(cohorts, keys, [path for path in files if Path(path) in read])
    refuse_to_overwrite_input(OUTPUT, [loaded])
    write_atomically(OUTPUT, json.dumps(output, indent=2, ensure_ascii=False))
    click.echo(process_rb.console_text(cohorts, output))


def _without_braces(pattern: str) -> list[str]:
    """Spell out {a,b}, which Ruby's globs have and Python's lack."""
    if not (match := re.search(r"\{([^{}]*)\}", pattern)):
        return [pattern]
    choices = (pattern[: match.start()] + choice + pattern[match.end() :] for choice in match[1].split(","))
    return [each for choice in choices for each in _without_braces(choice)]


def _check_keys(loaded: Cohort, keys: list[str], typed: bool) -> None:
    for key in keys:
        lacking = sum(key not in run.keys for run in loaded)
        if typed and 0 < lacking == len(loaded):
            raise InputError(f"--cohorts-by: no run has the key {key!r}. {suggest(key, loaded.key_names)}")
        if lacking:
            notice(f"{lacking} of {len(loaded)} files lack {key}; it counts as null there.")


def _warn(loaded: Cohort, cohorts: dict[str, list[Run]]) -> None:
    for path, reason in loaded.skipped:
        notice(f"Left out {path}: {reason}")
    if loaded.duplicates:
        notice(f"Counted once: {listing(copy for copy, _ in loaded.duplicates)}")
    for name, runs in cohorts.items():
        full = having(runs, THROUGHPUT.name)
        if 0 < len(full) < len(runs):
            notice(f"Of the {len(runs)} 'full runs' of {name}, {len(runs) - len(full)} measured only startup.")
        for caveat in as_caveats(of_one_cohort(name, full or runs)):
            notice(f"{caveat.code}: {caveat.message}")
