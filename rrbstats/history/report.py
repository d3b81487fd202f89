"""The steps and drift of a history, as a document and as data."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import numpy as np

from rrbstats.analysis.outcome import Verdict
from rrbstats.errors import listing
from rrbstats.history.changes import Changes, Drift, Event, Step, magnitude, short_label
from rrbstats.history.ruling import TrendRuling
from rrbstats.report.acceptance import acceptance
from rrbstats.report.document import MOST_ROWS, Code, Document, Notes, Paragraph, Table
from rrbstats.report.export import as_json, finding_record, plain_value
from rrbstats.runs.findings import as_caveats
from rrbstats.runs.quantities import THROUGHPUT
from rrbstats.runs.units import amount, count, percent
from rrbstats.stats.steps import FEWEST_POINTS

STEP_COLUMNS = (
    *("series", "index", "last_good", "first_bad", "range_good", "range_bad", "earliest", "latest"),
    *("before", "after", "change", "change_low", "change_high", "direction", "verdict"),
)


def document(found: Changes, ruling: TrendRuling | None, *, full: bool = False) -> Document:
    events = [Event(step.index, [step]) for step in found.steps] if full else _chosen(found, ruling)
    command = ruling and bisect_command(found, ruling)
    shown = {step for _, steps in events for step in steps}
    hidden = 0 if full else sum(not any(step in shown for step in steps) for _, steps in found.events)
    return Document(
        Paragraph(_verdict(found, ruling) if ruling else _summary(found), strong=True),
        Code(command) if command else None,
        _table(found, events) if events else None,
        Paragraph(f"Not shown: {count(hidden, 'smaller event')}. --full has every step.") if hidden else None,
        _drift(found, full, is_in_headline=not (ruling or found.steps)),
        *acceptance(ruling.reasons if ruling else []),
        Notes(as_caveats(found.findings)),
        Paragraph(_method(found)),
    )


def bisect_command(found: Changes, ruling: TrendRuling) -> str | None:
    """Return what finds, or confirms, the commit of the largest regression."""
    steps = [change for change in ruling.regressions if isinstance(change, Step)]
    if not steps:
        return None
    good, bad = (found.points[index].commit for index in (steps[0].earliest - 1, steps[0].latest))
    if not (good and bad) or good == bad or good.startswith("-") or bad.startswith("-"):
        return None
    metric = found.series[steps[0].series].benchmark.metric
    return shlex.join(
        [
            "rrbstats",
            "bisect",
            good,
            bad,
            *(["--metric", metric.name] if metric and metric.quantity != THROUGHPUT else []),
        ]
    )


def to_json(found: Changes, ruling: TrendRuling | None) -> str:
    numbers = {id(step): number for number, step in enumerate(found.steps)}
    body: dict[str, Any] = {
        "points": [point._asdict() for point in found.points],
        "order": found.order,
        "series": list(found.series),
        "steps": [step_columns(step) for step in found.steps],
        "events": [{"index": point, "steps": [numbers[id(step)] for step in steps]} for point, steps in found.events],
        "drifts": [_columns(drift) for drift in found.drifts],
        "findings": list(map(finding_record, found.findings)),
    }
    if ruling:
        body |= {"status": ruling.status, "max_regression": ruling.limit.limits.default, "recent": ruling.limit.recent}
        body |= {"bisect": bisect_command(found, ruling)}
    return as_json(body)


def step_columns(step: Step) -> dict[str, Any]:
    columns = _columns(step) | dict(zip(("range_good", "range_bad"), step.range, strict=True))
    return {name: columns[name] for name in STEP_COLUMNS}


def _columns(change: Step | Drift) -> dict[str, Any]:
    return {name: plain_value(value) for name, value in asdict(change).items()} | {"direction": change.direction}


def _summary(found: Changes) -> str:
    points = count(len(found.points), "point")
    if len(found.points) < FEWEST_POINTS:
        return f"The history is too short to show a step: it has {points}."
    if not found.steps:
        if not found.drifts:
            return f"No step or drift is found in {points}."
        return f"No step is found in {points}, but {_in_words(found, max(found.drifts, key=magnitude))}."
    steps = count(len(found.steps), "step")
    if len(found.series) == 1 or len(found.steps) == 1:
        which = "" if len(found.steps) == 1 else " at the largest,"
        return f"{steps} in {points}:{which} {_in_words(found, max(found.steps, key=magnitude))}."
    point, shared = max(found.events, key=_weight)
    largest = _in_words(found, shared[0])
    if len(shared) > 1:
        largest = f"the largest moved {len(shared)} of them, at {short_label(found, point)}"
    return f"{steps} in {len(found.series):,} series of {points} make {count(len(found.events), 'event')}: {largest}."


def _verdict(found: Changes, ruling: TrendRuling) -> str:
    limits = ruling.limit.limits
    limit = percent(limits.default)
    recent = f"in the last {count(min(ruling.limit.recent, len(found.points)), 'point')}"
    if ruling.status == "passed":
        text = f"Passed: a regression beyond {'its limit' if limits.by_name else limit} is ruled out {recent}."
        if any(step.verdict == "regressed" and abs(step.change) > limits.default for step in found.steps):
            text += " Those below are older, undone or accepted."
        return text
    if ruling.status == "inconclusive":
        return f"Inconclusive: {ruling.reasons[0].summary}."
    worst = ruling.regressions[0]
    limit = percent(limits.of(worst.series, found.series[worst.series].benchmark.name))
    others = len({change.series for change in ruling.regressions}) - 1
    text = f"Failed: {_in_words(found, worst)}, and moved beyond the limit of {limit} {recent}"
    text += f", as did {others:,} other series." if others else "."
    if worst.verdict is None:
        text += " Nothing says which way is better, so either counts; --better lower or higher says it."
    return text


def _in_words(found: Changes, change: Step | Drift) -> str:
    if isinstance(change, Step):
        verb, place = "rose" if change.direction == "up" else "fell", f"at {short_label(found, change.index)}"
    else:
        verb = f"drifted {change.direction}"
        place = f"from {short_label(found, change.start)} to {short_label(found, change.end)}"
    if not change.before:
        level = amount(change.after, found.series[change.series].benchmark.unit)
        return f"{change.series} {verb} from 0 to {level} {place}"
    text = f"{change.series} {verb} by {percent(abs(change.change))} {place}"
    if change.change_low == change.change_high:
        return text
    sign = 1 if change.direction == "up" else -1
    least, most = sorted([sign * change.change_low, sign * change.change_high])
    span = f"{percent(least)} to {percent(most)}" if least > 0 else f"up to {percent(most)}"
    return f"{text} ({percent(found.confidence)} interval {span})"


def _weight(event: Event) -> float:
    return sum(map(magnitude, event.steps))


def _chosen(found: Changes, ruling: TrendRuling | None) -> list[Event]:
    """Return a row for each regression beyond the limit, and the weightiest of the other events, in order."""
    beyond, others = [], []
    for point, steps in found.events:
        alone = [step for step in steps if ruling and _is_beyond(found, ruling, step)]
        beyond += [Event(point, [step]) for step in alone]
        # A gain must not stand for the losses of the same commit.
        gains = [step for step in steps if step.verdict == Verdict.IMPROVED]
        losses = [step for step in steps if step.verdict != Verdict.IMPROVED and step not in alone]
        others += [Event(point, part) for part in (losses, gains) if part]
    others.sort(key=_weight, reverse=True)
    return sorted(beyond + others[: max(0, MOST_ROWS - len(beyond))], key=lambda event: event.point)


def _is_beyond(found: Changes, ruling: TrendRuling, step: Step) -> bool:
    limit = ruling.limit.limits.of(step.series, found.series[step.series].benchmark.name)
    return step.verdict != Verdict.IMPROVED and (abs(step.change) > limit or step in ruling.regressions)


def _table(found: Changes, events: Sequence[Event]) -> Table:
    """An event's row has the figures of its first step."""
    rows = []
    for _, (step, *others) in events:
        is_exact = step.change_low == step.change_high
        span = f"{percent(step.change_low, signed=True)} to {percent(step.change_high, signed=True)}"
        last_good = int(np.flatnonzero(np.isfinite(found.series[step.series].values[: step.index]))[-1])
        may_lie = f"{short_label(found, step.earliest - 1)}..{short_label(found, step.latest)}"
        cells = {
            "date": _date(found.points[step.index].moment),
            "before": short_label(found, last_good),
            "after": short_label(found, step.index),
            "may lie in": "" if (step.earliest - 1, step.latest) == (last_good, step.index) else may_lie,
            "series": step.series + (f" and {len(others):,} more" if others else "") if len(found.series) > 1 else "",
            "change": percent(step.change, signed=True) if math.isfinite(step.change) else "from 0",
            f"{percent(found.confidence)} interval": "" if not step.before else "exact" if is_exact else span,
            "verdict": step.verdict or step.direction,
        }
        if cells["date"] in cells["after"]:
            cells["date"] = ""
        rows.append(cells)
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    align = "".join(">" if name == "change" or name.endswith("interval") else "<" for name in header)
    return Table(header, [[row[name] for name in header] for row in rows], align)


def _date(moment: float | None) -> str:
    return "" if moment is None else f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"


def _drift(found: Changes, full: bool, is_in_headline: bool) -> Paragraph | Notes | None:
    drifts = sorted(found.drifts, key=magnitude, reverse=True)
    if full:
        return Notes([("drift", f"{_in_words(found, drift)}.") for drift in drifts])
    if not drifts or (len(drifts) == 1 and is_in_headline):
        return None
    return Paragraph(f"Slow drift, which is no step: {listing((_in_words(found, drift) for drift in drifts), 1)}.")


def _method(found: Changes) -> str:
    text = f"Points are ordered {found.order}."
    if found.margin:
        text += f" Changes under {percent(found.margin)} are left out."
    if found.unused:
        text += f" Columns that play no part: {listing(found.unused, 8)}."
    if len(found.series) > 1:
        text += f" The {len(found.series):,} series are corrected together."
    return text
