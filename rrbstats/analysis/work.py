"""Comparing the work of tests piece by piece, since a mean over a page's requests would hide the one that regressed.

Fixtures are small, so a real N+1 adds only a few queries. It shows as a repeat, and not as a percentage.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.causes import line_that_gained
from rrbstats.analysis.outcome import Outcome
from rrbstats.runs.findings import Finding, finding
from rrbstats.runs.limits import Limits
from rrbstats.runs.shapes import short_shape, table_of
from rrbstats.runs.units import percent
from rrbstats.runs.work import Work, WorkQuery
from rrbstats.stats.intervals import Estimate, contrast

# A shape that is there this often, and so many more times than before, repeats even where no one loop made it.
FEWEST_REPEATS, MORE_REPEATS = 3, 2
# A rise below these is within any limit: one more query for a new feature costs less, even on a tiny page.
SMALL_RISES = {"rows": 10, "allocations": 1000}
# Identical code allocates within a tenth of this.
SHOWN_SHARE = 0.01


class Case(NamedTuple):
    """One piece of work in every round, on each side. New work has no `before`."""

    before: list[Work]
    after: list[Work]

    @property
    def name(self) -> str:
        return self.after[0].name

    def totals(self, quantity: str) -> tuple[list[int], list[int]]:
        return [each.totals[quantity] for each in self.before], [each.totals[quantity] for each in self.after]


class WorkChange(NamedTuple):
    """The mean of something in the piece of work where it changed most. Only queries have a `shape`."""

    name: str
    quantity: str
    shape: str
    baseline: float
    candidate: float
    source: str


def is_judged_by_work(outcome: Outcome) -> bool:
    return outcome.options.metric is None and outcome.paired and all(run.profile.work for run in outcome.sides.runs)


def cases_in(outcome: Outcome) -> list[Case]:
    return cases_of(*([run.profile.work for run in side] for side in (outcome.sides.a, outcome.sides.b)))


def cases_of(before: Iterable[Sequence[Work]], after: Iterable[Sequence[Work]]) -> list[Case]:
    """Each side is its rounds in order."""
    cases: defaultdict[tuple[str, str, int], Case] = defaultdict(lambda: Case([], []))
    for side, rounds in enumerate((before, after)):
        for work in (work for each in rounds for work in each):
            cases[work.key][side].append(work)
    return [case for case in cases.values() if case.after and len(case.before) in (0, len(case.after))]


def reasons_against(cases: Sequence[Case], limits: Limits, confidence: float = 0.95) -> list[Finding]:
    """Return the repeats, then what is beyond the limit: each the worst first, and once for a name and a line."""
    unaccepted = [case for case in cases if not _accepts_repeats(case, limits)]
    repeats = [each for case in unaccepted for each in (_new_repeats if case.before else _loops_in_new_code)(case)]
    rises = [each for case in cases if case.before for each in _rises(case, limits.of(case.name), confidence)]
    found: dict[tuple[str, str, str], Finding] = {}
    for weighed in (repeats, rises):
        for _, each in sorted(weighed, key=lambda pair: (not pair[1].fails_gate, -pair[0])):
            first = found.setdefault(key := (each.code, each.scope, each.source), each)
            found[key] = replace(first, needed_limit=max(first.needed_limit, each.needed_limit))
    return list(found.values())


def changes_in(cases: Sequence[Case]) -> list[WorkChange]:
    """Return every query, and every total of rows or allocations, that changed. Queries come first."""
    found: dict[tuple[str, str, str], WorkChange] = {}
    every = [change for case in cases if case.before for change in _changes(case)]
    for change in sorted(every, key=lambda each: -abs(each.candidate - each.baseline)):
        found.setdefault(change[:3], change)
    order = ["queries", *SMALL_RISES]
    return sorted(found.values(), key=lambda each: (order.index(each.quantity), each.baseline - each.candidate))


def _accepts_repeats(case: Case, limits: Limits) -> bool:
    """Only a limit by name, which its queries keep within, accepts an N+1."""
    limit = limits.exception_for(case.name)
    return limit is not None and _growth(case, "queries") <= limit


def _growth(case: Case, quantity: str) -> float:
    """Work that is new counts as if it had made one query."""
    before, after = case.totals(quantity)
    return max(after) / max(1, min(before, default=1)) - 1


def _new_repeats(case: Case) -> Iterator[tuple[float, Finding]]:
    for shape in case.after[0].shapes:
        if all(_repeats_more(shape, old, new) for old, new in zip(case.before, case.after, strict=True)):
            before, after = (fmean(work.shapes[shape] for work in side) for side in case)
            seen = f"{case.name} runs `{short_shape(shape)}` {after:.4g} times, up from {before:.4g}"
            yield after - before, _failure("n_plus_one", seen, case, _line_of(case, shape))


def _repeats_more(shape: str, old: Work, new: Work) -> bool:
    """A query that was only rewritten or moved repeats no more often: its table's totals must rise with it."""
    before, after = (
        [times for each, times in work.shapes.items() if table_of(each) == table_of(shape)] for work in (old, new)
    )
    more_queries = sum(after) - sum(before)
    more_repeats = more_queries - (len(after) - len(before))
    rise = min(new.shapes[shape] - old.shapes[shape], more_queries, more_repeats)
    if new.shapes[shape] >= FEWEST_REPEATS and rise >= MORE_REPEATS:
        return True
    was_in_a_loop, is_in_a_loop = (
        any(query.is_n_plus_one for query in work.queries if query.shape == shape) for work in (old, new)
    )
    return is_in_a_loop and not was_in_a_loop and rise > 0


