"""The timed requests of a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rrbstats.stats import Floats, Integers

UNKNOWN_ENDPOINT = "(unknown)"


@dataclass(frozen=True, eq=False)
class EndpointColumn:
    """Each good request's endpoint, as an index into `names`; and by name, the failures and the redirects."""

    names: Sequence[str]
    indices: Integers
    failures: Mapping[str, int] = field(default_factory=dict)
    redirects: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, endpoints: Iterable[str]) -> "EndpointColumn":
        places: dict[str, int] = {}
        indices = [places.setdefault(name, len(places)) for name in endpoints]
        return cls(list(places), np.array(indices, dtype=np.intp))

    def __len__(self) -> int:
        return len(self.indices)

    def counts(self) -> dict[str, int]:
        """Return the number of requests of each endpoint that has any."""
        return {self.names[index]: count for index, count in enumerate(np.bincount(self.indices).tolist()) if count}

    def split(self, values: Floats) -> dict[str, Floats]:
        """Divide one value a request among the endpoints that have any."""
        order = np.argsort(self.indices, kind="stable")
        used, firsts = np.unique(self.indices[order], return_index=True)
        parts = np.split(values[order], firsts[1:])
        return {self.names[index]: part for index, part in zip(used.tolist(), parts, strict=False)}

    def totals(self, values: Floats) -> dict[str, tuple[int, float]]:
        """Return each endpoint's number of requests, and the sum of their values."""
        counts, sums = np.bincount(self.indices), np.bincount(self.indices, values)
        used = np.flatnonzero(counts).tolist()
        return {self.names[index]: (int(counts[index]), float(sums[index])) for index in used}


@dataclass(frozen=True, eq=False)
class Requests:
    """The requests of one run that succeeded, after its warmup.

    Attributes
    ----------
    times
        In seconds.
    counts
        How many requests each time stands for, where the file holds a histogram.
    thread_sizes
        How the times divide into load threads, each in time order. Empty where the order is lost.
    endpoints
        In the order of the times, and of any other quantity of which each request has its own value.
    mix
        The number of requests of each endpoint, where it is not known which was which.
    weights
        What each request counts for, in a copy of the run that is compared at another mix of endpoints.
    """

    times: Floats = field(default_factory=lambda: np.empty(0))
    counts: Floats | None = None
    thread_sizes: tuple[int, ...] = ()
    endpoints: EndpointColumn | None = None
    mix: Mapping[str, int] = field(default_factory=dict)
    weights: Floats | None = None

    @property
    def threads(self) -> list[Floats]:
        if not self.thread_sizes:
            return []
        return np.split(self.times, np.cumsum(self.thread_sizes)[:-1])
