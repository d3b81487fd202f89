"""`trend`: where did a history change?"""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rrbstats.analysis.gate import Status
from rrbstats.errors import InputError
from rrbstats.history import report
from rrbstats.history.changes import Changes, find_changes
from rrbstats.history.checks import findings_of
from rrbstats.history.ruling import Limit, TrendRuling, rule
from rrbstats.history.series import index_of, recent_points
from rrbstats.history.sources import as_history
from rrbstats.report.document import Document, Printable, as_csv
from rrbstats.runs.limits import Limits
from rrbstats.runs.options import Options

if TYPE_CHECKING:
    import pandas as pd

RECENT = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Trend(Changes, Printable):
    """What `trend` returns. It prints as a sentence, its largest events, and any findings.

    Attributes
    ----------
    steps, drifts
        Every `Step`, in order, and every `Drift`.
    events
        The steps by where they lie: each has its `point`, an index, and the `steps` that series share there.
    findings
        What was seen that bears on trust, such as gaps and changes of machine: see `Finding`.
    points, order
        Each point's `label`, `commit` and `moment`; and what put them in that order.
    unused
        The columns of a table that played no part.
    series, levels
        By name, each series with its `values`, and the level that was fitted at each point. A gap is NaN.
    confidence, margin
        As they were given.

    Examples
    --------
    >>> history = rrbstats.trend(rrbstats.studies.recorded("history"), metric="queries")
    >>> [step.index for step in history.steps]
    [36]
    """

    _ruling: TrendRuling | None = None

    @property
    def status(self) -> Status | None:
        """With `max_regression`, "passed", "failed" or "inconclusive"; otherwise None."""
        return self._ruling.status if self._ruling else None

    def document(self) -> Document:
        return report.document(self, self._ruling)

    def full(self) -> Document:
        """Return every step and every drift, to print or show."""
        return report.document(self, self._ruling, full=True)

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame with a row for each step. `Step` explains the columns."""
        import pandas as pd

        return pd.DataFrame(map(report.step_columns, self.steps), columns=list(report.STEP_COLUMNS))

    def to_json(self) -> str:
        """Return JSON with the points' labels, the steps, events, drifts and findings, and any ruling."""
        return report.to_json(self, self._ruling)

    def to_csv(self) -> str:
        """Return the steps as CSV at full precision, with the columns of `to_frame`."""
        return as_csv([report.STEP_COLUMNS, *(list(report.step_columns(step).values()) for step in self.steps)])


def trend(
    source: Any,
    *,
    metric: str | None = None,
    by: str | None = None,
    branch: str | None = None,
    better: str | None = None,
    max_regression: float | None = None,
    limits: Mapping[str, float] | Limits | None = None,
    recent: int = RECENT,
    since: object = None,
    margin: float = 0.005,
    confidence: float = 0.95,
) -> Trend:
    """Find the steps and the slow drift in a history of one benchmark or many.

    Parameters
    ----------
    source
        A folder or cohort of runs, a table with a row a commit (a file or a DataFrame), the data.js of
        github-action-benchmark, a Series, or one number a point. None and NaN are gaps.
    metric
        Of runs, the metric to follow; by default throughput, or the foremost. Of a table, the one column to keep.
    by
        The key or column whose values are the points. By default the commit, or else the date or the subfolder.
    branch
        The branch whose points count, where a column or a key names it. By default main, master or trunk.
    better
        "lower" or "higher", where neither the runs nor the columns' names say which way is better.
    max_regression
        Give the result a `status`, which is "passed" only if the recent points rule out a loss of this fraction.
    limits
        Exceptions to that, by the name of a series. A name may hold * and ?.
    recent
        How many of the latest points count as recent.
    since
        The label of a point. All before it is accepted, such as the level of an old machine.
    margin
        Smaller changes than this fraction are left out.
    confidence
        The coverage of each interval. One minus this bounds the false alarms of all series together.

    Returns
    -------
    Trend
        Its `steps`, `drifts` and `findings`. Print it, or draw it with `rrbstats.plot.trend`.

    Examples
    --------
    >>> history = rrbstats.trend([10, 11, 10, 9, 10, 11, 10, 9, 20, 21, 19, 20])
    >>> [(step.index, round(step.change, 1)) for step in history.steps]
    [(8, 1.0)]
    """
    Options(margin=margin, confidence=confidence)
    if not isinstance(recent, numbers.Integral) or recent < 1:
        raise InputError(f"recent: {recent!r} is not a whole number of points, from 1 up")
    if max_regression is None and (limits or since is not None):
        raise InputError("limits and since go with max_regression")
    allowed = None if max_regression is None else Limits.given(max_regression, limits)
    if allowed:  # A change that is left out could not fail.
        margin = min(margin, allowed.default, *allowed.by_name.values())
    found, limit = find_changes(as_history(source, metric, by, better, branch), confidence, margin), None
    if allowed:
        allowed.check_names([*found.series, *(each.benchmark.name for each in found.series.values())])
        accepted = 0 if since is None else index_of(str(since), found.points)
        limit = Limit(allowed, recent_points(found.points, int(recent)), accepted)
    found = replace(found, findings=findings_of(found, limit))
    return Trend(**vars(found), _ruling=rule(found, limit) if limit else None)
