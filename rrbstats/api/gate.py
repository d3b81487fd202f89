"""`gate`: pass or fail a change against a limit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rrbstats.analysis.endpoint_mix import requests_by_endpoint
from rrbstats.analysis.gate import Ruling, Status, rule
from rrbstats.analysis.inputs import Side, as_cohort, marked_baseline, split_into_sides
from rrbstats.api.breakdowns import Endpoints, Explanation
from rrbstats.api.compare import compare
from rrbstats.api.results import Comparison
from rrbstats.errors import InputError, listing
from rrbstats.report import export
from rrbstats.report.advice import gate_document
from rrbstats.report.document import Document, Printable
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import Finding
from rrbstats.runs.limits import Limits, matches
from rrbstats.runs.quantities import ERROR_RATE, THROUGHPUT


@dataclass(frozen=True, repr=False)
class Gate(Printable):
    """What `gate` returns. It is true only when it passed, and prints as a summary.

    Attributes
    ----------
    status
        "passed", "failed" or "inconclusive".
    max_regression
        The limit, as a fraction.
    comparison
        The `Comparison` that was judged.
    more_runs
        How many more runs a side would probably settle an inconclusive gate, if that can be known.
    endpoints
        The comparison endpoint by endpoint, if that was asked for.
    reasons
        Every `Finding` that kept it from passing, the weightiest first.
    explanation
        The pages, queries and methods that account for the change, if that was asked for.
    limits
        The limit's exceptions, as `by_name`.

    Examples
    --------
    >>> outcome = rrbstats.gate([100, 110, 90], [95, 105, 85], 0.02, metric="throughput")
    >>> outcome.status, bool(outcome)
    ('inconclusive', False)
    """

    status: Status
    max_regression: float
    comparison: Comparison
    more_runs: int | None = None
    endpoints: Endpoints | None = None
    reasons: list[Finding] = field(default_factory=list)
    explanation: Explanation | None = None
    limits: Limits = field(default_factory=lambda: Limits(0))

    def __bool__(self) -> bool:
        return self.status == "passed"

    def require(self) -> None:
        """Fail a test, by an AssertionError with the gate's summary, unless the gate passed."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if not self:
            raise AssertionError(str(self))

    def to_json(self) -> str:
        """Return JSON with `status`, `max_regression`, `reasons`, `more_runs` and `comparison`."""
        return export.gate_to_json(self._ruling, self.max_regression, self.comparison, self.endpoints, self.explanation)

    def full(self) -> Document:
        """Return the ruling with every row, all findings and the method, to print or show."""
        return self._document(full=True)

    def document(self) -> Document:
        return self._document(full=False)

    def _document(self, *, full: bool) -> Document:
        return gate_document(self._ruling, self.limits, self.comparison, self.endpoints, self.explanation, full)

    @property
    def _ruling(self) -> Ruling:
        return Ruling(self.status, self.reasons, self.more_runs)


