"""Checks that the sides served the same endpoints, as far as weighting cannot make up for it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbstats.analysis.checks.evidence import Evidence
from rrbstats.analysis.endpoint_mix import counts_by_run, requests_by_endpoint
from rrbstats.analysis.pairing import Sides
from rrbstats.runs import Run
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import Quantity
from rrbstats.runs.requests import UNKNOWN_ENDPOINT
from rrbstats.runs.run import has_endpoints, per_request_quantity
from rrbstats.stats.intervals import Estimate, contrast
from rrbstats.stats.patterns import shares_differ

MATERIAL_EFFECT = 0.01
# A mix that is drawn at random differs by chance, which the spread between runs allows for already.
EFFECT_LEVEL = 0.01
# With less in common the endpoints are named differently, which says nothing about the mix.
LEAST_COMMON_SHARE = 0.2
# An endpoint is lost when it has under five answers, and under a fifth of those expected.
FEWEST_ANSWERS, KEPT_SHARE, LOST_LEVEL = 5, 0.2, 0.05
# Two days' traffic differs by less than this factor, at an endpoint with this share of the time. A larger move may
# mean that its slow requests are gone, and weighting those that remain would hide that.
LARGEST_MOVE, MATERIAL_TIME = 2.5, 0.03
DIFFERENT = "the sides have different mixes of endpoints"


def lost_endpoints(evidence: Evidence) -> Iterator[Finding]:
    ours, theirs = requests_by_endpoint(evidence.sides.a), requests_by_endpoint(evidence.sides.b)
    if not _are_named_alike(ours, theirs):
        return
    by_run = counts_by_run(evidence.sides.a)
    runs_with = Counter(name for counts in by_run for name in counts)
    growth = theirs.total() / ours.total()
    for name, requests in ours.items():
        expected = requests * growth
        is_gone = expected >= FEWEST_ANSWERS and theirs[name] < min(FEWEST_ANSWERS, KEPT_SHARE * expected)
        if not is_gone or name == UNKNOWN_ENDPOINT or runs_with[name] <= len(by_run) / 2:
            continue
        # A load test asks for what it is told to. Among visitors' many rare endpoints, some vanish by chance.
        is_planned = runs_with[name] == len(by_run) and not evidence.sides.a[0].is_traffic
        if is_planned or special.bdtr(theirs[name], requests + theirs[name], growth / (1 + growth)) < LOST_LEVEL / len(
            ours
        ):
            message = f"{evidence.candidate} has next to no good answers from {name}."
            yield finding("lost_endpoints", message, scope=f"endpoint:{name}")


class _Mix(NamedTuple):
    """The change in a quantity's mean as it was seen, and as it would be with the baseline's mix on both sides."""

    seen: float
    adjusted: float

    @property
    def effect(self) -> float:
        return (1 + self.seen) / (1 + self.adjusted) - 1


def unequal_mix(evidence: Evidence) -> Iterator[Finding]:
    sides = evidence.sides
    if _counts_alone_differ(sides):
        message = "The sides have different mixes of endpoints, and the files do not say what each request took."
        found = finding("endpoint_mix", message, Effect.WITHHOLDS_VERDICT, DIFFERENT)
        yield from evidence.limited_to(lambda quantity: quantity.per_request, found)
        return
    for quantity in evidence.quantities:
        measured, weighted = quantity, sides.at_one_mix
        if quantity.is_speed and not all(has_endpoints(run, quantity) for run in sides.runs):
            # Throughput cannot be weighted, but request times show what the mix did to it.
            measured, weighted = per_request_quantity(sides.runs) or quantity, sides
        remaining = _mix_of(weighted, measured)
        is_deciding = quantity == evidence.metric.quantity
        mix = remaining or (_mix_of(sides, measured) if is_deciding and weighted is not sides else None)
        effect = _effect_of(remaining, measured)
        if not remaining and weighted is not sides and (moved := _moved_too_far(sides, measured)):
            seen = f"{moved[0]} went from {moved[1]:.1%} of the requests to {moved[2]:.1%}"
            message = f"The mixes of endpoints differ too much to even out: {seen}."
            scope = f"metric:{quantity.name}"
            yield finding("endpoint_mix", message, Effect.WITHHOLDS_VERDICT, seen, scope=scope, flatters=True)
        elif mix and (is_deciding or effect == Effect.WITHHOLDS_VERDICT):
            message = (
                f"The sides have different mixes of endpoints. The {Metric(measured).noun} changed by "
                f"{mix.seen:+.1%}; with the baseline's mix on both, by {mix.adjusted:+.1%}."
            )
            yield finding("endpoint_mix", message, effect, DIFFERENT, scope=f"metric:{quantity.name}")


def _moved_too_far(sides: Sides, quantity: Quantity) -> tuple[str, float, float] | None:
    """Return an endpoint that matters and whose share of the requests moved by a large factor, and both shares."""
    if not all(has_endpoints(run, quantity) for run in sides.runs):
        return None
    ours, theirs = requests_by_endpoint(sides.a), requests_by_endpoint(sides.b)
    means, sizes = _means_by_endpoint(sides.a, quantity), (ours.total(), theirs.total())
    overall = math.fsum(ours[name] * means[name] for name in ours) / sizes[0]
    for name in filter(theirs.get, ours):
        before, after = ours[name] / sizes[0], theirs[name] / sizes[1]
        least, most = sorted([before, after])
        matters = most * means[name] > MATERIAL_TIME * overall
        if matters and most > LARGEST_MOVE * least and shares_differ(before, sizes[0], after, sizes[1], 0):
            return name, before, after
    return None


def _effect_of(mix: _Mix | None, quantity: Quantity) -> Effect:
    """A mix that could explain half of the change withholds the verdict; one that could hide a loss, a pass."""
    if mix is None:
        return Effect.INFORMS
    if abs(mix.effect) > abs(mix.seen) / 2:
        return Effect.WITHHOLDS_VERDICT
    is_loss = min(mix) < 0 if quantity.higher_is_better else max(mix) > 0
    return Effect.BLOCKS_PASS if is_loss else Effect.INFORMS


def _mix_of(sides: Sides, quantity: Quantity) -> _Mix | None:
    """Return what the mixes do to a quantity's mean, if that is material and beyond chance."""
    a, b = ([run for run in side if has_endpoints(run, quantity)] for side in (sides.a, sides.b))
    ours, theirs = requests_by_endpoint(a), requests_by_endpoint(b)
    if ours == theirs or not _are_named_alike(ours, theirs):
        return None
    before, after = _means_by_endpoint(a, quantity), _means_by_endpoint(b, quantity)
    common = [name for name in ours if name in theirs]
    old_total, new_total = (math.fsum(ours[name] * means[name] for name in common) for means in (before, after))
    if not (old_total and new_total):
        return None
    # If every request took the candidate's mean for its endpoint, the sides would differ only by their mixes.
    prices = {name: mean * new_total / old_total for name, mean in before.items()} | after
    found = contrast(_price_of_mix(a, prices), _price_of_mix(b, prices))
    if found.p_value >= EFFECT_LEVEL or abs(found.change) <= MATERIAL_EFFECT:
        return None
    old_mean, new_mean = (np.mean([run.value(Metric(quantity)) for run in side]) for side in (a, b))
    ratio = float(new_mean / old_mean)
    return _Mix(seen=ratio - 1, adjusted=ratio / (1 + found.change) - 1)


