"""A metric is one statistic of a quantity: a row of a result."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from rrbstats.errors import InputError, suggest
from rrbstats.runs.quantities import REQUEST, Phrase, Quantity, known_quantities

_NAME = re.compile(r"(?P<quantity>.*?)(_mean|_p(?P<percentile>\d+(\.\d+)?))?", re.DOTALL)


@dataclass(frozen=True)
class Metric:
    """A percentile of a quantity's pooled samples or, without one, the mean of its per-run means.

    Attributes
    ----------
    quantity
        What is measured, with its `unit` and whether `higher_is_better`.
    percentile
        From 0 to 100, or None for the mean.
    name, noun
        Such as "request_p99" and "p99 request time".
    """

    quantity: Quantity
    percentile: float | None = None

    @property
    def name(self) -> str:
        if self.percentile is not None:
            return f"{self.quantity.name}_p{self.percentile:.10g}"
        if self.quantity.is_distribution:
            return f"{self.quantity.name}_mean"
        return self.quantity.name

    @property
    def noun(self) -> str:
        if self.percentile is not None:
            return f"p{self.percentile:.10g} {self.quantity.noun}"
        if self.quantity.is_distribution:
            return f"mean {self.quantity.noun}"
        return self.quantity.noun

    @property
    def phrase(self) -> Phrase:
        """The words for a change in it."""
        if self.percentile is None and self.quantity.phrase:
            return self.quantity.phrase
        return Phrase("has", "higher", "lower", self.noun)

    @property
    def is_extreme(self) -> bool:
        """Whether it is a minimum or a maximum, about which the bootstrap says nothing true."""
        return self.percentile in (0, 100)

    @property
    def is_failure_rate(self) -> bool:
        """Whether it is the mean share of work that failed."""
        return self.quantity.counts_failures and self.percentile is None


def metric_named(name: str, own: Sequence[Quantity] = ()) -> Metric:
    """Parse a name such as "throughput", "request_mean" or "request_p99.9". `own` are the runs' own quantities."""
    known = known_quantities(own)
    if str(name) in known:
        return Metric(known[name])
    match = _NAME.fullmatch(in_full(str(name), REQUEST))
    if match and match["quantity"] in known:
        quantity = known[match["quantity"]]
        if match["percentile"] is None:
            return Metric(quantity)
        if float(match["percentile"]) <= 100:
            return Metric(quantity, float(match["percentile"]))
    names = [metric.name for metric in usual_metrics(known, own=own)]
    raise InputError(f"metric: {name!r} is unknown. {suggest(str(name), names)}")


def in_full(name: str, of_requests: Quantity) -> str:
    """Spell out "median", "mean" and "p99.9", which are of requests unless they name another quantity."""
    name = re.sub(r"(?<![^_])median$", "p50", name)
    return f"{of_requests.name}_{name}" if re.fullmatch(r"mean|p\d+(\.\d+)?", name) else name


def usual_metrics(
    quantities: Collection[str], percentiles: Iterable[float] | None = None, own: Sequence[Quantity] = ()
) -> list[Metric]:
    """Return the metrics of a result table, the one that decides by default first."""
    metrics = []
    for quantity in known_quantities(own).values():
        if quantity.name not in quantities:
            continue
        statistics = quantity.statistics
        if quantity.per_request and percentiles is not None:
            statistics = (None, *sorted(set(percentiles)))
        metrics += [Metric(quantity, percentile) for percentile in statistics]
    return metrics
