"""`gate`: pass or fail a change against a limit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rrbstats.analysis.inputs import Side, as_cohort
from rrbstats.analysis.limits import Ruling, Status, rule
from rrbstats.cohort import Cohort
from rrbstats.comparison import compare
from rrbstats.report.advice import gate_document
from rrbstats.report.document import Document, Printable
from rrbstats.results import Comparison, Endpoints
from rrbstats.runs.options import check_fraction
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
    doubt
        Why it is inconclusive, where more runs would not help; otherwise empty.
    more_runs
        How many more runs a side would probably settle an inconclusive gate, if that can be known.
    endpoints
        The comparison endpoint by endpoint, if that was asked for.

    Examples
    --------
    >>> outcome = rrbstats.gate([100, 110, 90], [95, 105, 85], 0.02, metric="throughput")
    >>> outcome.status, bool(outcome)
    ('inconclusive', False)
    """

    status: Status
    max_regression: float
    comparison: Comparison
    doubt: str = ""
    more_runs: int | None = None
    endpoints: Endpoints | None = None

    def __bool__(self) -> bool:
        return self.status == "passed"

    def require(self) -> None:
        """Fail a test unless the gate passed.

        Raises
        ------
        AssertionError
            With the gate's summary.

        Examples
        --------
        >>> rrbstats.gate([100, 101, 99], [80, 81, 79], metric="time").require()
        """
        __tracebackhide__ = True  # pytest then points at the caller.
        if not self:
            raise AssertionError(str(self))

    def document(self) -> Document:
        ruling = Ruling(self.status, self.doubt, self.more_runs)
        return gate_document(ruling, self.max_regression, self.comparison, self.endpoints)


def gate(
    a: Side,
    b: Side,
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
) -> Gate:
    """Check that the candidate `b` is worse than the baseline `a` by no more than a limit.

    It passes when the interval rules out a larger regression, fails when the interval excludes no change
    and the estimate is beyond the limit, and is inconclusive otherwise. It also fails when `b` clearly
    has more errors. It never passes if the sides did unlike work: see docs/ci.md.

    Parameters
    ----------
    a, b
        A `Cohort`, a list of runs, anything that `load` takes, or one number a run.
    max_regression
        The limit, as a fraction: 0.02 allows 2% fewer requests a second, or 2% more time.
    metric
        The metric to judge; by default throughput, or the foremost that the runs have.
    margin, confidence, percentiles, resamples, rng, interval, paired, labels
        As in `compare`.
    endpoints
        Also fail if any one endpoint clearly regressed beyond the limit.

    Returns
    -------
    Gate
        Its `status`, and the comparison behind it. In a test, call `require` on it.

    Examples
    --------
    >>> rrbstats.gate([100, 101, 99, 100, 100], [118, 119, 117, 118, 118], 0.02, metric="time").status
    'failed'
    """
    check_fraction("max_regression", max_regression, example=0.02, least=0)
    baseline, candidate = as_cohort(a, "baseline", metric), as_cohort(b, "candidate", metric)
    if ERROR_RATE.name in baseline.quantities and _only_fails(candidate):
        # It has no times, and is judged by its errors.
        metric = ERROR_RATE.name
        baseline, candidate = _as_one_benchmark(baseline), _as_one_benchmark(candidate)
    result = compare(
        baseline,
        candidate,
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
    by_endpoint = result.endpoints() if endpoints and not _only_fails(candidate) else None
    ruling = rule(result, max_regression, by_endpoint)
    return Gate(ruling.status, max_regression, result, ruling.doubt, ruling.more_runs, by_endpoint)


def _only_fails(cohort: Cohort) -> bool:
    return cohort.quantities - {THROUGHPUT.name} == {ERROR_RATE.name}


def _as_one_benchmark(cohort: Cohort) -> Cohort:
    return replace(cohort, runs=tuple(replace(run, benchmark=None) for run in cohort))