def _means_by_endpoint(runs: Sequence[Run], quantity: Quantity) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    for run in runs:
        if column := run.requests.endpoints:
            for name, (_, total) in column.totals(run.samples[quantity.name]).items():
                sums[name] += total
    return {name: sums[name] / requests for name, requests in requests_by_endpoint(runs).items()}


def _price_of_mix(runs: Sequence[Run], prices: dict[str, float]) -> Estimate:
    means = []
    for run in runs:
        if column := run.requests.endpoints:
            by_index = np.array([prices.get(name, 0) for name in column.names])
            means.append(np.average(by_index[column.indices], weights=run.requests.weights))
    return Estimate.mean_of(np.array(means))


def _are_named_alike(ours: Counter[str], theirs: Counter[str]) -> bool:
    common = ours.keys() & theirs.keys()
    return any(sum(side[name] for name in common) > LEAST_COMMON_SHARE * side.total() for side in (ours, theirs))


def _counts_alone_differ(sides: Sides) -> bool:
    """Tell whether the mixes differ, where only counts by endpoint are known and the effect cannot be worked out."""
    if not any(run.requests.mix for run in sides.runs):
        return False
    a, b = (sum((Counter(run.requests.mix) for run in side), requests_by_endpoint(side)) for side in (sides.a, sides.b))
    ours, theirs = a.total(), b.total()
    if not (ours and theirs):
        return False
    return any(shares_differ(a[name] / ours, ours, b[name] / theirs, theirs, MATERIAL_EFFECT) for name in a | b)
