"""What `compare` and `compare_all` return: outcomes, with the ways to show and export them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rrbstats.analysis.breakdown import BreakdownOutcome
from rrbstats.analysis.budgets import Budget
from rrbstats.analysis.causes import by_method, by_query
from rrbstats.analysis.endpoints import EndpointOutcome, by_endpoint
from rrbstats.analysis.explanation import explain
from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.analysis.own_data import request_times
from rrbstats.analysis.ranking import Ranking, rank
from rrbstats.analysis.rows import percentile_rows
from rrbstats.api.breakdowns import Breakdown, Endpoints, Explanation
from rrbstats.errors import InputError, suggest
from rrbstats.report import export, outputs, ranking, wording
from rrbstats.report.document import Document, Printable
from rrbstats.runs.run import having, per_request_quantity
from rrbstats.stats.dominance import Share, share_below

if TYPE_CHECKING:
    import pandas as pd


class _Exportable(Printable):
    @property
    def comparisons(self) -> Sequence[Comparison]:
        """Every comparison in this result, as a list."""
        raise NotImplementedError

    @property
    def _ranking(self) -> Ranking | None:
        return None

    @property
    def _shown_ranking(self) -> Ranking | None:
        """A lone candidate needs no ranking, unless there is a budget."""
        ranked = self._ranking
        return ranked if ranked and (len(ranked.outcomes) > 1 or ranked.budgets) else None

    def document(self) -> Document:
        return outputs.short_document(self.comparisons, ranked=self._shown_ranking)

    def full(self) -> Document:
        """Return every row of every candidate, with the p-values, all findings and the method, to print or show."""
        return outputs.full_document(self.comparisons, ranked=self._shown_ranking)

    def to_json(self) -> str:
        """Return every number as JSON, which docs/reference.md describes. What is undefined or unbounded is null."""
        return export.to_json(self.comparisons, ranking=self._ranking)

    def to_csv(self) -> str:
        """Return CSV with the columns of `to_frame`, the labels and the caveats' codes. What is undefined is empty."""
        return export.to_csv(self.comparisons, self._ranking)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Outcome, _Exportable):
    """A candidate against a baseline. It prints as a sentence, its main rows and any findings.

    ``result["request_p99"]`` is one `Row`.

    Attributes
    ----------
    baseline, candidate
        The two cohorts.
    deciding
        The row that gives the `verdict`.
    rows
        Every row, the deciding one first.
    findings
        What was seen that bears on trust: see `Finding`.
    differences
        The settings in which the sides differ: each a `key`, and its `baseline` and `candidate` values.
    sides
        The runs that were tested, as `a` and `b`.
    options
        The options of the call that made it, such as `margin` and `confidence`.
    candidates
        How many candidates shared this baseline, and so the budget of false alarms.
    more_runs
        For an inconclusive result, how many more runs a side would probably settle it, if that can be known.
    is_suite, unmatched
        Whether the rows are benchmarks, and those benchmarks that could not be compared.
    by_pass
        Whether a suite's verdict rests on one geometric mean a pass (a file or a round).

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> result = rrbstats.compare(cohorts["plain"], cohorts["yjit"])
    >>> print(result.verdict, round(result["throughput"].change, 3))
    improved 0.172
    """

    @property
    def comparisons(self) -> Sequence[Comparison]:
        """A list of this one comparison, as `Comparisons` has of several."""
        return [self]

    @property
    def sentence(self) -> str:
        """The answer in one sentence, fit for a pull request."""
        return wording.sentence(self)

    @property
    def method(self) -> str:
        """The tests, intervals and corrections that were used, in words."""
        return wording.method(self)

    @cached_property
    def faster_share(self) -> Share:
        """How often a request of the candidate beats one of the baseline: its `value`, and `low` to `high` over runs.

        Paired runs face only their partners. Where runs hold no requests, their values of the deciding metric count.
        """
        sides, quantity = self.sides, self.deciding.metric.quantity
        if self.is_suite or not (quantity.is_speed or per_request_quantity(sides.runs)):
            raise InputError("faster_share: it needs the times or the throughputs of one benchmark")
        times = {run: each for run in sides.runs if (each := request_times(run)) is not None}
        if times.keys().isdisjoint(sides.a) or times.keys().isdisjoint(sides.b):
            sign = -1 if quantity.higher_is_better else 1
            times = {run: sign * run.samples[quantity.name] for run in having(sides.runs, quantity.name)}
        sides = sides.without([run for run in sides.runs if run not in times])
        a, b = ([times[run] for run in side] for side in (sides.a, sides.b))
        share = share_below(a, b, sides.paired, 1 - sides.level(1 - self.options.confidence))
        # Windows of one log are not independent, and neither are numbers that may be one run's requests.
        is_doubtful = any(each.code in ("windows", "many_numbers", "endpoints_as_runs") for each in self.findings)
        return Share(share.value) if is_doubtful else share

    def __contains__(self, name: object) -> bool:
        return any(row.name == name for row in self.rows)

    def __getitem__(self, name: str) -> Row:
        for row in self.rows:
            if row.name == name:
                return row
        raise InputError(f"the result has no row {name!r}. {suggest(str(name), (row.name for row in self.rows))}")

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame by metric (by benchmark for suites). `Row` explains the columns."""
        import pandas as pd

        index = pd.Index([row.name for row in self.rows], name="benchmark" if self.is_suite else "metric")
        return pd.DataFrame([row.columns() for row in self.rows], index=index)

    def endpoints(self, metric: str | None = None) -> Endpoints:
        """Compare endpoint by endpoint, correcting for their number.

        Parameters
        ----------
        metric
            One of which each request has its own value, such as "allocations" or "request_p90". By default the
            deciding metric if it is such a one; otherwise "request_mean", or in a duet "cpu".

        Returns
        -------
        Endpoints
            A row for each endpoint, the worst first.

        Examples
        --------
        >>> cohorts = rrbstats.load(rrbstats.studies.recorded("slower-page")).split("variant")
        >>> result = rrbstats.compare(cohorts["main"], cohorts["branch"])
        >>> result.endpoints(metric="allocations").rows[0].name
        '/projects/p0/issues'
        """
        return Endpoints(**vars(by_endpoint(self, metric)))

    def queries(self, metric: str = "queries", endpoint: str | None = None) -> Breakdown:
        """Compare query by query, correcting for their number. The runs need ``ruby_stats = true``.

        Parameters
        ----------
        metric
            "queries" for how often each shape runs, or "db_time" for its time.
        endpoint
            Count only the requests to this one, where they ran one at a time.

        Returns
        -------
        Breakdown
            A row for each shape of query, with the line of the app that issued it.

        Examples
        --------
        >>> cohorts = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).split("variant")
        >>> result = rrbstats.compare(cohorts["main"], cohorts["n-plus-one"])
        >>> round(result.queries(endpoint="/projects/p0/issues").rows[0].difference)
        25
        """
        return Breakdown(**vars(by_query(self, metric, endpoint)))

    def methods(self) -> Breakdown:
        """Return a `Breakdown` of CPU time by the app's methods and templates, corrected for their number.

        The runs need ``profile = true``. Time in Rails and gems counts for the app's nearest method that called them.
        """
        return Breakdown(**vars(by_method(self)))

    def explain(self) -> Explanation:
        """Return an `Explanation`: the few pages, queries and methods that account for the change."""
        parts = vars(explain(self))
        parts |= {name: _printable(each) for name, each in parts.items() if isinstance(each, BreakdownOutcome)}
        return Explanation(**parts)

    def by_percentile(self, percents: Sequence[float], quantity: str = "request") -> list[Row]:
        """Return the change at further percentiles.

        Parameters
        ----------
        percents
            Each from 0 to 100.
        quantity
            Whose percentiles: "request", "thread", or any other that the runs have.

        Returns
        -------
        list of Row
            With uncorrected intervals and no verdicts. Empty if a side lacks the quantity.

        Examples
        --------
        >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
        >>> rows = rrbstats.compare(cohorts["plain"], cohorts["yjit"]).by_percentile([10, 75])
        >>> [row.name for row in rows]
        ['request_p10', 'request_p75']
        """
        return percentile_rows(self, percents, quantity)


@dataclass(frozen=True, repr=False, eq=False)
class Comparisons(_Exportable, Mapping[str, Comparison]):
    """Several candidates against one baseline: a mapping from each candidate's label to its `Comparison`.

    Attributes
    ----------
    budgets
        What `within` asked of the cohorts that are ranked.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("ruby-2-6-jit")).split("variant")
    >>> results = rrbstats.compare_all(cohorts, baseline="plain")
    >>> list(results)
    ['mjit', 'yjit']
    >>> print(results["mjit"].verdict)
    regressed
    """

    _by_label: dict[str, Comparison]
    budgets: Sequence[Budget] = ()

    @cached_property
    def _ranking(self) -> Ranking:
        return rank(self.comparisons, self.budgets)

    @property
    def best(self) -> list[str]:
        """The labels of the best cohort within the budgets, and then of those that cannot be told from it."""
        return self._ranking.tied

    @property
    def comparisons(self) -> Sequence[Comparison]:
        """Every comparison, as a list."""
        return list(self._by_label.values())

    def __getitem__(self, label: str) -> Comparison:
        if label not in self._by_label:
            raise _NoSuchCandidate(f"no candidate is called {label!r}. {suggest(str(label), self)}")
        return self._by_label[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_label)

    def __len__(self) -> int:
        return len(self._by_label)

    def to_frame(self) -> pd.DataFrame:
        """Return one DataFrame by the candidate's label (`cohort`) and metric. `Row` explains the columns."""
        import pandas as pd

        return pd.concat({label: each.to_frame() for label, each in self.items()}, names=["cohort"])

    def overview(self) -> Document:
        """Return the ranked table of the deciding metric, to print or show, even for a single candidate."""
        return ranking.document(self._ranking)


class _NoSuchCandidate(InputError, KeyError):
    """A mapping must raise KeyError, for `in` and `get` to work."""

    __str__ = InputError.__str__


def _printable(found: BreakdownOutcome) -> Breakdown:
    return Endpoints(**vars(found)) if isinstance(found, EndpointOutcome) else Breakdown(**vars(found))
