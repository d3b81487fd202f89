"""The ruling on a history's latest points, for a nightly job. It passes only what those points rule out.

Together the recent points must rule out the limit. One night could not do that through any noise, so each shorter
stretch at the end must rule out twice the limit, and must not be clearly beyond it.
"""

import math
import shlex
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.gate import Status, status_of
from rrbstats.analysis.outcome import Verdict
from rrbstats.errors import listing
from rrbstats.history.changes import Changes, Drift, Step, magnitude, short_label
from rrbstats.history.series import Series
from rrbstats.runs.findings import Effect, Finding, finding, finding_that
from rrbstats.runs.limits import Limits
from rrbstats.runs.units import percent
from rrbstats.stats import Floats
from rrbstats.stats.steps import FEWEST_POINTS
from rrbstats.stats.steps.noise import NO_NOISE
from rrbstats.stats.steps.tails import Noise, noise_of, tail_against_the_rest
from rrbstats.stats.student import critical_t


class Limit(NamedTuple):
    """The most that a series may lose within its `recent` points. All before the point `since` is accepted."""

    limits: Limits
    recent: int
    since: int = 0


class TrendRuling(NamedTuple):
    """`regressions` are the changes behind a failure, the largest first."""

    limit: Limit
    status: Status
    regressions: list[Step | Drift]
    reasons: list[Finding]


class Standing(IntEnum):
    """How a series stands to its limit, the best first."""

    WITHIN = 0
    OPEN = 1
    STANDS_OUT = 2
    REGRESSED = 3


class _Judged(NamedTuple):
    """`worst` is the largest loss that is not ruled out, and `start` the first point that it counts from."""

    standing: Standing
    worst: float = 0
    start: int = 0


def rule(found: Changes, limit: Limit) -> TrendRuling:
    reasons = [each for each in found.findings if each.effect != Effect.INFORMS]
    regressions: list[Step | Drift] = []
    for name in found.series:
        standing, worst, start = _judged(found, name, limit)
        if standing == Standing.REGRESSED:
            changes: list[Step | Drift] = [step for step in found.steps if step.series == name and step.index > start]
            changes += [drift for drift in found.drifts if drift.series == name and drift.end > start]
            regressions += [change for change in changes if change.verdict != Verdict.IMPROVED]
            failure = finding("regression", f"{name} regressed.", scope=f"benchmark:{name}", fails_gate=True)
            reasons.insert(0, replace(failure, needed_limit=worst))
    return TrendRuling(limit, status_of(reasons), sorted(regressions, key=magnitude, reverse=True), reasons)


def doubts(found: Changes, limit: Limit) -> Iterator[Finding]:
    """Name the series that have neither regressed nor ruled that out."""
    judged = {name: _judged(found, name, limit) for name in found.series}
    if names := [name for name, each in judged.items() if each.standing == Standing.STANDS_OUT]:
        yield finding_that("unconfirmed_step", f"the latest points stand out in {listing(names, 3)}")
    if names := [name for name, each in judged.items() if each.standing == Standing.OPEN]:
        seen = listing((f"{percent(round(judged[name].worst, 3))} in {name}" for name in names), 3)
        yield finding_that("noisy_history", f"the latest points do not rule out a loss of {seen}", Effect.BLOCKS_PASS)
    if moved := [each for each in found.series.values() if _began_anew(found, each, limit)]:
        first = short_label(found, int(_places(moved[0])[0]))
        seen = f"{listing((each.name for each in moved), 3)} cannot be compared with the points before {first}"
        remedy = f"The machine or the unit changed there. To accept the new level, give --since {shlex.quote(first)}"
        yield finding("machine_changed", f"{seen}.", Effect.BLOCKS_PASS, seen, remedy=remedy)


def _places(series: Series) -> np.ndarray:
    return np.flatnonzero(np.isfinite(series.values))


def _kin(found: Changes, series: Series) -> list[Series]:
    """Return the same benchmark on every machine, and in every unit."""
    return [each for each in found.series.values() if each.benchmark.name == series.benchmark.name]


def _began_anew(found: Changes, series: Series, limit: Limit) -> bool:
    first = _places(series)[0]
    is_recent = first > limit.since and first >= len(series.values) - max(limit.recent, FEWEST_POINTS)
    # Runners that take turns vouch for each other, once one of them has measured the latest point since long ago.
    older = [_places(each) for each in _kin(found, series) if _places(each)[0] < first]
    return bool(is_recent and older) and not any(places[-1] >= _places(series)[-1] for places in older)


