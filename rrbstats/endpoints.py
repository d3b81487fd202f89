"""What `Comparison.endpoints` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.outcome import Row
from rrbstats.errors import InputError, suggest
from rrbstats.report import endpoints, export
from rrbstats.report.document import Document, Printable
from rrbstats.runs import Caveat

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Endpoints(EndpointOutcome, Printable):
    """A comparison endpoint by endpoint. It prints as a sentence and a table; ``endpoints["/issues"]`` is one `Row`.

    Attributes
    ----------
    overall
        The comparison of all requests.
    metric
        What was compared.
    rows
        One for each endpoint that was tested: those that regressed, then the others, each the worst first.
    shares
        Each one's part of their total change, at the baseline's mix. They add up to 1, and may be negative.
    requests
        Each endpoint's number of good answers in the baseline and in the candidate.
    other_changes
        For the first five endpoints that changed, the rows of other metrics that did so too.
    rare
        Endpoints with under five requests, or in under two runs, on a side.
    baseline_only, candidate_only
        Endpoints of which the other side has no good answer.
    lost
        Those that are usual in the baseline, and all but missing in the candidate.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("slower-page")).split("variant")
    >>> pages = rrbstats.compare(cohorts["main"], cohorts["branch"]).endpoints()
    >>> print(pages["/projects/p0/issues"].verdict)
    regressed
    """

    @property
    def caveats(self) -> list[Caveat]:
        """Those of the overall comparison."""
        return self.overall.caveats

    def __contains__(self, name: object) -> bool:
        return any(row.name == name for row in self.rows)

    def __getitem__(self, name: str) -> Row:
        for row in self.rows:
            if row.name == name:
                return row
        raise InputError(f"the endpoint {name!r} was not tested. {suggest(str(name), (row.name for row in self.rows))}")

    def document(self) -> Document:
        return endpoints.document(self)

    def to_frame(self) -> pd.DataFrame:
        """Return the table.

        Returns
        -------
        pandas.DataFrame
            Indexed by endpoint, with the columns of `Row`, `share`, `baseline_requests` and `candidate_requests`.

        Examples
        --------
        >>> cohorts = rrbstats.load(rrbstats.studies.recorded("slower-page")).split("variant")
        >>> rrbstats.compare(cohorts["main"], cohorts["branch"]).endpoints().to_frame().share.idxmax()
        '/projects/p0/issues'
        """
        import pandas as pd

        index = pd.Index([row.name for row in self.rows], name="endpoint")
        columns = [*self.overall.deciding.columns(), "share", "baseline_requests", "candidate_requests"]
        return pd.DataFrame([export.endpoint_columns(self, row) for row in self.rows], index=index, columns=columns)

    def to_json(self) -> str:
        """Export the overall comparison with its endpoints.

        Returns
        -------
        str
            JSON, whose keys docs/reference.md lists.

        Examples
        --------
        >>> cohorts = rrbstats.load(rrbstats.studies.recorded("slower-page")).split("variant")
        >>> '"endpoints"' in rrbstats.compare(cohorts["main"], cohorts["branch"]).endpoints().to_json()
        True
        """
        return export.to_json([self.overall], many=False, endpoints=[self])

    def to_csv(self) -> str:
        """Export the table at full precision.

        Returns
        -------
        str
            CSV with a line for each endpoint that was tested.

        Examples
        --------
        >>> cohorts = rrbstats.load(rrbstats.studies.recorded("slower-page")).split("variant")
        >>> rrbstats.compare(cohorts["main"], cohorts["branch"]).endpoints().to_csv()[:17]
        'endpoint,baseline'
        """
        return export.endpoints_to_csv([self])
