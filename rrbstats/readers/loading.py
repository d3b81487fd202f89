"""`load`: from files, folders, globs and data frames to a cohort."""

from __future__ import annotations

import glob
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from rrbstats.errors import InputError, listing, suggest
from rrbstats.readers.failed_runs import failed_runs
from rrbstats.readers.file import FailedRun, File, NotAResult
from rrbstats.readers.recognise import RANKS, READERS, Reader, is_log, read_runs, reader_of
from rrbstats.readers.rotation import rotations
from rrbstats.readers.tables.columns import Columns, Roles, checked_roles, columns_of
from rrbstats.readers.traffic import checked_window
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.frames import INFO, runs_of
from rrbstats.runs.ordering import natural_order

if TYPE_CHECKING:
    import pandas as pd

Location: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "Location | Iterable[Location] | pd.DataFrame"


class BrokenFile(InputError):
    """A result file that `on_error="skip"` would have passed over."""


class NoRuns(InputError):
    """There was nothing to load."""


def load(
    source: Source,
    *,
    on_error: str = "raise",
    columns: Mapping[str, str | Sequence[str]] | None = None,
    window: str | float | timedelta | None = None,
    progress: Callable[[list[Path]], Iterable[Path]] = iter,
) -> Cohort:
    """Load benchmark results, recognising each file's format by its content.

    Parameters
    ----------
    source : str, path, list of these, or pandas.DataFrame
        A file, a folder (searched recursively) or a glob; or a table with a row for each request or run.
    on_error : {"raise", "skip"}, default "raise"
        "raise" stops at a broken result file; "skip" lists it in `Cohort.skipped`. Either way, a file in a
        folder that is only likely a result (an empty `run3.csv` beside `run2.csv`) goes to `Cohort.skipped`, as does
        one in which a benchmark has no run. Other files go to `Cohort.ignored`. Copies of a run count once, and
        the rotated pieces of a log are one run.
    columns : dict, optional
        For a table of your own, which column plays which role:
        ``{"latency": "elapsed", "unit": "ms", "run": "boot"}``. docs/reference/formats.md lists the roles.
    window : str, seconds or timedelta, optional
        Cut each log into runs of this length, such as "10m". Windows are not boots, which a caveat says.
    progress : callable, optional
        Takes the list of files and yields them again, as `tqdm.tqdm` does.

    Returns
    -------
    Cohort
        Every run found, with times in seconds and memory in bytes. If they are of several configurations,
        `Cohort.split` or `Cohort.where` tells these apart.

    Raises
    ------
    InputError
        If a file is broken (the message names it and the field), no run is found, or an argument is wrong.

    Examples
    --------
    Two boots of two requests each are two runs:

    >>> import pandas as pd
    >>> requests = pd.DataFrame({"boot": [1, 1, 2, 2], "elapsed": [250, 750, 500, 1000]})
    >>> runs = load(requests, columns={"latency": "elapsed", "unit": "ms", "run": "boot"})
    >>> runs.to_frame().request_mean.tolist()
    [0.5, 0.75]
    """
    if on_error not in ("raise", "skip"):
        raise InputError(f"on_error: {on_error!r} is neither 'raise' nor 'skip'")
    if not callable(progress):
        raise InputError(f"progress: {progress!r} is not a function of the list of files, such as tqdm.tqdm")
    roles = checked_roles(columns)
    seconds = checked_window(window)
    if is_frame(source):
        if seconds:
            raise InputError("window: only a log of Rails or lograge can be cut into windows")
        return _load_frame(source, roles)  # type: ignore[arg-type]

    locations = _locations(source)
    files, unread = _files(locations)
    earlier = {}
    for *older, newest in rotations(filter(Path.is_file, files)):
        if any(is_log(File(path, roles, named=False)) for path in (*older, newest)):
            earlier[newest] = tuple(older)
            for piece in older:
                del files[piece]
                files.pop(Path(f"{piece}.gz"), None)  # While logrotate compresses a piece, both forms are there.
    found = _Found(skips_broken=on_error == "skip", is_one_file=len(files) == 1)
    waiting = list(files)
    for rank in RANKS:
        for path in progress(waiting):
            found.read(File(path, roles, named=files[path], window=seconds, earlier=earlier.get(path, ())), rank)
        waiting = list(found.outranked)
        if found.runs or not waiting:
            break

    ignored = found.ignored
    for path, reader in found.outranked.items():
        ignored[path] = f"output of {reader.name or 'a tool'}, which is not read beside results with more detail"
    failed = failed_runs([*ignored, *unread], [*found.first_copies.values(), *dict(found.duplicates)])
    skipped = [*found.skipped, *failed.items()]
    others = [(path, ignored[path]) for path in files if path in ignored and path not in failed]
    if not found.runs:
        problem = f"{listing(locations, most=3)}: no runs found"
        if skipped or others:
            problem += f", only {listing((f'{path.name} ({reason})' for path, reason in skipped + others), most=3)}"
        raise NoRuns(problem)
    label = Path(os.path.abspath(locations[0])).name if len(locations) == 1 else ""
    return Cohort(tuple(found.runs), label, skipped, others, found.duplicates)