def _first_recent(series: Series, limit: Limit) -> int:
    """A benchmark that runs only now and then needs longer to show a step, so more of the history is recent to it."""
    places, start = _places(series), max(0, len(series.values) - limit.recent)
    silence = len(series.values) - 1 - places[-1]
    if len(places) >= FEWEST_POINTS and silence <= np.median(np.diff(places)):
        return min(start, int(places[-min(limit.recent, FEWEST_POINTS)]))
    return start


def _logs(found: Changes, name: str) -> tuple[Floats, Floats]:
    """Return the logarithms of a series' values and of its levels. A zero lies far below any other value."""
    series = found.series[name]
    places = _places(series)
    least = NO_NOISE * (series.values[places].max() or 1)
    return np.log(np.maximum(series.values[places], least)), np.log(np.maximum(found.levels[name][places], least))


def _judged(found: Changes, name: str, limit: Limit) -> _Judged:
    """Where nothing says which way is better, either way counts."""
    series = found.series[name]
    if _places(series)[-1] < max(limit.since, _first_recent(series, limit)):
        return _Judged(Standing.WITHIN)
    sources = [name]
    if len(_places(series)) < FEWEST_POINTS:  # A new machine borrows the noise of the old.
        sources = [each for each in found.series if found.series[each].benchmark.name == series.benchmark.name]
    noise = noise_of([np.subtract(*_logs(found, each)) for each in sources])
    signs = {None: (1, -1), False: (1,), True: (-1,)}[series.benchmark.higher_is_better]
    return max(_judged_one_way(found, name, limit, noise, sign) for sign in signs)


def _judged_one_way(found: Changes, name: str, limit: Limit, noise: Noise, sign: int) -> _Judged:
    """Work in logarithms, times `sign`, so that more is worse."""
    series = found.series[name]
    places = _places(series)
    logs, levels = (sign * each for each in _logs(found, name))
    most = limit.limits.of(name, series.benchmark.name)
    allowed, twice = (sign * math.log(max(1 + sign * each, NO_NOISE)) + NO_NOISE for each in (most, 2 * most))
    critical = critical_t(noise.df, 2 * found.confidence - 1)
    clear = critical_t(noise.df, 1 - (1 - found.confidence) / len(found.series))

    # The present level against the best since just before the recent points. A drift that goes on counts in full.
    recent = _first_recent(series, limit)
    begun = [drift.start for drift in found.drifts if drift.series == name and drift.end >= recent]
    accepted = int(places.searchsorted(limit.since))
    earliest = max(accepted, min([int(places.searchsorted(recent)) - 1, *places.searchsorted(begun)]))
    best = earliest + int(levels[earliest:].argmin())
    edges = np.array([0, *places.searchsorted([step.index for step in found.steps if step.series == name]), len(logs)])
    loss, sizes = levels[-1] - levels[best], np.diff(edges)
    size = sizes[edges.searchsorted(best, "right") - 1]
    # The ends of a line are four times as uncertain as its middle.
    error = noise.of_mean(size, sizes[-1]) * (2 if begun else 1) if loss > NO_NOISE else 0

    def judged(standing: Standing, worst: float) -> _Judged:
        return _Judged(standing, abs(math.expm1(sign * min(worst, 50))), int(places[best]))

    residuals = (logs - levels)[max(accepted, edges[-2]) :]
    if loss > allowed:
        is_undone = loss + residuals[-1] <= allowed and residuals[-1] < -2 * clear * noise.deviation
        return judged(Standing.STANDS_OUT if is_undone else Standing.REGRESSED, loss + critical * error)
    found_so_far = [
        judged(Standing.OPEN if loss + critical * error > allowed else Standing.WITHIN, loss + critical * error)
    ]
    whole = min(max(limit.recent, FEWEST_POINTS), len(residuals) // 2) if len(residuals) >= FEWEST_POINTS else 0
    # Two points have no median, so last night's outlier would count twice.
    for points in {1, whole, *range(3, limit.recent + 1)} & set(range(1, len(residuals))):
        rise, error = tail_against_the_rest(residuals, points, noise)
        worst = loss + rise + critical * error
        if not noise.is_known:  # A new benchmark hides nothing, unless it leaps.
            found_so_far.append(judged(Standing.STANDS_OUT if rise > allowed else Standing.WITHIN, rise))
        elif loss + rise > allowed and rise > clear * error:
            found_so_far.append(judged(Standing.STANDS_OUT, worst))
        elif worst > (allowed if points == whole else twice):
            found_so_far.append(judged(Standing.OPEN, worst))
    return max(found_so_far)
