"""Options that several commands share, and turning them into cohorts."""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import click

from rrbstats.errors import InputError
from rrbstats.readers.loading import load
from rrbstats.report.document import Printable, one_line
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.limits import Limits

Command = TypeVar("Command", bound=Callable[..., Any])


class Percentage(click.ParamType):  # type: ignore[type-arg]  # It is generic only in newer click.
    """Reads 2% as 0.02. A bare number is a fraction, unless it is large enough to have been meant as a percentage."""

    name = "percent"

    def __init__(self, largest_bare: float = 0.1) -> None:
        self._largest_bare = largest_bare

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            self.fail(f"{text!r} is not a percentage such as 2%", param, ctx)
        if text.endswith("%"):
            return number / 100
        if number > self._largest_bare:
            self.fail(f"{text!r} is ambiguous; write it with a % sign", param, ctx)
        return number


class OutputPath(click.Path):
    """An unset shell variable gives an empty path, which must not mean the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the path is empty", param, ctx)
        return super().convert(value, param, ctx)


FOLDER = OutputPath(file_okay=False, path_type=Path)
FILE = OutputPath(dir_okay=False, path_type=Path)


def _pairs(_context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, list[str]]:
    pairs: dict[str, list[str]] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"{text!r} is not of the form {option.metavar}")
        pairs.setdefault(key, []).append(value)
    return pairs


def _limits(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> dict[str, float]:
    """A name may hold an equals sign of its own."""
    pairs = [text.rpartition("=") for text in texts]
    for name, _, limit in pairs:
        if not name:
            raise click.BadParameter(f"{limit!r} is not of the form {option.metavar}")
    return {name: Percentage().convert(limit, option, context) for name, _, limit in pairs}


def limits_here(default: float, given: dict[str, float]) -> Limits:
    """Add those of the nearest rrbstats.toml. Only these commands need the recorder's modules."""
    from rrbstats.commits.limits_file import read_limits
    from rrbstats.commits.record import nearest_experiment

    return read_limits(nearest_experiment(), default, given)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


by_option = click.option("--by", metavar="KEY", multiple=True, help="Split the runs by this key. Repeatable.")
metric_option = click.option("--metric", help="The metric that decides, such as request_p99.  [default: throughput]")
margin_option = click.option(
    "--margin", type=Percentage(), default="1%", show_default=True, help="Changes within this are equivalent."
)
confidence_option = click.option(
    "--confidence", type=Percentage(1), default="95%", show_default=True, help="Coverage of the intervals."
)
paired_option = click.option(
    "--paired/--unpaired", default=None, help="Compare runs in pairs.  [default: if they were recorded in rounds]"
)
limit_option = click.option(
    "--limit",
    "limits",
    metavar="NAME=20%",
    multiple=True,
    callback=_limits,
    help="Another limit for one endpoint, job, benchmark or series. Globs match. Repeatable.",
)
full_option = click.option("--full", is_flag=True, help="Show every row, and all that is otherwise left out.")
plots_option = click.option("--plots", type=FOLDER, help="Write plots here.")
reading_options = together(
    click.option(
        "--where", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="Keep only these runs. Repeatable."
    ),
    click.option("--skip-broken", is_flag=True, help="Leave out unreadable result files, and list them."),
    click.option(
        "--column",
        metavar="ROLE=NAME",
        multiple=True,
        callback=_pairs,
        help="Read a table of your own: latency=NAME, unit=ms, run=NAME, endpoint=NAME, throughput=NAME, "
        "metric=NAME:UNIT:lower and more (docs/reference/formats.md). Repeatable.",
    ),
    click.option("--window", metavar="LENGTH", help="Cut each log into runs of this length, such as 10m."),
)


@dataclass(frozen=True)
class Reading:
    """The values of `reading_options`."""

    where: dict[str, list[str]]
    skip_broken: bool
    column: dict[str, list[str]]
    window: str | None

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> "Reading":
        return cls(**{field.name: options.pop(field.name) for field in fields(cls)})

    def load(self, source: str | Sequence[str]) -> Cohort:
        columns = {role: names if role in ("run", "metric") else names[-1] for role, names in self.column.items()}
        on_error = "skip" if self.skip_broken else "raise"
        cohort = load(source, on_error=on_error, columns=columns, window=self.window, progress=progress_bar)
        with warnings.catch_warnings(record=True, action="always") as unmatched:
            chosen = cohort.where(self.where)
        for warning in unmatched:
            notice(f"{cohort.label or 'Warning'}: {warning.message}")
        return replace(chosen, label=cohort.label, is_selection=False)


def progress_bar(files: list[Path]) -> Iterable[Path]:
    if not sys.stderr.isatty():
        return files
    from tqdm import tqdm

    return tqdm(files, desc="Loading", unit="file", delay=0.5, leave=False)


def notice(text: str) -> None:
    click.echo(one_line(text), err=True)


def refuse_to_overwrite_input(out: Path, cohorts: Iterable[Cohort]) -> None:
    if not out.exists():
        return
    for cohort in cohorts:
        inputs = [run.path for run in cohort if run.path] + [path for path, _ in (*cohort.skipped, *cohort.duplicates)]
        if any(path.exists() and out.samefile(path) for path in inputs):
            raise InputError(f"{out}: it is one of the inputs; choose another output file")


def shown(document: Printable, form: str) -> str:
    return document.to_markdown() if form == "markdown" else str(document)
