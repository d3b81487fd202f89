"""A breakdown: named parts of runs, tested over whole runs and corrected together. A part adds no runs."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.rows import Tester, row_of
from rrbstats.analysis.verdicts import judge, with_findings
from rrbstats.runs import Requests, Run
from rrbstats.runs.metrics import Metric
from rrbstats.stats import Floats
from rrbstats.stats.shares import part_contrasts

CHANGED = (Verdict.REGRESSED, Verdict.IMPROVED)
# Rises and falls that cancel to within this part of their sizes leave no total to take shares of.
LEAST_NET_CHANGE = 0.01


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BreakdownOutcome:
    """`rrbstats.Breakdown` documents the fields, and adds the ways to show them."""

    overall: Outcome
    metric: Metric
    rows: Sequence[Row]
    shares: dict[str, float]
    kind: str = "endpoint"
    sources: dict[str, str] = field(default_factory=dict)

    @property
    def noun(self) -> str:
        """What the values are: "queries a request", or "mean request time", which says so itself."""
        return self.metric.noun if "request" in self.metric.noun else f"{self.metric.noun} a request"


def rows_of_samples(
    overall: Outcome, sides: Sides, metric: Metric, samples: Mapping[Run, Mapping[str, Floats]], names: Collection[str]
) -> Iterator[Row]:
    """Test each part as any metric is tested, on its own samples in the runs that have it."""
    fewest_runs = min(2, len(sides.a), len(sides.b))
    for name in sorted(names):
        held = sides.without([run for run in sides.runs if name not in samples[run]])
        if min(len(held.a), len(held.b)) >= fewest_runs:
            a, b = (
                [replace(run, samples={metric.quantity.name: samples[run][name]}, requests=Requests()) for run in side]
                for side in (held.a, held.b)
            )
            # Early stopping looked at every round, even those that lack this part.
            [row] = Tester(overall.options).rows(Sides(a, b, held.paired), [metric], level_of=sides)
            yield replace(row, name=name)


def rows_of_shares(
    overall: Outcome,
    sides: Sides,
    metric: Metric,
    whole: Metric,
    shares: Mapping[Run, Mapping[str, float]],
    one_count: float = 0,
) -> Iterator[Row]:
    """Test parts that are too many and too noisy for that, by each one's share of a `whole`."""
    names = sorted({name for run in sides.runs for name in shares[run]})
    a, b = (np.array([[shares[run].get(name, 0) for name in names] for run in side]) for side in (sides.a, sides.b))
    [total] = Tester(overall.options).rows(sides, [whole])
    found = part_contrasts(a, b, total, total.baseline, one_count, sides.level(1 - overall.options.confidence))
    for name, each, before, after in zip(names, found, a.mean(axis=0), b.mean(axis=0), strict=True):
        yield row_of(each, name, metric, (before * total.baseline, after * total.candidate), (len(a), len(b)))


def judged(
    overall: Outcome, sides: Sides, kind: str, rows: Iterator[Row], size: Callable[[Row], float], families: int = 1
) -> list[Row]:
    """Give verdicts to the rows as one family. Those that regressed come first, and the largest `size` first."""
    # A part has its own spread, and splitting by endpoint is the cure for an unequal mix.
    moot = ("no_spread", "endpoint_mix") if kind == "endpoint" else ("no_spread",)
    findings = [each for each in overall.findings if each.code not in moot]
    family = [
        (with_findings(row, findings, f"{kind}:{row.name}" if kind == "endpoint" else None), sides) for row in rows
    ]
    verdicts = judge(family, overall.options, families=families * overall.candidates)
    return sorted(verdicts, key=lambda row: (row.verdict != Verdict.REGRESSED, -size(row)))


def shares_of(differences: Mapping[str, float]) -> dict[str, float]:
    """If the app got 10 ms slower and 8 ms of that comes from one part, its share is 80%."""
    total = math.fsum(differences.values())
    is_none = abs(total) <= LEAST_NET_CHANGE * math.fsum(map(abs, differences.values()))
    return {name: math.nan if is_none else each / total for name, each in differences.items()}
