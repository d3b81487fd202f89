"""Comparing two suites: benchmark by benchmark, and overall by their geometric mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.outcome import Row
from rrbstats.analysis.pairing import Sides, pair_runs
from rrbstats.analysis.rows import Tester, row_of
from rrbstats.errors import InputError, listing
from rrbstats.runs import Round, Run, having
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import own_values
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.stats.intervals import Estimate, contrast, geometric_mean, overall_contrast

OVERALL = "geometric mean"


class SuiteBenchmark(NamedTuple):
    """The runs of one benchmark, and its rows of the deciding metric and of failures, as far as it has those."""

    sides: Sides
    rows: list[Row]


@dataclass(frozen=True)
class Suite:
    """The `shared` benchmarks by name, the `rows` of those that gave a ratio, and the runs of the others."""

    overall: Row
    shared: dict[str, SuiteBenchmark]
    rows: dict[str, Row]
    unmatched: dict[str, Sides]
    # Whether the overall row tests one geometric mean a pass.
    by_pass: bool

    @property
    def all_runs(self) -> Sides:
        parts = [self.shared[name].sides for name in self.rows]
        return Sides(
            a=[run for part in parts for run in part.a],
            b=[run for part in parts for run in part.b],
            paired=all(part.paired for part in parts),
        )


def match(baseline: Cohort, candidate: Cohort, metric: Metric, tester: Tester) -> Suite | None:
    """Test each shared benchmark; or return None where neither side holds more than one."""
    ours, theirs = by_benchmark(baseline), by_benchmark(candidate)
    if len(ours) == len(theirs) == 1:
        return None
    shared, rows = {}, {}
    for name in (name for name in ours if name in theirs):
        sides = pair_runs(ours[name], theirs[name], tester.options.paired)
        shared[name] = SuiteBenchmark(sides, tester.rows(sides, [metric, Metric(ERROR_RATE)]))
        for row in shared[name].rows:
            if row.metric == metric and row.baseline > 0 and row.candidate > 0:
                rows[name] = replace(row, name=name)
    if not rows:
        raise InputError(
            f"the sides share no benchmark with {metric.name} above zero: {baseline.label} has {listing(ours, 8)}; "
            f"{candidate.label} has {listing(theirs, 8)}. To compare two of them, select one a side."
        )
    unmatched = {name: Sides(ours.get(name, []), theirs.get(name, [])) for name in ours | theirs if name not in rows}
    benchmarks = [shared[name].sides for name in rows]
    over_passes = _over_passes(benchmarks, metric, tester.options)
    overall = over_passes or _over_benchmarks(list(rows.values()), benchmarks, tester.options)
    return Suite(overall, shared, rows, unmatched, by_pass=over_passes is not None)


def by_benchmark(cohort: Cohort) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in cohort:
        groups.setdefault(run.benchmark or "(unnamed)", []).append(run)
    return groups


def _means_by_pass(benchmarks: list[Sequence[Run]], metric: Metric) -> list[float]:
    """Return the geometric mean of each round or file; nothing unless there are several, each with every benchmark."""
    passes: dict[Round | Path | None, dict[int, list[Run]]] = {}
    for index, runs in enumerate(benchmarks):
        for run in having(runs, metric.quantity.name):
            passes.setdefault(run.round or run.path, {}).setdefault(index, []).append(run)
    values = [[own_values(runs, metric).mean() for runs in each.values()] for each in passes.values()]
    if len(passes) < 2 or None in passes or any(len(each) < len(benchmarks) or min(each) <= 0 for each in values):
        return []
    return [geometric_mean(each) for each in values]


def _over_passes(benchmarks: list[Sides], metric: Metric, options: Options) -> Row | None:
    """Test one geometric mean a pass, since the benchmarks of one pass share its luck."""
    ours = _means_by_pass([sides.a for sides in benchmarks], metric)
    theirs = _means_by_pass([sides.b for sides in benchmarks], metric)
    if not (ours and theirs):
        return None
    # The passes are in the order of the first benchmark's runs, and so in pairs if those are.
    paired = benchmarks[0].paired and len(ours) == len(theirs)
    a, b = (Estimate.mean_of(np.array(means)) for means in (ours, theirs))
    found = contrast(a, b, paired=paired, confidence=1 - benchmarks[0].level(1 - options.confidence))
    return row_of(found, OVERALL, metric, (a.value, b.value), (a.units, b.units))


def _over_benchmarks(rows: list[Row], benchmarks: list[Sides], options: Options) -> Row:
    level = min(sides.level(1 - options.confidence) for sides in benchmarks)
    values = geometric_mean([row.baseline for row in rows]), geometric_mean([row.candidate for row in rows])
    runs = min(row.baseline_runs for row in rows), min(row.candidate_runs for row in rows)
    return row_of(overall_contrast(rows, 1 - level), OVERALL, rows[0].metric, values, runs)
