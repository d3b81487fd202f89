"""Which of a comparison's rows a busy reader needs."""

from collections.abc import Sequence
from dataclasses import replace

from rrbstats.analysis.breakdown import CHANGED
from rrbstats.analysis.outcome import Outcome, Row, Verdict
from rrbstats.report.document import MOST_ROWS, Block, Table
from rrbstats.runs.metrics import Metric
from rrbstats.runs.quantities import MEMORY, PSS
from rrbstats.runs.run import per_request_quantity

USUAL_PERCENTILES = (50, 99)
# Another metric is worth a sentence when its whole interval lies beyond this.
LARGE_CHANGE = 0.1


def main_rows(result: Outcome) -> list[Row]:
    """Return the deciding row, the typical and the slow request, the memory, and whatever else changed."""
    if result.is_suite:
        by_interest = sorted(result.rows[1:], key=lambda row: (_interest(row.verdict), -abs(row.loss)))
        return _in_order(result, [result.deciding, *by_interest])
    of_requests, percentiles = per_request_quantity(result.sides.runs), result.options.percentiles
    rows = _without_details(result)
    if percentiles is None:  # A percentile with few requests beyond it is shown only if it is news, or is asked for.
        thin = {each.scope for each in result.findings if each.code == "thin_tail"}
        percentiles = [
            each for each in USUAL_PERCENTILES if of_requests and f"metric:{Metric(of_requests, each).name}" not in thin
        ]
    usual = [
        row
        for row in rows
        if (row.metric.quantity == of_requests and row.metric.percentile in percentiles)
        or row.metric.quantity in (MEMORY, PSS)
        or (row.metric.is_failure_rate and (row.baseline or row.candidate))
    ]
    # One row is enough for all that tell the same story.
    stories = {_story(row): row for row in reversed([result.deciding, *usual, *rows])}
    changed = [row for row in rows if row.verdict in CHANGED and stories[_story(row)] is row]
    failures = [row for row in usual if row.metric.is_failure_rate]
    return _in_order(result, [result.deciding, *failures, *changed, *usual])


def side_effects(result: Outcome) -> list[Row]:
    """Return the rows with a verdict and a large change, but for those that only restate the answer."""
    if result.is_suite:
        return []
    chosen = {_story(result.deciding): result.deciding}
    for row in [*main_rows(result), *_without_details(result)]:
        if row.verdict in CHANGED and (row.change_low > LARGE_CHANGE or row.change_high < -LARGE_CHANGE):
            chosen.setdefault(_story(row), row)
    return list(chosen.values())[1:]


def sharing_rows(blocks: Sequence[Block]) -> list[Block]:
    """Cut tables short until together they have `MOST_ROWS`. Each keeps its first row, and regressions go last."""
    candidates = []
    for place, block in enumerate(blocks):
        if isinstance(block, Table):
            interests = [_interest(row[block.column("verdict")]) for row in block.rows]
            in_order = sorted(range(len(interests)), key=interests.__getitem__)
            candidates += [(row > 0, interests[row], rank, place, row) for rank, row in enumerate(in_order)]
    kept = {(place, row) for *_, place, row in sorted(candidates)[:MOST_ROWS]}
    return [
        replace(block, rows=[cells for row, cells in enumerate(block.rows) if (place, row) in kept])
        if isinstance(block, Table)
        else block
        for place, block in enumerate(blocks)
    ]


def _without_details(result: Outcome) -> list[Row]:
    replaced = {row.metric.quantity.replaces for row in result.rows}
    return [row for row in result.rows if not (row.metric.quantity.is_detail or row.metric.quantity.name in replaced)]


def _in_order(result: Outcome, by_interest: Sequence[Row]) -> list[Row]:
    names = list(dict.fromkeys(row.name for row in by_interest))[:MOST_ROWS]
    return [row for row in result.rows if row.name in names]


def _story(row: Row) -> tuple[str, Verdict]:
    quantity = row.metric.quantity
    return "speed" if quantity.is_speed else quantity.name, row.verdict


def _interest(verdict: str) -> int:
    """Return 0 for a regression, 1 for an improvement, and 2 for the rest."""
    return CHANGED.index(verdict) if verdict in CHANGED else len(CHANGED)
