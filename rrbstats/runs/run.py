"""A run: one boot of a server, or one process of a benchmark. It is the unit of evidence."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rrbstats.errors import InputError
from rrbstats.runs.metrics import Metric, metric_named
from rrbstats.runs.quantities import QUANTITIES, REQUEST, Quantity, known_quantities
from rrbstats.runs.requests import Requests
from rrbstats.stats import Floats
from rrbstats.stats.bootstrap import Pool
from rrbstats.stats.sequential import SequentialDesign

Value = str | int | float | bool | None
Class = TypeVar("Class", bound=type[Any])

# The cause of a key that names a configuration, and so explains any other difference.
ANY_CAUSE = "*"


class Caveat(NamedTuple):
    """A reason for doubt.

    Attributes
    ----------
    code
        A stable name, such as "run_order". docs/caveats.md lists them.
    message
        What was seen, and what to do about it.

    Examples
    --------
    >>> [caveat] = rrbstats.compare([9.1, 9.3], [8.4, 8.6], metric="time").caveats
    >>> caveat.code
    'too_few_runs'
    """

    code: str
    message: str


class Round(NamedTuple):
    """Runs of one round were recorded back to back, in shuffled order."""

    recording: str
    number: int


class Goal(NamedTuple):
    """What a recording that stops early waits for: a gate's ruling if there is a limit, otherwise a verdict."""

    metric: str | None = None
    margin: float = 0.01
    max_regression: float | None = None


class Totals(NamedTuple):
    """What a summary says of its requests: how many succeeded, and a rate to which their number is in proportion."""

    answers: int
    pace: float | None = None


def _taking_parts_of_requests(cls: Class) -> Class:
    """Keep `Run(request_counts=..., thread_sizes=...)` working, which release 0.1 has for `requests`."""
    plain_init = cls.__init__

    @wraps(plain_init)
    def init(self: Any, **fields: Any) -> None:
        for keyword, part in (("request_counts", "counts"), ("thread_sizes", "thread_sizes")):
            if keyword in fields:
                fields["requests"] = replace(fields.get("requests", Requests()), **{part: fields.pop(keyword)})
        plain_init(self, **fields)

    cls.__init__ = init
    return cls


