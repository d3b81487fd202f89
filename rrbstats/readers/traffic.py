"""What the readers of logs share: requests gathered line by line, and the runs that they make."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from functools import lru_cache
from math import isnan, nan

import numpy as np

from rrbstats.errors import InputError
from rrbstats.readers import reasons
from rrbstats.readers.fields import present, unix_seconds
from rrbstats.readers.tables.columns import Mask
from rrbstats.runs import Caveat, EndpointColumn, LeftOut, Load, Origin, Recording, Requests, Run
from rrbstats.runs.quantities import ALLOCATIONS, DB_TIME, GC_TIME, QUERIES, REQUEST, VIEW_TIME
from rrbstats.runs.requests import UNKNOWN_ENDPOINT
from rrbstats.runs.statuses import redirected, succeeded
from rrbstats.stats import Floats, Integers

# Endpoints are the only text of a log that is ever shown, so nothing but Controller#action may pass for one.
ENDPOINT = r"[A-Z][\w:]{0,200}#\w{1,100}[?!]?"
HEALTH_PATH = re.compile(r"/(up|healthz|health[-_]?check|livez|readyz)/?")
# A request's row holds its status and then these. Times are in milliseconds, and what its line lacks is NaN.
COLUMNS = (REQUEST, VIEW_TIME, DB_TIME, QUERIES, ALLOCATIONS, GC_TIME)
MOST_REQUESTS = 50_000_000
MOST_ENDPOINTS = 100_000
MOST_WINDOWS = 10_000
MOST_UNKNOWN = 0.05
MOST_GAPS = 0.01

WINDOWS = Caveat(
    "windows",
    "These runs are windows of one log, not boots. The intervals allow for neighbouring windows being alike, but not "
    "for what a whole day or process shares.",
)
NO_ENDPOINTS = Caveat(
    "unknown_endpoints",
    "Requests overlap in the log and nothing tells their lines apart, so their times count but their endpoints are "
    "unknown.",
)
_HEALTH_ENDPOINT = re.compile(r"((Rails|HealthCheck|OkComputer)::)?(Health(Checks?|z)?|OkComputer)Controller#.*")
_SECONDS_IN = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_MOMENT = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d)")


def checked_window(given: str | float | timedelta | None) -> float | None:
    """Return the seconds of a `window` that a user gave to `load`."""
    if given is None:
        return None
    seconds = 0.0
    if isinstance(given, timedelta):
        seconds = given.total_seconds()
    elif isinstance(given, int | float):
        seconds = given
    elif match := re.fullmatch(rf"(\d+(?:\.\d+)?) ?({'|'.join(_SECONDS_IN)})", str(given).strip().lower()):
        seconds = float(match[1]) * _SECONDS_IN[match[2]]
    if not 1 <= seconds < 1e9:
        raise InputError(f"window: {given!r} is not a length of a second or more, such as 30s, 10m or 1h")
    return seconds


def moment_in(text: str) -> float:
    """Return the first date and time in `text` as Unix seconds, or NaN."""
    match = _MOMENT.search(text)
    return _seconds(match.groups()) if match else nan


class Traffic:
    """The lines of one log that look like results. With a `window`, in seconds, each window is a run.

    Each line is a row of about 70 bytes. Its label is its request's endpoint, or the reason why it is left out.
    """

    def __init__(self, window: float | None) -> None:
        self.rows = 0
        self.needs_clock = True
        self.now = nan
        self._window = window
        self._cells = array("d")
        self._moments = array("d")
        self._labels = array("q")
        self._in_doubt: list[int] = []
        self._places: dict[str | LeftOut, int] = {UNKNOWN_ENDPOINT: 0}

    def set_clock(self, text: str) -> None:
        """Take the first date and time in `text`, if there is one, for the lines that follow."""
        if not isnan(moment := moment_in(text)):
            self.now = moment
            self.needs_clock = self._window is not None

    def add(self, label: str | LeftOut, cells: Iterable[str | float]) -> None:
        self._labels.append(self._places.setdefault(label, len(self._places)))
        self._cells.extend(map(float, cells))
        if self._window:
            self._moments.append(self.now)
        self.rows += 1
        if self.rows > MOST_REQUESTS or len(self._places) > MOST_ENDPOINTS:
            raise InputError(f"more than the limit of {MOST_REQUESTS:,} requests or {MOST_ENDPOINTS:,} endpoints")

    def leave_out(self, reason: LeftOut, moment: float | None = None) -> None:
        self.add(reason, [nan] * (1 + len(COLUMNS)))
        if self._window and moment is not None:
            self._moments[-1] = moment

    def relabel(self, row: int, label: str | LeftOut) -> None:
        self._labels[row] = self._places.setdefault(label, len(self._places))

    def doubt_endpoints(self, rows: list[int]) -> None:
        """Note that these requests may have been taken for one another."""
        if len({self._labels[row] for row in rows}) > 1:
            self._in_doubt += rows

    def longest_seconds(self) -> float:
        return float(np.fmax.reduce(np.frombuffer(self._cells)[1 :: 1 + len(COLUMNS)], initial=0)) / 1000

    def runs(self, resolution: float, caveats: tuple[Caveat, ...] = ()) -> list[Run]:
        table = np.frombuffer(self._cells).reshape(self.rows, 1 + len(COLUMNS))
        guessed = np.frombuffer(self._labels, dtype=np.intp)
        known = guessed.copy()
        known[self._in_doubt] = self._places[UNKNOWN_ENDPOINT]
        by_label = self._reasons(known)
        counted = ~np.isin(known, list(by_label))
        self._check_kind(int(counted.sum()), known)
        good = counted & succeeded(table[:, 0])
        measured = _measured(table, good)
        names = [label if isinstance(label, str) else UNKNOWN_ENDPOINT for label in self._places]
        lacks_endpoints = np.mean(known[counted] == self._places[UNKNOWN_ENDPOINT]) > MOST_UNKNOWN
        if lacks_endpoints and self._in_doubt:
            caveats += (NO_ENDPOINTS,)
        pieces: Iterable[tuple[float, Integers | slice]] = [(self.now, slice(None))]
        if self._window:
            pieces = _windows(np.frombuffer(self._moments), counted, self._window)
            caveats += (WINDOWS,)

        runs = []
        for position, (started, rows) in enumerate(pieces):
            labels, timed = known[rows], good[rows]
            failed, moved = counted[rows] & ~timed, timed & redirected(table[rows, 0])
            by_name = [EndpointColumn(names, labels[which]).counts() for which in (failed, moved)]
            requests = Requests(endpoints=EndpointColumn(names, labels[timed], *by_name))
            if lacks_endpoints and (self._in_doubt or not labels[timed].any()):
                requests = Requests(mix=EndpointColumn(names, guessed[rows][counted[rows]]).counts())
            samples = {name: values[rows][timed] for name, values in measured.items() if timed.any()}
            run = Run(
                samples=samples | present(error_rate=failed.sum() / counted[rows].sum()),
                requests=requests,
                load=Load(
                    failures=int(failed.sum()),
                    redirects=int(moved.sum()),
                    resolution=resolution,
                    is_traffic=True,
                    left_out=_left_out(labels, by_label),
                ),
                origin=Origin(
                    position=position if self._window else None, is_window=bool(self._window), caveats=caveats
                ),
                recording=Recording(started=None if isnan(started) else started),
            )
            runs.append(run)
        return runs

    def _reasons(self, labels: Integers) -> dict[int, LeftOut]:
        """Return the reason for each label that is left out. Health checks count if the log has no other request."""
        others = {place: label for label, place in self._places.items() if isinstance(label, LeftOut)}
        checks = [place for label, place in self._places.items() if _HEALTH_ENDPOINT.match(str(label))]
        found = others | dict.fromkeys(checks, reasons.HEALTH_CHECK)
        if np.isin(labels, list(found)).all():
            return {place: reason for place, reason in found.items() if reason is not reasons.HEALTH_CHECK}
        return found

    def _check_kind(self, requests: int, labels: Integers) -> None:
        """Make sure that there are requests, and that lines of the other kind of log are few or repeat them."""
        if not requests:
            raise InputError("no request in it completed")
        others = int(np.sum(labels == self._places.get(reasons.OTHER_KIND, -1)))
        ours = int(np.sum(np.frombuffer(self._cells)[:: 1 + len(COLUMNS)] >= 0))
        if min(others, abs(others - ours)) > 1 + MOST_GAPS * ours:
            raise InputError("some requests were logged by Rails and some by lograge; split it where that changes")


def _left_out(labels: Integers, by_label: dict[int, LeftOut]) -> tuple[LeftOut, ...]:
    lines: Counter[LeftOut] = Counter()
    for place, reason in by_label.items():
        lines[reason] += int(np.sum(labels == place))
    return tuple(reason._replace(lines=count) for reason, count in lines.most_common() if count)


@lru_cache(maxsize=64)
def _seconds(parts: tuple[str, ...]) -> float:
    """Rails's logger writes no zone, so every time is taken as the clock on the wall showed it."""
    year, month, day, time = parts
    return unix_seconds(f"{year}-{month}-{day}T{time}") or nan


