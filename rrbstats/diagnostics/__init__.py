"""Caveats: reasons to doubt a result. They never change the data.

A caveat that fires on healthy runs teaches people to ignore all of them, so each statistical one needs both
strong evidence and a size that matters. benchmarks/caveats.py measures how often they fire.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.rows import Tester
from rrbstats.analysis.suites import Suite
from rrbstats.analysis.verdicts import verdict_of
from rrbstats.cohort import Cohort
from rrbstats.diagnostics import evidence, schedule, settings, timing
from rrbstats.errors import listing
from rrbstats.runs import Caveat, Run, having
from rrbstats.runs.metrics import Metric


def of_comparison(result: Outcome, suite: Suite | None) -> list[Caveat]:
    found = list(evidence.loading([result.baseline, result.candidate]))
    if suite is None:
        return [*found, *_of_sides(result, result.sides, result.deciding), *evidence.of_rows(result)]
    by_benchmark = {row.name: _of_sides(result, suite.sides[row.name], row) for row in result.rows[1:]}
    for name, sides in suite.unusable.items():
        by_benchmark[name] = evidence.failures({result.baseline.label: sides.a, result.candidate.label: sides.b})
    return [*found, *evidence.unmatched(suite.unmatched, result.deciding.metric), *_once_each(by_benchmark)]


def of_cohorts(cohorts: Mapping[str, Cohort], metric: Metric, paired: bool) -> list[Caveat]:
    groups = {label: cohort.runs for label, cohort in cohorts.items()}
    found = [*evidence.loading(list(cohorts.values())), *_of_groups(groups, metric, paired)]
    for outlier in timing.outlying(groups, metric).values():
        found.append(Caveat("outlier_run", f"{outlier}. {timing.OUTLIER_ADVICE}"))
    return found


def _of_groups(groups: Mapping[str, Sequence[Run]], metric: Metric, paired: bool) -> Iterator[Caveat]:
    yield from evidence.failures(groups)
    yield from evidence.redirects(groups)
    yield from evidence.few_runs(groups, metric)
    # Startup-only files among full runs have other settings, but no say in throughput.
    holders = {label: having(runs, metric.quantity.name) for label, runs in groups.items()}
    groups = {label: runs for label, runs in holders.items() if runs}
    yield from settings.endpoints_as_runs(groups)
    yield from settings.mixed_cohort(groups)
    yield from settings.unequal_work(groups)
    yield from schedule.waiting(groups, metric)
    yield from schedule.background_work(groups)
    yield from timing.run_order(groups)
    yield from timing.drift(groups, metric, paired)
    yield from timing.not_warmed_up(groups)


def _of_sides(result: Outcome, sides: Sides, row: Row) -> Iterator[Caveat]:
    groups = {result.baseline.label: sides.a, result.candidate.label: sides.b}
    yield from _of_groups(groups, row.metric, sides.paired)
    yield from settings.confounded(sides.having(row.metric.quantity.name))
    yield from settings.other_benchmark(sides)
    yield from settings.endpoint_answers(sides)
    yield from settings.unrouted(sides)
    yield from settings.endpoint_mix(sides, row.metric)
    yield from evidence.of_sides(sides, row)
    yield from evidence.lopsided_sides(groups, row.metric)
    if outliers := timing.outlying(groups, row.metric):
        survival = _without(list(outliers), sides, row, result)
        yield Caveat("outlier_run", f"{'; '.join(outliers.values())}. {survival} {timing.OUTLIER_ADVICE}")


def _without(outliers: list[Run], sides: Sides, row: Row, result: Outcome) -> str:
    [again] = Tester(result.options).rows(sides.without(outliers), [row.metric])
    them = "it" if len(outliers) == 1 else "them"
    if again.no_spread:
        return f"Without {them} the runs of each side tie, which leaves no test; the change is {again.change:+.1%}."
    correction = row.p_adjusted / row.p_value if row.p_value else 1
    significant = again.p_value * correction < 1 - result.options.confidence
    verdict = verdict_of(replace(again, fails_more=row.fails_more), significant, result.options.margin)
    outcome = "survives" if verdict == row.verdict else "does not survive"
    whose = "This benchmark's" if result.is_suite else "The"
    return f"{whose} verdict {outcome} without {them}: {verdict}, at {again.change:+.1%}."


def _once_each(by_benchmark: Mapping[str, Iterable[Caveat]]) -> Iterator[Caveat]:
    """Word each kind of caveat for the first benchmark that has it, and name the others."""
    messages: dict[str, dict[str, str]] = {}
    for name, caveats in by_benchmark.items():
        for code, message in caveats:
            messages.setdefault(code, {}).setdefault(name, message)
    for code, by_name in messages.items():
        first, *others = by_name
        also = f" Others with this caveat: {listing(others, 8)}." if others else ""
        yield Caveat(code, f"In {first}: {by_name[first]}{also}")
