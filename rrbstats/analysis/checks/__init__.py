"""Checks. Each looks at the evidence once and yields findings; none changes the data.

A finding that fires on healthy runs teaches people to ignore all of them, so each statistical one needs both
strong evidence and a size that matters. benchmarks/caveats.py and benchmarks/healthy_logs.py measure that.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rrbstats.analysis.checks import (
    endpoint_mix,
    files,
    recordings,
    request_counts,
    sample_sizes,
    schedules,
    settings,
    statuses,
    timing,
)
from rrbstats.analysis.checks.evidence import Evidence
from rrbstats.analysis.outcome import Row
from rrbstats.analysis.pairing import Sides
from rrbstats.analysis.suites import Suite
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import metrics_of
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.metrics import Metric

OF_COHORTS = (
    files.left_out_lines,
    statuses.errors,
    statuses.redirects,
    statuses.no_pages,
    sample_sizes.too_few_runs,
    sample_sizes.endpoints_as_runs,
    settings.mixed_cohort,
    request_counts.unequal_work,
    schedules.waiting,
    schedules.background_work,
    timing.run_order,
    timing.drift,
    timing.not_warmed_up,
)
OF_SIDES = (
    recordings.mixed_variants,
    recordings.separate_recordings,
    recordings.refused,
    recordings.few_full_collections,
    settings.confounded,
    settings.other_benchmark,
    schedules.mixed_schedules,
    statuses.endpoint_answers,
    endpoint_mix.lost_endpoints,
    endpoint_mix.unequal_mix,
    files.runs_on_both_sides,
    sample_sizes.unpaired_runs,
    sample_sizes.unequal_runs,
    sample_sizes.untestable_rows,
    sample_sizes.thin_tail,
)


def of_cohorts(cohorts: Mapping[str, Cohort], metric: Metric, paired: bool) -> list[Finding]:
    groups = {label: cohort.runs for label, cohort in cohorts.items()}
    first, *others = groups.values()
    evidence = Evidence(groups, Sides(first, [run for runs in others for run in runs], paired), metric)
    found = [
        *files.loading(list(cohorts.values()), metric),
        *(each for check in OF_COHORTS for each in check(evidence)),
    ]
    return found + [finding("outlier_run", f"{seen}.") for seen in timing.outlying(groups, metric).values()]


def of_one_cohort(label: str, runs: Sequence[Run]) -> list[Finding]:
    """Check only that the runs are alike enough to be pooled."""
    evidence = Evidence({label: runs}, Sides(runs, []), metrics_of(runs)[0])
    return [*settings.mixed_cohort(evidence), *request_counts.unequal_work(evidence)]


def of_sides(labels: tuple[str, str], sides: Sides, metric: Metric, rows: Sequence[Row], alpha: float) -> list[Finding]:
    evidence = Evidence(dict(zip(labels, (sides.a, sides.b), strict=True)), sides, metric, rows, alpha)
    return [each for check in (*OF_COHORTS, *OF_SIDES) for each in check(evidence)]


def of_suite(labels: tuple[str, str], suite: Suite, alpha: float) -> list[Finding]:
    metric = suite.overall.metric
    found = list(settings.unmatched_benchmarks(suite, labels[1]))
    if suite.overall.no_spread:
        found += sample_sizes.no_spread([suite.overall], Effect.WITHHOLDS_VERDICT)
    for name, benchmark in suite.shared.items():
        for each in of_sides(labels, benchmark.sides, metric, benchmark.rows, alpha):
            # One benchmark that does not vary leaves the geometric mean its test.
            effect = Effect.INFORMS if each.code == "no_spread" else each.effect
            # A benchmark that gave no ratio is reported as unmatched already, but its failures may say why.
            if each.bears_on(metric) and (name in suite.rows or each.code == "errors"):
                found.append(replace(each, scope=f"benchmark:{name}", effect=effect))
    return found