def _measured(table: Floats, good: Mask) -> dict[str, Floats]:
    """Return the columns that the log has, with gaps filled and times in seconds. `table` is changed in place."""
    columns = dict(zip(COLUMNS, table.T[1:], strict=True))
    used_no_database = np.isnan(columns[DB_TIME])
    measured = {}
    for quantity, values in columns.items():
        missing = np.isnan(values) & good
        if missing.sum() == good.sum():
            continue
        # Rails leaves out the views and the database of a request that used none.
        if quantity in (VIEW_TIME, DB_TIME) or (quantity == QUERIES and used_no_database[missing].all()):
            values[missing] = 0
        elif missing.sum() <= MOST_GAPS * good.sum():
            values[missing] = values[good & ~missing].mean()
        else:
            continue
        values /= 1000 if quantity.unit == "s" else 1
        measured[quantity.name] = values
    return measured


def _windows(moments: Floats, counted: Mask, seconds: float) -> Iterable[tuple[float, Integers]]:
    """Return the beginning and the rows of each window that has requests. Other lines join the window before."""
    known = moments[~np.isnan(moments)]
    if not len(known):
        raise InputError("window: the log has no dates and times to cut it by")
    moments = np.where(np.isnan(moments), known[0], moments)
    first = float(moments[counted].min())
    # A last window of under half the length would be a far noisier run, so it joins the one before.
    last = max(0, round((moments[counted].max() - first) / seconds) - 1)
    numbers = np.clip((moments - first) // seconds, 0, last)
    order, used = np.argsort(numbers, kind="stable"), np.unique(numbers[counted])
    if len(used) > MOST_WINDOWS:
        raise InputError(f"window: it makes {len(used):,} runs, and the limit is {MOST_WINDOWS:,}")
    rows = np.split(order, np.searchsorted(numbers[order], used[1:]))
    return zip((first + used * seconds).tolist(), rows, strict=True)
