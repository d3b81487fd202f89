"""Whatever a caller passes to `trend`, as a history."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rrbstats.analysis.inputs import as_cohort
from rrbstats.errors import InputError, suggest
from rrbstats.history import action_data, names
from rrbstats.history.from_runs import history_of
from rrbstats.history.series import Benchmark, History, Point, Series, check_size
from rrbstats.readers.fields import measurements
from rrbstats.readers.file import File
from rrbstats.readers.recognise import READERS
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.metrics import metric_named


def as_history(
    source: Any, metric: str | None, by: str | None, better: str | None, branch: str | None = None
) -> History:
    if better not in (None, "lower", "higher"):
        raise InputError(f"better: {better!r} is neither 'lower' nor 'higher'")
    if (
        isinstance(source, Iterable)
        and not isinstance(source, str | bytes | Cohort | Mapping)
        and not _is_pandas(source)
    ):
        source = list(source)
    history = _without_runs(source, by, branch)
    if history is None:
        cohort = as_cohort(source, "source", metric)
        try:
            history = history_of(cohort, metric, by, branch)
        except InputError as error:
            raise InputError(f"{cohort.label}: {error}") from None
    elif metric is not None:
        history = _of_metric(history, metric)
    return history if better is None else _with(history, better == "higher")


def history_file(path: str | os.PathLike[str]) -> File | None:
    """Return the table or the data.js that a path leads to; None if it leads to runs."""
    path = Path(os.path.expanduser(path))
    if path.is_dir():
        path /= action_data.FILE_NAME
    if not path.exists():
        return None
    file = File(path, {}, named=True)
    try:
        return file if action_data.recognises(file) or not _holds_runs(file) else None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _holds_runs(file: File) -> bool:
    """Broken JSON counts, since the loader says best what is wrong with it."""
    return file.opens_an_object or any(reader.recognises(file) for reader in READERS)


def _without_runs(source: Any, by: str | None, branch: str | None) -> History | None:
    """Read a table, a data.js or plain numbers."""
    if isinstance(source, str | os.PathLike):
        source = history_file(source)
    if isinstance(source, File):
        return _from_file(source, by, branch)
    are_rows = isinstance(source, list) and source and isinstance(source[0], Mapping)
    if are_rows or isinstance(source, Mapping) or _is_pandas(source):
        return _from_pandas(source, by, branch)
    if isinstance(source, list) and not (source and isinstance(source[0], str | os.PathLike | Run)):
        names.chosen_branches([], branch)
        return _from_numbers(source)
    return None


def _from_file(file: File, by: str | None, branch: str | None) -> History:
    try:
        if action_data.recognises(file):
            names.chosen_branches([], branch)
            return action_data.read(file)
        from rrbstats.history import table

        return table.read_file(file, by, branch)
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None


def _from_pandas(source: Any, by: str | None, branch: str | None) -> History:
    import pandas as pd

    from rrbstats.history.table import read_table

    try:
        if isinstance(source, Mapping) and all(map(np.isscalar, source.values())):
            source = pd.Series(source)
        elif not _is_pandas(source):
            source = pd.DataFrame(source)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"source: it is not a table ({error})") from None
    frame = source.to_frame(source.name or "value") if isinstance(source, pd.Series) else source
    index = frame.index
    # An index without a name labels the points too, unless it only counts them.
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        is_in_order = index.is_unique and (index.is_monotonic_increasing or index.is_monotonic_decreasing)
        if is_in_order and isinstance(source, pd.Series) and len(index) and index.min() > 0:
            frame = frame.rename_axis("number")
    elif index.nlevels == 1 and index.name is None:
        are_hashes = all(names.HASH.fullmatch(str(label)) or str(label).isdigit() for label in index)
        frame = frame.rename_axis("commit" if are_hashes else "label")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    try:
        return read_table(frame.reset_index(levels) if levels else frame, by, branch)
    except InputError as error:
        raise InputError(f"{type(source).__name__}: {error}") from None


def _from_numbers(items: list[Any]) -> History:
    try:
        check_size(len(items))
        values = np.array(items, dtype=float)
        if values.ndim != 1 or np.isnan(values).all():
            raise InputError("give one number for each point")
    except (ValueError, TypeError) as error:
        raise InputError(f"source: {error}") from None
    measurements(np.where(np.isnan(values), 0, values).tolist(), "source")
    points = [Point(str(place)) for place in range(len(values))]
    return History(points, [Series("value", Benchmark("value"), "", values)], "as given")


def _of_metric(history: History, metric: str) -> History:
    """`metric` is the name of one benchmark to keep, or else says what all of them measure."""
    if chosen := [each for each in history.series if names.words(metric) in _names_of(each.benchmark)]:
        return replace(history, series=chosen)
    try:
        quantity = metric_named(metric).quantity
    except InputError:
        known = dict.fromkeys(each.benchmark.name for each in history.series)
        raise InputError(f"metric: the history has no {metric!r}. {suggest(str(metric), known)}") from None
    if any(each.benchmark.higher_is_better not in (None, quantity.higher_is_better) for each in history.series):
        raise InputError(f"metric: not all of the history is {quantity.noun}. Name one of its columns")
    return _with(history, higher_is_better=quantity.higher_is_better)


def _names_of(benchmark: Benchmark) -> list[str]:
    return [names.words(name) for name in (benchmark.name, benchmark.column) if name]


def _with(history: History, higher_is_better: bool) -> History:
    """Fill in the direction where it is not known. It overrules a known one only if all series have that."""
    directions = {each.benchmark.higher_is_better for each in history.series}
    series = [
        replace(each, benchmark=each.benchmark._replace(higher_is_better=higher_is_better))
        if each.benchmark.higher_is_better is None or len(directions) == 1
        else each
        for each in history.series
    ]
    return replace(history, series=series)


def _is_pandas(source: object) -> bool:
    return hasattr(source, "iloc")
