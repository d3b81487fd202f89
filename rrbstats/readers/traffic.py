"""What the readers of logs share: requests gathered line by line, and the runs that they make."""

import re
from array import array
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property, lru_cache

import numpy as np

from rrbstats.errors import InputError
from rrbstats.readers.fields import present, unix_seconds
from rrbstats.readers.tables.columns import Mask
from rrbstats.runs import Caveat, EndpointColumn, Requests, Run
from rrbstats.runs.quantities import ALLOCATIONS, DB_TIME, GC_TIME, QUERIES, REQUEST, VIEW_TIME
from rrbstats.runs.requests import REDIRECTS
from rrbstats.runs.units import count
from rrbstats.stats import Floats, Integers

# Nothing else from a log is ever shown, so a name must look like Ruby's for a controller and its action.
ENDPOINT = r"[A-Z][\w:]{0,200}#\w{1,100}[?!]?"
UNKNOWN = "(unknown)"
# After its status, a request's cells. Times are in milliseconds, and what its line lacks is NaN.
COLUMNS = (REQUEST, VIEW_TIME, DB_TIME, QUERIES, ALLOCATIONS, GC_TIME)
MOST_REQUESTS = 50_000_000
MOST_ENDPOINTS = 100_000
MOST_WINDOWS = 10_000
MOST_UNKNOWN = 0.05
MOST_GAPS = 0.01

WINDOWS = Caveat(
    "windows",
    "These runs are windows of one log, not boots. They share their processes' luck, and traffic changes with the "
    "hour, so the intervals can be too narrow. Compare like hours, endpoint by endpoint, over several restarts.",
)
NO_ENDPOINTS = Caveat(
    "unknown_endpoints",
    "Requests overlap in the log and nothing tells their lines apart, so their times count but their endpoints are "
    "unknown. Set config.log_tags = [:request_id].",
)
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


class Traffic:
    """The requests of one log, at about 70 bytes each. With a `window`, in seconds, each window is a run."""

    def __init__(self, window: float | None) -> None:
        self.requests = 0
        self.needs_clock = True
        self._window = window
        self._now = float("nan")
        self._cells = array("d")
        self._moments = array("d")
        self._endpoints = array("q")
        self._in_doubt = bytearray()
        self._places = {UNKNOWN: 0}

    def set_clock(self, text: str) -> None:
        """Take the first date and time in `text`, if there is one, for the requests that follow."""
        match = _MOMENT.search(text)
        moment = _seconds(match.groups()) if match else None
        if moment is not None:
            self._now = moment
            self.needs_clock = self._window is not None

    def add(self, endpoint: str, cells: Iterable[str | float]) -> None:
        self._endpoints.append(self._places.setdefault(endpoint, len(self._places)))
        self._in_doubt.append(endpoint == UNKNOWN)
        self._cells.extend(map(float, cells))
        if self._window:
            self._moments.append(self._now)
        self.requests += 1
        if self.requests > MOST_REQUESTS or len(self._places) > MOST_ENDPOINTS:
            raise InputError(f"more than the limit of {MOST_REQUESTS:,} requests or {MOST_ENDPOINTS:,} endpoints")

    def doubt_endpoints(self, rows: list[int]) -> None:
        """Note that these requests may have been taken for one another."""
        if len({self._endpoints[row] for row in rows}) > 1:
            for row in rows:
                self._in_doubt[row] = True

    def refuse_other_kind(self, lines: int) -> None:
        """Make sure that the `lines` of the other kind of log are next to none, or repeat our requests."""
        if min(lines, abs(lines - self.requests)) > 1 + MOST_GAPS * self.requests:
            raise InputError("some requests were logged by Rails and some by lograge; split it where that changes")

    def runs(self, resolution: float, caveats: Iterable[Caveat] = ()) -> list[Run]:
        table = np.frombuffer(self._cells).reshape(self.requests, 1 + len(COLUMNS))
        fillers, caveats = _fillers(table), tuple(caveats)
        pieces: Iterable[tuple[float, Integers | slice]] = [(self._now, slice(None))]
        if self._window:
            pieces = _windows(np.frombuffer(self._moments), self._window)
            caveats += (WINDOWS,)
        if self._lacks_endpoints and len(self._places) > 1:
            caveats += (NO_ENDPOINTS,)

        runs = []
        for position, (started, rows) in enumerate(pieces):
            statuses = table[rows, 0]
            good, redirected = _succeeded(statuses), np.isin(statuses, REDIRECTS)
            run = Run(
                samples=_samples(table[rows], good, fillers) | present(error_rate=float(np.mean(~good))),
                requests=self._requests(rows, good, redirected),
                failures=int((~good).sum()),
                redirects=int(redirected.sum()),
                resolution=resolution,
                is_traffic=True,
                caveats=caveats,
                started=None if np.isnan(started) else started,
                position=position if self._window else None,
            )
            runs.append(run)
        return runs

    @cached_property
    def _lacks_endpoints(self) -> bool:
        return sum(self._in_doubt) > MOST_UNKNOWN * self.requests

    def _requests(self, rows: Integers | slice, good: Mask, redirected: Mask) -> Requests:
        names, guessed = list(self._places), np.frombuffer(self._endpoints, dtype=np.intp)[rows]
        if self._lacks_endpoints:
            return Requests(mix=EndpointColumn(names, guessed).counts())
        known = np.where(np.frombuffer(self._in_doubt, dtype=bool)[rows], self._places[UNKNOWN], guessed)
        failures, redirects = (EndpointColumn(names, known[which]).counts() for which in (~good, redirected))
        return Requests(endpoints=EndpointColumn(names, known[good], failures, redirects))


