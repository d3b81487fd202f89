"""What `endpoints`, `queries`, `methods` and `explain` return: parts of a comparison, with the ways to show them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rrbstats.analysis.breakdown import BreakdownOutcome
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained
from rrbstats.analysis.outcome import Row
from rrbstats.errors import InputError, suggest
from rrbstats.report import breakdowns, export
from rrbstats.report.document import Document, Printable
from rrbstats.report.endpoints import document as endpoint_document
from rrbstats.report.files import write_atomically
from rrbstats.runs.findings import Caveat, Finding

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Breakdown(BreakdownOutcome, Printable):
    """A comparison part by part. It prints as a sentence and a table; ``breakdown[name]`` is one `Row`.

    Attributes
    ----------
    overall
        The comparison of the whole runs.
    kind
        What the parts are: "endpoint", "query" or "method".
    metric
        What was compared, as an amount a request.
    rows
        One for each part: those that regressed, then the others, each the largest rise first.
    shares
        Each one's part of their total change. They add up to 1, and may be negative.
    sources
        The file and line of the app that each query or method comes from.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).split("variant")
    >>> queries = rrbstats.compare(cohorts["main"], cohorts["n-plus-one"]).queries()
    >>> queries.sources[queries.rows[0].name].partition(":")[0]
    'app/views/issues/_list.html.erb'
    """

    @property
    def findings(self) -> list[Finding]:
        """Those of the overall comparison."""
        return self.overall.findings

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
        known = (row.name for row in self.rows)
        raise InputError(f"the {self.kind} {name!r} was not tested. {suggest(str(name), known)}")

    def document(self) -> Document:
        return breakdowns.document(self)

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame by the parts' names, with the columns of `Row`, `share` and `source`."""
        import pandas as pd

        index = pd.Index([row.name for row in self.rows], name=self.kind)
        columns = [*self.overall.deciding.columns(), "share", "source"]
        return pd.DataFrame([export.part_columns(self, row) for row in self.rows], index=index, columns=columns)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Endpoints(EndpointOutcome, Breakdown):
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
    kind, sources
        "endpoint", and empty: see `Breakdown`.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("slower-page")).split("variant")
    >>> pages = rrbstats.compare(cohorts["main"], cohorts["branch"]).endpoints()
    >>> print(pages["/projects/p0/issues"].verdict)
    regressed
    """

    def document(self) -> Document:
        return endpoint_document(self)

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame by endpoint: the columns of `Row`, `share`, `baseline_requests`, `candidate_requests`."""
        import pandas as pd

        index = pd.Index([row.name for row in self.rows], name="endpoint")
        columns = [*self.overall.deciding.columns(), "share", "baseline_requests", "candidate_requests"]
        return pd.DataFrame([export.endpoint_columns(self, row) for row in self.rows], index=index, columns=columns)

    def to_json(self) -> str:
        """Return the overall comparison and its endpoints as JSON, which docs/reference.md describes."""
        return export.to_json([self.overall], endpoints=[self])

    def to_csv(self) -> str:
        """Return CSV at full precision, with a line for each endpoint that was tested."""
        return export.endpoints_to_csv([self])


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explanation(Explained, Printable):
    """The few pages, queries and methods that account for a change. It prints as a sentence and short tables.

    Attributes
    ----------
    overall
        The comparison of the whole runs.
    verdict
        Whether its sentence is about what regressed, or about what improved.
    pages, query_counts, query_times, methods
        Each breakdown in full, or None where the runs do not allow it.
    page_counts
        The pages by their queries or allocations, if only those name a page; otherwise None.
    page, of_the_page
        The first page that changed, in its time or else in its counts; and the counts of its queries.

    Examples
    --------
    >>> cohorts = rrbstats.load(rrbstats.studies.recorded("find-the-cause")).split("variant")
    >>> "_list.html.erb" in rrbstats.compare(cohorts["main"], cohorts["n-plus-one"]).explain().sentence
    True
    """

    @property
    def sentence(self) -> str:
        """The page and its cause, or that nothing stands out."""
        return breakdowns.answer(self)

    def document(self) -> Document:
        return breakdowns.explanation(self)

    def write_stacks(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each side's profile in the folded format that speedscope reads.

        Parameters
        ----------
        folder
            Where `baseline.folded` and `candidate.folded` go.

        Returns
        -------
        list of Path
            The files; none if the runs have no profiles.

        Examples
        --------
        >>> rrbstats.compare([1, 2], [3, 4], metric="time").explain().write_stacks("stacks")
        []
        """
        if self.methods is None:
            return []
        sides = {"baseline": self.overall.sides.a, "candidate": self.overall.sides.b}
        for name, runs in sides.items():
            write_atomically(Path(folder, f"{name}.folded"), breakdowns.folded_stacks(runs))
        return [Path(folder, f"{name}.folded") for name in sides]
