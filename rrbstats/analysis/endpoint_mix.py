"""How often runs asked for each endpoint. More quick pages look like a faster server, unless that is evened out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rrbstats.runs import Run
from rrbstats.runs.requests import UNKNOWN_ENDPOINT
from rrbstats.stats.patterns import homogeneity_p

# Mixes that are drawn at random from one distribution differ by chance, which the spread between runs allows for.
MIX_LEVEL = 0.001


def counts_by_run(runs: Sequence[Run]) -> list[dict[str, int]]:
    return [run.requests.endpoints.counts() for run in runs if run.requests.endpoints]


def requests_by_endpoint(runs: Sequence[Run]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for each in counts_by_run(runs):
        counts.update(each)
    return counts


def at_baselines_mix(baseline: Sequence[Run], candidate: Sequence[Run]) -> tuple[list[Run], list[Run]] | None:
    """Return copies of the runs whose requests are weighted to one mix, or None if they have one already."""
    counts = counts_by_run([*baseline, *candidate])
    if len(counts) < len(baseline) + len(candidate) or homogeneity_p(counts) >= MIX_LEVEL:
        return None
    ours, theirs = requests_by_endpoint(baseline), requests_by_endpoint(candidate)
    # Slow requests overlap more, and so lose their endpoints more often. Evening that out would hide them.
    wanted = {name: ours[name] for name in ours if name in theirs and name != UNKNOWN_ENDPOINT}
    return [_weighted(run, wanted) for run in baseline], [_weighted(run, wanted) for run in candidate]


def _weighted(run: Run, wanted: dict[str, int]) -> Run:
    """Share the weight of the `wanted` endpoints' requests out in those proportions. Other requests count once."""
    column = run.requests.endpoints
    assert column is not None
    held = {name: requests for name, requests in column.counts().items() if name in wanted}
    scale = sum(held.values()) / max(1, sum(wanted[name] for name in held))
    weights = np.array([scale * wanted[name] / held[name] if name in held else 1.0 for name in column.names])
    return replace(run, requests=replace(run.requests, weights=weights[column.indices]))
