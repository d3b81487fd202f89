"""All that a command prints of its comparisons: a short document by default, and a full one on request."""

from collections.abc import Sequence

from rrbstats.analysis.breakdown import BreakdownOutcome
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained
from rrbstats.analysis.outcome import Outcome
from rrbstats.analysis.ranking import Ranking
from rrbstats.report import breakdowns, comparisons, endpoints, ranking
from rrbstats.report.document import MOST_ROWS, Block, Document, Paragraph


def short_document(
    results: Sequence[Outcome],
    by_endpoint: Sequence[EndpointOutcome] = (),
    explained: Sequence[Explained] = (),
    ranked: Ranking | None = None,
) -> Document:
    parts = [(each, breakdowns.explanation(each).blocks) for each in explained]
    blocks = _headed([*parts, *((each, endpoints.summary(each)) for each in by_endpoint)], results)
    if ranked:
        # The ranking takes all the rows, so each candidate's parts get only their sentences.
        return ranking.document(ranked, MOST_ROWS, [block for block in blocks if not block.is_detail])
    return comparisons.summary(results[0], blocks, None if blocks else breakdowns.what_to_fix(results[0]))


def full_document(
    results: Sequence[Outcome],
    by_endpoint: Sequence[EndpointOutcome] = (),
    explained: Sequence[Explained] = (),
    ranked: Ranking | None = None,
) -> Document:
    parts = [(each, breakdowns.explanation(each, full=True).blocks) for each in explained]
    blocks = _headed([*parts, *((each, endpoints.full(each)) for each in by_endpoint)], results)
    overview = ranking.overview(ranked, most_causes=0 if explained else None) if ranked else []
    return Document(*overview, *comparisons.document(results).blocks, *blocks)


def _headed(
    parts: Sequence[tuple[Explained | BreakdownOutcome, list[Block]]], results: Sequence[Outcome]
) -> list[Block]:
    """Put each candidate's parts together and, among several candidates, say whose they are."""
    blocks: list[Block] = []
    for result in results:
        own = [block for part, each in parts if part.overall.candidate is result.candidate for block in each]
        if own and len(results) > 1:
            blocks.append(Paragraph(f"{result.candidate.label} against {result.baseline.label}:"))
        blocks += own
    return blocks
