"""All that a command prints of its comparisons: a short document by default, and a full one on request."""

from collections.abc import Sequence

from rrbstats.analysis.breakdown import BreakdownOutcome
from rrbstats.analysis.endpoints import EndpointOutcome
from rrbstats.analysis.explanation import Explained
from rrbstats.analysis.outcome import Outcome, Verdict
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
    blocks = _headed([*parts, *((each, endpoints.summary(each)) for each in by_endpoint)], len(results))
    if ranked:
        return Document(*ranking.document(ranked, MOST_ROWS).blocks, *blocks)
    needs_a_cause = results[0].verdict == Verdict.REGRESSED and not blocks
    return comparisons.summary(results[0], blocks, breakdowns.what_to_fix(results[0]) if needs_a_cause else None)


def full_document(
    results: Sequence[Outcome],
    by_endpoint: Sequence[EndpointOutcome] = (),
    explained: Sequence[Explained] = (),
    ranked: Ranking | None = None,
) -> Document:
    parts = [(each, breakdowns.explanation(each, full=True).blocks) for each in explained]
    blocks = _headed([*parts, *((each, endpoints.full(each)) for each in by_endpoint)], len(results))
    return Document(*(ranking.overview(ranked) if ranked else []), *comparisons.document(results).blocks, *blocks)


def _headed(parts: Sequence[tuple[Explained | BreakdownOutcome, list[Block]]], candidates: int) -> list[Block]:
    """Among several candidates, say whose each part is."""
    blocks: list[Block] = []
    for part, own in parts:
        if candidates > 1:
            blocks.append(Paragraph(f"{part.overall.candidate.label} against {part.overall.baseline.label}:"))
        blocks += own
    return blocks
