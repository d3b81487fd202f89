"""A cohort: runs to select from, split and summarise."""

from __future__ import annotations

import json
import math
import numbers
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from rrbstats.errors import InputError, listing, suggest
from rrbstats.runs import Run, Value
from rrbstats.runs.estimates import estimate_alone, metrics_of
from rrbstats.runs.filtering import with_fewer_requests
from rrbstats.runs.frames import INFO, info_of, request_columns
from rrbstats.runs.limits import matches
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.runs.ordering import in_order
from rrbstats.runs.run import per_request_quantity
from rrbstats.runs.units import count

if TYPE_CHECKING:
    import pandas as pd

MISSING, UNSET = "(missing)", "(unset)"


def as_text(value: Value) -> str:
    """Spell a key's value as it would be typed on a command line."""
    if value is None:
        return UNSET
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).strip()


def text_of(run: Run, key: str) -> str:
    """Return a run's value for `key`. "folder" and "file" work too, unless the run has such keys."""
    if key in run.keys:
        return as_text(run.keys[key])
    if key in ("folder", "file") and run.path:
        return run.path.name if key == "file" else run.path.absolute().parent.name
    return UNSET if key.startswith("env-") else MISSING


def values_of(runs: Iterable[Run], key: str) -> list[str]:
    """Return the values that `key` has among `runs`, in order."""
    first_seen: dict[str, float | None] = {}
    for run in sorted(runs, key=lambda run: run.started or math.inf):
        first_seen.setdefault(text_of(run, key), run.started)
    return in_order(key, first_seen)


