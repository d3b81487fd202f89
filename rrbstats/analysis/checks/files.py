"""Checks of what was read: files and lines that were left out, and runs that are there twice."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rrbstats.analysis.checks.evidence import Evidence, is_under_load, shares_in_words
from rrbstats.errors import listing
from rrbstats.runs import Run
from rrbstats.runs.cohort import Cohort
from rrbstats.runs.findings import Caveat, Effect, Finding, codes, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.run import answers
from rrbstats.stats.patterns import CHANCE_DEVIATIONS, bad_run


class _Tolerance(NamedTuple):
    """Shares of a side's lines: the most that goes unmentioned, the most that can pass, and the widest gap."""

    unmentioned: float
    passing: float
    gap: float


TOLERANCES = {
    "missing_requests": _Tolerance(unmentioned=0, passing=0.01, gap=0),
    "unrouted_requests": _Tolerance(unmentioned=0.05, passing=1, gap=0.01),
    "left_out": _Tolerance(unmentioned=0.25, passing=1, gap=1),
}
# A restart can cost a healthy log a line or two. In a log of under a thousand lines, even one counts.
STRAY_LINES, STRAY_SHARE = 2, 0.001


class _Lines:
    """The lines of some runs that were left out under one code."""

    def __init__(self, runs: Sequence[Run], code: str) -> None:
        by_run = [Counter({each.reason: each.lines for each in run.load.left_out if each.code == code}) for run in runs]
        totals = [max(1, each.total() + answers(run) + run.failures) for each, run in zip(by_run, runs, strict=True)]
        self.reasons: Counter[str] = sum(by_run, Counter())
        self.total = sum(totals)
        self.share = self.reasons.total() / self.total
        self.bad_run = bad_run([each.total() / total for each, total in zip(by_run, totals, strict=True)])

    def exceed(self, other: "_Lines", gap: float) -> bool:
        """Tell whether more lines are left out here than the other side's share, and chance, account for."""
        expected = other.share * self.total
        chance = CHANCE_DEVIATIONS * math.sqrt(expected * (1 + self.total / other.total))
        stray = min(STRAY_LINES, STRAY_SHARE * self.total)
        return self.reasons.total() > expected + chance + stray and self.share > other.bad_run + gap


def left_out_lines(evidence: Evidence) -> Iterator[Finding]:
    """The one rule for lines that gave no request: the side that leaves out more may look better than it is."""
    if not any(run.load.left_out for run in evidence.sides.runs):
        return
    for code, tolerance in TOLERANCES.items():
        lines = {label: _Lines(runs, code) for label, runs in evidence.groups.items()}
        shares = {label: each.share for label, each in lines.items()}
        ours, theirs = lines[evidence.baseline], lines[evidence.candidate]
        flatters = theirs.exceed(ours, tolerance.gap)
        if flatters or (ours.share > tolerance.passing and ours.exceed(theirs, tolerance.gap)):
            effect = Effect.WITHHOLDS_VERDICT
        elif max(shares.values()) > tolerance.unmentioned:
            effect = Effect.BLOCKS_PASS if max(shares.values()) > tolerance.passing else Effect.INFORMS
        else:
            continue
        reasons = sum((each.reasons for each in lines.values()), Counter[str]()).most_common()
        counted = listing(f"{number:,} {reason}" for reason, number in reasons)
        message = f"Left out: {counted}. Of all lines, that is {shares_in_words(shares, '.3g')}."
        summary = f"{max(shares, key=shares.__getitem__)} has {reasons[0][0]}"
        yield from evidence.limited_to(is_under_load, finding(code, message, effect, summary, flatters=flatters))


def loading(cohorts: Sequence[Cohort], metric: Metric) -> Iterator[Finding]:
    runs = [run for cohort in cohorts for run in cohort]
    if skipped := {path: reason for cohort in cohorts for path, reason in cohort.skipped}:
        names = listing((f"{path.name} ({reason})" for path, reason in skipped.items()), 3)
        summary = f"files that look like results were left out: {listing((path.name for path in skipped), 3)}"
        yield finding("skipped_files", f"What look like results were left out: {names}.", summary=summary)
    loaded = {run.path for run in runs}
    if copies := {copy: first for cohort in cohorts for copy, first in cohort.duplicates if first in loaded}:
        names = listing((f"{copy.parent.name}/{copy.name}" for copy in copies), 3)
        yield finding("duplicate_runs", f"Copies of a run were counted once: {names}.", remedy="Delete the copies.")
    yield from _found_by_readers(runs, cohorts, metric)


def _found_by_readers(runs: Sequence[Run], cohorts: Sequence[Cohort], metric: Metric) -> Iterator[Finding]:
    holders: dict[Caveat, list[Run]] = {}
    for run in runs:
        for caveat in run.caveats:
            holders.setdefault(caveat, []).append(run)
    for (code, message), held in holders.items():
        if len(held) < len(runs):
            message = f"In {listing(dict.fromkeys(run.name for run in held), 3)}: {message}"
        holds = {
            "always": True,
            "only_in_the_candidate": set(held).isdisjoint(cohorts[0].runs),
            # The runs that lost their metric may be the slow ones, so the rest are no fair sample.
            "if_the_metric_is_lost": any(metric.quantity.name not in run.samples for run in held),
        }
        entry = codes().get(code)
        if entry and holds.get(entry.blocks):
            side = next(cohort.label for cohort in cohorts if held[0] in cohort.runs)
            seen = entry.summary.format(metric=metric.noun)
            yield finding(code, message, Effect.BLOCKS_PASS, f"{held[0].name} of {side} {seen}")
        else:
            yield finding(code, message)


def runs_on_both_sides(evidence: Evidence) -> Iterator[Finding]:
    ours, theirs = (_identities(side) for side in (evidence.sides.a, evidence.sides.b))
    if shared := {fingerprint for fingerprint, _ in ours} & {fingerprint for fingerprint, _ in theirs}:
        message = f"The sides have {len(shared)} of their runs in common, which pulls the change towards zero."
        # Two files may agree by chance if they hold little, but one file on both sides is a mistake.
        effect = Effect.BLOCKS_PASS if any(path for _, path in ours & theirs) else Effect.INFORMS
        yield finding("duplicate_runs", message, effect, "the same runs are on both sides")


def _identities(runs: Sequence[Run]) -> set[tuple[str, object]]:
    return {(run.fingerprint, run.path and run.path.resolve()) for run in runs if run.fingerprint}
