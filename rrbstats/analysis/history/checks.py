"""What bears on trust in a history, and the ruling on its latest points."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rrbstats.analysis.history.changes import Changes, Drift, Step, magnitude
from rrbstats.analysis.limits import Status
from rrbstats.analysis.outcome import Verdict
from rrbstats.errors import listing
from rrbstats.runs.findings import Effect, Finding, finding
from rrbstats.runs.history import Benchmark
from rrbstats.runs.units import count, percent
from rrbstats.stats import Floats
from rrbstats.stats.steps import FEWEST_POINTS
from rrbstats.stats.steps.noise import robust_deviation

# The last points are suspect when they lie further from their level than any before. One alone needs this factor.
BEYOND_THE_RECORD = 2
# A step of this many standard errors is found about four times in five.
ERRORS_TO_SHOW = 5
WORTH_KNOWING = 0.05


class Limit(NamedTuple):
    """The most that a series may lose within its `recent` points."""

    max_regression: float
    recent: int


class Ruling(NamedTuple):
    """`regressions` are the changes behind a failure, the largest first."""

    limit: Limit
    status: Status
    regressions: list[Step | Drift]
    reasons: list[Finding]


def findings_of(found: Changes, limit: Limit | None) -> list[Finding]:
    return [
        *found.findings,
        *_machines(found),
        *_short_series(found),
        *_gaps(found, limit),
        *_suspects(found, limit),
        *_noise(found, limit),
    ]


def rule(found: Changes, limit: Limit) -> Ruling:
    """Fail if a series now stands beyond the limit from its best recent level. What was undone again passes."""
    start = len(found.points) - limit.recent
    regressions: list[Step | Drift] = []
    for name, levels in found.levels.items():
        earlier, recent = (part[np.isfinite(part)] for part in np.split(levels, [max(0, start)]))
        since = np.concatenate([earlier[-1:], recent])
        if len(recent) and _losses(since[-1], since, found.series[name].benchmark).max() > limit.max_regression:
            changes: list[Step | Drift] = [step for step in found.steps if step.series == name and step.index >= start]
            changes += [drift for drift in found.drifts if drift.series == name and drift.end >= start]
            regressions += [change for change in changes if change.verdict != Verdict.IMPROVED]
    reasons = [each for each in found.findings if each.effect != Effect.INFORMS]
    if regressions:
        return Ruling(limit, "failed", sorted(regressions, key=magnitude, reverse=True), reasons)
    return Ruling(limit, "inconclusive" if reasons else "passed", [], reasons)


def _losses(after: float | Floats, before: float | Floats, benchmark: Benchmark) -> Floats:
    """Return changes signed so that more is worse. Where nothing says which way that is, either way counts."""
    with np.errstate(divide="ignore", invalid="ignore"):
        changes: Floats = np.nan_to_num(np.divide(after, before) - 1, nan=0, posinf=np.inf)
    if benchmark.higher_is_better is None:
        return np.abs(changes)
    return -changes if benchmark.higher_is_better else changes


def _measured(found: Changes) -> dict[str, Floats]:
    """Return where each benchmark has a value, on whichever machine."""
    measured: dict[str, Floats] = {}
    for each in found.series.values():
        measured[each.benchmark.name] = np.isfinite(each.values) + measured.get(each.benchmark.name, 0.0)
    return measured


def _machines(found: Changes) -> Iterator[Finding]:
    firsts: dict[str, int] = {}
    for each in found.series.values():
        first = int(np.isfinite(each.values).argmax())
        firsts[each.machine] = min(first, firsts.get(each.machine, first))
    if len(firsts) > 1:
        in_turn = sorted(firsts, key=firsts.__getitem__)
        seen = listing((f"{name or 'unknown'} from {short_label(found, firsts[name])}" for name in in_turn), 4)
        yield finding(
            "machine_changed", f"The points are from {len(firsts)} machines, each searched by itself: {seen}."
        )


def _short_series(found: Changes) -> Iterator[Finding]:
    short = {name: each for name, each in found.series.items() if np.isfinite(each.values).sum() < FEWEST_POINTS}
    if not short:
        return
    # A new benchmark hides nothing. An old one that moved to a new machine does, and so does having nothing else.
    searched = {each.benchmark.name for name, each in found.series.items() if name not in short}
    is_blind = not searched or any(
        each.benchmark.name in searched and np.isfinite(each.values[-1]) for each in short.values()
    )
    seen = f"a step takes {FEWEST_POINTS} points to show, and there are fewer of {listing(short, 3)}"
    yield finding("short_history", f"{seen[0].upper()}{seen[1:]}.", Effect.BLOCKS_PASS if is_blind else None, seen)


def _gaps(found: Changes, limit: Limit | None) -> Iterator[Finding]:
    """Count the points without a value, and name the benchmarks that have been silent for longer than ever."""
    missing, stopped, is_recent = 0, [], False
    for name, measured in _measured(found).items():
        places = np.flatnonzero(measured)
        pauses, silence = np.diff(places) - 1, len(measured) - 1 - places[-1]
        missing += int(pauses.sum())
        if silence > pauses.max(initial=0):
            stopped.append((silence, name))
            is_recent |= limit is not None and silence <= limit.recent
        else:
            missing += int(silence)
    seen = [f"{count(missing, 'value')} {'is' if missing == 1 else 'are'} missing"] if missing else []
    if pauses_in_time := _long_pauses(found):
        seen.append(f"nothing was measured for {listing(pauses_in_time, 2)}")
    if seen:
        text = ", and ".join(seen)
        yield finding("gaps", f"{text[0].upper()}{text[1:]}.")
    if stopped:
        summary = f"the latest point has no value of {listing((name for _, name in sorted(stopped)), 3)}"
        yield finding("stopped_series", f"T{summary[1:]}.", Effect.BLOCKS_PASS if is_recent else None, summary)


def _long_pauses(found: Changes) -> list[str]:
    """Word the pauses of over a week that are ten times the usual time between points, the longest first."""
    moments = [point.moment for point in found.points if point.moment is not None]
    if len(moments) < FEWEST_POINTS:
        return []
    days = np.diff(moments) / 86_400
    places = [int(place) for place in np.argsort(-days) if days[place] > max(7, 10 * float(np.median(days)))]
    return [f"{days[place]:,.0f} days before {short_label(found, place + 1)}" for place in places]


def _suspects(found: Changes, limit: Limit | None) -> Iterator[Finding]:
    """A few points may make no step yet. But a nightly job must not pass while they are far out."""
    suspects = {}
    for name, each in found.series.items():
        is_measured = np.isfinite(each.values)
        losses = _losses(each.values[is_measured], found.levels[name][is_measured], each.benchmark)
        for latest in range(1, min(FEWEST_POINTS, len(losses) - FEWEST_POINTS + 2)):
            record = np.abs(losses[:-latest]).max() * (BEYOND_THE_RECORD if latest == 1 else 1)
            is_large = losses[-latest:].mean() > (limit.max_regression if limit else WORTH_KNOWING)
            if is_measured[-1] and is_large and losses[-latest:].min() > record:
                suspects[name] = losses[-1]
    if suspects:
        worst_first = sorted(suspects, key=suspects.__getitem__, reverse=True)
        seen = listing((f"{name} (by {percent(suspects[name])})" for name in worst_first), 3)
        summary = f"the latest point stands out in {seen}"
        yield finding("unconfirmed_step", f"T{summary[1:]}.", summary=summary)


def _noise(found: Changes, limit: Limit | None) -> Iterator[Finding]:
    """Finding no step rules none out, so say how large a one may have gone unseen."""
    unseen = {}
    for name, each in found.series.items():
        is_usable = np.isfinite(each.values) & (found.levels[name] > 0)
        if (points := int(is_usable.sum())) >= FEWEST_POINTS:
            noise = robust_deviation(each.values[is_usable] / found.levels[name][is_usable])
            after = min(limit.recent if limit else points, points // 2)
            unseen[name] = ERRORS_TO_SHOW * noise * math.sqrt(1 / after + 1 / (points - after))
    noisy = [name for name in unseen if unseen[name] > (limit.max_regression if limit else WORTH_KNOWING)]
    if noisy:
        noisy.sort(key=unseen.__getitem__, reverse=True)
        seen = listing((f"{percent(round(unseen[name], 3))} in {name}" for name in noisy), 2)
        yield finding("noisy_history", f"The noise can hide a {'recent ' if limit else ''}step of about {seen}.")


def short_label(found: Changes, index: int) -> str:
    """A commit goes by the start of its hash."""
    point = found.points[index]
    return point.label[:10] if point.label == point.commit and len(point.label) >= 40 else point.label