def _samples(table: Floats, good: Mask, fillers: dict[int, float]) -> dict[str, Floats]:
    if not good.any():
        return {}
    samples = {}
    for place, filler in fillers.items():
        quantity, values = COLUMNS[place - 1], np.nan_to_num(table[good, place], nan=filler)
        samples[quantity.name] = values / 1000 if quantity.unit == "s" else values
    return samples


@lru_cache(maxsize=64)
def _seconds(parts: tuple[str, ...]) -> float | None:
    """Rails's logger writes no zone, so every time is taken as the clock on the wall showed it."""
    year, month, day, time = parts
    return unix_seconds(f"{year}-{month}-{day}T{time}")


def _succeeded(statuses: Floats) -> Mask:
    return (statuses >= 200) & (statuses < 400)


def _fillers(table: Floats) -> dict[int, float]:
    """Return the place of each column that the log has, and the value for a request whose line lacks it."""
    good = _succeeded(table[:, 0])
    gaps = {quantity: np.isnan(table[:, place]) & good for place, quantity in enumerate(COLUMNS, 1)}
    fillers = {}
    for place, quantity in enumerate(COLUMNS, 1):
        missing = gaps[quantity]
        if missing.sum() == good.sum():
            continue
        # Rails leaves out the views and the database of a request that used none.
        if quantity in (VIEW_TIME, DB_TIME) or (quantity == QUERIES and gaps[DB_TIME][missing].all()):
            fillers[place] = 0.0
        elif missing.sum() <= MOST_GAPS * good.sum():
            fillers[place] = float(table[good & ~missing, place].mean())
    return fillers


def _windows(moments: Floats, seconds: float) -> Iterable[tuple[float, Integers]]:
    """Return the beginning and the rows of each window that has requests."""
    known = moments[~np.isnan(moments)]
    if not len(known):
        raise InputError("window: the log has no dates and times to cut it by")
    moments = np.where(np.isnan(moments), known[0], moments)
    first = float(moments.min())
    # A last window of under half the length would be a far noisier run, so it joins the one before.
    last = max(0, round((moments.max() - first) / seconds) - 1)
    numbers = np.minimum((moments - first) // seconds, last)
    order = np.argsort(numbers, kind="stable")
    used, bounds = np.unique(numbers[order], return_index=True)
    if len(used) > MOST_WINDOWS:
        raise InputError(f"window: it makes {count(len(used), 'run')}, and the limit is {MOST_WINDOWS:,}")
    return zip((first + used * seconds).tolist(), np.split(order, bounds[1:]), strict=True)
