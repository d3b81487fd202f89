"""The ruling on a history's latest points, for a nightly job."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from rrbstats.analysis.gate import Status
from rrbstats.analysis.outcome import Verdict
from rrbstats.errors import listing
from rrbstats.history.changes import Changes, Drift, Step, magnitude
from rrbstats.history.series import Series
from rrbstats.runs.findings import Effect, Finding, finding_that
from rrbstats.stats import Floats
from rrbstats.stats.steps import FEWEST_POINTS
from rrbstats.stats.steps.noise import robust_deviation

# A point is far out beyond this many standard deviations.
FAR = 3
# The last point or two are suspect if they are this many times as far out as any before.
BEYOND_THE_RECORD = 2


class Limit(NamedTuple):
    """The most that a series may lose within its `recent` points."""

    max_regression: float
    recent: int


class TrendRuling(NamedTuple):
    """`regressions` are the changes behind a failure, the largest first."""

    limit: Limit
    status: Status
    regressions: list[Step | Drift]
    reasons: list[Finding]


def rule(found: Changes, limit: Limit) -> TrendRuling:
    regressions = [
        change
        for name, changes in _regressions(found, limit).items()
        for change in changes
        if not _seems_undone(found, name, changes, limit)
    ]
    reasons = [each for each in found.findings if each.effect != Effect.INFORMS]
    if regressions:
        return TrendRuling(limit, "failed", sorted(regressions, key=magnitude, reverse=True), reasons)
    return TrendRuling(limit, "inconclusive" if reasons else "passed", [], reasons)


def unconfirmed_steps(found: Changes, limit: Limit) -> Iterator[Finding]:
    """A few points make no step yet. While they are far from their level, a job neither passes nor fails."""
    level = (1 - found.confidence) / len(found.series)
    if suspects := [name for name in found.series if _ends_far_out(found, name, limit, level)]:
        yield finding_that("unconfirmed_step", f"the latest points stand out in {listing(suspects, 3)}")
    regressions = _regressions(found, limit)
    if undone := [name for name, changes in regressions.items() if _seems_undone(found, name, changes, limit)]:
        yield finding_that("unconfirmed_step", f"the latest point seems to undo a regression in {listing(undone, 3)}")


def _regressions(found: Changes, limit: Limit) -> dict[str, list[Step | Drift]]:
    """Return the recent changes of each series that now stands beyond the limit from its best recent level."""
    regressions = {}
    for name, series in found.series.items():
        start, levels = _first_recent(series, limit), found.levels[name]
        earlier, recent = (part[np.isfinite(part)] for part in np.split(levels, [start]))
        since = np.concatenate([earlier[-1:], recent])
        if len(recent) and _losses(since[-1], since, series).max() > limit.max_regression:
            changes: list[Step | Drift] = [step for step in found.steps if step.series == name and step.index >= start]
            changes += [drift for drift in found.drifts if drift.series == name and drift.end >= start]
            regressions[name] = [change for change in changes if change.verdict != Verdict.IMPROVED]
    return regressions


def _first_recent(series: Series, limit: Limit) -> int:
    """A benchmark that runs only now and then needs longer to show a step, so more of the history is recent to it."""
    places, start = np.flatnonzero(np.isfinite(series.values)), max(0, len(series.values) - limit.recent)
    silence = len(series.values) - 1 - places[-1]
    if len(places) >= FEWEST_POINTS and silence <= np.median(np.diff(places)):
        return min(start, int(places[-min(limit.recent, FEWEST_POINTS)]))
    return start


def _seems_undone(found: Changes, name: str, changes: list[Step | Drift], limit: Limit) -> bool:
    values, levels = _measured(found, name)
    noise = robust_deviation(values - levels)
    is_back = all(_losses(values[-1], each.before, found.series[name]) <= limit.max_regression for each in changes)
    return bool(changes) and is_back and abs(values[-1] - levels[-1]) > 2 * FAR * noise


def _ends_far_out(found: Changes, name: str, limit: Limit, level: float) -> bool:
    """Tell whether the last points beat all records, or more of them are far out than the earlier ones explain."""
    series = found.series[name]
    values, levels = _measured(found, name)
    if len(values) < FEWEST_POINTS or not np.isfinite(series.values[_first_recent(series, limit) :]).any():
        return False
    losses = _losses(values, levels, series)
    for latest in (1, 2):
        if losses[-latest:].min() > max(limit.max_regression, BEYOND_THE_RECORD * np.abs(losses[:-latest]).max()):
            return True
    is_far = (losses > limit.max_regression) & (np.abs(values - levels) > FAR * robust_deviation(values - levels))
    windows = range(2, min(limit.recent, len(values) // 2) + 1)
    chances = [_chance_of_so_many(is_far, latest) for latest in windows]
    return bool(is_far[-2:].any()) and min(chances, default=1) < level / 2


def _chance_of_so_many(is_far: np.ndarray, latest: int) -> float:
    """Return the chance that the latest points would hold as many of the far ones, if those fell at random."""
    far, held = int(is_far.sum()), np.arange(is_far[-latest:].sum(), latest + 1)
    ways = special.comb(far, held) * special.comb(len(is_far) - far, latest - held)
    return float(ways.sum() / special.comb(len(is_far), latest))


def _measured(found: Changes, name: str) -> tuple[Floats, Floats]:
    is_measured = np.isfinite(found.series[name].values)
    return found.series[name].values[is_measured], found.levels[name][is_measured]


def _losses(after: float | Floats, before: float | Floats, series: Series) -> Floats:
    """Return changes signed so that more is worse. Where nothing says which way that is, either way counts."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        changes: Floats = np.nan_to_num(np.divide(after, before) - 1, nan=0, posinf=np.inf)
    if series.benchmark.higher_is_better is None:
        return np.abs(changes)
    return -changes if series.benchmark.higher_is_better else changes
