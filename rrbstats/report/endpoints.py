"""A comparison endpoint by endpoint, as a document."""

from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.outcome import Verdict
from rrbstats.errors import listing
from rrbstats.report import comparisons
from rrbstats.report.breakdowns import other_changes, shortlist, table
from rrbstats.report.document import MOST_ROWS, Block, Document, Paragraph, as_details
from rrbstats.report.wording import named
from rrbstats.runs.units import count


def document(found: EndpointOutcome) -> Document:
    """Return the summary that stands by itself, with the findings."""
    blocking, informing = comparisons.notes_by_weight(found.overall, found.rows)
    more = Paragraph(f"to_frame() has all {len(found.rows):,} endpoints.") if len(found.rows) > MOST_ROWS else None
    return Document(*summary(found), blocking, *as_details(informing, more))


def summary(found: EndpointOutcome) -> list[Block]:
    rows = table(found, shortlist(found.rows)).without_p() if found.rows else None
    return [Paragraph(answer(found), strong=True), *as_details(rows, untested(found))]


def full(found: EndpointOutcome) -> list[Block]:
    blocks = [table(found, found.rows), untested(found), Paragraph(method(found))] if found.rows else [untested(found)]
    return Document(Paragraph(answer(found), strong=True), *blocks).blocks


def answer(found: EndpointOutcome) -> str:
    if not found.rows:
        return "No endpoint has enough requests on both sides to be compared."
    among, noun = count(len(found.rows), "endpoint"), found.metric.noun
    regressed = [row for row in found.rows if row.verdict == Verdict.REGRESSED]
    improved = [row for row in reversed(found.rows) if row.verdict == Verdict.IMPROVED]
    if not (regressed or improved):
        obstacles = {row.obstacle for row in found.rows}
        reason = f": {obstacles.pop()}" if len(obstacles) == 1 and "" not in obstacles else ""
        return f"Of {among}, none shows a clear change in {noun}{reason}."
    parts = [f"{len(rows):,} {rows[0].verdict} ({named(rows)})" for rows in (regressed, improved) if rows]
    also = other_changes(found, (regressed or improved)[0].name)
    return f"Of {among}, in {noun}, {' and '.join(parts)}. {also}".rstrip()


def untested(found: EndpointOutcome) -> Paragraph | None:
    groups = {
        "Too rare to test": found.rare,
        f"Only in {found.overall.baseline.label}": found.baseline_only,
        f"Only in {found.overall.candidate.label}": found.candidate_only,
    }
    text = " ".join(f"{title}: {listing(names, 8)}." for title, names in groups.items() if names)
    return Paragraph(text) if text else None


def method(found: EndpointOutcome) -> str:
    overall = found.overall
    correction = "Bonferroni" if overall.sides.design else "Holm"
    family = count(len(found.rows), "endpoint")
    if overall.candidates > 1:
        family += f" and {overall.candidates} candidates"
    return (
        f"Each endpoint's {found.metric.noun} is tested over whole runs; p is {correction}-corrected for {family}. "
        "Its share is its part of their total change, at the baseline's mix of requests."
    )
