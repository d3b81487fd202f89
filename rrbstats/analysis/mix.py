"""Whether the sides asked for the same endpoints as often. More quick pages look like a faster server."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.answers import shares_differ
from rrbstats.analysis.pairing import Sides
from rrbstats.runs import Run
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.run import has_endpoints, per_request_quantity
from rrbstats.stats.intervals import Estimate, contrast

MATERIAL_EFFECT = 0.01
# A mix that is drawn at random differs by chance, which the spread between runs allows for already.
MIX_LEVEL = 0.01
# With less in common the endpoints are named differently, which says nothing about the mix.
LEAST_COMMON_SHARE = 0.2


class Mix(NamedTuple):
    """The change in a quantity's mean as it was seen, and as it would be with the baseline's mix on both sides."""

    quantity: Quantity
    seen: float
    adjusted: float

    @property
    def effect(self) -> float:
        """The change that the mix makes by itself."""
        return (1 + self.seen) / (1 + self.adjusted) - 1

    @property
    def hides_a_loss(self) -> bool:
        if self.quantity.higher_is_better:
            return self.adjusted < 0 < self.effect
        return self.effect < 0 < self.adjusted

    @property
    def could_explain_change(self) -> bool:
        return abs(self.effect) > abs(self.seen) / 2


class Tally:
    """The requests of some runs, and the sum of a quantity over them, by endpoint."""

    def __init__(self, runs: Sequence[Run], quantity: Quantity) -> None:
        self.of_runs = [
            run.requests.endpoints.totals(run.samples[quantity.name]) for run in runs if run.requests.endpoints
        ]
        self.requests: Counter[str] = Counter()
        self.sums: dict[str, float] = {}
        for totals in self.of_runs:
            for name, (requests, total) in totals.items():
                self.requests[name] += requests
                self.sums[name] = self.sums.get(name, 0) + total

    def mean(self, name: str) -> float:
        return self.sums[name] / self.requests[name]

    def overall_mean(self) -> float:
        return sum(self.sums.values()) / self.requests.total()

    def share_of(self, names: Sequence[str]) -> float:
        return sum(self.requests[name] for name in names) / self.requests.total()

    def cost_of_mixes(self, costs: dict[str, float]) -> Estimate:
        """Return each run's mean if every request took what `costs` gives its endpoint."""
        means = []
        for totals in self.of_runs:
            weights = [requests for requests, _ in totals.values()]
            means.append(np.average([costs[name] for name in totals], weights=weights))
        return Estimate.mean_of(np.array(means))


def unseen_mix_differs(sides: Sides) -> bool:
    """Tell whether the mixes differ, where only counts by endpoint are known and the effect cannot be worked out."""
    if not any(run.requests.mix for run in sides.runs):
        return False
    a, b = _counts(sides.a), _counts(sides.b)
    if not (a and b):
        return False
    ours, theirs = a.total(), b.total()
    return any(shares_differ(a[name] / ours, ours, b[name] / theirs, theirs, MATERIAL_EFFECT) for name in a | b)


def _counts(runs: Sequence[Run]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for run in runs:
        counts.update(run.requests.endpoints.counts() if run.requests.endpoints else run.requests.mix)
    return counts


def unequal_mix(sides: Sides, of: Quantity) -> Mix | None:
    """Return the effect of the sides' mixes on a quantity, if it is material and beyond chance."""
    quantity: Quantity | None = of
    if of.is_speed and not all(has_endpoints(run, of) for run in sides.runs):
        quantity = per_request_quantity(sides.runs)
    if quantity is None:
        return None
    ours, theirs = ([run for run in side if has_endpoints(run, quantity)] for side in (sides.a, sides.b))
    if not (ours and theirs):
        return None
    a, b = Tally(ours, quantity), Tally(theirs, quantity)
    common = [name for name in a.requests if name in b.requests]
    if max(a.share_of(common), b.share_of(common)) < LEAST_COMMON_SHARE:
        return None
    before, after = (sum(a.requests[name] * side.mean(name) for name in common) for side in (a, b))
    if not (before and after):
        return None
    ratio = after / before
    mix = Mix(quantity, seen=b.overall_mean() / a.overall_mean() - 1, adjusted=ratio - 1)
    if abs(mix.effect) <= MATERIAL_EFFECT:
        return None
    costs = {name: b.mean(name) / ratio for name in b.requests} | {name: a.mean(name) for name in a.requests}
    found = contrast(a.cost_of_mixes(costs), b.cost_of_mixes(costs))
    could_be_chance = found.p_value >= MIX_LEVEL or abs(found.change) <= MATERIAL_EFFECT
    return None if could_be_chance else mix