def gate(
    a: Side,
    b: Side | None = None,
    max_regression: float = 0.02,
    *,
    metric: str | None = None,
    margin: float = 0.01,
    confidence: float = 0.95,
    percentiles: Sequence[float] | None = None,
    resamples: int = 10_000,
    rng: int | np.random.Generator | None = 0,
    interval: str = "fieller",
    paired: bool | None = None,
    labels: tuple[str, str] | None = None,
    endpoints: bool = False,
    by: str | Sequence[str] = (),
    baseline: str | None = None,
    explain: bool = False,
    unit: str | None = None,
    each: str | None = None,
    limits: Mapping[str, float] | Limits | None = None,
) -> Gate:
    """Check that the candidate `b` is worse than the baseline `a` by no more than a limit.

    It passes when the interval rules out a larger regression, fails when the interval excludes no change
    and the estimate is beyond the limit, and is inconclusive otherwise. It also fails when `b` clearly
    has more errors. A suite must pass benchmark by benchmark. It never passes while a finding blocks that:
    see docs/reference/findings.md.

    Parameters
    ----------
    a, b
        A `Cohort`, a list of runs, anything that `load` takes, or one number a run. Without `b`, `a` holds both.
    max_regression
        The limit, as a fraction: 0.02 allows 2% fewer requests a second, or 2% more time.
    metric
        The metric to judge; by default throughput, or the foremost that the runs have.
    margin, confidence, percentiles, resamples, rng, interval, paired, labels, unit, each
        As in `compare`.
    endpoints
        Also fail if any one endpoint clearly regressed beyond the limit.
    by, baseline
        Without `b`: the key that tells the sides apart, and the baseline's value of it. By default the one setting
        that varies, and the baseline that the files name.
    explain
        Also find the pages, queries and methods that account for the change.
    limits
        Exceptions to the limit, by the name of an endpoint or a benchmark. A name may hold * and ?.

    Returns
    -------
    Gate
        Its `status`, its `reasons`, and the comparison behind it. In a test, call `require` on it.

    Examples
    --------
    >>> rrbstats.gate([100, 101, 99, 100, 100], [118, 119, 117, 118, 118], 0.02, metric="time").status
    'failed'
    """
    allowed = Limits.given(max_regression, limits)
    if b is None:
        a, b = two_sides(split_into_sides(as_cohort(a, "runs", metric), by, baseline), is_named=baseline is not None)
    elif isinstance(b, float) and metric is None:
        raise InputError(f"candidate: {b} is a number. For a limit on one folder, write max_regression={b}")
    elif by or baseline is not None:
        raise InputError("by and baseline go with a single side that holds both. Of two, the first is the baseline.")
    before, after = as_cohort(a, "baseline", metric, unit, each), as_cohort(b, "candidate", metric, unit, each)
    if ERROR_RATE.name in before.quantities and _only_fails(after):
        # It has no times, and is judged by its errors.
        metric = ERROR_RATE.name
        before, after = _as_one_benchmark(before), _as_one_benchmark(after)
    result = compare(
        before,
        after,
        metric=metric,
        margin=margin,
        confidence=confidence,
        percentiles=percentiles,
        resamples=resamples,
        rng=rng,
        interval=interval,
        paired=paired,
        labels=labels,
    )
    for found in result.findings:
        if found.code == "mixed_variants":
            raise InputError(f"{found.message} {found.remedy}")
    names = names_of_parts(result)
    allowed.check_names(names)
    if not result.is_suite and any(matches(pattern, name) for pattern in allowed.by_name for name in names):
        endpoints = endpoints or not before.runs[0].benchmark
    by_endpoint = result.endpoints() if endpoints and not _only_fails(after) else None
    status, reasons, more_runs = rule(result, allowed, by_endpoint)
    return Gate(
        status, allowed.default, result, more_runs, by_endpoint, reasons, result.explain() if explain else None, allowed
    )


def names_of_parts(result: Comparison) -> list[str]:
    """Return all that a limit can be given for."""
    runs = [*result.baseline, *result.candidate]
    names = [*requests_by_endpoint(runs), *(work.name for run in runs for work in run.profile.work)]
    return list(dict.fromkeys([*filter(None, (run.benchmark for run in runs)), *names]))


def two_sides(cohorts: Mapping[str, Cohort], is_named: bool) -> list[Cohort]:
    """Return the baseline and the candidate. A gate never guesses which is which."""
    if len(cohorts) != 2:
        raise InputError(f"gate takes two cohorts, but there are {listing(cohorts)}. Choose two with --where.")
    if not is_named and marked_baseline(cohorts) is None:
        raise InputError(f"the files do not say whether {' or '.join(cohorts)} is the baseline. Give --baseline.")
    return list(cohorts.values())


def _only_fails(cohort: Cohort) -> bool:
    return cohort.quantities - {THROUGHPUT.name} == {ERROR_RATE.name}


def _as_one_benchmark(cohort: Cohort) -> Cohort:
    runs = (replace(run, configuration=replace(run.configuration, benchmark=None)) for run in cohort)
    return replace(cohort, runs=tuple(runs))
