"""Checks that need the verdicts, and so can only inform."""

from collections.abc import Iterator, Sequence

from rrbstats.analysis.checks.timing import outlying
from rrbstats.analysis.outcome import Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.rows import Tester
from rrbstats.analysis.verdicts import verdict_of
from rrbstats.errors import listing
from rrbstats.runs.findings import ALL, Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.runs.quantities import THROUGHPUT


def outlier_run(labels: tuple[str, str], sides: Sides, row: Row, options: Options, scope: str) -> Iterator[Finding]:
    outliers = outlying(dict(zip(labels, (sides.a, sides.b), strict=True)), row.metric)
    if not outliers:
        return
    [again] = Tester(options).rows(sides.without(outliers), [row.metric])
    them = "it" if len(outliers) == 1 else "them"
    if again.no_spread:
        without = f"Without {them} the runs of each side tie, which leaves no test; the change is {again.change:+.1%}."
    else:
        correction = row.p_adjusted / row.p_value if row.p_value else 1
        verdict = verdict_of(again, again.p_value * correction < 1 - options.confidence, options.margin, row.findings)
        fate = "survives" if verdict == row.verdict else "does not survive"
        whose = "The" if scope == ALL else "This benchmark's"
        without = f"{whose} verdict {fate} without {them}: {verdict}, at {again.change:+.1%}."
    yield finding("outlier_run", f"{'; '.join(outliers.values())}. {without}", scope=scope)


def mixed_result(rows: Sequence[Row]) -> Iterator[Finding]:
    throughput = next((row.verdict for row in rows if row.metric == Metric(THROUGHPUT)), None)
    tail = [row for row in rows if row.metric.quantity.per_request and (row.metric.percentile or 0) >= 90]
    if opposed := [row for row in tail if {row.verdict, throughput} == {Verdict.IMPROVED, Verdict.REGRESSED}]:
        names = listing(row.name for row in opposed)
        yield finding("mixed_result", f"Throughput {throughput}, but {names} {opposed[0].verdict}.")
