"""What a comparison found, as plain data. Reports and plots all work from this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf, isnan, nan
from typing import NamedTuple

from rrbstats.analysis.pairing import Sides
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import Caveat, Finding, as_caveats
from rrbstats.runs.metrics import Metric
from rrbstats.runs.options import Options
from rrbstats.stats.intervals import Contrast

_COLUMNS = (
    *("baseline", "candidate", "change", "change_low", "change_high", "p_value", "p_adjusted", "verdict"),
    *("difference", "difference_low", "difference_high", "t", "df", "baseline_runs", "candidate_runs"),
)


class Verdict(StrEnum):
    """What the evidence supports. Each member equals its name in lower case.

    Attributes
    ----------
    IMPROVED, REGRESSED
        The change is beyond chance, and in that direction.
    EQUIVALENT
        The whole interval lies inside the margin.
    INCONCLUSIVE
        Neither. It does not mean "the same".

    Examples
    --------
    >>> rrbstats.compare([9.1, 9.3, 9.2], [8.4, 8.6, 8.5], metric="time").verdict == "improved"
    True
    """

    IMPROVED = "improved"
    REGRESSED = "regressed"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, kw_only=True)
class Row(Contrast):
    """One line of a result: a metric, or a benchmark of a suite. What cannot be known is NaN.

    Attributes
    ----------
    name, metric
        What the row is called, and what it measures.
    baseline, candidate
        The two estimates, in seconds, requests a second or bytes.
    change, change_low, change_high
        Candidate / baseline - 1, as a fraction, and its interval.
    difference, difference_low, difference_high
        Candidate - baseline, and its interval.
    t, df, p_value
        The test.
    p_adjusted
        The p-value after correction for other rows, candidates and looks.
    verdict
        See `Verdict`.
    baseline_runs, candidate_runs
        The runs used.
    log_error
        The standard error of log(candidate / baseline).
    no_spread
        Neither side varies, so there is no test.
    findings
        Those of the result's findings that withhold this row's verdict.
    obstacle
        In short, why they or the lack of a test rule out a verdict; empty if there is no such reason.
    fails_more
        Whether they say that the candidate may fail more often.

    Examples
    --------
    >>> row = rrbstats.compare([9.1, 9.3, 9.2], [8.4, 8.6, 8.5], metric="time")["time"]
    >>> round(row.change_low, 3), round(row.change, 3), round(row.change_high, 3)
    (-0.1, -0.076, -0.052)
    """

    name: str
    metric: Metric
    baseline: float
    candidate: float
    baseline_runs: int
    candidate_runs: int
    p_adjusted: float = nan
    verdict: Verdict = Verdict.INCONCLUSIVE
    obstacle: str = ""
    fails_more: bool = False
    findings: tuple[Finding, ...] = ()

    @property
    def untested(self) -> str:
        """Why it has no test; empty if it has one."""
        if self.metric.is_extreme:
            return "a minimum or maximum has no interval"
        if self.no_spread:
            return "the runs do not vary at all"
        return "there are too few runs for a test" if isnan(self.p_value) else ""

    @property
    def loss(self) -> float:
        """The change, signed so that more is worse. A change from zero is infinite."""
        change = self.change
        if isnan(change):
            change = inf if self.difference else 0
        return -change if self.metric.quantity.higher_is_better else change

    @property
    def least_loss(self) -> float:
        """The better end of the interval, signed so that more is worse."""
        return -self.change_high if self.metric.quantity.higher_is_better else self.change_low

    @property
    def worst_loss(self) -> float:
        """The worse end of the interval, signed so that more is worse."""
        return -self.change_low if self.metric.quantity.higher_is_better else self.change_high

    def columns(self) -> dict[str, float | str]:
        """Return the row as a dictionary, with the columns of `to_frame`, JSON and CSV."""
        return {name: getattr(self, name) for name in _COLUMNS} | {"unit": self.metric.quantity.unit}


class Difference(NamedTuple):
    """A setting, and its values on each side."""

    key: str
    baseline: list[str]
    candidate: list[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Outcome:
    """A candidate against a baseline. `rrbstats.Comparison` documents the fields, and adds the ways to show them."""

    baseline: Cohort
    candidate: Cohort
    deciding: Row
    rows: Sequence[Row]
    findings: list[Finding]
    differences: Sequence[Difference]
    sides: Sides
    options: Options
    candidates: int = 1
    more_runs: int | None = None
    is_suite: bool = False
    unmatched: list[str] = field(default_factory=list)
    by_pass: bool = False

    @property
    def verdict(self) -> Verdict:
        """The verdict of the deciding row."""
        return self.deciding.verdict

    @property
    def caveats(self) -> list[Caveat]:
        """The findings in short: each a `code`, and a `message` that ends with the remedy."""
        return as_caveats(self.findings)

    @property
    def paired(self) -> bool:
        """Whether the runs were compared in pairs."""
        return self.sides.paired
