"""What bears on trust in a history."""

import math
from collections.abc import Iterator

import numpy as np

from rrbstats.errors import listing
from rrbstats.history.changes import Changes, short_label
from rrbstats.history.ruling import Limit, doubts
from rrbstats.runs.findings import Effect, Finding, finding, finding_that
from rrbstats.runs.limits import Limits
from rrbstats.runs.units import count, percent
from rrbstats.stats import Floats
from rrbstats.stats.steps import FEWEST_POINTS
from rrbstats.stats.steps.noise import robust_deviation

# A step of this many standard errors is found about four times in five.
ERRORS_TO_SHOW = 5
WORTH_KNOWING = 0.05


def findings_of(found: Changes, limit: Limit | None) -> list[Finding]:
    doubted = list(doubts(found, limit) if limit else _without_a_limit(found))
    names_machine = any(each.code == "machine_changed" for each in doubted)
    return [
        *found.findings,
        *([] if names_machine else _machines(found)),
        *_short_series(found),
        *_gaps(found, limit),
        *doubted,
    ]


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
    is_blind = len(short) == len(found.series)
    seen = (
        f"{listing(short, 3)} {'has' if len(short) == 1 else 'have'} under the {FEWEST_POINTS} points that a step takes"
    )
    yield finding("short_history", f"{seen}.", Effect.BLOCKS_PASS if is_blind else None, seen)


def _gaps(found: Changes, limit: Limit | None) -> Iterator[Finding]:
    """Count the points without a value, and name the benchmarks that have been silent for longer than ever."""
    by_benchmark = _measured(found)
    is_blind = not any(measured[-1] for measured in by_benchmark.values())
    missing, stopped, is_recent = 0, [], False
    for name, measured in by_benchmark.items():
        places = np.flatnonzero(measured)
        pauses, silence = np.diff(places) - 1, len(measured) - 1 - places[-1]
        missing += int(pauses.sum())
        if is_blind or silence > pauses.max(initial=0):
            stopped.append((silence, name))
            is_recent |= limit is not None and silence <= limit.recent
        else:
            missing += int(silence)
    seen = [f"{count(missing, 'value')} {'is' if missing == 1 else 'are'} missing"] if missing else []
    if pauses_in_time := _long_pauses(found):
        seen.append(f"nothing was measured for {listing(pauses_in_time, 2)}")
    if seen:
        yield finding_that("gaps", ", and ".join(seen))
    if stopped:
        clause = f"the latest point has no value of {listing((name for _, name in sorted(stopped)), 3)}"
        yield finding_that("stopped_series", clause, Effect.BLOCKS_PASS if is_recent or is_blind else None)


def _long_pauses(found: Changes) -> list[str]:
    """Word the pauses of over a week that are ten times the usual time between points, the longest first."""
    moments = [point.moment for point in found.points if point.moment is not None]
    if len(moments) < FEWEST_POINTS:
        return []
    days = np.diff(moments) / 86_400
    places = [int(place) for place in np.argsort(-days) if days[place] > max(7, 10 * float(np.median(days)))]
    return [f"{days[place]:,.0f} days before {short_label(found, place + 1)}" for place in places]


def _without_a_limit(found: Changes) -> Iterator[Finding]:
    """Finding no step rules none out, so say what stands out at the end, and how large a step may be unseen."""
    usual = Limit(Limits(WORTH_KNOWING), FEWEST_POINTS)
    yield from (each for each in doubts(found, usual) if each.code == "unconfirmed_step")
    unseen = {}
    for name, each in found.series.items():
        is_usable = np.isfinite(each.values) & (found.levels[name] > 0)
        if (points := int(is_usable.sum())) >= FEWEST_POINTS:
            noise = robust_deviation(each.values[is_usable] / found.levels[name][is_usable])
            after = points // 2
            unseen[name] = ERRORS_TO_SHOW * noise * math.sqrt(1 / after + 1 / (points - after))
    noisy = [name for name in unseen if unseen[name] > WORTH_KNOWING]
    if noisy:
        noisy.sort(key=unseen.__getitem__, reverse=True)
        seen = listing((f"{percent(round(unseen[name], 3))} in {name}" for name in noisy), 2)
        yield finding("noisy_history", f"The noise can hide a step of about {seen}.")