@_taking_parts_of_requests
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Run:
    """One run's measurements and circumstances, whatever format they came in.

    Attributes
    ----------
    samples
        Values by quantity ("request", "throughput", ...), in seconds, requests a second and bytes.
        A quantity that the run lacks has no entry.
    requests
        The timed requests that succeeded. Their `times` are ``samples["request"]``, which leads.
    own_quantities
        Those of its quantities that its file or the user defines.
    pooled
        Quantities whose samples belong to several runs that can no longer be told apart.
    failures, redirects
        How many timed requests (or executions) failed, and how many were answered with a redirect.
    totals
        Where its file is a summary, and holds no request's own time.
    resolution
        The seconds to which its request times were rounded, where that is coarse enough to matter; otherwise 0.
    is_traffic
        Whether its requests are those of visitors, who decide how many there are.
    unrouted
        In a log, the share of the requests that were started and reached no controller.
    warmup
        Each load thread's request times before the timed ones.
    memory_trace
        Rows of seconds since launch, and bytes.
    gc_stats
        With `ruby_stats`, the `GC.stat` of each process that served requests, when they had ended.
    path, fingerprint
        Its file, and a digest by which a copy is known.
    settings, environment
        Keys to select by. An absent key that starts with "env-" is an unset variable.
    causes
        For each key that can affect speed, what a difference in it may be put down to.
    benchmark
        Its name within a suite.
    part_of
        Where a table's `run` columns cut a boot into its endpoints, what those pieces have in common.
    is_baseline
        Whether its author listed this configuration first.
    caveats
        What its file alone gives reason to doubt.
    started, position
        When the run was made, in Unix seconds, and its place among the runs of its file, where known.
    number
        Which run of its benchmark or its table it is, from 1, where `position` does not say.
    seconds
        Machine time that the run took, where known.
    round, design, goal
        For the recorder's runs: the round that pairs it with others, and any rule for stopping early.
    schedule
        "turns" or "duet" if it shared the machine with the other runs of its round; otherwise "rounds".
    waiting, background
        The share of its wall time spent waiting, and of its CPU time spent with no request; 0 where unknown.

    Examples
    --------
    >>> [run, *others] = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit"))
    >>> run.keys["round"], len(run.requests.times)
    (1, 320)
    """

    samples: Mapping[str, Floats]
    requests: Requests = field(default_factory=Requests)
    own_quantities: tuple[Quantity, ...] = ()
    pooled: frozenset[str] = frozenset()
    failures: int = 0
    redirects: int = 0
    totals: Totals | None = None
    resolution: float = 0
    is_traffic: bool = False
    unrouted: float = 0
    warmup: Sequence[Floats] = ()
    memory_trace: Floats | None = None
    gc_stats: Sequence[Mapping[str, float]] = ()

    path: Path | None = None
    fingerprint: str | None = None
    settings: Mapping[str, Value] = field(default_factory=dict)
    environment: Mapping[str, Value] = field(default_factory=dict)
    causes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    benchmark: str | None = None
    part_of: Hashable = None
    is_baseline: bool = False
    caveats: tuple[Caveat, ...] = ()

    started: float | None = None
    position: int | None = None
    number: int | None = None
    seconds: float | None = None
    round: Round | None = None
    design: SequentialDesign | None = None
    goal: Goal = field(default_factory=Goal)
    schedule: str = "rounds"
    waiting: float = 0
    background: float = 0

    def __post_init__(self) -> None:
        times = self.samples.get(REQUEST.name)
        if times is None:
            object.__setattr__(self, "requests", Requests(endpoints=self.requests.endpoints))
        elif times is not self.requests.times:
            object.__setattr__(self, "requests", replace(self.requests, times=times))

    def __repr__(self) -> str:
        return f"<Run {self.name}>"

    @property
    def name(self) -> str:
        """Its file's name and, where the file holds several runs, its number."""
        parts = []
        if self.path:
            parts.append(self.path.name)
        if self.number is not None:
            parts.append(f"run {self.number} of {self.benchmark}" if self.benchmark else f"run {self.number}")
        elif self.position is not None:
            parts.append(f"run {self.position + 1}")
        return ", ".join(parts) or "unnamed"

    @cached_property
    def keys(self) -> dict[str, Value]:
        """Settings and environment together; as in RRB, a setting wins."""
        environment = {key: value for key, value in self.environment.items() if key not in self.settings}
        return {**self.settings, **environment}

    @property
    def workload(self) -> str | None:
        """Its benchmark, unless that is the configuration itself, as with commands timed against each other."""
        configurations = [self.keys.get(key) for key, causes in self.causes.items() if ANY_CAUSE in causes]
        if self.benchmark in configurations:
            return None
        return self.benchmark

    @property
    def threads(self) -> list[Floats]:
        """Each load thread's request times, in time order."""
        return self.requests.threads

    @property
    def thread_sizes(self) -> tuple[int, ...]:
        """Short for ``requests.thread_sizes``."""
        return self.requests.thread_sizes

    @property
    def request_counts(self) -> Floats | None:
        """Short for ``requests.counts``."""
        return self.requests.counts

    def counts(self, quantity: str) -> Floats | None:
        """Return how many samples each value of a quantity stands for.

        Parameters
        ----------
        quantity
            A key of `samples`.

        Returns
        -------
        numpy.ndarray or None
            None unless the file holds a histogram.

        Examples
        --------
        >>> print(Run(samples={"request": np.array([0.1, 0.3])}).counts("request"))
        None
        """
        return self.requests.counts if quantity == REQUEST.name else None

    def size(self, quantity: str) -> int:
        """Count the samples of a quantity.

        Parameters
        ----------
        quantity
            Such as "request".

        Returns
        -------
        int
            Zero if the run lacks it.

        Examples
        --------
        >>> Run(samples={"request": np.array([0.1, 0.3])}).size("request")
        2
        """
        counts = self.counts(quantity)
        if counts is not None:
            return int(counts.sum())
        return len(self.samples.get(quantity, ()))

    def value(self, metric: Metric | str) -> float:
        """Compute a metric over this run's own samples.

        Parameters
        ----------
        metric
            A name such as "request_p99", or the `metric` of a result's row.

        Returns
        -------
        float
            In seconds, requests a second or bytes.

        Examples
        --------
        >>> Run(samples={"request": np.array([1.0, 3.0])}).value("request_p50")
        2.0
        """
        if not isinstance(metric, Metric):
            metric = metric_named(metric, self.own_quantities)
        quantity = metric.quantity.name
        if quantity not in self.samples:
            raise InputError(f"metric: {self.name} has no {metric.quantity.noun}")
        if metric.percentile is not None:
            return float(pool([self], quantity).percentiles([metric.percentile])[0])
        return self._means[quantity]

    @cached_property
    def _means(self) -> dict[str, float]:
        return {name: float(np.average(values, weights=self.counts(name))) for name, values in self.samples.items()}


