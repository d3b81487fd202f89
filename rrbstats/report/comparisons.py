"""A comparison as a document: the sentence, the table, the caveats, the method."""

from collections.abc import Sequence

from rrbstats.analysis.outcome import Outcome, Row
from rrbstats.report import wording
from rrbstats.report.document import Block, Document, Notes, Paragraph, Table
from rrbstats.runs.units import amount, p_value, percent

LONGEST_HEADING = 24


def document(results: Sequence[Outcome]) -> Document:
    blocks: list[Block | None] = []
    for result in results:
        blocks += [Paragraph(wording.sentence(result), strong=True), table(result), next_step(result)]
    methods = dict.fromkeys(wording.method(result) for result in results)
    return Document(*blocks, caveats(results), *map(Paragraph, methods))


def overview(results: Sequence[Outcome]) -> Document:
    """Return one line a candidate, for its deciding metric."""
    first = results[0]
    title = Paragraph(f"Each candidate's {first.deciding.metric.noun} against {first.baseline.label}", strong=True)
    header = _header(first, "", "candidate")
    rows = []
    for result in results:
        other = "" if result.deciding.metric == first.deciding.metric else f" ({result.deciding.metric.noun})"
        rows.append([result.candidate.label + other, *_cells(result.deciding)[1:]])
    return Document(title, Table(header, rows, "<>>>>><"), caveats(results), Paragraph(wording.method(first)))


def table(result: Outcome, rows: Sequence[Row] | None = None) -> Table:
    header = _header(result, "benchmark" if result.is_suite else "metric", result.candidate.label)
    return Table(header, [_cells(row) for row in rows or result.rows], "<>>>>><")


def next_step(result: Outcome) -> Paragraph | None:
    if not result.more_runs:
        return None
    return Paragraph(wording.next_step(result, result.more_runs, result.candidate.label))


def caveats(results: Sequence[Outcome]) -> Notes:
    return Notes(list(dict.fromkeys(caveat for result in results for caveat in result.caveats)))


def _header(result: Outcome, first: str, candidate: str) -> list[str]:
    sides = [result.baseline.label, candidate]
    if max(map(len, sides)) > LONGEST_HEADING:
        sides = ["baseline", "candidate"]
    return [first, *sides, "change", f"{percent(result.options.confidence)} interval", "p", "verdict"]


def _cells(row: Row) -> list[str]:
    # Both values get the unit that suits the smaller, unless that is zero.
    like = min(row.baseline, row.candidate) or max(row.baseline, row.candidate)
    values = [amount(value, row.metric.quantity.unit, like) for value in (row.baseline, row.candidate)]
    change = percent(row.change, signed=True)
    return [row.name, *values, change, wording.interval(row), p_value(row.p_adjusted), row.verdict]
