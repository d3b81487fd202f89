"""`rrbstats figures`, `notebooks`, `fetch` and `verify`."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from rrbstats import studies
from rrbstats.cli.arguments import FOLDER, notice
from rrbstats.errors import InputError, listing
from rrbstats.report.files import write_atomically
from rrbstats.runs.units import count
from rrbstats.studies import fetching
from rrbstats.studies.catalogue import bundled, definition_of
from rrbstats.studies.originals import cache_of
from rrbstats.studies.schema import Upstream

MISMATCH = 1
studies_argument = click.argument("names", metavar="[STUDY]...", nargs=-1)
data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="Your checkout of rrb_datavis.  [default: $RRBSTATS_DATA, else what `fetch` brought]",
)


@click.command()
@studies_argument
@click.option("--out", type=FOLDER, required=True, help="Each study gets a folder in here.")
@data_option
def figures(names: tuple[str, ...], out: Path, data: Path | None) -> None:
    """Write the studies' figures (PNG, SVG) and tables (Markdown, CSV).

    \b
    Examples:
      rrbstats figures --out figures/
      rrbstats figures allocators ruby-2-4 --out figures/ --data ~/rrb_datavis
    """
    chosen = [studies.open(name, data).name for name in dict.fromkeys(names or studies.names())]
    if data and names and not any(studies.open(name, data).original_runs for name in chosen):
        notice(f"Warning: {data} has no original runs of {listing(chosen)}; `rrbstats verify` says where they go.")
    with ProcessPoolExecutor(min(len(chosen), os.cpu_count() or 1, 8)) as workers:
        for name, files in zip(chosen, workers.map(partial(_write, out=out, data=data), chosen), strict=True):
            click.echo(f"{out / name}: {count(files, 'file')}")


def _write(name: str, out: Path, data: Path | None) -> int:
    return len(studies.open(name, data).write(out / name))


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
def notebooks(folder: Path) -> None:
    """Copy the notebooks into DIR. A notebook that you have changed is kept.

    \b
    Example:
      rrbstats notebooks lab/ && jupyter lab lab/start-here.ipynb
    """
    sources, kept = sorted(bundled("notebooks").glob("*.ipynb")), []
    for source in sources:
        target = folder / source.name
        if not target.exists():
            write_atomically(target, source.read_bytes())
        elif not target.is_file() or target.read_bytes() != source.read_bytes():
            kept.append(source.name)
    if kept:
        notice(f"Kept your own {listing(kept)}; delete one to get the original.")
    click.echo(f"{count(len(sources), 'notebook')} are in {folder}; begin with start-here.ipynb.")


@click.command()
@studies_argument
@click.option(
    "--source", default=fetching.REPOSITORY, metavar="URL", show_default=True, help="The repository to clone."
)
def fetch(names: tuple[str, ...], source: str) -> None:
    """Download the author's raw runs of some studies, or of all, to your cache.

    It needs git. It is safe to interrupt and to repeat.

    \b
    Examples:
      rrbstats fetch ruby-2-4
      rrbstats fetch allocators --source https://example.com/mirror/rrb_datavis.git
    """
    upstreams = {name: definition_of(name).upstream for name in names or studies.names()}
    lacking = [name for name, upstream in upstreams.items() if upstream is None]
    if names and lacking:
        raise InputError(f"no raw runs of {listing(lacking)} are known, so there is nothing to fetch")
    absent = []
    for name, upstream in upstreams.items():
        try:
            if upstream:
                _fetch_one(name, upstream, source)
        except fetching.NotInSource as error:
            notice(str(error))
            absent.append(name)
    if absent:
        raise InputError(f"{source} has no runs of {listing(absent)}")


def _fetch_one(name: str, upstream: Upstream, source: str) -> None:
    if not fetching.is_fetched(name, upstream):
        notice(f"Fetching {name}...")
        commit = fetching.fetch(name, upstream, source, _show_progress)
        if commit != upstream.commit:
            notice(f"Warning: {source} lacks the pinned commit {upstream.commit[:10]}; took {commit[:10]} instead.")
    click.echo(f"{name}: {cache_of(name)}")


def _show_progress(line: str) -> None:
    done = line.endswith("done.")
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K  {line}", err=True, nl=done)
    elif done:
        notice(f"  {line}")


@click.command()
@click.argument("name", metavar="STUDY")
@data_option
def verify(name: str, data: Path | None) -> None:
    """Recompute a study's published numbers from the author's raw runs.

    Exits 1 on a mismatch that is not a known erratum, and 2 when there are no runs at all.

    \b
    Examples:
      rrbstats fetch ruby-2-4 && rrbstats verify ruby-2-4
      rrbstats verify allocators --data ~/rrb_datavis
    """
    verification = studies.open(name, data).verify()
    click.echo(verification)
    click.get_current_context().exit(MISMATCH if verification.mismatches else 0)
