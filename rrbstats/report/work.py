"""The work of tests as documents: a gate's ruling on it, and the app's N+1s."""

import re
from collections import Counter
from collections.abc import Sequence

from rrbstats.analysis.gate import Ruling
from rrbstats.analysis.hotspots import Hotspot
from rrbstats.analysis.outcome import Outcome
from rrbstats.analysis.work import WorkChange, cases_in, changes_in
from rrbstats.errors import listing
from rrbstats.report import comparisons, wording
from rrbstats.report.acceptance import acceptance
from rrbstats.report.document import Block, Document, Notes, Paragraph, Table, as_details
from rrbstats.runs.findings import Finding
from rrbstats.runs.limits import Limits
from rrbstats.runs.shapes import LONGEST, short_shape
from rrbstats.runs.units import count, percent

MOST_FAULTS, MOST_CHANGES, MOST_HOTSPOTS = 4, 12, 20
_KINDS = {"request": "request", "job": "job", "mail": "mail", "method": "call"}


def gate_document(ruling: Ruling, limits: Limits, result: Outcome, full: bool) -> Document:
    limit = "their limits" if limits.by_name else percent(limits.default)
    more_often = "more often than allowed" if limits.by_name else "more often"
    headline = f"Passed: no query repeats {more_often}, and rows and allocations stay within {limit}."
    if ruling.reasons:
        headline = f"{ruling.status.capitalize()}: {ruling.reasons[0].summary}."
    faults = [each for each in ruling.reasons if each.fails_gate]
    changes = changes_in(cases_in(result))
    shown = changes if full else changes[:MOST_CHANGES]
    hidden = f"--full has {count(len(changes) - len(shown), 'more change')}." if len(shown) < len(changes) else ""
    blocking, informing = comparisons.notes_by_weight(result, result.rows)
    return Document(
        _with_code(headline, strong=True),
        Paragraph(_what_was_measured(result)),
        *_further_faults(faults),
        Paragraph(faults[0].remedy) if faults else None,
        _table(result, shown) if changes else Paragraph("No query, row or allocation changed."),
        Paragraph(hidden) if hidden else None,
        Notes([(each.code, each.remedy) for each in ruling.reasons[:1] if each.code == "not_ruled_out"]),
        *acceptance(ruling.reasons),
        blocking,
        *as_details(comparisons.table(result).without_p() if full else None, informing),
    )


def hotspots_document(found: Sequence[Hotspot], where: str, full: bool) -> Document:
    if not found:
        return Document(Paragraph(f"No N+1 shows in {where}.", strong=True))
    shown = found if full else found[:MOST_HOTSPOTS]
    rows = [
        [f"{each.times:.4g}", listing([each.name, *each.others], 1), short_shape(each.shape), each.source]
        for each in shown
    ]
    return Document(
        Paragraph(f"{count(len(found), 'N+1')} in {where}, the worst first.", strong=True),
        Table(["times", "page or job", "query", "source"], rows, "><<<"),
        Paragraph("--full has them all.") if len(shown) < len(found) else None,
    )


def _what_was_measured(result: Outcome) -> str:
    work = result.sides.b[0].profile.work
    paired = [each for each in work if each.is_paired]
    kinds = Counter(each.kind for each in paired)
    pieces = wording.in_a_row([count(kinds[kind], noun) for kind, noun in _KINDS.items() if kinds[kind]] or ["nothing"])
    tests, rounds = count(len({each.test for each in paired}), "test"), count(result.sides.rounds, "round")
    text = f"This measured work, and not time: {pieces} of {tests}, in {rounds}."
    if new := sorted({each.name for each in work} - {each.name for each in paired}):
        text += f" Without a baseline, and so searched only for N+1s in new code: {listing(new, 5)}."
    return text


def _further_faults(faults: Sequence[Finding]) -> list[Block]:
    """Give each line at fault once. The headline has the first."""
    by_line: dict[str, list[Finding]] = {}
    for each in faults:
        by_line.setdefault(each.source, []).append(each)
    blocks: list[Block] = [_with_code(f"Also, {first.message}") for first, *_ in list(by_line.values())[1:MOST_FAULTS]]
    if len(names := dict.fromkeys(each.scope.partition(":")[2] for each in faults)) > 1:
        blocks.append(Paragraph(f"It fails at {listing(names, 6)}."))
    return blocks


def _with_code(text: str, strong: bool = False) -> Paragraph:
    return Paragraph(text, strong, code=re.findall(r"`([^`]+)`", text))


def _table(result: Outcome, changes: Sequence[WorkChange]) -> Table:
    shapes = {each.shape for each in changes}
    rows = [
        [each.name, _label(each, shapes), _number(each.baseline), _number(each.candidate), each.source]
        for each in changes
    ]
    return Table(["in", "what changed", *comparisons.side_headings(result), "source"], rows, "<<>><")


def _label(change: WorkChange, shapes: set[str]) -> str:
    """An edited query may read like the old one when both are shortened. It is then shown from where they part."""
    if not change.shape:
        return change.quantity
    short = short_shape(change.shape)
    twins = [each for each in shapes - {change.shape} if short_shape(each) == short]
    if not twins:
        return short
    start = change.shape.rfind(" ", 0, max(_shared_length(change.shape, each) for each in twins))
    differing = re.sub(r'["`]', "", change.shape[max(start, 0) :])
    return f"{short[: LONGEST // 3]}…{differing[: LONGEST * 2 // 3]}…"


def _shared_length(ours: str, theirs: str) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((place for place, (one, other) in pairs if one != other), min(len(ours), len(theirs)))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
