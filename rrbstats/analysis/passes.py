"""The passes of a suite. The benchmarks of one pass share its luck, so a pass is one piece of evidence."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from rrbstats.runs import Round, Run, having
from rrbstats.runs.estimates import own_values
from rrbstats.runs.metrics import Metric
from rrbstats.stats.intervals import geometric_mean

Pass = Round | Path | None


def means_by_pass(benchmarks: Sequence[Sequence[Run]], metric: Metric) -> dict[Pass, float]:
    """Return the geometric mean of each round or file; nothing unless there are several, each with every benchmark."""
    by_benchmark = [_values_by_pass(runs, metric) for runs in benchmarks]
    passes = by_benchmark[0].keys()
    if len(passes) < 2 or None in passes:
        return {}
    for values in by_benchmark:
        if values.keys() != passes or min(values.values()) <= 0:
            return {}
    return {each: geometric_mean([values[each] for values in by_benchmark]) for each in passes}


def _values_by_pass(runs: Sequence[Run], metric: Metric) -> Mapping[Pass, float]:
    groups: dict[Pass, list[Run]] = {}
    for run in having(runs, metric.quantity.name):
        groups.setdefault(run.round or run.path, []).append(run)
    return {each: float(np.mean(own_values(members, metric))) for each, members in groups.items()}
