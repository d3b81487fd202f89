"""What a table's timestamps and rounded times can tell, and what they cannot."""

import math
from typing import NamedTuple

import numpy as np

from rrbstats.readers.tables.cells import EARLIEST, LATEST
from rrbstats.readers.tables.columns import Mask
from rrbstats.runs import Caveat
from rrbstats.stats import Floats

MINUTE, HOUR, DAY, YEAR = 60, 3600, 86_400, 31_536_000
# A run's length is off by up to one step of its clock.
FEWEST_STEPS, AMPLE_STEPS = 10, 100

_COARSE = "Timestamps are whole seconds or minutes (in k6, unless K6_CSV_TIME_FORMAT=unix_milli) and a run spans under"
NO_THROUGHPUT = Caveat("coarse_clock", f"{_COARSE} {FEWEST_STEPS} of them, so it has no throughput.")
ROUGH_THROUGHPUT = Caveat("coarse_clock", f"{_COARSE} {AMPLE_STEPS} of them, so its throughput may be off by over 1%.")
ROUGH_TIMES = Caveat("coarse_clock", "Most request times are 0, 1 or 2 in their last digit, which can hide a change.")
IDLE_GAP = Caveat("idle_gap", "The timestamps have a long gap with no request under way, which lowers throughput.")


class Span(NamedTuple):
    """When a run began, in Unix seconds, and how long it took; None for what cannot be told."""

    started: float | None = None
    seconds: float | None = None
    caveats: tuple[Caveat, ...] = ()


def span_of(starts: Floats, latencies: Floats, step: float) -> Span:
    """Measure requests in order of `starts`, on a clock that moves by `step`."""
    started = float(starts[0]) if EARLIEST < starts[0] < LATEST else None
    begins = starts - starts[0]
    busy_until = np.maximum.accumulate(begins + latencies)
    seconds = float(busy_until[-1])
    if seconds < FEWEST_STEPS * step:
        return Span(started, None, (NO_THROUGHPUT,))

    caveats = (ROUGH_THROUGHPUT,) if seconds < AMPLE_STEPS * step else ()
    gap = (begins[1:] - busy_until[:-1]).max(initial=0)
    # A test may pause between requests, so a gap must also be far longer than their usual spacing.
    is_idle = gap > max(5, step, 0.01 * seconds, 20 * (seconds - gap) / len(begins))
    return Span(started, seconds, (*caveats, IDLE_GAP) if is_idle else caveats)


def step_of_timestamps(moments: Floats) -> float:
    """Return a minute or a second if all timestamps are whole ones, else 0."""
    if len(moments) < 2 or (moments[:1000] % 1).any():
        return 0
    return 1 if (moments % MINUTE).any() else MINUTE


def step_of_times(latencies: Floats, unit: float) -> float:
    """Return the seconds that the last digit of request times stands for, or 0 if there are many digits."""
    for decimals in range(5):
        step: float = unit / 10**decimals
        steps = latencies[:1000] / step
        if np.allclose(steps, steps.round(), rtol=0, atol=1e-6):
            return step
    return 0


def never_set(moments: Floats) -> Mask:
    """Find the zeros among Unix times. Written as local dates, they are up to a day off."""
    return (moments < DAY) & bool(moments.max() > EARLIEST)


def strays(starts: Floats) -> Mask:
    """Find, among a run's sorted `starts`, the few that lie far from all the rest."""
    few = math.ceil(len(starts) / 100) if len(starts) >= 5 else 0
    usual_span = starts[-1 - few] - starts[few]
    reach = min(max(10 * usual_span, HOUR), YEAR)
    distances: Floats = np.abs(starts - starts[len(starts) // 2])
    return distances > float(reach)
