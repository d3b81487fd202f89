"""Finding the commits at which a noisy measurement changed. It knows commits only by their places in a line."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from rrbstats.analysis.outcome import Row

# The chances of error: that a change which is not there is confirmed, and that any step goes the wrong way.
CONFIRMING_LEVEL, STEPS_LEVEL = 0.02, 0.1
# Less of the whole change than this, left over by a commit, is not worth another search.
LEAST_REST = 0.3
MOST_UNCLEAR = 2
# A commit with more than this share of the whole change counts as bad.
BAD_SHARE = 1 / 3


class Question(NamedTuple):
    """Compare two commits at `level`, on runs of its own. Add rounds until the row `is_settled`, or to the cap."""

    purpose: str
    before: int
    after: int
    level: float
    is_settled: Callable[[Row], bool]


class Culprit(NamedTuple):
    """A confirmed change between two commits. It is that of the commit `after` only if they are neighbours."""

    before: int
    after: int
    row: Row


@dataclass
class Search:
    """`ask` returns None for a commit that does not build or boot."""

    ask: Callable[[Question], Row | None]
    skipped: set[int] = field(default_factory=set)

    def confirm(self, before: int, after: int) -> Row | None:
        """Return the change between two commits, on fresh runs, if it is beyond chance."""
        row = self.ask(Question("confirm", before, after, CONFIRMING_LEVEL, _is_clear))
        return row if row and _is_clear(row) else None

    def culprits(self, good: int, bad: int, whole: Row) -> list[Culprit]:
        """Return where the confirmed change from `good` to `bad` lies, as narrowly as can be confirmed."""
        before, after = self._narrowed(good, bad, whole)
        if (before, after) == (good, bad):
            return [Culprit(good, bad, whole)]
        # The steps chose this commit because it looked slower, so only fresh runs can confirm it.
        own = self.confirm(before, after)
        if own is None or _size(own) * _size(whole) < 0:
            return [Culprit(good, bad, whole)]
        found = [Culprit(before, after, own)]
        if _size(own) / _size(whole) < 1 - LEAST_REST:
            for start, end in ((good, before), (after, bad)):
                if start < end and (rest := self.confirm(start, end)) and _size(rest) * _size(whole) > 0:
                    found += self.culprits(start, end, rest)
        return sorted(found, key=lambda culprit: culprit.before)

    def _narrowed(self, good: int, bad: int, whole: Row) -> tuple[int, int]:
        level = STEPS_LEVEL / max(1, math.ceil(math.log2(bad - good)))
        before, after, unclear = good, bad, set[int]()
        while untried := [each for each in range(before + 1, after) if each not in self.skipped | unclear]:
            middle = min(untried, key=lambda each: abs(2 * each - before - after))
            row = self.ask(Question("step", good, middle, level, lambda row: _has_change(row, whole) is not None))
            if row is None:
                self.skipped.add(middle)
            elif (has_change := _has_change(row, whole)) is not None:
                before, after = (before, middle) if has_change else (middle, after)
            else:
                unclear.add(middle)
                if len(unclear) == MOST_UNCLEAR:
                    break
        return before, after


def _is_clear(row: Row) -> bool:
    return not row.findings and (row.difference_low > 0 or row.difference_high < 0)


def _size(row: Row) -> float:
    """A change from zero has no ratio, but can be compared in its own unit."""
    return math.log1p(row.change) if row.baseline > 0 and row.candidate > 0 else row.difference


def _has_change(row: Row, whole: Row) -> bool | None:
    """Tell whether a commit clearly has the change, or clearly lacks it; or None if that is still open."""
    if row.findings:
        return None
    ends = (
        (row.change_low, row.change, row.change_high)
        if whole.baseline
        else (row.difference_low, row.difference, row.difference_high)
    )
    # As shares of the whole change: 0 is like the good commit, and 1 like the bad.
    low, estimate, high = sorted(each / (whole.change if whole.baseline else whole.difference) for each in ends)
    if math.isnan(low + estimate + high):
        return None
    # The line is drawn at a third, not a half, so that it does not cut through one of two equal changes.
    if estimate >= BAD_SHARE:
        return True if low > 0 else None
    return False if high < 1 else None
