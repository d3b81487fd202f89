"""A comparison as a document: its summary, or every row with the method."""

import math
from collections.abc import Sequence

from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.report import wording
from rrbstats.report.document import Block, Document, Notes, Paragraph, Table, as_details
from rrbstats.report.main_rows import main_rows, sharing_rows
from rrbstats.runs.findings import Effect, Finding, codes, in_words
from rrbstats.runs.metrics import Metric
from rrbstats.runs.units import amount, count, p_value, percent

LONGEST_HEADING = 24


def summary(result: Outcome, parts: Sequence[Block], cause: Paragraph | None) -> Document:
    """Return the verdict, the main rows or else the tables of `parts`, and the findings that bear on them."""
    rows = main_rows(result)
    has_tables = any(isinstance(block, Table) for block in parts)
    hidden = len(result.rows) - len(rows)
    more = f"{count(hidden, 'more row')}, the p-values" if hidden and not has_tables else "every row, the p-values"
    blocking, informing = notes_by_weight(result, rows)
    return Document(
        *answer(result),
        cause,
        *sharing_rows(parts),
        *as_details(None if has_tables else table(result, rows).without_p()),
        next_step(result),
        blocking,
        *as_details(informing, Paragraph(f"--full, or .full() in Python, has {more} and the method.")),
    )


def document(results: Sequence[Outcome]) -> Document:
    """Return every table of every candidate."""
    blocks: list[Block | None] = []
    for result in results:
        blocks += [*answer(result), table(result), next_step(result)]
    methods = dict.fromkeys(wording.method(result) for result in results)
    return Document(*blocks, caveats(results), *map(Paragraph, methods))


def answer(result: Outcome) -> list[Paragraph]:
    also = wording.second_sentence(result)
    return [Paragraph(wording.sentence(result), strong=True), *([Paragraph(also)] if also else [])]


def table(result: Outcome, rows: Sequence[Row] | None = None) -> Table:
    header = ["benchmark" if result.is_suite else "metric", *side_headings(result), *change_header(result)]
    return Table(header, [[row.name, *value_cells(row), *change_cells(row)] for row in rows or result.rows], "<>>>>><")


def side_headings(result: Outcome) -> list[str]:
    labels = [result.baseline.label, result.candidate.label]
    if max(map(len, labels)) > LONGEST_HEADING:
        return ["baseline", "candidate"]
    return labels


def change_header(result: Outcome) -> list[str]:
    return ["change", f"{percent(result.options.confidence)} interval", "p", "verdict"]


def change_cells(row: Row) -> list[str]:
    change = "from 0" if row.candidate and not row.baseline else percent(row.change, signed=True)
    return [change, wording.interval(row), p_value(row.p_adjusted), _verdict(row)]


def next_step(result: Outcome) -> Paragraph | None:
    if result.verdict != Verdict.INCONCLUSIVE:
        return None
    return advice(result, result.more_runs, result.candidate.label)


def advice(result: Outcome, more_runs: int | None, what: str, limit: float | None = None) -> Paragraph | None:
    """Say how an open question could be settled, if there is anything to say."""
    more = wording.next_step(result, more_runs, what, limit) if more_runs else ""
    text = f"{more} {wording.better_schedule(result)}".strip()
    return Paragraph(text) if text else None


def caveats(results: Sequence[Outcome]) -> Notes:
    return Notes(list(dict.fromkeys(note for result in results for note in notes(result, result.findings))))


def notes_by_weight(result: Outcome, shown: Sequence[Row], limit: float | None = None) -> tuple[Notes, Notes]:
    """Word the findings that must be mended before the verdict is sure, and the others that could change one."""
    relevant = findings_about(result, [row.metric for row in shown], limit)
    blocking = [each for each in relevant if each.effect != Effect.INFORMS and each.bears_on(result.deciding.metric)]
    return Notes(notes(result, blocking)), Notes(notes(result, [each for each in relevant if each not in blocking]))


def findings_about(result: Outcome, metrics: Sequence[Metric], limit: float | None = None) -> list[Finding]:
    """Keep those that could change the verdict on one of these metrics, or the ruling of a gate with this `limit`."""
    shown = [result.deciding.metric, *metrics]
    return [
        each
        for each in result.findings
        if any(_concerns(each, metric) for metric in shown) and _could_turn(result, each.sway, limit)
    ]


def _concerns(finding: Finding, metric: Metric) -> bool:
    only = codes()[finding.code].quantities if finding.code in codes() else ()
    return finding.bears_on(metric) and (not only or metric.quantity.name in only)


def _could_turn(result: Outcome, sway: float, limit: float | None) -> bool:
    """Tell whether the answer would be another if the deciding change were off by `sway`."""
    row, margin = result.deciding, result.options.margin

    def answer_at(shift: float) -> tuple[bool, ...]:
        least, worst = row.least_loss + shift, row.worst_loss + shift
        if limit is not None:
            return worst <= limit, least > 0 and row.loss + shift > limit
        return least > 0, worst < 0, -margin < least and worst < margin

    return math.isinf(sway) or len({answer_at(-sway), answer_at(0), answer_at(sway)}) > 1


def notes(result: Outcome, findings: Sequence[Finding]) -> list[tuple[str, str]]:
    """Word some of a result's findings, and say of each what it does to the deciding metric."""
    worded = []
    for group, text in in_words(findings):
        effects = {each.effect for each in group if each.bears_on(result.deciding.metric)}
        if any(each.fails_gate for each in group):
            text += " This fails a gate."
        elif Effect.WITHHOLDS_VERDICT in effects and result.verdict == Verdict.INCONCLUSIVE:
            text += " This withholds the verdict."
        elif effects - {Effect.INFORMS}:
            text += " This keeps a gate from passing."
        worded.append((group[0].code, text))
    return worded


def value_cells(row: Row) -> list[str]:
    # Both values get the unit that suits the smaller, unless that is zero.
    like = min(row.baseline, row.candidate) or max(row.baseline, row.candidate)
    return [amount(value, row.metric.quantity.unit, like) for value in (row.baseline, row.candidate)]


def _verdict(row: Row) -> str:
    """An interval that excludes zero seems to contradict "inconclusive", so such a row gives its reason."""
    if wording.has_no_failures(row):
        return "no failures"
    excludes_zero = row.change_low > 0 or row.change_high < 0
    if row.verdict != Verdict.INCONCLUSIVE or not excludes_zero:
        return row.verdict
    return f"inconclusive: {wording.why_withheld(row) or 'could be chance among many tests'}"