@dataclass
class _Found:
    """What became of each file so far."""

    skips_broken: bool
    is_one_file: bool
    runs: list[Run] = field(default_factory=list)
    first_copies: dict[str | None, Path] = field(default_factory=dict)
    duplicates: list[tuple[Path, Path]] = field(default_factory=list)
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    ignored: dict[Path, str] = field(default_factory=dict)
    outranked: dict[Path, Reader] = field(default_factory=dict)

    def read(self, file: File, rank: int) -> None:
        """Read a file, unless its format is beyond `rank`. Then it waits in `outranked`, with its reader."""
        try:
            reader = self.outranked.pop(file.path, None) or reader_of(file)
            if reader.rank > rank and not file.named:
                self.outranked[file.path] = reader
            else:
                self._add(file, read_runs(file, reader))
        except MemoryError:
            raise InputError(f"{file.path}: there is not enough memory to read it") from None
        except InputError as error:
            self._set_aside(file, error)

    def _add(self, file: File, runs: list[Run]) -> None:
        first = self.first_copies.setdefault(runs[0].fingerprint, file.path)
        if first != file.path:
            self.duplicates.append((file.path, first))
            return
        self.runs += runs
        if file.missing:
            self.skipped.append((file.path, listing(file.missing, most=3)))

    def _set_aside(self, file: File, error: InputError) -> None:
        path, reason = file.path, str(error)
        if isinstance(error, FailedRun) and not file.named:
            self.skipped.append((path, reason))
        elif isinstance(error, NotAResult) and not file.named:
            self.ignored[path] = reason
        elif self.skips_broken:
            self.skipped.append((path, reason))
        elif self.is_one_file:  # Skipping it would leave nothing.
            raise InputError(f"{path}: {reason}") from None
        else:
            raise BrokenFile(f"{path}: {reason}") from None


def is_frame(source: object) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def _locations(source: object) -> list[str]:
    items: list[Any] = [source]
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | bytearray):
        items = list(source)
    for item in items:
        text = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not isinstance(text, str) or not text or "\0" in text:
            raise InputError(f"cannot load {item!r}: give a file, a folder, a glob or a list of these")
    if not items:
        raise NoRuns("cannot load an empty list")
    return [os.path.expanduser(item) for item in items]


def _files(locations: list[str]) -> tuple[dict[Path, bool], list[Path]]:
    """Return the files to read, each with whether it was named by itself rather than found; and those not to read."""
    files: dict[Path, bool] = {}
    unread: list[Path] = []
    # A shell expands *.json to results and their neighbours alike.
    siblings = Counter(os.path.dirname(location) for location in locations)
    for location in locations:
        if os.path.exists(location) and not os.path.isdir(location):
            is_alone = siblings[os.path.dirname(location)] == 1
            files[Path(location)] = is_alone or "process_output" not in location
            continue
        matches = [location] if os.path.isdir(location) else glob.glob(location, recursive=True)
        if not matches:
            raise NoRuns(f"{location}: no such file or folder")
        found: list[str] = []
        for match in matches:
            if not os.path.isdir(match):
                found.append(match)
                continue
            for path in _walk(match):
                if _is_to_be_read(path):
                    found.append(path)
                elif not os.path.exists(path) or os.path.isfile(path):
                    unread.append(Path(path))
        for path in sorted(found, key=lambda path: (natural_order(path), path)):
            files.setdefault(Path(path), False)
    return files, sorted(unread)


def _is_to_be_read(path: str) -> bool:
    name = os.path.basename(path)
    if name.startswith("."):
        return False
    # A pipe would block, but a dangling link to JSON is a broken result.
    return os.path.isfile(path) or (".json" in name and not os.path.exists(path))


def _walk(folder: str) -> Iterator[str]:
    """Yield the files below `folder`, apart from those in hidden folders, following each link once."""

    def unreadable(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            yield os.path.join(parent, name)


def _load_frame(frame: pd.DataFrame, roles: Roles) -> Cohort:
    from rrbstats.readers.tables.table import read_table

    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    try:
        if INFO in frame.columns:
            if roles.get("latency", "seconds") == "seconds" and roles.get("unit", "s") == "s":
                return Cohort(tuple(runs_of(frame)))
            # The numbers in `run` start anew in each frame that was joined.
            frame = frame.assign(run=frame[INFO].factorize()[0]).drop(columns=INFO)
        return Cohort(tuple(read_table(frame, _frame_columns(frame, roles))))
    except InputError as error:
        raise InputError(f"DataFrame: {error}") from None


def _frame_columns(frame: pd.DataFrame, roles: Roles) -> Columns:
    for reader in READERS:
        if reader.preset and (columns := columns_of(frame.columns, reader.preset, roles)):
            return columns
    if wanted := Columns(**roles).leading:
        raise InputError(f"no column {wanted!r}. {suggest(wanted, map(str, frame.columns))}")
    raise InputError("name its columns, as in load(frame, columns={'latency': 'ms', 'unit': 'ms'})")
