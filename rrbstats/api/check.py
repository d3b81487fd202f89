"""`ls` and `check`: what runs are there, and can they be trusted?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rrbstats.analysis import checks
from rrbstats.analysis.inputs import Side, as_cohort, deciding_metric, like_cohorts
from rrbstats.analysis.pairing import paired_with_first
from rrbstats.report.advice import check_document
from rrbstats.report.document import Document, Printable
from rrbstats.report.inventory import inventory
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import Caveat, Finding, as_caveats
from rrbstats.runs.metrics import Metric


@dataclass(frozen=True, repr=False)
class Check(Printable):
    """What `check` returns. It prints as its findings.

    Attributes
    ----------
    cohorts
        The cohorts into which the runs were split, by label.
    metric
        The metric in which drift and outliers were sought.
    caveats
        The findings in short, each a `code` and a `message`.
    findings
        What was seen that bears on trust: see `Finding`.

    Examples
    --------
    >>> print(rrbstats.check([100, 101, 99, 100], metric="time"))
    No caveats for time in the runs (4 runs).
    """

    cohorts: dict[str, Cohort]
    metric: Metric
    caveats: list[Caveat]
    findings: list[Finding] = field(default_factory=list)

    def document(self) -> Document:
        return check_document(self.cohorts, self.metric, self.caveats)


def check(runs: Side | Mapping[Any, Side], *, metric: str | None = None) -> Check:
    """Look for run order, drift, outliers, missing warmup and the other caveats, without comparing.

    Parameters
    ----------
    runs
        A mapping of cohorts; or one side as `compare` takes it, which is split by the settings that vary.
    metric
        Where to look for drift and outliers; by default throughput, or the foremost that the runs have.

    Returns
    -------
    Check
        The `caveats`, and the `cohorts` that were examined.

    Examples
    --------
    >>> found = rrbstats.check([100, 101, 99, 100.5, 99.5, 140], metric="time")
    >>> [caveat.code for caveat in found.caveats]
    ['outlier_run']
    """
    cohorts = like_cohorts(runs, metric)
    deciding = deciding_metric(cohorts.values(), metric)
    paired = bool(paired_with_first(list(cohorts.values()), None))
    findings = checks.of_cohorts(cohorts, deciding, paired)
    return Check(cohorts, deciding, as_caveats(findings), findings)


def ls(runs: Side) -> Document:
    """Show what was loaded: the runs, the keys that vary, and the files that were left out.

    Parameters
    ----------
    runs
        A `Cohort`, or anything that `load` takes.

    Returns
    -------
    Document
        To print, or to show in a notebook. It is what the command `rrbstats ls` prints.

    Examples
    --------
    >>> "mjit (10), plain (10), yjit (10)" in str(rrbstats.ls(rrbstats.studies.recorded("ruby-2-6-jit")))
    True
    """
    return inventory(as_cohort(runs, "runs", None))
