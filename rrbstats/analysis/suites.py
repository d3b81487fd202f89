"""Comparing two suites: benchmark by benchmark, and overall by their geometric mean."""

from dataclasses import dataclass, replace

import numpy as np

from rrbstats.analysis.outcome import Row
from rrbstats.analysis.pairing import Sides, face
from rrbstats.analysis.passes import means_by_pass
from rrbstats.analysis.rows import NO_SPREAD, Tester
from rrbstats.cohort import Cohort
from rrbstats.errors import InputError, listing
from rrbstats.runs import Run
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.stats.intervals import Estimate, contrast, geometric_mean, overall_contrast

OVERALL = "geometric mean"


@dataclass(frozen=True)
class Suite:
    """The benchmarks that both sides have, by name, and the names of the rest."""

    overall: Row
    rows: dict[str, Row]
    sides: dict[str, Sides]
    unmatched: list[str]
    # The runs of shared benchmarks that gave no ratio, such as one that failed every time.
    unusable: dict[str, Sides]
    # Whether the overall row tests one geometric mean a pass.
    by_pass: bool

    @property
    def all_runs(self) -> Sides:
        parts = self.sides.values()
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
    shared = [name for name in ours if name in theirs]
    rows, sides, unusable, every_row = {}, {}, {}, []
    for name in shared:
        facing = face(ours[name], theirs[name], tester.options.paired)
        found = tester.rows(facing, [metric, Metric(ERROR_RATE)])
        every_row += found
        if found and _gives_a_ratio(found[0], metric):
            rows[name] = replace(found[0], name=name)
            sides[name] = facing
        else:
            unusable[name] = facing
    if not rows:
        raise InputError(
            f"the sides share no benchmark with {metric.name} above zero: {baseline.label} has {listing(ours, 8)}; "
            f"{candidate.label} has {listing(theirs, 8)}. To compare two of them, select one a side."
        )
    unmatched = [name for name in ours | theirs if name not in rows]
    tested, benchmarks = list(rows.values()), list(sides.values())
    over_passes = _over_passes(benchmarks, metric, tester.options)
    overall = over_passes or _over_benchmarks(tested, benchmarks, tester.options)
    overall = replace(
        overall,
        obstacle=_obstacle(overall, tested),
        fails_more=any(row.fails_more for row in every_row),
        broken=any(row.broken for row in every_row),
    )
    return Suite(overall, rows, sides, unmatched, unusable, by_pass=over_passes is not None)


def by_benchmark(cohort: Cohort) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in cohort:
        groups.setdefault(run.benchmark or "(unnamed)", []).append(run)
    return groups


def _gives_a_ratio(row: Row, metric: Metric) -> bool:
    return row.metric == metric and row.baseline > 0 and row.candidate > 0


def _over_passes(benchmarks: list[Sides], metric: Metric, options: Options) -> Row | None:
    """Test one geometric mean a pass, if both sides have several whole passes."""
    ours = means_by_pass([sides.a for sides in benchmarks], metric)
    theirs = means_by_pass([sides.b for sides in benchmarks], metric)
    if not (ours and theirs):
        return None
    # The passes are in the order of the first benchmark's runs, and so in pairs if those are.
    paired = benchmarks[0].paired and len(ours) == len(theirs)
    a, b = (Estimate.mean_of(np.array(list(means.values()))) for means in (ours, theirs))
    found = contrast(a, b, paired=paired, confidence=1 - benchmarks[0].level(1 - options.confidence))
    return Row(
        **vars(found),
        name=OVERALL,
        metric=metric,
        baseline=a.value,
        candidate=b.value,
        baseline_runs=a.units,
        candidate_runs=b.units,
    )


def _over_benchmarks(rows: list[Row], benchmarks: list[Sides], options: Options) -> Row:
    level = min(sides.level(1 - options.confidence) for sides in benchmarks)
    return Row(
        **vars(overall_contrast(rows, 1 - level)),
        name=OVERALL,
        metric=rows[0].metric,
        baseline=geometric_mean([row.baseline for row in rows]),
        candidate=geometric_mean([row.candidate for row in rows]),
        baseline_runs=min(row.baseline_runs for row in rows),
        candidate_runs=min(row.candidate_runs for row in rows),
    )


def _obstacle(overall: Row, rows: list[Row]) -> str:
    if overall.no_spread:
        return NO_SPREAD
    # A benchmark that does not vary is no obstacle, as long as others do.
    return next((row.obstacle for row in rows if row.obstacle and not row.no_spread), "")
