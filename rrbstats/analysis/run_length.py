"""Whether shorter runs, and so more boots, would give a narrower interval in the same time."""

import math
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.pairing import Sides
from rrbstats.runs import Run
from rrbstats.runs.metrics import Metric
from rrbstats.runs.run import per_request_quantity

FEWEST_ROUNDS = 5
FEWEST_REQUESTS = 16
MOST_SHORTENING = 4
# The advice is given if it would save a fifth of the time.
LEAST_SAVING = 0.2


class ShorterRuns(NamedTuple):
    """Runs of `requests` would need `saving` less time, since a boot's own luck is `boots_share` of the variance."""

    requests: int
    boots_share: float
    saving: float


def shorter_runs(sides: Sides, metric: Metric) -> ShorterRuns | None:
    """The two halves of a run share its boot's luck, so they differ only by the noise that a longer run averages."""
    quantity = per_request_quantity(sides.runs)
    if not (sides.paired and quantity and metric.quantity.is_speed and metric.percentile is None):
        return None
    sizes = {run.size(quantity.name) for run in sides.runs}
    if len(sides.a) < FEWEST_ROUNDS or min(sizes) < 2 * FEWEST_REQUESTS or not all(run.seconds for run in sides.runs):
        return None
    a, b = (np.array([_halves(run, quantity.name) for run in side]) for side in (sides.a, sides.b))
    if min(a.min(), b.min()) <= 0:
        return None
    first, second = np.log(b / a).T
    whole, of_requests = np.var((first + second) / 2, ddof=1), np.var((first - second) / 2, ddof=1)
    if not whole > of_requests:
        return None
    boots_share = float(1 - of_requests / whole)
    timed = [run.samples[quantity.name].sum() / max(1, len(run.thread_sizes)) for run in sides.runs]
    timed_share = min(0.99, math.fsum(timed) / math.fsum(run.seconds or 0 for run in sides.runs))

    def cost(requests: int) -> float:
        """Return the time for the same precision, relative to now: that of a round, times a round's variance."""
        length = requests / min(sizes)
        return (1 - timed_share + timed_share * length) * (boots_share + (1 - boots_share) / length)

    choices = [min(sizes) // factor for factor in range(2, MOST_SHORTENING + 1)]
    best = min((requests for requests in choices if requests >= FEWEST_REQUESTS), key=cost)
    return ShorterRuns(best, boots_share, 1 - cost(best)) if 1 - cost(best) >= LEAST_SAVING else None


def _halves(run: Run, quantity: str) -> list[float]:
    return [float(half.mean()) for half in np.array_split(run.samples[quantity], 2)]
