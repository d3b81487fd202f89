"""Comparing two suites: benchmark by benchmark, and overall by their geometric mean."""

from dataclasses import dataclass, replace

from rrbstats.analysis.outcome import Row
from rrbstats.analysis.pairing import Sides, face
from rrbstats.analysis.rows import Tester
from rrbstats.cohort import Cohort
from rrbstats.errors import InputError, listing
from rrbstats.runs import Run
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import ERROR_RATE
from rrbstats.stats.intervals import geometric_mean, overall_contrast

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
    ours, theirs = _by_benchmark(baseline), _by_benchmark(candidate)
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
    overall = replace(
        _overall(list(rows.values()), tester.options.confidence),
        fails_more=any(row.fails_more for row in every_row),
        broken=any(row.broken for row in every_row),
    )
    return Suite(overall, rows, sides, unmatched, unusable)


def _by_benchmark(cohort: Cohort) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in cohort:
        groups.setdefault(run.benchmark or "(unnamed)", []).append(run)
    return groups


def _gives_a_ratio(row: Row, metric: Metric) -> bool:
    return row.metric == metric and row.baseline > 0 and row.candidate > 0


def _overall(rows: list[Row], confidence: float) -> Row:
    found = overall_contrast(rows, confidence)
    # A benchmark that does not vary is no obstacle, as long as others do.
    obstacles = [row.obstacle for row in rows if row.obstacle and row.no_spread == found.no_spread]
    return Row(
        **vars(found),
        name=OVERALL,
        metric=rows[0].metric,
        baseline=geometric_mean([row.baseline for row in rows]),
        candidate=geometric_mean([row.candidate for row in rows]),
        baseline_runs=min(row.baseline_runs for row in rows),
        candidate_runs=min(row.candidate_runs for row in rows),
        obstacle=obstacles[0] if obstacles else "",
    )
