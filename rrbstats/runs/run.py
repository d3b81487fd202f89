"""A run: one boot of a server, or one process of a benchmark. It is the unit of evidence."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rrbstats.errors import InputError
from rrbstats.runs.findings import Caveat
from rrbstats.runs.metrics import Metric, metric_named
from rrbstats.runs.parts import (
    ANY_CAUSE,
    Configuration,
    Goal,
    Load,
    Origin,
    Recording,
    Round,
    Schedule,
    Totals,
    Value,
)
from rrbstats.runs.profiles import Profile
from rrbstats.runs.quantities import QUANTITIES, REQUEST, Quantity, known_quantities
from rrbstats.runs.requests import Requests
from rrbstats.runs.shortcuts import Shortcut
from rrbstats.stats import Floats
from rrbstats.stats.bootstrap import Pool
from rrbstats.stats.sequential import SequentialDesign


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Run:
    """One run's measurements and circumstances, whatever format they came in.

    The usual fields of its parts can be read directly: ``run.path`` is ``run.origin.path``.

    Attributes
    ----------
    samples
        Values by quantity ("request", "throughput", ...), in seconds, requests a second and bytes.
        A quantity that the run lacks has no entry.
    own_quantities
        Those of its quantities that its file or the user defines.
    pooled
        Quantities whose samples belong to several runs that can no longer be told apart.
    warmup
        Each load thread's request times before the timed ones.
    memory_trace
        Rows of seconds since launch, and bytes.
    gc_stats
        With `ruby_stats`, the `GC.stat` of each process that served requests, when they had ended.
    requests
        The timed requests that succeeded. Their `times` are ``samples["request"]``, which leads.
    load
        How its requests ended: `failures`, `redirects`, and the lines that were `left_out`.
    origin
        Where it was read from: its `path`, and its `position` in that file.
    configuration
        What was run: its `settings`, `environment` and `benchmark`.
    recording
        How it was made: when it `started`, its `round` and its `schedule`.
    profile
        Where its time went: its `queries` and `stacks`.

    Examples
    --------
    >>> [run, *others] = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit"))
    >>> run.keys["round"], len(run.requests.times)
    (1, 320)
    """

    samples: Mapping[str, Floats]
    own_quantities: tuple[Quantity, ...] = ()
    pooled: frozenset[str] = frozenset()
    warmup: Sequence[Floats] = ()
    memory_trace: Floats | None = None
    gc_stats: Sequence[Mapping[str, float]] = ()
    requests: Requests = field(default_factory=Requests)
    load: Load = field(default_factory=Load)
    origin: Origin = field(default_factory=Origin)
    configuration: Configuration = field(default_factory=Configuration)
    recording: Recording = field(default_factory=Recording)
    profile: Profile = field(default_factory=Profile)

    thread_sizes = Shortcut[tuple[int, ...]]("requests")
    failures = Shortcut[int]("load")
    redirects = Shortcut[int]("load")
    totals = Shortcut[Totals | None]("load")
    resolution = Shortcut[float]("load")
    is_traffic = Shortcut[bool]("load")
    path = Shortcut[Path | None]("origin")
    fingerprint = Shortcut[str | None]("origin")
    position = Shortcut[int | None]("origin")
    number = Shortcut[int | None]("origin")
    part_of = Shortcut[Hashable]("origin")
    caveats = Shortcut[tuple[Caveat, ...]]("origin")
    settings = Shortcut[Mapping[str, Value]]("configuration")
    environment = Shortcut[Mapping[str, Value]]("configuration")
    causes = Shortcut[Mapping[str, tuple[str, ...]]]("configuration")
    benchmark = Shortcut[str | None]("configuration")
    is_baseline = Shortcut[bool]("configuration")
    started = Shortcut[float | None]("recording")
    seconds = Shortcut[float | None]("recording")
    round = Shortcut[Round | None]("recording")
    design = Shortcut[SequentialDesign | None]("recording")
    goal = Shortcut[Goal]("recording")
    schedule = Shortcut[Schedule]("recording")
    waiting = Shortcut[float]("recording")
    background = Shortcut[float]("recording")

    def __post_init__(self) -> None:
        times = self.samples.get(REQUEST.name)
        if times is None:
            object.__setattr__(
                self, "requests", Requests(endpoints=self.requests.endpoints, weights=self.requests.weights)
            )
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
    def has_planned_count(self) -> bool:
        """Whether a load test chose its number of requests. Visitors did not, and a histogram may hold made-up ones."""
        return not (self.is_traffic or self.load.is_filtered) and self.requests.counts is None

    @property
    def threads(self) -> list[Floats]:
        """Each load thread's request times, in time order."""
        return self.requests.threads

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
        weights = self.requests.weights
        if weights is not None and len(weights) == len(self.samples.get(quantity, ())):
            return weights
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
            return round(float(counts.sum()))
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
    return run.size(quantity.name) if quantity else len(run.requests.endpoints or ())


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
