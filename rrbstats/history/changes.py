"""The steps and the drift of every series in a history, and the events that their steps make up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from rrbstats.analysis.outcome import Verdict
from rrbstats.history.series import Benchmark, History, Point, Series
from rrbstats.runs.findings import Finding
from rrbstats.stats import Floats
from rrbstats.stats.steps import FEWEST_POINTS, fit_levels


@dataclass(frozen=True, kw_only=True)
class _Change:
    series: str
    before: float
    after: float
    change: float
    change_low: float
    change_high: float
    verdict: Verdict | None

    @property
    def direction(self) -> Literal["up", "down"]:
        """Which way the values went: "up" or "down"."""
        return "up" if self.after > self.before else "down"


@dataclass(frozen=True, kw_only=True)
class Step(_Change):
    """A place where one series went to another level.

    Attributes
    ----------
    series
        The name of the benchmark.
    index
        That of the first changed point, from 0.
    last_good, first_bad
        The labels, such as commits, of the last point that was measured before it, and of that point.
    range
        The labels of a point that is surely before the step, and of one that surely has it.
    earliest, latest
        The least and the most that `index` may be.
    before, after
        The two levels.
    change, change_low, change_high
        After / before - 1, and its interval.
    verdict
        "improved" or "regressed"; None if nothing says which way is better.

    Examples
    --------
    >>> [step] = rrbstats.trend([10, 11, 10, 9, 10, 11, 10, 9, 20, 21, 19, 20], better="lower").steps
    >>> print(step.index, step.direction, step.verdict)
    8 up regressed
    """

    index: int
    last_good: str
    first_bad: str
    range: tuple[str, str]
    earliest: int
    latest: int


@dataclass(frozen=True, kw_only=True)
class Drift(_Change):
    """A stretch over which one series moved slowly, with no step.

    Attributes
    ----------
    series
        The name of the benchmark.
    start, end
        The indices of its first and its last point.
    before, after, change, change_low, change_high, verdict
        As of a `Step`, from the first point to the last.

    Examples
    --------
    >>> [drift] = rrbstats.trend([100 + day + day % 3 for day in range(50)]).drifts
    >>> drift.start, drift.end, drift.direction
    (0, 49, 'up')
    """

    start: int
    end: int


class Event(NamedTuple):
    """Steps of several series at one place, the largest first."""

    point: int
    steps: list[Step]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Changes:
    """What was found in a history. `rrbstats.Trend` documents the fields, and adds the ways to show them."""

    points: Sequence[Point]
    series: Mapping[str, Series]
    order: str
    unused: Sequence[str]
    levels: Mapping[str, Floats]
    steps: list[Step]
    drifts: list[Drift]
    events: list[Event]
    findings: list[Finding]
    confidence: float
    margin: float


def find_changes(history: History, confidence: float, margin: float) -> Changes:
    """All series share one budget of false alarms."""
    series = _by_name(history.series)
    tested = sum(np.isfinite(each.values).sum() >= FEWEST_POINTS for each in series.values())
    labels = [point.label for point in history.points]
    levels, steps, drifts = {}, [], []
    for name, each in series.items():
        places = np.flatnonzero(np.isfinite(each.values)).tolist()
        fit = fit_levels(each.values[places], (1 - confidence) / max(1, tested), confidence, margin)
        levels[name] = np.full(len(labels), np.nan)
        levels[name][places] = fit.levels
        for index, earliest, latest, size in fit.steps:
            step = Step(
                series=name,
                index=places[index],
                last_good=labels[places[index - 1]],
                first_bad=labels[places[index]],
                range=(labels[places[earliest - 1]], labels[places[latest]]),
                earliest=places[earliest - 1] + 1,
                latest=places[latest],
                verdict=_verdict(size.change, each.benchmark),
                **size._asdict(),
            )
            steps.append(step)
        for start, end, size in fit.drifts:
            verdict = _verdict(size.change, each.benchmark)
            drifts.append(Drift(series=name, start=places[start], end=places[end], verdict=verdict, **size._asdict()))
    return Changes(
        points=history.points,
        series=series,
        order=history.order,
        unused=history.unused,
        levels=levels,
        steps=sorted(steps, key=lambda step: step.index),
        drifts=drifts,
        events=_events(steps, len(labels)),
        findings=list(history.findings),
        confidence=confidence,
        margin=margin,
    )


def short_label(found: Changes, index: int) -> str:
    """A commit goes by the start of its hash."""
    point = found.points[index]
    return point.label[:10] if point.label == point.commit and len(point.label) >= 40 else point.label


def magnitude(change: _Change) -> float:
    """Return a size by which a halving equals a doubling. A change from or to zero counts as a hundredfold."""
    if not (change.before and change.after):
        return math.log(100)
    return abs(math.log(change.after / change.before))


def _by_name(series: Sequence[Series]) -> dict[str, Series]:
    """A benchmark whose unit changed is two series of one name."""
    named: dict[str, Series] = {}
    for each in series:
        named[f"{each.name} ({each.benchmark.unit}, {len(named) + 1})" if each.name in named else each.name] = each
    return named


def _verdict(change: float, benchmark: Benchmark) -> Verdict | None:
    if benchmark.higher_is_better is None:
        return None
    return Verdict.IMPROVED if (change > 0) == benchmark.higher_is_better else Verdict.REGRESSED


def _events(steps: Sequence[Step], points: int) -> list[Event]:
    """Take the point that is the likeliest place of most steps, with every step that may lie there, and so on."""
    events, left = [], list(steps)
    while left:
        weights = [1 / (step.latest - step.earliest + 1) for step in left]
        point = int(np.bincount([step.index for step in left], weights, minlength=points).argmax())
        there = {step.series: step for step in left if step.earliest <= point <= step.latest}
        events.append(Event(point, sorted(there.values(), key=magnitude, reverse=True)))
        left = [step for step in left if there.get(step.series) is not step]
    return sorted(events, key=lambda event: event.point)
