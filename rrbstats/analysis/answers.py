"""Endpoints that one side answers differently. One page in forty can break and hardly move the overall rates."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from rrbstats.analysis.pairing import Sides
from rrbstats.runs import Run
from rrbstats.runs.run import answers

MATERIAL_GAP = 0.05
CHANCE_DEVIATIONS = 3


class UnlikeAnswers(NamedTuple):
    """An endpoint, and each side's share of its requests that failed or, if not `is_failure`, were redirected."""

    endpoint: str
    is_failure: bool
    before: float
    after: float

    def __str__(self) -> str:
        kind = "failures" if self.is_failure else "redirects"
        return f"{self.endpoint} went from {self.before:.0%} {kind} to {self.after:.0%}"


class _Answers:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.requests: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.redirects: Counter[str] = Counter()
        for run in runs:
            if (column := run.requests.endpoints) is not None:
                self.requests.update(column.counts())
                self.requests.update(column.failures)
                self.failures.update(column.failures)
                self.redirects.update(column.redirects)


def unlike_answers(sides: Sides) -> list[UnlikeAnswers]:
    """Return the endpoints that fail more often in the candidate, or are redirected more or less, the worst first."""
    columns = [run.requests.endpoints for run in sides.runs]
    if not any(column is not None and (column.failures or column.redirects) for column in columns):
        return []
    a, b = _Answers(sides.a), _Answers(sides.b)
    common = [name for name in a.requests if a.requests[name] and b.requests[name]]
    if len(common) < 2:  # The overall rates say it all.
        return []
    found = []
    for name in common:
        ours, theirs = a.requests[name], b.requests[name]
        for is_failure, before, after in ((True, a.failures, b.failures), (False, a.redirects, b.redirects)):
            seen = UnlikeAnswers(name, is_failure, before[name] / ours, after[name] / theirs)
            fails_less = is_failure and seen.after < seen.before
            if shares_differ(seen.before, ours, seen.after, theirs, MATERIAL_GAP) and not fails_less:
                found.append(seen)
    return sorted(found, key=lambda seen: -abs(seen.after - seen.before))


def unrouted_shares(sides: Sides) -> tuple[float, float] | None:
    """Return each side's share of requests that reached no controller, if the candidate's is clearly higher."""
    before, after = (fmean(run.unrouted for run in side) for side in (sides.a, sides.b))
    if after <= before:
        return None
    ours, theirs = (max(1, sum(map(answers, side))) for side in (sides.a, sides.b))
    return (before, after) if shares_differ(before, ours, after, theirs, MATERIAL_GAP) else None


def shares_differ(before: float, ours: int, after: float, theirs: int, least_gap: float) -> bool:
    """Tell whether shares of `ours` and of `theirs` requests differ by more than `least_gap`, and than chance."""
    gap = abs(after - before)
    if gap == 1 and min(ours, theirs) > 1:
        return True
    share = (before * ours + after * theirs) / (ours + theirs)
    deviation = math.sqrt(max(0, share * (1 - share)) * (1 / ours + 1 / theirs))
    return gap > max(least_gap, CHANCE_DEVIATIONS * deviation)