def _loops_in_new_code(case: Case) -> Iterator[tuple[float, Finding]]:
    def loops(work: Work) -> dict[tuple[str, str], WorkQuery]:
        return {each[:2]: each for each in work.queries if each.is_n_plus_one and each.looper in work.new_loopers}

    for key, query in loops(case.after[0]).items():
        if all(key in loops(work) for work in case.after):
            seen = f"{case.name} runs `{short_shape(query.shape)}` {query.times} times in a loop of new code"
            yield query.times, _failure("n_plus_one", seen, case, query.source)


def _rises(case: Case, limit: float, confidence: float) -> Iterator[tuple[float, Finding]]:
    for quantity, small in SMALL_RISES.items():
        before, after = (np.array(each, dtype=float) for each in case.totals(quantity))
        allowed, rise = max(small, limit * before.mean()), after.mean() - before.mean()
        low = high = rise
        if np.ptp(after - before):
            found = contrast(Estimate.mean_of(before), Estimate.mean_of(after), paired=True, confidence=confidence)
            low, high = found.difference_low, found.difference_high
        verb, noun = ("loads", "rows") if quantity == "rows" else ("allocates", "objects")
        seen = f"{case.name} {verb} {after.mean():,.0f} {noun}, up from {before.mean():,.0f}"
        if rise > allowed and low > 0:
            cause, source = _largest_gain(case, quantity)
            seen += f" and beyond the limit of {percent(limit)}, most of them in `{cause}`"
            yield rise / allowed, _failure("regression", seen, case, source, quantity)
        elif not high <= allowed:
            seen = f"the {quantity} of {case.name} vary too much to rule out a rise beyond {percent(limit)}"
            yield 0, finding("not_ruled_out", f"T{seen[1:]}.", summary=seen, scope=f"endpoint:{case.name}")


def _failure(code: str, seen: str, case: Case, source: str, quantity: str = "queries") -> Finding:
    seen += f", from {source}" if source else ""
    found = finding(code, f"{seen}.", summary=seen, scope=f"endpoint:{case.name}", fails_gate=True)
    return replace(found, source=source, needed_limit=max(0, _growth(case, quantity)))


def _changes(case: Case) -> Iterator[WorkChange]:
    shapes = [[work.shapes for work in side] for side in case]
    for shape in dict.fromkeys(shape for side in shapes for counts in side for shape in counts):
        before, after = ([counts[shape] for counts in side] for side in shapes)
        if _is_steady_change(before, after):
            yield WorkChange(case.name, "queries", shape, fmean(before), fmean(after), _line_of(case, shape))
    for quantity in SMALL_RISES:
        before, after = case.totals(quantity)
        is_large = quantity == "rows" or abs(fmean(after) - fmean(before)) > SHOWN_SHARE * fmean(before)
        if is_large and _is_steady_change(before, after):
            yield WorkChange(case.name, quantity, "", fmean(before), fmean(after), _largest_gain(case, quantity)[1])


def _is_steady_change(before: list[int], after: list[int]) -> bool:
    return {np.sign(new - old) for old, new in zip(before, after, strict=True)} in ({1}, {-1})


def _line_of(case: Case, shape: str) -> str:
    before, after = (
        [(query.source, query.times) for work in side for query in work.queries if query.shape == shape]
        for side in case
    )
    return line_that_gained(before, after)


def _largest_gain(case: Case, quantity: str) -> tuple[str, str]:
    """Return the query whose rows, or the method whose allocations, account for most of the change; and its line."""

    def parts(side: list[Work]) -> list[tuple[str, str, int]]:
        if quantity == "rows":
            return [(short_shape(each.shape), each.source, each.rows) for work in side for each in work.queries]
        return [entry for work in side for entry in work.allocations]

    before, after = parts(case.before), parts(case.after)
    gains: Counter[str] = Counter()
    for sign, side in ((-1, before), (1, after)):
        for name, _, amount in side:
            gains[name] += sign * amount
    direction = 1 if gains.total() > 0 else -1
    cause = max(gains, key=lambda name: direction * gains[name])
    old, new = ([(source, amount) for name, source, amount in side if name == cause] for side in (before, after))
    return cause if quantity == "rows" else cause.partition(" (")[0] or cause, line_that_gained(old, new)
