"""The timed requests of a run."""

from dataclasses import dataclass, field

import numpy as np

from rrbstats.stats import Floats

REDIRECTS = (301, 302, 303, 307, 308)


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
    """

    times: Floats = field(default_factory=lambda: np.empty(0))
    counts: Floats | None = None
    thread_sizes: tuple[int, ...] = ()

    @property
    def threads(self) -> list[Floats]:
        if not self.thread_sizes:
            return []
        return np.split(self.times, np.cumsum(self.thread_sizes)[:-1])
