"""Checks of what was run: settings that vary inside a cohort or between the sides, and benchmarks that differ."""

from collections.abc import Iterator, Sequence

from rrbstats.analysis.checks.evidence import Evidence
from rrbstats.analysis.settings import causes_among, differences, known_values, one_per_cause, varying_keys
from rrbstats.analysis.suites import Suite
from rrbstats.errors import listing
from rrbstats.runs import ANY_CAUSE, Run, having
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.estimates import own_values
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.run import quantities_of

LONGEST_VALUE = 60


def mixed_cohort(evidence: Evidence) -> Iterator[Finding]:
    mixed = [
        f"{key} varies within {label} ({_values(runs, key)})"
        for label, runs in evidence.measured.items()
        for key in varying_keys(runs)
    ]
    if mixed:
        yield finding("mixed_cohort", f"{'; '.join(mixed)}.")


def confounded(evidence: Evidence) -> Iterator[Finding]:
    sides = evidence.sides.having(evidence.metric.quantity.name)
    causes = causes_among(sides.runs)
    differing = [
        each.key
        for each in differences(sides)
        # A key that changes in every run differs between the sides too, and means nothing.
        if ANY_CAUSE not in causes[each.key] and len(each.baseline) == len(each.candidate) == 1
    ]
    # A grid varies several settings at once on purpose, and names its variants after them.
    variant = str(sides.b[0].settings.get("variant")) if sides.b else ""
    keys = one_per_cause((key for key in differing if f"{key.removeprefix('env-')}=" not in variant), causes)
    if len(keys) > 1:
        seen = listing(f"{key} ({_values(sides.a, key)} against {_values(sides.b, key)})" for key in keys)
        yield finding("confounded", f"The sides differ in several ways: {seen}.")


def other_benchmark(evidence: Evidence) -> Iterator[Finding]:
    ours, theirs = evidence.sides.a[0].workload, evidence.sides.b[0].workload
    if ours and theirs and ours != theirs:
        remedy = "Unless they do the same work, the change means nothing: check the files."
        yield finding(
            "unmatched_benchmarks", f"The sides are different benchmarks: {ours} and {theirs}.", remedy=remedy
        )


def unmatched_benchmarks(suite: Suite, candidate: str) -> Iterator[Finding]:
    metric = suite.overall.metric
    if not suite.unmatched:
        return
    # A benchmark that is new, or zero on both sides, hides no regression.
    lacking, unusable = [], []
    for name, sides in sorted(suite.unmatched.items()):
        before, after = (own_values(having(side, metric.quantity.name), metric) for side in (sides.a, sides.b))
        if sides.a and not sides.b:
            lacking.append(name)
        elif len(before) and (before.any() or after.any() or not len(after)):
            unusable.append(name)
    summary = f"{candidate} lacks {listing(lacking, 8)}"
    if not lacking:
        summary = f"the {metric.noun} of {listing(unusable, 8)} could not be compared"
    message = f"Left out of the geometric mean, since a side has no {metric.noun} for them: {listing(suite.unmatched)}."
    yield finding("unmatched_benchmarks", message, Effect.BLOCKS_PASS if lacking or unusable else None, summary)


def no_common_speed(cohorts: Sequence[Cohort], metric: Metric) -> Iterator[Finding]:
    """Where the default metric fell to the error rate, a pass would say nothing about speed."""
    if metric.is_failure_rate and all(any(each.is_speed for each in quantities_of(side.runs)) for side in cohorts):
        seen = "sides have no measure of speed in common"
        yield finding("no_common_speed", f"The {seen}.", summary=f"the {seen}")


def _values(runs: Sequence[Run], key: str) -> str:
    return listing(map(_shortened, known_values(runs, key)), 4)


def _shortened(value: str) -> str:
    if len(value) <= LONGEST_VALUE:
        return value
    return value[: LONGEST_VALUE - 3] + "..."