@dataclass(frozen=True, repr=False)
class Cohort:
    """Runs, usually of one configuration. Make one with `rrbstats.load`; iterate over it, or index it, for a `Run`.

    Attributes
    ----------
    runs
        In the order of their files' names.
    label
        Its name in results and plots.
    skipped
        (path, reason) of each likely result that was left out, and with ``on_error="skip"`` of each broken one.
    ignored
        (path, reason) of each file in the folder that is not a result.
    duplicates
        (path, path of the first copy) of each repeated file, which counts once.
    place
        Its place among the cohorts of a split, which gives it the same colour in every plot.
    is_selection
        Whether the label tells which runs were chosen, so that a further choice adds to it.

    Examples
    --------
    >>> rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit"))
    <Cohort 'runs': 30 runs>
    """

    runs: tuple[Run, ...]
    label: str = ""
    skipped: list[tuple[Path, str]] = field(default_factory=list)
    ignored: list[tuple[Path, str]] = field(default_factory=list)
    duplicates: list[tuple[Path, Path]] = field(default_factory=list)
    place: int | None = None
    is_selection: bool = False

    def __len__(self) -> int:
        return len(self.runs)

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    @overload
    def __getitem__(self, place: int) -> Run: ...
    @overload
    def __getitem__(self, place: slice) -> Cohort: ...
    def __getitem__(self, place: int | slice) -> Run | Cohort:
        return replace(self, runs=self.runs[place]) if isinstance(place, slice) else self.runs[place]

    def __repr__(self) -> str:
        return f"<Cohort {self.label!r}: {count(len(self), 'run')}>"

    @property
    def quantities(self) -> set[str]:
        """The names of what any of its runs measured, such as "throughput" and "request"."""
        return {quantity for run in self for quantity in run.samples}

    @property
    def key_names(self) -> list[str]:
        """The settings and environment keys of its runs, for `where` and `split`."""
        return list(dict.fromkeys(key for run in self for key in run.keys))

    def where(self, conditions: Mapping[str, Any] | None = None, /, **more: Any) -> Cohort:
        """Keep the runs with these settings or environment values.

        Parameters
        ----------
        conditions
            Values by key, for keys that are not Python names, such as "env-RUBYOPT".
        **more
            The same as keywords. A key is one of `key_names`, "folder" or "file". Values compare as text,
            so 100 matches "100". A list means any of its values; None, an unset variable.

        Returns
        -------
        Cohort
            Labelled by the values. It is an error if no run matches, and a warning if a listed value does not.

        Examples
        --------
        >>> runs = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit"))
        >>> runs.where(variant="yjit", round=[1, 2])
        <Cohort 'yjit, 1 or 2': 2 runs>
        """
        if not isinstance(conditions, Mapping | None):
            raise InputError(f"where: {conditions!r} is not a mapping; write where(KEY=VALUE) or where({{KEY: VALUE}})")
        runs = self.runs
        parts = [self.label] if self.is_selection else []
        for key, wanted in {**(conditions or {}), **more}.items():
            self._check_key(key)
            texts = _wanted_texts(wanted)
            present = values_of(runs, key)
            runs = tuple(run for run in runs if text_of(run, key) in texts)
            if not runs:
                raise InputError(f"no run has {key} = {' or '.join(texts)}. Its values are: {listing(present)}")
            absent = [text for text in texts if text not in present]
            if absent:
                warnings.warn(
                    f"No run has {key} = {' or '.join(absent)}. Its values are: {listing(present)}", stacklevel=2
                )
            parts.append(" or ".join(text for text in texts if text in present))
        label = ", ".join(dict.fromkeys(parts)) or self.label
        return replace(self, runs=runs, label=label, is_selection=bool(parts))

    def split(self, key: str | Sequence[str], *more: str) -> dict[str, Cohort]:
        """Make a cohort for each value of a key, or for each combination of several.

        Parameters
        ----------
        key, *more
            Each one of `key_names`, "folder" or "file"; or a list of them.

        Returns
        -------
        dict
            Cohorts by label: numbers and versions ascending, commit hashes in the order in which they were run,
            and an unset variable first.

        Examples
        --------
        >>> rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
        {'mjit': <Cohort 'mjit': 10 runs>, 'plain': <Cohort 'plain': 10 runs>, 'yjit': <Cohort 'yjit': 10 runs>}
        """
        is_one_key = isinstance(key, str) or not isinstance(key, Iterable)
        keys: list[Any] = [key, *more] if is_one_key else [*key, *more]
        for each in keys:
            self._check_key(each)
        groups: dict[str, list[Run]] = {}
        for run in self:
            groups.setdefault(_label_of(run, keys), []).append(run)
        ranks = {each: _ranks(self, each) for each in keys}
        labels = sorted(groups, key=lambda label: [ranks[each][text_of(groups[label][0], each)] for each in keys])
        return {
            label: replace(self, runs=tuple(groups[label]), label=label, place=place, is_selection=True)
            for place, label in enumerate(labels)
        }

    def requests(self, *, endpoint: str | Sequence[str] | None = None, skip: int = 0) -> Cohort:
        """Keep the same runs, with fewer requests. Their rounds and pairing stay.

        Parameters
        ----------
        endpoint
            Keep the requests to this one, or to any in a list. A name may hold * and ?.
        skip
            First drop so many from the start of each run, as a warmup.

        Returns
        -------
        Cohort
            Without throughput and thread times, which are of whole runs. For any other choice of requests, pick
            rows of `requests_frame` and `load` those.

        Examples
        --------
        >>> main = rrbstats.load(rrbstats.studies.recorded("slower-page")).where(variant="main")
        >>> len(main[0].requests.times), len(main.requests(endpoint="/projects/p0/issues")[0].requests.times)
        (100, 5)
        """
        if not isinstance(skip, numbers.Integral) or skip < 0:
            raise InputError(f"skip: {skip!r} is not a whole number of requests")
        known = dict.fromkeys(name for run in self if run.requests.endpoints for name in run.requests.endpoints.names)
        chosen = None if endpoint is None else set[str]()
        for pattern in () if endpoint is None else _wanted_texts(endpoint):
            names = {name for name in known if matches(pattern, name)}
            if known and not names:
                raise InputError(f"endpoint: no request went to {pattern!r}. {suggest(pattern, known)}")
            chosen = names.union(chosen or ())
        runs = tuple(with_fewer_requests(run, chosen, int(skip)) for run in self)
        if not per_request_quantity(runs):
            raise InputError(f"requests: no request of {self.label or 'these runs'} is left")
        return replace(self, runs=runs)

    def summary(self, *, percentiles: Sequence[float] | None = None, confidence: float = 0.95) -> pd.DataFrame:
        """Estimate each metric, with its interval over runs.

        Parameters
        ----------
        percentiles
            The request percentiles to show, in place of 50, 90, 95 and 99.
        confidence
            The coverage of the intervals.

        Returns
        -------
        pandas.DataFrame
            By metric: its `value`, the `low` and `high` ends of its interval, its `unit`, and the `runs` used.

        Examples
        --------
        >>> plain = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).where(variant="plain")
        >>> print(plain.summary().loc[["throughput"]].round(1))
                    value   low  high   unit  runs
        metric
        throughput   33.6  26.8  40.4  req/s    10
        """
        import pandas as pd

        if len({run.benchmark for run in self}) > 1:
            warnings.warn("this summary mixes several benchmarks; use split('benchmark') first", stacklevel=2)
        options = Options(percentiles=percentiles, confidence=confidence)
        estimates = estimate_alone(self.runs, metrics_of(self.runs, options.percentiles), options)
        rows = [
            (metric.name, found.value, *found.interval(confidence), metric.quantity.unit, found.units)
            for metric, found in estimates.items()
        ]
        return pd.DataFrame(rows, columns=["metric", "value", "low", "high", "unit", "runs"]).set_index("metric")

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame with a row for each run: its `file`, its own value of each metric, and its keys."""
        import pandas as pd

        columns: dict[str, Any] = {"file": [run.name for run in self]}
        for metric in metrics_of(self.runs):
            columns[metric.name] = [_own_value(run, metric) for run in self]
        for key in self.key_names:
            columns[f"key:{key}" if key in columns else key] = self._key_column(key)
        return pd.DataFrame(columns).rename_axis("run")

    def requests_frame(self) -> pd.DataFrame:
        """Return a DataFrame with a row for each timed request.

        It has `run` (its row in `to_frame`), `thread`, `seconds`, `endpoint`, `position` in the run, any other
        quantity of each request, and the run's keys. A histogram is not expanded: `count` says how many requests a
        row stands for. By the column `run_info`, `load` and `compare` take any of its rows for these runs again.
        """
        import pandas as pd

        frames = [pd.DataFrame(columns) for index, run in enumerate(self) if (columns := request_columns(run, index))]
        if not frames:
            return pd.DataFrame(columns=["run", "thread", "seconds", "count", "endpoint"])
        frame = pd.concat(frames, ignore_index=True)
        owners = np.repeat(
            [index for index, run in enumerate(self) if per_request_quantity([run])], list(map(len, frames))
        )
        keys: dict[str, Any] = {}
        for key in self.key_names:
            # A category takes a byte a row, where a text or an object takes eight.
            column = self._key_column(key)
            if column.dtype.kind == "O":
                column = column.astype("category")
            keys[f"key:{key}" if key in frame else key] = column.array.take(owners)
        keys[INFO] = pd.Categorical([info_of(run) for run in self]).take(owners)
        return pd.concat([frame, pd.DataFrame(keys, index=frame.index)], axis="columns")

    def _key_column(self, key: str) -> pd.Series:
        import pandas as pd

        values = [run.keys.get(key) for run in self]
        # Beside a gap pandas would make these floats, and round a seed.
        huge = any(isinstance(value, int) and abs(value) > 2**53 for value in values)
        return pd.Series(values, dtype=object if huge else None)

    def _check_key(self, key: object) -> None:
        known = [*self.key_names, "folder", "file"]
        if not isinstance(key, str) or key not in known:
            raise InputError(f"no run has the key {key!r}. {suggest(str(key), known)}")


def _wanted_texts(wanted: Any) -> list[str]:
    if isinstance(wanted, Iterable) and not isinstance(wanted, str):
        return [as_text(each) for each in wanted]
    return [as_text(wanted)]


def _ranks(runs: Iterable[Run], key: str) -> dict[str, int]:
    return {value: rank for rank, value in enumerate(values_of(runs, key))} | {UNSET: -1}


def _label_of(run: Run, keys: Sequence[str]) -> str:
    parts = []
    for key in keys:
        text = text_of(run, key)
        # Quotes keep ("a, b", "c") apart from ("a", "b, c").
        needs_quotes = not text or (len(keys) > 1 and "," in text)
        parts.append(json.dumps(text) if needs_quotes else text)
    return ", ".join(parts)


def _own_value(run: Run, metric: Metric) -> float:
    quantity = metric.quantity.name
    if quantity not in run.samples or quantity in run.pooled:
        return np.nan
    return run.value(metric)
