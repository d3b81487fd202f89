"""Correcting tests for their number, and turning each into a verdict."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rrbstats.analysis.outcome import Row, Verdict
from rrbstats.analysis.pairing import Sides
from rrbstats.runs.findings import Effect, Finding
from rrbstats.runs.options import Options
from rrbstats.stats.intervals import holm

FAILURES = ("errors", "endpoint_answers")


def with_findings(row: Row, findings: Iterable[Finding], part: str | None = None) -> Row:
    """Give a row the findings that withhold its verdict. `part` is its scope, if it is an endpoint or a benchmark."""
    held = [each for each in findings if each.effect == Effect.WITHHOLDS_VERDICT and each.bears_on(row.metric, part)]
    failures = [each for each in held if each.flatters and each.code in FAILURES]
    obstacles = [each.summary for each in held if each not in failures]
    return replace(
        row,
        findings=tuple(held),
        obstacle=obstacles[0] if obstacles else row.untested,
        fails_more=bool(failures),
    )


def judge(family: Sequence[tuple[Row, Sides]], options: Options, families: int = 1) -> list[Row]:
    """Give verdicts to rows that share one budget of false alarms, or an equal part of one among `families`."""
    alpha = 1 - options.confidence
    adjusted = holm([row.p_value for row, _ in family])
    tests = sum(not math.isnan(p) for p in adjusted)
    judged = []
    for (row, sides), p in zip(family, adjusted, strict=True):
        if sides.design and not math.isnan(p):
            # Bonferroni's share of alpha, spent over the looks.
            level = sides.level(alpha / tests)
            p = min(1.0, row.p_value * alpha / level)
        if not math.isnan(p):
            p = min(1.0, p * families)
        judged.append(replace(row, p_adjusted=p, verdict=verdict_of(row, p < alpha, options.margin, row.findings)))
    return judged


def verdict_of(row: Row, significant: bool, margin: float, withholding: Sequence[Finding] = ()) -> Verdict:
    verdict = _verdict_of_numbers(row, significant, margin)
    stands = all(each.flatters and verdict == Verdict.REGRESSED for each in withholding)
    return verdict if stands else Verdict.INCONCLUSIVE


def _verdict_of_numbers(row: Row, significant: bool, margin: float) -> Verdict:
    if -margin < row.change_low and row.change_high < margin:
        return Verdict.EQUIVALENT
    if not significant:
        return Verdict.INCONCLUSIVE
    rose = row.t > 0
    if rose == row.metric.quantity.higher_is_better:
        return Verdict.IMPROVED
    return Verdict.REGRESSED