def own_quantities(runs: Iterable[Run]) -> list[Quantity]:
    found: dict[str, Quantity] = {}
    for run in runs:
        declared = {quantity.name: quantity for quantity in run.own_quantities}
        usual = {name: QUANTITIES[name] for name in run.samples if name in QUANTITIES}
        for quantity in (usual | declared).values():
            first = found.setdefault(quantity.name, quantity)
            if first is not quantity and first != quantity:
                raise InputError(f"metric: the runs give {quantity.name!r} different units or directions")
    return [quantity for name, quantity in found.items() if quantity is not QUANTITIES.get(name)]


def quantities_of(runs: Sequence[Run]) -> list[Quantity]:
    """Return what any of the runs measured, in the order of a result's rows."""
    held = {name for run in runs for name in run.samples}
    return [quantity for name, quantity in known_quantities(own_quantities(runs)).items() if name in held]


def has_endpoints(run: Run, quantity: Quantity) -> bool:
    """Tell whether each request has its endpoint, and its own value of a quantity."""
    endpoints = run.requests.endpoints
    return quantity.per_request and bool(endpoints) and run.size(quantity.name) == len(endpoints or ())


def has_percentiles(runs: Sequence[Run], quantity: Quantity) -> bool:
    """Tell whether percentiles of a quantity mean anything, which those of a mean over requests do not."""
    if quantity.is_distribution or not quantity.per_request:
        return True
    return all(run.size(quantity.name) > 1 for run in having(runs, quantity.name))


def per_request_quantity(runs: Sequence[Run]) -> Quantity | None:
    """Return what the runs know of each request: its time or, from a duet, its CPU time."""
    for quantity in QUANTITIES.values():
        if (
            quantity.per_request
            and quantity.is_speed
            and having(runs, quantity.name)
            and has_percentiles(runs, quantity)
        ):
            return quantity
    return None


def answers(run: Run) -> int:
    """Count the timed requests that succeeded."""
    if run.totals:
        return run.totals.answers
    quantity = per_request_quantity([run])
    return run.size(quantity.name) if quantity else 0


def having(runs: Sequence[Run], quantity: str) -> list[Run]:
    return [run for run in runs if quantity in run.samples]


def pool(runs: Sequence[Run], quantity: str) -> Pool:
    """Pool a quantity that every one of `runs` has."""
    samples = [run.samples[quantity] for run in runs]
    if all(run.counts(quantity) is None for run in runs):
        return Pool(samples)
    counts = []
    for run in runs:
        own = run.counts(quantity)
        counts.append(np.ones(run.size(quantity)) if own is None else own)
    return Pool(samples, counts)


def clock(runs: Sequence[Run]) -> Floats | None:
    """Return numbers that put `runs` in time order, or None where nothing says when they were made."""
    if all(run.started is not None for run in runs):
        return np.array([run.started for run in runs], dtype=float)
    in_one_file = all(run.path and run.path == runs[0].path for run in runs)
    if in_one_file and all(run.position is not None for run in runs):
        return np.array([run.position for run in runs], dtype=float)
    return None
