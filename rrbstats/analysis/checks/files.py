"""Checks of what was read: files and lines that were left out, and runs that are there twice."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rrbstats.analysis.checks.evidence import Evidence, is_under_load, shares_in_words
from rrbstats.cohort import Cohort
from rrbstats.errors import listing
from rrbstats.runs import Run
from rrbstats.runs.findings import Caveat, Effect, Finding, finding
from rrbstats.runs.metrics import Metric
from rrbstats.runs.run import answers


class _Tolerance(NamedTuple):
    """Shares of a side's lines: the most that goes unmentioned, the most that can pass, and the widest gap."""

    unmentioned: float
    passing: float
    gap: float


TOLERANCES = {
    "missing_requests": _Tolerance(unmentioned=0, passing=0.01, gap=0),
    "unrouted_requests": _Tolerance(unmentioned=0.05, passing=1, gap=0.05),
    "left_out": _Tolerance(unmentioned=0.25, passing=1, gap=1),
}
CHANCE_DEVIATIONS = 3
# A restart can cost a healthy log a line or two, though not as many as one in a thousand.
STRAY_LINES, STRAY_SHARE = 2, 0.001


class _Lines(NamedTuple):
    left_out: int
    total: int

    @property
    def share(self) -> float:
        return self.left_out / max(1, self.total)

    def exceed(self, other: "_Lines", gap: float) -> bool:
        """Tell whether more lines are left out here than the other side's share, and chance, account for."""
        expected = other.share * self.total
        chance = CHANCE_DEVIATIONS * math.sqrt(expected * (1 + self.total / max(1, other.total)))
        stray = min(STRAY_LINES, STRAY_SHARE * self.total)
        return self.left_out - expected > max(chance + stray, gap * self.total)


def left_out_lines(evidence: Evidence) -> Iterator[Finding]:
    """The one rule for lines that gave no request: the side that leaves out more may look better than it is."""
    for code, tolerance in TOLERANCES.items():
        lines = {label: _count(runs, code) for label, runs in evidence.groups.items()}
        shares = {label: each.share for label, each in lines.items()}
        if max(shares.values()) <= tolerance.unmentioned:
            continue
        ours, theirs = lines[evidence.baseline], lines[evidence.candidate]
        flatters = theirs.exceed(ours, tolerance.gap)
        effect = Effect.INFORMS
        if max(shares.values()) > tolerance.passing:
            effect = Effect.BLOCKS_PASS
        if flatters or (ours.share > tolerance.passing and ours.exceed(theirs, tolerance.gap)):
            effect = Effect.WITHHOLDS_VERDICT
        reasons = _reasons(evidence.sides.runs, code)
        counted = listing(f"{number:,} {reason}" for reason, number in reasons.most_common())
        message = f"Left out: {counted}. Of all lines, that is {shares_in_words(shares, '.3g')}."
        summary = f"the files of {max(shares, key=shares.__getitem__)} hold {reasons.most_common(1)[0][0]}"
        yield from evidence.limited_to(is_under_load, finding(code, message, effect, summary, flatters=flatters))


def _reasons(runs: Sequence[Run], code: str) -> Counter[str]:
    reasons: Counter[str] = Counter()
    for run in runs:
        reasons.update({each.reason: each.lines for each in run.load.left_out if each.code == code})
    return reasons


def _count(runs: Sequence[Run], code: str) -> _Lines:
    left_out = _reasons(runs, code).total()
    return _Lines(left_out, left_out + sum(answers(run) + run.failures for run in runs))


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
    yield from _found_by_readers(runs, cohorts[0], metric)


def _found_by_readers(runs: Sequence[Run], baseline: Cohort, metric: Metric) -> Iterator[Finding]:
    holders: dict[Caveat, list[Run]] = {}
    for run in runs:
        for caveat in run.caveats:
            holders.setdefault(caveat, []).append(run)
    for (code, message), held in holders.items():
        if len(held) < len(runs):
            message = f"In {listing(dict.fromkeys(run.name for run in held), 3)}: {message}"
        # The runs that a fault has cost their metric may be the slow ones, so the rest are no fair sample.
        lacking = [run for run in held if metric.quantity.name not in run.samples]
        is_new = set(held).isdisjoint(baseline.runs)
        summary = ""
        if code == "missing_requests":
            summary = f"{held[0].name} does not hold all of its requests"
        elif code == "closed_connections" and is_new:
            summary = f"{held[0].name} has socket errors, and the baseline has none"
        elif code in ("coarse_clock", "contradictory_times") and lacking:
            summary = f"{lacking[0].name} has no {metric.noun} ({code.replace('_', ' ')})"
        yield finding(code, message, Effect.BLOCKS_PASS if summary else None, summary)


def runs_on_both_sides(evidence: Evidence) -> Iterator[Finding]:
    ours, theirs = (_identities(side) for side in (evidence.sides.a, evidence.sides.b))
    if shared := {fingerprint for fingerprint, _ in ours} & {fingerprint for fingerprint, _ in theirs}:
        message = f"The sides have {len(shared)} of their runs in common, which pulls the change towards zero."
        # Two files may agree by chance if they hold little, but one file on both sides is a mistake.
        effect = Effect.BLOCKS_PASS if any(path for _, path in ours & theirs) else Effect.INFORMS
        yield finding("duplicate_runs", message, effect, "the same runs are on both sides")


def _identities(runs: Sequence[Run]) -> set[tuple[str, object]]:
    return {(run.fingerprint, run.path and run.path.resolve()) for run in runs if run.fingerprint}
