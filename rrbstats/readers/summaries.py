"""A load tool's summary as a run. It holds a few figures, and no request's own time."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from rrbstats.errors import InputError
from rrbstats.readers.fields import LARGEST_VALUE, present
from rrbstats.runs import Caveat, Configuration, Load, Origin, Recording, Run
from rrbstats.runs.quantities import printed_time

# Seconds by percentile, with None for the mean and 100 for the longest.
Times = Mapping[float | None, float]
Figure = Annotated[float, Meta(ge=0, le=LARGEST_VALUE)]
Count = Annotated[int, Meta(ge=0, le=10**15)]

CONTRADICTORY_TIMES = Caveat(
    "contradictory_times", "A report's times cannot all be true (they are zero or out of order), so some are not used."
)
# Tools round each figure by itself, so one may slightly pass the next.
_ROUNDING = 1.01


def summary_run(
    rate: float, times: Times, load: Load, configuration: Configuration, caveats: tuple[Caveat, ...] = ()
) -> Run:
    """`rate` is of all requests: those in `load.totals` and those that failed."""
    good = load.totals.answers if load.totals else 0
    requests = good + load.failures
    if not requests:
        raise InputError("it reports no request")
    usable = _possible(times, load.resolution) if good else {}
    if good and len(usable) < len(times):
        caveats += (CONTRADICTORY_TIMES,)
    printed = {printed_time(percent): time for percent, time in usable.items() if percent not in (0, 100)}
    samples = present(throughput=rate * good / requests, error_rate=1 - good / requests)
    return Run(
        samples=samples | present(**{quantity.name: time for quantity, time in printed.items()}),
        own_quantities=tuple(printed),
        load=load,
        origin=Origin(caveats=caveats),
        configuration=configuration,
        recording=Recording(seconds=requests / rate if rate else None),
    )


def _possible(times: Times, resolution: float) -> Times:
    """Percentiles rise, and no request takes no time. They come from one histogram, so one wrong one spoils all."""
    percents = sorted(percent for percent in times if percent is not None)
    rising = all(times[low] <= _ROUNDING * times[high] for low, high in pairwise(percents))
    positive = resolution > 0 or all(times[percent] for percent in percents if percent)
    mean = {None: times[None]} if times.get(None) else {}
    return mean | {percent: times[percent] for percent in percents if rising and positive}
